"""How many units the customer wants to act on, and how many to keep."""

from typing import NamedTuple

from memory.business.records import Item
from nodes.language.slots.cues import Cue
from nodes.language.slots.goods import named_goods
from nodes.language.slots.numbers import read_number
from nodes.language.slots.words import split_words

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
_OWNED = Cue("items", "owned_before")
_CLAUSE_BREAK = Cue("items", "clause_break")
_ABOUT_UNITS = (Cue("items", "acts"), *(Cue("reasons", name) for name in ("fault", "spoiled", "complaint")))
_NOUN_REACH = 48
_FEW_WORDS = 4
_SIZE_SPREAD = 10  # neighbouring sizes lie within a tenth of each other


class Counts(NamedTuple):
    act: int | None
    keep: int | None


def read_counts(text: str) -> Counts:
    """A number beside the verb ("退两根") outranks one that is only mentioned ("有两根坏了")."""
    stated = mentioned = keep = None
    for found in _COUNT.matches(text):
        start, end = found.span()
        if _NOT_COUNT_BEFORE.before(text, start) or _NOT_COUNT_AFTER.after(text, end) or _OWNED.before(text, start):
            continue
        count = int(read_number(next(filter(None, found.groups())))) * (-1 if found[0].startswith("-") else 1)
        counted = not found[0].isascii() or found[0][0] in "x*" or _UNITS.after(text, end) or _noun_follows(text, end)
        if _KEEP.before(text, start) or (counted and (_KEEP_AFTER.after(text, end) or _only_wants(text, start, end))):
            keep = count
        elif counted and (_ACT.before(text, start) or _ACT_AFTER.after(text, end)):
            stated = count
        elif _bears_on_request(text, start, end) if counted else _ACT.before(text, start) and _ends(text, end, count):
            mentioned = count
    return Counts(mentioned if stated is None else stated, keep)


def unless_a_size(count: int | None, line: Item) -> int | None:
    """In "the 42 running shoes", a number that is more than was bought and close to the line's size is no count."""
    sizes = [int(value) for value in line.options.values() if value.isdecimal() and len(value) <= 3]
    if count is None or count <= line.quantity:
        return count
    return None if any(abs(size - count) <= size // _SIZE_SPREAD for size in sizes) else count


def _bears_on_request(text: str, start: int, end: int) -> bool:
    """Whether the number's clause is about the units that go back, and not a part of the story."""
    before = _CLAUSE_BREAK.pattern.split(text[max(0, start - _NOUN_REACH) : start])[-1]
    after = _CLAUSE_BREAK.pattern.split(text[end : end + _NOUN_REACH])[0]
    rest = f"{before} {after}"
    names = sum(len(split_words(rest[goods.start : goods.end])) for goods in named_goods(rest))
    return len(split_words(rest)) - names <= _FEW_WORDS or any(cue.within(rest) for cue in _ABOUT_UNITS)


def _only_wants(text: str, start: int, end: int) -> bool:
    """只要一个 returns one, unless the rest is what goes back."""
    return text.endswith("要", 0, start) and _REST_GOES.after(text, end)


def _noun_follows(text: str, position: int) -> bool:
    rest = text[position : position + _NOUN_REACH]
    goods = named_goods(rest)
    return bool(goods) and rest.startswith(" ") and _ADJECTIVES.whole(rest[: goods[0].start])


def _ends(text: str, position: int, count: int) -> bool:
    """A large bare number after "refund" is a sum of money."""
    return count < 20 and _PHRASE_END.after(text, position)
