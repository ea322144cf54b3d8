"""Numbers in digits, Chinese or English, and positions in a list."""

import re
from decimal import Decimal

from nodes.language.slots.corrections import corrects
from nodes.language.slots.cues import Cue, table
from nodes.language.slots.words import stands_alone

_ORDINAL = Cue("numbers", "ordinal")
_FROM_END = Cue("numbers", "from_end")
_SEVERAL = Cue("numbers", "several")
_MIDDLE = Cue("numbers", "middle")
_KEPT = Cue("numbers", "kept_before")
_THE_REST = Cue("numbers", "the_rest")
_BARE = Cue("numbers", "bare_positions")
_NUMBER = Cue("common", "number")
_DENIED = Cue("common", "denial")
_DECLINED = Cue("numbers", "declined")


def read_number(text: str) -> Decimal:
    """The value of a match of the `number` cue, or of an ordinal word."""
    words = table("numbers")
    if text in words["english"]:
        return Decimal(words["english"][text])
    if not (digits := text.rstrip("万千wk")).strip("0123456789.") and digits:
        return Decimal(digits) * int(words["scales"].get(text[-1], 1))
    total, digit, scale = 0, 0, 10
    for character in text:
        if character in words["scales"]:
            scale = words["scales"][character]
            total = ((total + digit) or 1) * scale if scale > total else total + (digit or 1) * scale
            digit = 0
        else:
            digit = digit * 10 + words["digits"][character]
            scale = scale if digit else 10
    return Decimal(total + digit * scale // 10)  # 一万五 is 15,000


def read_positions(text: str, length: int) -> list[int]:
    """The indexes that an answer picks from a list of `length` things just shown."""
    places: list[int] = []
    kept: list[int] = []
    latest: list[int] = []
    for found in _ORDINAL.matches(text):
        start, end = found.span()
        if _DENIED.before(text, start):
            continue
        if _KEPT.before(text, start) or _DECLINED.after(text, end):
            kept += _places(text, found, length)
            continue
        if corrects(text, start, end):
            del places[len(places) - len(latest) :]
        latest = _places(text, found, length)
        places += latest
    if kept and not places and _THE_REST.within(text):
        places = [place for place in range(length) if place not in kept]
    if not places and (bare := _BARE.pattern.search(text)) and stands_alone(text, *bare.span()):
        places = [int(read_number(number[0])) - 1 for number in _NUMBER.matches(bare[0])]
    return [place for place in dict.fromkeys(places) if 0 <= place < length]


def _places(text: str, found: re.Match[str], length: int) -> list[int]:
    if _MIDDLE.within(found[0]):
        return [length // 2] if length % 2 and length > 1 else []
    said = next(filter(None, found.groups()), None)
    place = int(read_number(said)) if said else 1
    places = range(min(place, length)) if _SEVERAL.after(text, found.start()) else [place - 1]
    return sorted(length - 1 - one for one in places) if _FROM_END.after(text, found.start()) else list(places)
