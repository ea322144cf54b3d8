"""The numbers and the days that a text mentions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal

from memory.text.normalize import HAN
from nodes.language.own_tasks.gist import CUES
from nodes.language.patterns import load_words
from nodes.language.slots.cues import table
from nodes.language.slots.numbers import read_number

_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ENGLISH = {word: value for value, word in enumerate(load_words(__package__, "cues.toml")["en_small"].split())}
_ENGLISH |= {word: 20 + 10 * place for place, word in enumerate(_TENS)} | {"couple": 2}
_DAYS_AHEAD = {"前天": -2, "昨天": -1, "今天": 0, "明天": 1, "后天": 2, "大后天": 3}
_DAYS_AHEAD |= {"yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}
_WEEKS_AHEAD = {"上": -1, "last": -1, "这": 0, "本": 0, "下": 1, "next week": 1, "下下": 2}


def numbers_in(folded: str) -> Iterator[tuple[re.Match[str], Decimal]]:
    """Ranges and halves are left out, so that the customer is asked for the one number."""
    for found in CUES["number"].finditer(folded):
        before = folded[max(0, found.start() - 16) : found.start()]
        if not (CUES["inexact_before"].search(before) or CUES["inexact_after"].match(folded, found.end())):
            yield found, _number(found[0])


def days_in(folded: str, today: date) -> Iterator[tuple[re.Match[str], date]]:
    """A day with no year, or a weekday with no week, is the next such day."""
    for pattern in CUES.each("date"):
        for found in pattern.finditer(folded):
            with suppress(ValueError):  # There is no such day.
                yield found, _day({name: said for name, said in found.groupdict().items() if said}, today)
        folded = pattern.sub(lambda found: " " * len(found[0]), folded)


def _number(said: str) -> Decimal:
    if HAN.search(said):
        return read_number(said)
    if said[-1].isdigit():
        return Decimal(said.replace(",", ""))
    total = part = 0
    for word in re.split("[ -]", said):
        if word == "thousand":
            total, part = (part or 1) * 1000, 0
        else:
            part = (part or 1) * 100 if word == "hundred" else part + _ENGLISH.get(word, 0)
    return Decimal(total + part or said != "zero")


def _day(said: dict[str, str], today: date) -> date:
    if "near" in said:
        return today + timedelta(_DAYS_AHEAD[said["near"]])
    if "count" in said:
        return today + timedelta(int(_number(said["count"])) * (1 if said["unit"] in ("天", "day") else 7))
    if "weekday" in said:
        ahead = table("days")["weekdays"][said["weekday"][:3]] - today.weekday()
        return today + timedelta(ahead + 7 * _WEEKS_AHEAD[said["week"]] if "week" in said else ahead % 7 or 7)
    month = table("days")["months"].get(said["month"][:3]) or int(_number(said["month"]))
    day = int(_number(said["day"]))
    return date(int(said.get("year", today.year + ((month, day) < (today.month, today.day)))), month, day)
