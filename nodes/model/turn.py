"""What a turn may ask of the model. Any fault gives None, and the turn goes on along the local path."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from memory.clock import Clock
from memory.context.prompt import Prompt
from memory.context.prompter import Prompter
from memory.customer.facts import Fact
from memory.session.sessions import Session
from memory.text.normalize import Language, fold
from nodes.language.topics import Topic
from nodes.model.calls import CallRecord, Calls, parsed
from nodes.model.evidence import Evidence
from nodes.model.faults import CallFailed
from nodes.model.prompts import NO_ANSWER, Prompts, fill
from nodes.model.sentences import sentences

_DECLINED = re.compile(NO_ANSWER.replace("_", r"\\?_"), re.IGNORECASE)
# A fence, HTML, or a placeholder that stands for nothing.
_TAG = re.compile(r"</?[a-z]\w*[ >]", re.IGNORECASE)
_SHORTEST_ECHO = 10


class ModelReading(BaseModel):
    """What a customer's message is about."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    topic: Topic
    order_id: str | None = None
    product: str | None = None
    reason: str | None = None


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

    def understand(self, text: str, awaiting: str | None) -> ModelReading | None:
        """A slot is kept only if it is in the customer's words. A reading says nothing of consent."""
        if self._calls is None or (briefs := self._briefs) is None:
            return None
        note = fill(briefs.words.understand_note, awaiting=awaiting or "nothing")

        def build(overflowed: Prompt | None) -> Prompt:
            return briefs.understanding.build(self._session, self._facts, text, note=note, overflowed=overflowed)

        def read(prompt: Prompt, chunks: Iterator[str]) -> ModelReading:
            reading = parsed("".join(chunks), ModelReading)
            slots = {
                name: _said(prompt.placeholders.reveal(value), text)
                for name, value in reading.model_dump(exclude={"topic"}, exclude_none=True).items()
            }
            return ModelReading(topic=reading.topic, **slots)

        return self._calls.ask("understand", build, read, ModelReading)

    def answer(
        self, question: str, grounding: Sequence[str], on_text: Callable[[str], None], *, public: bool = False
    ) -> str | None:
        """An answer that rests on `grounding`, sent to `on_text` a checked sentence at a time.

        Sentences that passed may have gone out before a later one fails. `public` says that the grounding is the
        shop's own text, so that its hotline and return address are not masked.
        """
        if self._calls is None or (briefs := self._briefs) is None:
            return None
        note = answer_note(briefs.words, briefs.clock, self._language)

        def build(overflowed: Prompt | None) -> Prompt:
            return briefs.answering.build(
                self._session, self._facts, question, grounding, note=note, public=public, overflowed=overflowed
            )

        def read(prompt: Prompt, chunks: Iterator[str]) -> str:
            answer = ""
            for piece in _checked(prompt, note, chunks):
                on_text(piece)
                answer += piece
            if not answer:
                raise CallFailed("invalid")
            return answer

        return self._calls.ask("answer", build, read)


def answer_note(words: Prompts, clock: Clock, language: Language) -> str:
    return fill(words.answer_note, today=clock.today(), language=words.languages[language])


def _checked(prompt: Prompt, note: str, chunks: Iterator[str]) -> Iterator[str]:
    # Beside a passage, a number from the conversation is no evidence: "so I have 90 days?" must not become a rule.
    passages = prompt.text_of("knowledge")
    conversation = "" if passages else prompt.text_of("summary", "memories", "recent", "question")
    evidence = Evidence(f"{prompt.text_of('system', 'profile', 'pins')}\n{passages}\n{conversation}", passages)
    started, space = False, ""
    for sentence in sentences(chunks):
        if _DECLINED.search(sentence):
            raise CallFailed("no_answer")
        text = space + prompt.placeholders.masked(sentence)
        # Weak models parrot the prompt.
        if _TAG.search(text) or (len(sentence.strip()) > _SHORTEST_ECHO and sentence.strip() in note):
            raise CallFailed("invalid")
        if not evidence.bears_out(sentence):
            raise CallFailed("ungrounded")
        # White space waits for the words after it, so the answer neither starts nor ends with any.
        words = text.rstrip()
        space = text[len(words) :]
        if words:
            yield words if started else words.lstrip()
            started = True


def _said(value: str, text: str) -> str | None:
    """The value, if the text has it other than as a part of a longer word or number."""
    words = fold(value).strip()
    return value.strip() if words and re.search(rf"(?<![a-z0-9]){re.escape(words)}(?![0-9])", fold(text)) else None
