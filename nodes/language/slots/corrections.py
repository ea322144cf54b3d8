"""Where the customer takes back what they said a moment before: "L, no wait XL"."""

from nodes.language.slots.cues import Cue

_RETRACTION = Cue("corrections", "retraction")
_TRAILING = Cue("corrections", "trailing")
_NOT_INSTEAD = Cue("corrections", "not_instead_after")


def corrects(text: str, start: int, end: int) -> bool:
    """Whether this stretch of plain text is given in place of an earlier one of its kind."""
    return _RETRACTION.before(text, start) and not _NOT_INSTEAD.after(text, end)


def replaces(text: str, earlier_end: int, start: int, end: int) -> bool:
    """The same, where nothing but the retraction stands between the two."""
    trailing = _TRAILING.pattern.match(text, earlier_end, start)
    gap = _RETRACTION.pattern.match(text, trailing.end() if trailing else earlier_end, start)
    return gap is not None and not text[gap.end() : start].strip() and not _NOT_INSTEAD.after(text, end)
