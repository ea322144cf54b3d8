"""The day by which a customer points at an order."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from re import Match
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from nodes.language.slots.cues import Cue, table
from nodes.language.slots.goods import named_goods
from nodes.language.slots.numbers import read_number
from nodes.language.slots.words import stands_alone

Span = tuple[date, date]

_BOUGHT_BEFORE = Cue("days", "bought_before")
_BOUGHT_AFTER = Cue("days", "bought_after")
_DELIVERED_BEFORE = Cue("days", "delivered_before")
_DELIVERED_AFTER = Cue("days", "delivered_after")
_POSSESSIVE = Cue("days", "possessive")
_DENIED = Cue("common", "denial")
_HINT = Cue("days", "hint")


class Days(NamedTuple):
    first: date
    last: date
    of_delivery: bool


def read_days(text: str, today: date) -> Days | None:
    """The days that plain text ties to a purchase or a delivery. A day in passing ("nice day today") is none."""
    if not _HINT.within(text):
        return None
    goods = {one.start for one in named_goods(text)}
    for (start, end), span in _spans(text, today):
        if _DENIED.before(text, start):
            continue
        if _DELIVERED_AFTER.after(text, end) or _DELIVERED_BEFORE.before(text, start):
            return Days(*span, of_delivery=True)
        owns = _POSSESSIVE.pattern.match(text, end)
        bought = _BOUGHT_AFTER.after(text, end) or _BOUGHT_BEFORE.before(text, start)
        if bought or (owns and owns.end() in goods) or stands_alone(text, start, end):
            return Days(*span, of_delivery=False)
    return None


def _spans(text: str, today: date) -> Iterator[tuple[tuple[int, int], Span]]:
    taken: set[int] = set()
    for cue, read in _FORMS:
        for found in cue.matches(text):
            if taken.isdisjoint(range(*found.span())):
                taken.update(range(*found.span()))
                try:
                    yield found.span(), read(found, today)
                except (ValueError, OverflowError):  # no such date
                    continue


def _said(found: Match[str], field: str) -> str:
    """A field of the match. Alternatives number their groups, as in `day` and `day2`."""
    groups = found.groupdict().items()
    return next((value for name, value in groups if value and name.rstrip("0123456789") == field), "")


def _date(found: Match[str], today: date) -> Span:
    day, month, year = int(read_number(_said(found, "day"))), _said(found, "month"), _said(found, "year")
    if month:
        number = table("days")["months"].get(month[:3]) or int(read_number(month))
        moment = date(int(year or today.year), number, day)
        moment = moment.replace(year=moment.year - 1) if moment > today and not year else moment
    else:
        moment = (today - relativedelta(months=int(bool(_said(found, "last")) or day > today.day))).replace(day=day)
    return moment, moment


def _weekday(found: Match[str], today: date) -> Span:
    weekday = table("days")["weekdays"][_said(found, "weekday")[:3]]
    if weeks := _said(found, "last").count("上"):
        moment = today + timedelta(weekday - today.weekday() - 7 * weeks)
    else:
        moment = today - timedelta((today.weekday() - weekday) % 7 or (7 if _said(found, "last") else 0))
    return moment, moment


def _ago(found: Match[str], today: date) -> Span:
    length, slack = table("days")["lengths"][_said(found, "unit")]
    moment = today - timedelta(int(read_number(_said(found, "count") or "1")) * length)
    return moment - timedelta(slack), moment + timedelta(slack)


def _week(found: Match[str], today: date) -> Span:
    weeks = _said(found, "last").count("上") or int(bool(_said(found, "last")))
    monday = today - timedelta(today.weekday() + 7 * weeks)
    return monday, monday + timedelta(6)


def _month(found: Match[str], today: date) -> Span:
    back = int(bool(_said(found, "last")))
    if month := _said(found, "month"):
        back = (today.month - (table("days")["months"].get(month[:3]) or int(read_number(month)))) % 12
    first = today.replace(day=1) - relativedelta(months=back)
    return first, first + relativedelta(months=1, days=-1)


def _days_back(most: int, least: int) -> Callable[[Match[str], date], Span]:
    return lambda _, today: (today - timedelta(most), today - timedelta(least))


# Longer forms come first, since 上周三 holds 上周.
_FORMS: list[tuple[Cue, Callable[[Match[str], date], Span]]] = [
    (Cue("days", "date"), _date),
    (Cue("days", "weekday"), _weekday),
    (Cue("days", "few_days_ago"), _days_back(7, 2)),
    (Cue("days", "ago"), _ago),
    (Cue("days", "week"), _week),
    (Cue("days", "month"), _month),
    (Cue("days", "three_days_ago"), _days_back(3, 3)),
    (Cue("days", "two_days_ago"), _days_back(2, 2)),
    (Cue("days", "yesterday"), _days_back(1, 1)),
    (Cue("days", "today"), _days_back(0, 0)),
]
