"""What a turn may ask of the model. Any fault gives None, and the turn goes on along the local path."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from memory.clock import Clock
from memory.context.prompt import Prompt
from memory.context.prompter import Prompter
from memory.customer.facts import Fact
from memory.session.sessions import Session
from memory.text.normalize import Language
from nodes.model.calls import CallRecord, Calls, Shape, parsed, without_thinking
from nodes.model.evidence import Evidence
from nodes.model.faults import CallFailed
from nodes.model.prompts import NO_ANSWER, Prompts, fill

_DECLINED = re.compile(NO_ANSWER.replace("_", r"\\?_"), re.IGNORECASE)
# A fence, HTML, or a placeholder that stands for nothing.
_TAG = re.compile(r"</?[a-z]\w*[ >]", re.IGNORECASE)
_CITATION = re.compile(r" ?[\[【]\d{1,2}(?:, ?\d{1,2})*[\]】]")
_SENTENCE = re.compile(r".+?(?:[。！？]|[.!?](?=\s)|$)", re.MULTILINE)
_SHORTEST_ECHO = 10


@dataclass(frozen=True)
class Answer:
    text: str
    # The places of the passages that it cites.
    cited: list[int]


@dataclass(frozen=True)
class Briefs:
    """How a turn's prompts are made."""

    words: Prompts
    clock: Clock
    answering: Prompter
    understanding: Prompter


class TurnModel:
    """At most two requests, under one deadline. With no model, `calls` is None and nothing is ever asked."""

    def __init__(
        self, briefs: Briefs | None, calls: Calls | None, session: Session, facts: Sequence[Fact], language: Language
    ) -> None:
        self._briefs = briefs
        self._calls = calls
        self._session = session
        self._facts = facts
        self._language = language

    @property
    def calls(self) -> list[CallRecord]:
        return self._calls.records if self._calls else []

    @property
    def seconds_left(self) -> float:
        return self._calls.seconds_left if self._calls else 0

    def understand(self, text: str, scene: Sequence[str], shape: type[Shape]) -> Shape | None:
        """The model's reading of a message, with personal details put back. `scene` is the most useful line first."""
        if self._calls is None or (briefs := self._briefs) is None:
            return None
        note = fill(briefs.words.understand_note, today=briefs.clock.today())

        def build(overflowed: Prompt | None) -> Prompt:
            return briefs.understanding.build(self._session, self._facts, text, scene, note=note, overflowed=overflowed)

        def read(prompt: Prompt, reply: str) -> Shape:
            reading = parsed(reply, shape).model_dump()
            return shape.model_validate(_revealed(reading, prompt.placeholders.reveal))

        return self._calls.ask("understand", build, read, shape)

    def answer(self, question: str, passages: Sequence[tuple[str, bool]]) -> Answer | None:
        """An answer that rests on the passages, checked whole.

        Each passage says whether it is the shop's own text, whose hotline and return address are then not masked.
        """
        if self._calls is None or (briefs := self._briefs) is None:
            return None
        note = answer_note(briefs.words, briefs.clock, self._language)
        numbered = [f"[{number}] {text}" for number, (text, _) in enumerate(passages, 1)]
        public = all(is_public for _, is_public in passages)

        def build(overflowed: Prompt | None) -> Prompt:
            return briefs.answering.build(
                self._session, self._facts, question, numbered, note=note, public=public, overflowed=overflowed
            )

        def read(prompt: Prompt, reply: str) -> Answer:
            reply = without_thinking(reply)
            cited = [int(number) - 1 for mark in _CITATION.findall(reply) for number in re.findall(r"\d+", mark)]
            if any(not 0 <= place < len(passages) for place in cited):
                raise CallFailed("ungrounded")
            return Answer(_checked(prompt, note, _CITATION.sub("", reply).strip()), list(dict.fromkeys(cited)))

        return self._calls.ask("answer", build, read)


def answer_note(words: Prompts, clock: Clock, language: Language) -> str:
    return fill(words.answer_note, today=clock.today(), language=words.languages[language])


def _checked(prompt: Prompt, note: str, reply: str) -> str:
    """The reply with its placeholders masked, if all of it is borne out by the prompt."""
    if _DECLINED.search(reply):
        raise CallFailed("no_answer")
    # Beside a passage, a number from the conversation is no evidence: "so I have 90 days?" must not become a rule.
    passages = _CITATION.sub("", prompt.text_of("knowledge"))
    conversation = "" if passages else prompt.text_of("summary", "memories", "recent", "question")
    evidence = Evidence(f"{prompt.text_of('system', 'profile', 'pins')}\n{passages}\n{conversation}", passages)
    text, sentences = prompt.placeholders.masked(reply), _SENTENCE.findall(reply)
    # Weak models parrot the prompt.
    if (
        not text
        or _TAG.search(text)
        or any(len(one.strip()) > _SHORTEST_ECHO and one.strip() in note for one in sentences)
    ):
        raise CallFailed("invalid")
    if not all(map(evidence.bears_out, sentences)):
        raise CallFailed("ungrounded")
    return text


def _revealed(value: Any, reveal: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _revealed(item, reveal) for key, item in value.items()}
    if isinstance(value, list):
        return [_revealed(item, reveal) for item in value]
    return reveal(value) if isinstance(value, str) else value
