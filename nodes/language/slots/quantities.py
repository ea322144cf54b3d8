"""How many units the customer wants to act on, and how many to keep."""

from collections.abc import Sequence
from typing import NamedTuple

from memory.business.records import Item
from nodes.language.slots.corrections import replaces
from nodes.language.slots.cues import Cue
from nodes.language.slots.goods import named_goods
from nodes.language.slots.numbers import read_number
from nodes.language.slots.words import plain, split_words

_COUNT = Cue("items", "count")
_NOT_COUNT_BEFORE = Cue("items", "not_count_before")
_NOT_COUNT_AFTER = Cue("items", "not_count_after")
_SIZE_BEFORE = Cue("items", "size_before")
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
_GOES_BACK = Cue("items", "goes_back_after")
_SAID_OF_UNITS = Cue("items", "said_of_units")
_SURPLUS_BEFORE = Cue("items", "surplus_before")
_SURPLUS_AFTER = Cue("items", "surplus_after")
_RECOUNT = Cue("items", "recount")
_ODD_ONE = Cue("items", "odd_one_after")
_OTHERS = Cue("items", "others_before")
_PART_OF = Cue("items", "part_of_before")
_OF_THEM = Cue("items", "of_them_after")
_OF_WHAT = Cue("items", "of_what_after")
_ONLY = Cue("items", "only_before")
_REST_TOO = Cue("items", "rest_too")
_OTHER_GOODS = Cue("items", "other_goods")
_USED = Cue("items", "used_before")
_NEEDED = Cue("items", "needed_before")
_SOUND = Cue("items", "sound_after")
_EVERYTHING = Cue("items", "everything")
_FAULTS = (Cue("reasons", "fault"), Cue("reasons", "spoiled"))
_ABOUT_UNITS = (Cue("items", "acts"), *_FAULTS, Cue("reasons", "complaint"))
_ZH_REACH = 10
_NOUN_REACH = 48
_FEW_WORDS = 4
_MOST_BARE = 20
_SIZE_SPREAD = 10  # neighbouring sizes lie within a tenth of each other


class Counts(NamedTuple):
    act: int | None
    keep: int | None


def read_counts(text: str, lines: Sequence[Item] = ()) -> Counts:
    """A number beside the verb ("退两根") outranks one that is only mentioned ("有两根坏了")."""
    if recount := _RECOUNT.pattern.fullmatch(text):
        return Counts(int(read_number(next(filter(None, recount.groups())))), None)
    stated = mentioned = keep = None
    last_end = None
    for found in _COUNT.matches(text):
        start, end = found.span()
        if _is_no_count(text, start, end):
            continue
        count = int(read_number(next(filter(None, found.groups())))) * (-1 if found[0].startswith("-") else 1)
        acted_on = _ACT.before(text, start)
        of_goods = _is_one_of_the_goods if found[0].isascii() else _counts_goods
        if not (acted_on or _PART_OF.before(text, start) or of_goods(text, end, lines)):
            continue
        counted = not found[0].isascii() or found[0][0] in "x*" or _is_counted(text, end, count)
        if _KEEP.before(text, start) or (counted and _KEEP_AFTER.after(text, end)) or _is_spent(text, start, end):
            keep, last_end = count, None
            continue
        corrected = last_end is not None and replaces(text, last_end, start, end)
        beside_verb = (counted and (acted_on or _ACT_AFTER.after(text, end))) or _GOES_BACK.after(text, end)
        if beside_verb or (corrected and (counted or _ends(text, end, count))):
            stated = count
        elif _bears_on_request(text, start, end) if counted else acted_on and _ends(text, end, count):
            mentioned = count
        elif _SOUND.after(text, end) and _ODD_ONE.after(text, end):
            mentioned = 1
        else:
            continue
        last_end = end
    if last_end is not None and _REST_TOO.pattern.search(text, last_end):
        return Counts(None, keep)
    return Counts(mentioned if stated is None else stated, keep)


