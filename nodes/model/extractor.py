"""Drawing facts from what a customer said, once their session has gone idle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from memory.context.assembly import Material, require_room
from memory.context.options import ContextOptions
from memory.context.prompt import Prompt
from memory.context.prompter import fitted, placeholders_for
from memory.customer.facts import Fact, NewFact
from memory.session.transcript import Message
from memory.text.tokens import TokenCounter
from nodes.language.statements import STATABLE, likely_facts, quoted_fact
from nodes.model.calls import Calls, parsed
from nodes.model.prompts import Prompts, fill


class ClaimedFact(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    key: str
    value: str
    quote: str
    about: str | None = None


class ClaimedFacts(BaseModel):
    facts: list[ClaimedFact]


@dataclass(frozen=True)
class Finding:
    fact: NewFact
    message: Message


@dataclass(frozen=True)
class Extraction:
    findings: list[Finding]
    # How many of the messages were read; the rest did not fit in one prompt.
    read: int


def by_rules(messages: Sequence[Message]) -> Extraction:
    return Extraction([Finding(fact, said) for said in messages for fact in likely_facts(said.text)], len(messages))


class Extractor:
    def __init__(self, words: Prompts, options: ContextOptions, counter: TokenCounter) -> None:
        self._system = fill(words.extract, keys=", ".join(STATABLE))
        require_room(self._system, options, counter)
        self._note = words.extract_note
        self._options = options
        self._counter = counter

    def extract(self, calls: Calls, facts: Sequence[Fact], messages: Sequence[Message]) -> Extraction | None:
        """`messages` are the customer's own. Nothing remembered is shown, so nothing is extracted twice."""
        placeholders = placeholders_for(calls.session, facts)
        lines = [placeholders.hide(message.text) for message in messages]
        material = Material(system=self._system, placeholders=placeholders, memories=lines, note=self._note)

        def read(prompt: Prompt, reply: str) -> Extraction:
            shown, reveal = messages[: prompt.part("memories").kept], placeholders.reveal
            findings = [
                finding for claim in parsed(reply, ClaimedFacts).facts if (finding := _proved(claim, reveal, shown))
            ]
            return Extraction(findings, len(shown))

        def build(overflowed: Prompt | None) -> Prompt:
            return fitted(material, self._options, self._counter, overflowed)

        return calls.ask("extract", build, read, ClaimedFacts)


def _proved(claim: ClaimedFact, reveal: Callable[[str], str], messages: Sequence[Message]) -> Finding | None:
    """A claim stands only on words that the customer really said."""
    for message in reversed(messages):
        if fact := quoted_fact(message.text, claim.key, reveal(claim.value), reveal(claim.quote), claim.about):
            return Finding(fact, message)
    return None
