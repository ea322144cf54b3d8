"""Finding street addresses, in Chinese and in Latin script."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memory.text.address_edges import first_chinese_piece, widened
from memory.text.normalize import HAN
from memory.text.patterns import Patterns, Span, aligned, narrow

_RULES = Patterns(__package__, "places.toml", "addresses.toml")
_DIGIT = re.compile(r"\d")
_CLAUSE = re.compile(r"[^,。;:!\n]+")
_LINE_BREAK = re.compile(r"[ ,]*[\r\n][\s,]*")
# How far from its anchor an address may reach. The bound keeps the search linear.
_REACH = 50
_LONGEST_REPLY = 300
# The fields of an address form, in the order in which Chinese and English addresses are written.
_CHINESE_FIELDS = ("country", "state", "city", "district", "street", "room")
_ENGLISH_FIELDS = ("street", "room", "district", "city", "state", "postcode", "country")


class _Field(NamedTuple):
    name: str
    label: int
    value: Span
    prefix: str
    """A label that the value needs, as 4B needs "Apt"."""


def find_address(text: str, *, asked: bool = False) -> str | None:
    """The address to deliver to, on one line and half-width. Of an old and a new one, the new.

    With `asked`, the message answers a request for an address, so a looser form will do.
    """
    folded = aligned(text)
    if _form_fields(folded):
        return one_line(text)
    spans = address_spans(text)
    if asked and not spans and len(text) <= _LONGEST_REPLY and not _RULES["question"].search(folded):
        loose = _loose_chinese(folded) if HAN.search(folded) else _loose_english(folded)
        spans = tuple(widened(text, span) for span in loose)
    wanted = [span for span in spans if not is_left_behind(folded, span)]
    return one_line(text[slice(*wanted[-1])]) if wanted else None


def one_line(address: str) -> str:
    """An address as it is stored: half-width, with its lines joined and without a form's labels."""
    typed, fields = narrow(address), _form_fields(aligned(address))
    if fields:
        values = [(field.name, field.prefix + typed[slice(*field.value)]) for field in fields]
        chinese = any(HAN.search(value) for _, value in values)
        order = _CHINESE_FIELDS if chinese else _ENGLISH_FIELDS
        typed = ""
        for name, value in ((name, value) for name in order for field, value in values if field == name):
            gap = "" if chinese else " " if name == "postcode" else ", "
            # A form's detailed address often repeats the region.
            typed = value if value.startswith(typed) else typed + gap + value
    return " ".join(_LINE_BREAK.sub(" " if HAN.search(typed) else ", ", typed).split())


@lru_cache(maxsize=64)
def address_spans(text: str) -> tuple[Span, ...]:
    """Where the text has addresses, in order and without overlaps."""
    folded = aligned(text)
    cores: list[Span] = []
    if not folded.isascii() and _RULES["zh_hint"].search(folded):
        cores += _chinese(_RULES["zh_mobile"].sub(lambda mobile: ";" * len(mobile[0]), folded))
    if " " in folded and _DIGIT.search(folded):
        cores += (*_english(text, folded), *_foreign(text, folded))
    fields = _form_fields(folded)
    found = [widened(text, core) for core in cores] + [Span(field.label, field.value.end) for field in fields]
    labels = {field.label for field in fields}
    spans: list[Span] = []
    for span in sorted(found):
        if spans and (span.start < spans[-1].end or (span.start in labels and _adjoins(folded, spans[-1], span))):
            spans[-1] = Span(spans[-1].start, max(span.end, spans[-1].end))
        else:
            spans.append(span)
    return tuple(spans)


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


def _form_fields(folded: str) -> list[_Field]:
    """The labelled parts of an address that was pasted from a form. One label alone makes no form."""
    fields = []
    for found in _RULES["form_field"].finditer(folded) if ":" in folded else ():
        name = next(name for name in _ENGLISH_FIELDS if found[name])
        prefix = f"{found['kept'].title()} " if found["kept"] and " " not in found["value"] else ""
        fields.append(_Field(name, found.start(), Span(*found.span("value")), prefix))
    labels = {folded[field.label : field.value.start].strip() for field in fields}
    return fields if len(labels) == len(fields) > 1 and any(field.name == "street" for field in fields) else []


def _adjoins(folded: str, first: Span, second: Span) -> bool:
    return not folded[first.end : second.start].strip(" ,;\r\n")


def _chinese(folded: str) -> Iterator[Span]:
    anchors = [(found.start(), False, found.end()) for found in _RULES["zh_anchor"].finditer(folded)]
    anchors += [(found.start(), True, found.end()) for found in _RULES["zh_weak_anchor"].finditer(folded)]
    floor = 0
    for anchor_start, weak, anchor_end in sorted(anchors):
        if anchor_start < floor or (weak and not _has_division(folded, anchor_start - _REACH, anchor_start)):
            continue
        start = max(floor, first_chinese_piece(folded, _chinese_start(folded, anchor_start, floor)))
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


def _foreign(text: str, folded: str) -> Iterator[Span]:
    yield from (Span(*found.span()) for found in _RULES["continental"].finditer(folded))
    for rule in _RULES.each("told_by_capital"):
        yield from (Span(*found.span()) for found in rule.finditer(folded) if text[found.start("town")].isupper())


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
            talk = (found.end() for found in _RULES["zh_talk"].finditer(folded, clause.start(), start))
            yield Span(max(talk, default=clause.start()), end)


def _loose_english(folded: str) -> Iterator[Span]:
    start = _run_end("en_loose_lead_in", folded, 0, len(folded))
    tail = _RULES["en_loose_tail"].search(folded, start)
    reply = folded[start : tail.start() if tail else None].replace("\n", ",").replace("\r", " ").rstrip(" .!,")
    if "," in reply and _RULES["en_loose"].fullmatch(reply) and not _RULES["en_common"].search(reply):
        yield Span(start, start + len(reply))
