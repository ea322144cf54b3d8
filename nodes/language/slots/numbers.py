"""Numbers in digits, Chinese or English, and positions in a list."""

from decimal import Decimal

from nodes.language.slots.cues import Cue, table
from nodes.language.slots.words import stands_alone

_ORDINAL = Cue("numbers", "ordinal")
_FROM_END = Cue("numbers", "from_end")
_FIRST_FEW = Cue("numbers", "first_few")
_BARE = Cue("numbers", "bare_positions")
_NUMBER = Cue("common", "number")
_DENIED = Cue("common", "denial")
_DENIED_AFTER = Cue("numbers", "declined")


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
    for found in _ORDINAL.matches(text):
        if _DENIED.before(text, found.start()) or _DENIED_AFTER.after(text, found.end()):
            continue
        said = next(filter(None, found.groups()), None)
        place = int(read_number(said)) if said else 1
        if _FIRST_FEW.after(text, found.start()):
            places += range(min(place, length))
        else:
            places.append(length - place if _FROM_END.after(text, found.start()) else place - 1)
    if not places and (bare := _BARE.pattern.search(text)) and stands_alone(text, *bare.span()):
        places = [int(read_number(number[0])) - 1 for number in _NUMBER.matches(bare[0])]
    return [place for place in dict.fromkeys(places) if 0 <= place < length]