def unless_a_size(count: int | None, line: Item) -> int | None:
    """In "the 42 running shoes", a number that is more than was bought and close to the line's size is no count."""
    sizes = [int(value) for value in line.options.values() if value.isdecimal() and len(value) <= 3]
    if count is None or count <= line.quantity:
        return count
    return None if any(abs(size - count) <= size // _SIZE_SPREAD for size in sizes) else count


def _is_no_count(text: str, start: int, end: int) -> bool:
    if text[start].isdigit() and _SIZE_BEFORE.before(text, start):
        return True
    if _SURPLUS_BEFORE.before(text, start) or _SURPLUS_AFTER.after(text, end):
        return False
    if _OTHERS.before(text, start):  # "the other two" are as often the ones that stay
        goes = _ACT.before(text, start) or _ACT_AFTER.after(text, end) or _GOES_BACK.after(text, end)
        return _OTHER_GOODS.after(text, start) or not goes
    return _NOT_COUNT_BEFORE.before(text, start) or _NOT_COUNT_AFTER.after(text, end) or _OWNED.before(text, start)


def _counts_goods(text: str, end: int, lines: Sequence[Item]) -> bool:
    """Chinese counts everything with the same few words, so what follows must be the goods, or be said of them."""
    rest = _CLAUSE_BREAK.pattern.split(text[end : end + _ZH_REACH])[0]
    pairs = [rest[index : index + 2] for index in range(len(rest) - 1)]
    return (
        _SAID_OF_UNITS.pattern.match(text, end) is not None
        or bool(named_goods(rest))
        or any(pair in plain(" ".join([line.title, *line.options.values()])) for line in lines for pair in pairs)
        or any(cue.within(rest) for cue in _ABOUT_UNITS)
    )


def _is_one_of_the_goods(text: str, end: int, lines: Sequence[Item]) -> bool:
    """Not so in "one of my friends"."""
    if not (of := _OF_WHAT.pattern.match(text, end + 1)):
        return True
    rest = " ".join(text[of.end() : of.end() + _NOUN_REACH].split()[:3])
    words = {word.text.removesuffix("s") for word in split_words(rest)}
    titled = (word.text.removesuffix("s") for line in lines for word in split_words(plain(line.title)))
    return bool(named_goods(rest)) or not words.isdisjoint(titled) or "one" in words


def _is_counted(text: str, end: int, count: int) -> bool:
    """Whether a number that has no Chinese counter stands for units."""
    at_fault = count < _MOST_BARE and text.startswith(" ", end) and any(cue.after(text, end) for cue in _FAULTS)
    return at_fault or _UNITS.after(text, end) or _noun_follows(text, end)


def _bears_on_request(text: str, start: int, end: int) -> bool:
    """Whether the number's clause is about the units that go back, and not a part of the story."""
    if _SOUND.after(text, end):
        return False
    if _PART_OF.before(text, start) or _OF_THEM.after(text, end):
        return True
    before = _CLAUSE_BREAK.pattern.split(text[max(0, start - _NOUN_REACH) : start])[-1]
    after = _CLAUSE_BREAK.pattern.split(text[end : end + _NOUN_REACH])[0]
    rest = f"{before} {after}"
    if _USED.before(text, start):  # 试了一件 says how they know, unless that one is at fault
        return any(cue.within(rest) for cue in _FAULTS) and not _EVERYTHING.within(text[end : end + _NOUN_REACH])
    names = sum(len(split_words(rest[goods.start : goods.end])) for goods in named_goods(rest))
    return len(split_words(rest)) - names <= _FEW_WORDS or any(cue.within(rest) for cue in _ABOUT_UNITS)


def _is_spent(text: str, start: int, end: int) -> bool:
    """只要一个 returns one and 吃了一包 says nothing, unless the rest is what goes back."""
    if _ONLY.before(text, start) and _SOUND.after(text, end):
        return True
    stays = _NEEDED.before(text, start) or _USED.before(text, start) or _SOUND.after(text, end)
    return stays and _REST_GOES.after(text, end)


def _noun_follows(text: str, position: int) -> bool:
    rest = text[position : position + _NOUN_REACH]
    goods = named_goods(rest)
    return bool(goods) and rest.startswith(" ") and _ADJECTIVES.whole(rest[: goods[0].start])


def _ends(text: str, position: int, count: int) -> bool:
    """A large bare number after "refund" is a sum of money."""
    return count < _MOST_BARE and _PHRASE_END.after(text, position)
