"""Whether the option that came differs from the one that was ordered."""

from collections.abc import Sequence

from nodes.language.slots.cues import Cue
from nodes.language.slots.terms import Term, read_terms

_ORDERED = Cue("reasons", "ordered_before")
_CAME = Cue("reasons", "came_before")
_CAME_AFTER = Cue("reasons", "came_after")
_COLOUR = Cue("reasons", "colour_before")
_WISHED = Cue("reasons", "wished_before")
_SECOND_PURCHASE = Cue("reasons", "second_purchase_after")
_SMALLEST_SIZE = 30  # a smaller bare number is a count or a date


def wrong_delivery(clauses: Sequence[str]) -> list[int]:
    """The places of the plain clauses that say "I ordered blue" and "white came"; none if they don't differ."""
    ordered: dict[str, tuple[int, str]] = {}
    for place, text in enumerate(clauses):
        if not ordered and not _ORDERED.within(text):
            continue
        for term in filter(_is_option, read_terms(text)):
            if _ORDERED.before(text, term.start):
                ordered[term.scale] = place, term.word
            elif term.scale in ordered and term.word != ordered[term.scale][1] and _came(text, term):
                return [ordered[term.scale][0], place]
    return []


def _is_option(term: Term) -> bool:
    return (term.amount or 0) >= _SMALLEST_SIZE if term.scale == "number" else bool(term.scale)


def _came(text: str, term: Term) -> bool:
    if _WISHED.before(text, term.start) or _SECOND_PURCHASE.after(text, term.end):
        return False
    return (
        _CAME.before(text, term.start)
        or _CAME_AFTER.after(text, term.end)
        or (term.scale == "colour" and _COLOUR.before(text, term.start))
    )
