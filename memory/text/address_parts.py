"""The parts of an address, and changing one of them."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from memory.text.addresses import address_spans
from memory.text.normalize import HAN
from memory.text.patterns import Patterns, Span, aligned, narrow

_RULES = Patterns(__package__, "places.toml", "addresses.toml", "address_parts.toml")
_DIGIT = re.compile(r"\d")
_NAME = re.compile(r"[a-z\u00df-\u017f]{3,}|[\u3400-\u9fff]{2,}")
_LONGEST_MESSAGE = 300
_LOOK_BACK = 12
_INDOORS = ("building", "unit", "floor", "room")
_OUTDOORS = ("house", "road", "estate", "district")
_NAMES = ("road", "estate", "district")
_PART_KINDS = ("postcode", *_INDOORS, *_OUTDOORS)


class _Part(NamedTuple):
    kind: str
    """Empty for a bare number or word."""
    value: Span
    whole: Span
    """The value with its unit or label: 3单元, "apt 4B"."""


def amended_address(text: str, current: str) -> str | None:
    """`current` with the parts that the message corrects or adds.

    None if it does neither, gives another address, or has a part whose place cannot be told.
    """
    if len(text) > _LONGEST_MESSAGE:
        return None
    said = _RULES["beside_the_point"].sub(lambda found: " " * len(found[0]), aligned(text))
    parts = _parts(said, "said")
    wrong = [part for part in parts if _is_wrong(said, part)]
    right = [part for part in parts if part not in wrong]
    if _RULES["not_amending"].search(said) or _is_elsewhere(text, parts, right, aligned(current)):
        return None
    amended = current
    for part in right:
        old = next((one for one in wrong if one.kind == part.kind or not (one.kind and part.kind)), None)
        if (changed := _amend(amended, text, said, part, old)) is None:
            return None
        amended, wrong = changed, [one for one in wrong if one is not old]
    return amended if amended != current else None


def _is_elsewhere(text: str, parts: list[_Part], right: list[_Part], current: str) -> bool:
    """Whether the message gives another town, or a number in another street, where the old flat would be wrong."""
    folded = aligned(text)
    new = {part.kind for part in right if folded[slice(*part.value)] not in current}
    if new & set(_NAMES) and len({part.kind for part in right}) > 1 and len(parts) == len(right):
        return True
    unread = list(folded)
    for part in parts:
        unread[slice(*part.whole)] = " " * (part.whole.end - part.whole.start)
    names = (name for span in address_spans(text) for name in _NAME.findall("".join(unread[slice(*span)])))
    return any(name not in current for name in names)


def _parts(folded: str, where: str) -> list[_Part]:
    """The parts of an address, as they are `said` in a message or `written` in the address itself."""
    parts: list[_Part] = []
    for kind in (*_PART_KINDS, ""):
        name = f"{kind or 'bare'}_part"
        for rule in _RULES.each(f"{name}_{where}") + _RULES.each(name):
            for found in rule.finditer(folded):
                start, end = found.span("value")
                taken = (part.value if kind else part.whole for part in parts)
                if not any(start < span.end and span.start < end for span in taken):
                    parts.append(_Part(kind, Span(start, end), Span(*found.span())))
    return sorted(parts, key=lambda part: part.value)


def _is_wrong(folded: str, part: _Part) -> bool:
    before = (_RULES["wrong_before"].search(folded, 0, start) for start in (part.whole.start, part.value.start))
    return any(before) or bool(_RULES["wrong_after"].match(folded, part.whole.end))


def _amend(address: str, text: str, said: str, new: _Part, old: _Part | None) -> str | None:
    """The address with one new part; None if the part's place in it cannot be told."""
    folded = aligned(address)
    held = _parts(folded, "written")
    value = narrow(text[slice(*new.value)])
    value = value.upper() if _DIGIT.search(value) and (" " not in value or new.kind == "postcode") else value
    kind = new.kind or (old.kind if old else "")
    if kind == "room" and _RULES["door_plate"].search(said) and all(part.kind != "room" for part in held):
        kind = "house"
    if old:
        same = [part for part in held if folded[slice(*part.value)] == said[slice(*old.value)]]
        places = [part for part in same if part.kind == kind] or same
    elif kind in _OUTDOORS and not _RULES["amending"].search(said):
        return address  # 5号 is as likely a date, and 走路 no road
    elif kind in _NAMES and not _is_given_as_a_name(said, new):
        return None
    elif kind:
        places = [part for part in held if part.kind == kind]
    elif _RULES["bare_correction"].fullmatch(said):
        places = [part for part in held if part.kind == "room" and len(folded[slice(*part.value)]) == len(value) > 1]
    else:
        return None
    if kind == "postcode" and not old and any(_is_far(folded[slice(*part.value)], value, said) for part in places):
        return None
    if len(places) == 1:
        return address[: places[0].value.start] + value + address[places[0].value.end :]
    if places or old:
        return None
    if kind == "postcode":
        return f"{address} {value}"
    return _inserted(address, held, kind, value, narrow(text[slice(*new.whole)])) if kind in _INDOORS else None


def _is_given_as_a_name(said: str, part: _Part) -> bool:
    """Whether a street or an area is put right. "My sister's street" and "it's a busy road" only speak of one."""
    if _RULES["described"].search(said, max(0, part.value.start - _LOOK_BACK), part.value.end):
        return False
    is_numbered = any(other.kind == "house" for other in _parts(said, "said"))
    return is_numbered or bool(_RULES["correcting"].search(said))


def _is_far(postcode: str, new: str, said: str) -> bool:
    """Whether a postcode belongs to another town. One that is said to be a correction may differ a little more."""
    shared = Prefix.similarity(postcode, new.lower())
    return shared < (2 if _RULES["correcting"].search(said) else 3)


def _inserted(address: str, held: list[_Part], kind: str, value: str, typed: str) -> str:
    """The address with a building, unit, floor or room in its proper place."""
    if HAN.search(address):
        finer = _INDOORS[_INDOORS.index(kind) + 1 :]
        place = min((part.whole.start for part in held if part.kind in finer), default=len(address))
        piece = typed.upper() if typed.upper().startswith(value) else value + _RULES[f"{kind}_suffix"].pattern
        return address[:place] + piece + address[place:]
    street = next((part for part in held if part.kind == "road"), None)
    place = street.whole.end if street else len(address.partition(",")[0])
    label = _RULES["en_label"].match(typed.lower())
    return f"{address[:place]}, {f'{label[0].title()} {value}' if label else typed}{address[place:]}"
