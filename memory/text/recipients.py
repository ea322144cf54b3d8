"""Finding the name of the person that a parcel is for."""

from collections.abc import Iterator, Sequence

from memory.text.entities import Entity
from memory.text.patterns import Patterns, Span, aligned

_RULES = Patterns(__package__, "places.toml", "addresses.toml", "recipients.toml")
_MARKS = {"address": "\ue000", "phone": "\ue001"}


def recipient_spans(text: str, entities: Sequence[Entity]) -> list[Span]:
    """Where the text names recipients, by a label or beside one of its `entities` that is an address."""
    marked = list(aligned(text))
    for kind, start, end, _ in entities:
        marked[start:end] = _MARKS.get(kind, "|") * (end - start)
    folded = "".join(marked)
    labelled = list(_names("labelled", text, folded))
    return sorted(labelled or (set(_names("beside", text, folded)) if _MARKS["address"] in folded else ()))


def _names(rule: str, text: str, folded: str) -> Iterator[Span]:
    for pattern in _RULES.each(rule):
        for found in pattern.finditer(folded):
            words = text[slice(*found.span("name"))].split()
            # Unless it is given as a value, only capitals tell a Latin name from other words.
            given = _RULES["gives_value"].search(folded, found.start(), found.start("name"))
            if given or not (words[0][0].islower() or words[-1][0].islower()):
                yield Span(*found.span("name"))
