"""How many units the customer wants to act on, and how many to keep."""

from typing import NamedTuple

from nodes.language.slots.cues import Cue
from nodes.language.slots.goods import named_goods
from nodes.language.slots.numbers import read_number

_COUNT = Cue("items", "count")
_NOT_COUNT_BEFORE = Cue("items", "not_count_before")
_NOT_COUNT_AFTER = Cue("items", "not_count_after")
_ACT = Cue("items", "act_before")
_ACT_AFTER = Cue("items", "act_after")
_KEEP = Cue("items", "keep_count_before")
_KEEP_AFTER = Cue("mentions", "kept_after")
_REST_GOES = Cue("items", "rest_goes_after")
_UNITS = Cue("items", "units_after")
_ADJECTIVES = Cue("items", "adjectives")
_PHRASE_END = Cue("items", "phrase_end")
_NOUN_REACH = 48


class Counts(NamedTuple):
    act: int | None
    keep: int | None


def read_counts(text: str) -> Counts:
    """A number beside the verb ("退两根") outranks one that is only mentioned ("有两根坏了")."""
    stated = mentioned = keep = None
    for found in _COUNT.matches(text):
        start, end = found.span()
        if _NOT_COUNT_BEFORE.before(text, start) or _NOT_COUNT_AFTER.after(text, end):
            continue
        count = int(read_number(next(filter(None, found.groups())))) * (-1 if found[0].startswith("-") else 1)
        counted = not found[0].isascii() or found[0][0] in "x*" or _UNITS.after(text, end) or _noun_follows(text, end)
        if _KEEP.before(text, start) or (counted and (_KEEP_AFTER.after(text, end) or _only_wants(text, start, end))):
            keep = count
        elif counted and (_ACT.before(text, start) or _ACT_AFTER.after(text, end)):
            stated = count
        elif counted or (_ACT.before(text, start) and _ends_phrase(text, end, count)):
            mentioned = count
    return Counts(mentioned if stated is None else stated, keep)


def _only_wants(text: str, start: int, end: int) -> bool:
    """只要一个 returns one, unless the rest is what goes back."""
    return text.endswith("要", 0, start) and _REST_GOES.after(text, end)


def _noun_follows(text: str, position: int) -> bool:
    rest = text[position : position + _NOUN_REACH]
    goods = named_goods(rest)
    return bool(goods) and rest.startswith(" ") and _ADJECTIVES.whole(rest[: goods[0].start])


def _ends_phrase(text: str, position: int, count: int) -> bool:
    """A large bare number after "refund" is a sum of money."""
    return count < 20 and _PHRASE_END.after(text, position)
