"""The stretches of time that a question names: "on May 3", "last month", "上周", "2025年8月"."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from importlib.resources import files
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memory.text.normalize import fold

_WORDS = tomllib.loads(files(__package__).joinpath("periods.toml").read_text("utf-8"))
_MONTHS = {name: number for number, names in enumerate(_WORDS["months"], 1) for name in names.split()}
_NUMBERS: dict[str, int] = _WORDS["numbers"]
_UNITS: dict[str, str] = _WORDS["units"]
_RELATIVE: dict[str, tuple[str, int]] = {
    phrase: (unit, back)
    for unit, steps in _WORDS["relative"].items()
    for back, phrases in enumerate(steps)
    for phrase in phrases
}
_YEARS = {phrase: back for phrase, (unit, back) in _RELATIVE.items() if unit == "year"}


def _any(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_HAN_NUMBER = r"\d{1,2}|[一二三四五六七八九十]{1,3}"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_MONTH = rf"(?P<month>{_any(_MONTHS)})\b\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# Most exact first; what one form has read, the later ones do not see.
_CALENDAR = [
    re.compile(form, re.ASCII)
    for form in (
        rf"\b{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)\b",
        rf"(?:{_YEAR}年|(?P<relative>{_any(_YEARS)}))?(?P<month>{_HAN_NUMBER})月(?:(?P<day>{_HAN_NUMBER})[日号])?",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?\b",
        rf"\b{_MONTH} {_DAY}(?:, ?| ){_YEAR}\b",
        rf"\b{_MONTH} {_DAY}\b",
        rf"\b{_MONTH},? (?:of )?{_YEAR}\b",
        rf"\b(?:in|of|during|since|last|early|mid|late)[ -]{_MONTH}",
        rf"\b{_YEAR}年",
        rf"\b(?:in|of|during) {_YEAR}\b",
    )
]
_AGO = re.compile(rf"\b(\d{{1,3}}|{_any(_NUMBERS)}) ?个?({_any(_UNITS)})s? ?(?:ago|[以之]?前)", re.ASCII)
_HAN_AGO = re.compile(rf"([一二两三四五六七八九十]{{1,3}})个?({_any(_UNITS)})[以之]?前")
_NAMED = re.compile(rf"(?<![a-z])(?:{_any(_RELATIVE)})(?![a-z])")


class Period(NamedTuple):
    first: date
    last: date


def named_periods(text: str, today: date) -> list[Period]:
    """A date with no year is its latest occurrence up to today."""
    return list(_periods(fold(text), today))


def _periods(text: str, today: date) -> Iterator[Period]:
    for form in (_AGO, _HAN_AGO):
        for count, unit in form.findall(text):
            yield _back(today, _UNITS[unit], _number(count))
        text = form.sub(" ", text)
    for form in _CALENDAR:
        for match in form.finditer(text):
            with suppress(ValueError):
                yield _calendar(match.groupdict(), today)
        text = form.sub(" ", text)
    for phrase in _NAMED.findall(text):
        yield _back(today, *_RELATIVE[phrase])


def _calendar(parts: dict[str, str | None], today: date) -> Period:
    stated, relative, month, day = (parts.get(name) for name in ("year", "relative", "month", "day"))
    year = int(stated) if stated else today.year - _YEARS.get(relative or "", 0)
    number = (_MONTHS.get(month) or _number(month)) if month else 1
    start = (number, _number(day) if day else 1)
    if not (stated or relative) and start > (today.month, today.day):
        year -= 1
    return _back(date(year, *start), "day" if day else "month" if month else "year", 0)


def _back(day: date, unit: str, count: int) -> Period:
    """The whole day, week, month or year that lies `count` of them before `day`."""
    start, step = {
        "day": (day, relativedelta(days=1)),
        "week": (day - timedelta(day.weekday()), relativedelta(weeks=1)),
        "month": (day.replace(day=1), relativedelta(months=1)),
        "year": (day.replace(month=1, day=1), relativedelta(years=1)),
    }[unit]
    first = start - step * count
    return Period(first, first + step - timedelta(1))


def _number(word: str) -> int:
    if word.isdigit():
        return int(word)
    tens, ten, ones = word.partition("十")
    return _NUMBERS.get(tens, 1) * 10 + _NUMBERS.get(ones, 0) if ten else _NUMBERS.get(word, 0)
