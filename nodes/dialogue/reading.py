"""A message, read once."""

import re
from dataclasses import dataclass, field

from memory.customer.facts import NewFact
from memory.text.normalize import fold
from memory.text.patterns import Patterns
from nodes.dialogue.records import ACTION_KINDS
from nodes.language.reader import Request, Understanding
from nodes.language.topics import Topic

_CUES = Patterns(__package__, "cues.toml")
_AFTER_A_CLAUSE = re.compile(r"(?<=[，。；！？\n])|(?<=[,.;!?])(?!\d)")
_AFTER_A_PHRASE = re.compile(rf"{_AFTER_A_CLAUSE.pattern}|(?<=[\u3400-\u9fff] )(?=[\u3400-\u9fff])")
_BEFORE_A_JOINT = r"(?= (?i:and|also|then|plus|but) |另外|还有|顺便|然后)"
_BEFORE_A_NUMBERED_POINT = r"(?<=[\s:：])(?=\(?[1-5][).、）](?!\d))"
_BEFORE_A_PART = re.compile(rf"{_AFTER_A_PHRASE.pattern}|{_BEFORE_A_JOINT}|{_BEFORE_A_NUMBERED_POINT}")


def clauses_of(text: str) -> list[str]:
    """Each with the mark that ends it."""
    return [clause for clause in _AFTER_A_CLAUSE.split(text) if clause.strip()]


def phrases_of(text: str) -> list[str]:
    """Clauses, counting the spaces that Chinese chat has in place of commas."""
    return [phrase for phrase in _AFTER_A_PHRASE.split(text) if phrase.strip()]


def parts_of(text: str) -> list[str]:
    """Phrases, cut again before a word such as "also". Joined, they give the text back."""
    return [part for part in _BEFORE_A_PART.split(text) if part]


def has_cue(name: str, text: str) -> bool:
    return _CUES[name].search(fold(text)) is not None


def after_cue(name: str, text: str) -> str:
    """The folded text that follows the cue; nothing if it has none."""
    folded = fold(text)
    return folded[found.end() :] if (found := _CUES[name].search(folded)) else ""


def without_cue(name: str, text: str) -> str:
    """The folded text, less the cue's words."""
    return _CUES[name].sub(" ", fold(text))


def asks_for(name: str, text: str) -> bool:
    """Whether some phrase has the cue and does not deny it."""
    return any(has_cue(name, phrase) and not has_cue("negates", phrase) for phrase in phrases_of(text))


def replaces_goods(text: str) -> bool:
    """A correction that names both the old goods and new ones means the new."""
    corrects = has_cue("correction", text) or has_cue("leaves_alone", text)
    return corrects and not any(has_cue(cue, text) for cue in ("also", "joined", "both"))


def names_its_action(request: Request) -> bool:
    return request.topic in ACTION_KINDS and has_cue(request.topic.value, request.text)


@dataclass
class Reading:
    text: str
    understanding: Understanding
    facts: list[NewFact]
    # How the turn took it, once the conversation and the customer's rows have had their say.
    taken_as: Topic
    consent: str | None = None
    # The customer's own words that a model took for their reason.
    reason: str | None = None
    topics: dict[Request, Topic] = field(default_factory=dict)

    @property
    def requests(self) -> tuple[Request, ...]:
        return self.understanding.requests

    @property
    def topic(self) -> Topic:
        return self.requests[0].topic

    @property
    def sure(self) -> bool:
        return self.understanding.sure

    @property
    def is_question(self) -> bool:
        return self.understanding.question or self.has("wants_to_know")

    def has(self, cue: str) -> bool:
        return has_cue(cue, self.text)

    def view(self) -> dict[str, object]:
        return {
            "topics": [request.topic.value for request in self.requests],
            "sure": self.sure,
            "taken_as": self.taken_as.value,
            "consent": self.consent,
            "mood": self.understanding.mood,
            "facts": [fact.key for fact in self.facts],
        }
