"""Finding street addresses, in Chinese and English."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memory.text.normalize import HAN
from memory.text.patterns import Patterns, aligned, narrow

_RULES = Patterns(__package__, "places.toml", "addresses.toml", "address_parts.toml")
_DIGIT = re.compile(r"\d")
_CLAUSE = re.compile(r"[^,。;:!\n]+")
# How far from its anchor an address may reach. The bound keeps the search linear.
_REACH = 50
_LONGEST_REPLY = 160
_INDOORS = ("building", "unit", "floor", "room")
_OUTDOORS = ("house", "road", "estate", "district")
_PART_KINDS = ("postcode", *_INDOORS, *_OUTDOORS)


class Span(NamedTuple):
    start: int
    end: int


class _Part(NamedTuple):
    kind: str
    """Empty for a bare number or word."""
    value: Span
    whole: Span
    """The value with its unit or label: 3单元, "apt 4B"."""


def find_address(text: str, *, asked: bool = False) -> str | None:
    """The address to deliver to, as typed but half-width. Of an old and a new one, the new.

    With `asked`, the message answers a request for an address, so a looser form will do.
    """
    folded = aligned(text)
    spans = address_spans(text)
    if asked and not spans and len(text) <= _LONGEST_REPLY and not _RULES["question"].search(folded):
        spans = list(_loose_chinese(folded) if HAN.search(folded) else _loose_english(folded))
    wanted = [span for span in spans if not is_left_behind(folded, span)]
    return " ".join(narrow(text[slice(*wanted[-1])]).replace("\n", ", ").split()) if wanted else None


def amended_address(text: str, current: str) -> str | None:
    """`current` with the parts that the message corrects or adds; None if it does neither, or gives a whole address."""
    folded = aligned(text)
    if len(text) > _LONGEST_REPLY or _RULES["not_amending"].search(folded):
        return None
    if any(city_of(text[slice(*span)]) for span in address_spans(text)):
        return None
    parts = _parts(folded, "said")
    wrong = [part for part in parts if _is_wrong(folded, part)]
    amended = current
    for part in [part for part in parts if part not in wrong]:
        old = next((one for one in wrong if one.kind == part.kind or not (one.kind and part.kind)), None)
        amended = _amend(amended, text, part, old)
        wrong = [one for one in wrong if one is not old]
    return amended if amended != current else None


def address_spans(text: str) -> list[Span]:
    """Where the text has addresses, in order and without overlaps."""
    folded = aligned(text)
    found: list[Span] = []
    if not folded.isascii() and _RULES["zh_hint"].search(folded):
        found += _chinese(_RULES["zh_mobile"].sub(lambda mobile: ";" * len(mobile[0]), folded))
    if " " in folded and _DIGIT.search(folded):
        found += _english(text, folded)
    spans: list[Span] = []
    for span in sorted(found):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans


def is_left_behind(folded: str, span: Span) -> bool:
    """Whether the words around an address call it old or wrong."""
    before = folded[max(0, span.start - 30) : span.start]
    return bool(_RULES["old_before"].search(before) or _RULES["old_after"].match(folded, span.end))


def city_of(address: str) -> str:
    """The part of an address that is no finer than its city; empty when that cannot be told."""
    folded = aligned(address)
    if HAN.search(folded):
        city = _RULES["zh_city"].match(folded)
        return address[: city.end()] if city and city.end() < len(address) else ""
    city = _RULES["en_city"].search(folded) or _RULES["en_city_unpunctuated"].match(folded)
    if city is None or _RULES["street"].fullmatch(city["city"].split()[-1]):
        return ""
    return address[slice(*city.span("city"))]


def _parts(folded: str, where: str) -> list[_Part]:
    """The parts of an address, as they are `said` in a message or `written` in the address itself."""
    parts: list[_Part] = []
    for kind in (*_PART_KINDS, ""):
        for rule in _part_rules(f"{kind or 'bare'}_part", where):
            for found in rule.finditer(folded):
                start, end = found.span("value")
                if not any(start < part.value.end and part.value.start < end for part in parts):
                    parts.append(_Part(kind, Span(start, end), Span(*found.span())))
    return sorted(parts, key=lambda part: part.value)


@cache
def _part_rules(name: str, where: str) -> list[re.Pattern[str]]:
    return _RULES.each(f"{name}_{where}") + _RULES.each(name)


def _is_wrong(folded: str, part: _Part) -> bool:
    before = (_RULES["wrong_before"].search(folded, 0, start) for start in (part.whole.start, part.value.start))
    return any(before) or bool(_RULES["wrong_after"].match(folded, part.whole.end))


def _amend(address: str, text: str, new: _Part, old: _Part | None) -> str:
    folded, said = aligned(address), aligned(text)
    held = _parts(folded, "written")
    value = narrow(text[slice(*new.value)])
    value = value.upper() if _DIGIT.search(value) and " " not in value else value
    if old:
        kind, wrong = new.kind or old.kind, said[slice(*old.value)]
        same = [part for part in held if folded[slice(*part.value)] == wrong]
        places = [part for part in same if part.kind == kind] or same
    elif new.kind in _OUTDOORS and not _RULES["amending"].search(said):
        return address  # 5号 is as likely a date, and 走路 no road
    elif new.kind:
        places = [part for part in held if part.kind == new.kind]
    else:
        like = [part for part in held if part.kind == "room" and len(folded[slice(*part.value)]) == len(value) > 1]
        places = like if _RULES["bare_correction"].fullmatch(said) else []
    if len(places) == 1:
        return address[: places[0].value.start] + value + address[places[0].value.end :]
    if places or old or new.kind not in _INDOORS:
        return address
    return _inserted(address, held, new.kind, value, narrow(text[slice(*new.whole)]))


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


def _chinese(folded: str) -> Iterator[Span]:
    anchors = [(found.start(), False, found.end()) for found in _RULES["zh_anchor"].finditer(folded)]
    anchors += [(found.start(), True, found.end()) for found in _RULES["zh_weak_anchor"].finditer(folded)]
    floor = 0
    for anchor_start, weak, anchor_end in sorted(anchors):
        if anchor_start < floor or (weak and not _has_division(folded, anchor_start - _REACH, anchor_start)):
            continue
        start = _chinese_start(folded, anchor_start, floor)
        divisions = len(_RULES["division"].findall(folded, start, anchor_start))
        numbered = _DIGIT.search(folded, anchor_start, anchor_end)
        if start == anchor_start or (weak and (anchor_start - start < 4 or divisions < (1 if numbered else 2))):
            continue
        floor = _chinese_end(folded, anchor_end, bare=start == 0)
        yield Span(start, floor)


def _chinese_start(folded: str, anchor: int, floor: int) -> int:
    start = max(floor, anchor - _REACH)
    while (run := _run_end("zh_before", folded, start, anchor + 1)) < anchor:
        start = run + 1
    for lead_in in _RULES["zh_lead_in"].finditer(folded, start, anchor):
        # A lone word straight after a district is part of a name, as in 西湖区在水一方.
        if len(lead_in[0]) > 1 or lead_in[0] in "的是到" or not _has_division(folded, start, lead_in.start()):
            start = lead_in.end()
    # What stands before the province or city is a recipient's name or an order id, unless it is a district.
    region = _RULES["region"].search(folded, start, anchor)
    if region and anchor - region.end() > 1 and not _has_division(folded, start, region.start()):
        return region.start()
    first = HAN.search(folded, start, anchor)
    return first.start() if first else anchor


def _has_division(folded: str, start: int, end: int) -> bool:
    return _RULES["division"].search(folded, start, end) is not None


def _chinese_end(folded: str, anchor_end: int, *, bare: bool) -> int:
    limit = _run_end("zh_after", folded, anchor_end, anchor_end + _REACH)
    stop = _RULES["zh_stop"].search(folded, anchor_end, limit + 14)
    if stop:
        limit = min(limit, stop.start())
    end = max((ending.end() for ending in _RULES["zh_ending"].finditer(folded, anchor_end, limit)), default=anchor_end)
    # In a message that is only an address, the last words name a shop or a firm, unless they name a person.
    if bare and limit == len(folded) and not _RULES["zh_person"].fullmatch(folded, end):
        return limit
    return end


def _run_end(rule: str, folded: str, start: int, limit: int) -> int:
    run = _RULES[rule].match(folded, start, limit)
    return run.end() if run else start


def _english(text: str, folded: str) -> Iterator[Span]:
    for anchor in _RULES["en_anchor"].finditer(folded):
        start, end = anchor.span()
        if postal := _RULES["en_postal_tail"].match(folded, end):
            yield Span(start, postal.end())
            continue
        town_end = _town_end(text, folded, end)
        led_in = start == 0 or _RULES["en_lead_in"].search(folded, max(0, start - 12), start)
        capitalised = anchor["weak"] and text[slice(*anchor.span("weak"))].istitle()
        if not anchor["weak"] or (led_in and (capitalised or town_end > end)) or (capitalised and town_end > end):
            yield Span(start, town_end)


def _town_end(text: str, folded: str, street_end: int) -> int:
    """With no postcode, a town is told by its capital, or by a comma in a message typed without capitals."""
    tail = _RULES["en_town_tail"].match(folded, street_end)
    if tail is None:
        return street_end
    if text[max(0, street_end - 12) : street_end].islower():
        return tail.end() if "," in tail[0] else street_end
    end = street_end
    for word in re.finditer(r"[^\s,]+", text[tail.start("town") : tail.end()]):
        if not word[0][0].isupper():
            break
        end = tail.start("town") + word.end()
    return end


def _loose_chinese(folded: str) -> Iterator[Span]:
    for clause in _CLAUSE.finditer(folded):
        places = list(_RULES["zh_place"].finditer(folded, *clause.span()))
        if not places:
            continue
        last = places[-1]
        start = _chinese_start(folded, last.start(), clause.start())
        end = _chinese_end(folded, last.end(), bare=start == 0)
        numbered = _DIGIT.search(folded, start, end)
        located = _has_division(folded, start, last.start())
        precise = _RULES["landmark"].search(folded, start, end) or last[0] in "村栋幢座室楼"
        if end - start >= 6 and ((numbered and (located or precise)) or (located and precise)):
            yield Span(start, end)


def _loose_english(folded: str) -> Iterator[Span]:
    start = _run_end("en_loose_lead_in", folded, 0, len(folded))
    tail = _RULES["en_loose_tail"].search(folded, start)
    reply = folded[start : tail.start() if tail else None].rstrip(" .!")
    if "," in reply and _RULES["en_loose"].fullmatch(reply) and not _RULES["en_common"].search(reply):
        yield Span(start, start + len(reply))
