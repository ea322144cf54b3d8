"""Clauses, and the small words that qualify them."""

import re

from memory.text.normalize import fold
from memory.text.patterns import Patterns

CUES = Patterns("nodes.language", "cues.toml")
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
    return CUES[name].search(fold(text)) is not None


def after_cue(name: str, text: str) -> str:
    """The folded text that follows the cue; nothing if it has none."""
    folded = fold(text)
    return folded[found.end() :] if (found := CUES[name].search(folded)) else ""


def without_cue(name: str, text: str) -> str:
    """The folded text, less the cue's words."""
    return CUES[name].sub(" ", fold(text))


def replaces_goods(text: str) -> bool:
    """A correction that names both the old goods and new ones means the new."""
    corrects = has_cue("correction", text) or has_cue("leaves_alone", text)
    return corrects and not any(has_cue(cue, text) for cue in ("also", "joined", "both"))


def is_a_promise(staff_reply: str) -> bool:
    return has_cue("promise", staff_reply)
