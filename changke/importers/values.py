"""Values as people and spreadsheets write them. What could be read two ways is refused."""

import re
import unicodedata
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal

from dateutil import parser

from changke.importers.report import BadValue, DateOrder

_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+E\+?|E\+)\d+", re.IGNORECASE)
_WHOLE_WITH_POINT = re.compile(r"(\d{3,})\.0")
_GROUPED_ID = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+")
_WIDE = re.compile("[０-９Ａ-Ｚａ-ｚ＃－]")
_PLAIN_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d\d?|\.\d{4,30})?(?:[eE][-+]?\d\d?)?|-?\d\.\d{1,20}[eE][-+]?\d\d?")
_GROUPED_WITH_COMMAS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d\d?")
_THREE_DECIMALS = re.compile(r"-?(\d+)\.\d{3}")
_DIGIT_GROUP_SPACE = re.compile(r"(?<=\d)[ '](?=\d{3})")
_NUMERIC_DATE = re.compile(r"(\d{1,4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d{1,4})(?!\d)日?[ T,]*(.*)")
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[-+])")
_SERIAL_DAY = re.compile(r"[3-6]\d{4}(?:\.\d+)?")
_SERIAL_EPOCH = datetime.fromisoformat("1899-12-30")
_OTHER_DEFAULT = datetime.fromisoformat("1904-01-01")
_OPTION_SEPARATOR = re.compile(r"[;；|\n]")
_OPTION_NAME = re.compile(r"[:：=]")
_LONGEST_VALUE = 60


def quoted(text: str) -> str:
    return f'"{text[:_LONGEST_VALUE]}…"' if len(text) > _LONGEST_VALUE else f'"{text}"'


def read_id(text: str) -> str:
    if _ROUNDED_ID.fullmatch(text):
        raise BadValue(
            f"a spreadsheet has turned this into {text}, and its digits are lost. "
            "Import the export as it was downloaded, or format the column as text"
        )
    whole = _WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text


def read_order_id(text: str) -> str:
    """The id, without the wide digits of a Chinese keyboard or the thousands marks of a spreadsheet."""
    narrow = text if text.isascii() else _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    return re.sub(r"\D", "", narrow) if _GROUPED_ID.fullmatch(narrow) else read_id(narrow)


def read_number(text: str) -> Decimal:
    bare = _DIGIT_GROUP_SPACE.sub("", unicodedata.normalize("NFKC", text[:_LONGEST_VALUE]))
    if _PLAIN_NUMBER.fullmatch(bare):
        return Decimal(bare)
    if _GROUPED_WITH_COMMAS.fullmatch(bare):
        return Decimal(bare.replace(",", ""))
    if _DECIMAL_COMMA.fullmatch(bare):
        return Decimal(bare.replace(".", "").replace(",", "."))
    if found := _THREE_DECIMALS.fullmatch(bare):
        if found[1] == "0" or len(found[1]) > 3:
            return Decimal(bare)
        raise BadValue(f"the point in {quoted(text)} could mark decimals or thousands; write two decimals")
    raise BadValue(f"{quoted(text)} is not a number")


def read_count(text: str) -> int:
    number = read_number(text)
    if number != number.to_integral_value():
        raise BadValue(f"{quoted(text)} is not a whole number")
    return int(number)


def read_moment(text: str, zone: tzinfo, order: DateOrder | None = None) -> datetime:
    try:
        moment = _parse_moment(unicodedata.normalize("NFKC", text[:_LONGEST_VALUE]), order)
        moment.utcoffset()  # Raises for an offset of a day or more.
    except BadValue:
        raise
    except (ValueError, OverflowError):
        raise BadValue(f"{quoted(text)} is not a date; write it like 2026-08-15 10:30") from None
    if not 1970 <= moment.year <= 2200:
        raise BadValue(f"{quoted(text)} is not a likely date")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _parse_moment(text: str, order: DateOrder | None) -> datetime:
    if _SERIAL_DAY.fullmatch(text):
        return _SERIAL_EPOCH + timedelta(seconds=round(float(text) * 86400))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if numeric := _NUMERIC_DATE.fullmatch(text):
        year, month, day = _date_parts(numeric[1], numeric[2], numeric[3], order)
        text = f"{year:04}-{month:02}-{day:02} {numeric[4]}"
        datetime.fromisoformat(text[:10])  # dateutil would swap an impossible month with the day.
    elif not re.search(r"[A-Za-z]{3}", text) or not re.search(r"\d{4}", text):
        raise ValueError(text)
    text = _BEFORE_OFFSET.sub("", text)  # dateutil reads GMT+8 as POSIX does, eight hours west.
    # dateutil fills in what is missing, so two defaults show a date that is not whole.
    moment, again = (parser.parse(text, default=day, tzinfos=_offset) for day in (_SERIAL_EPOCH, _OTHER_DEFAULT))
    if moment != again:
        raise ValueError(text)
    return moment


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise BadValue(f"the time zone {quoted(name)} has more than one meaning; write an offset such as +08:00")
    return seconds


def _date_parts(first: str, second: str, third: str, order: DateOrder | None) -> tuple[int, int, int]:
    a, b, c = int(first), int(second), int(third)
    if len(first) == 4:
        return a, b, c
    if len(third) == 4 and order not in ("dmy", "mdy"):
        order = "dmy" if a > 12 or a == b else "mdy" if b > 12 else None
    if order is None:
        raise BadValue(f"the date {first}/{second}/{third} could be read two ways; give --date-order dmy, mdy or ymd")
    year, month, day = {"ymd": (a, b, c), "dmy": (c, b, a), "mdy": (c, a, b)}[order]
    return year + 2000 * (year < 100), month, day


def read_options(text: str, unnamed: str) -> dict[str, str]:
    """`颜色:黑色;尺码:M` by its names; a value without a name goes under `unnamed`."""
    options: dict[str, str] = {}
    for part in _OPTION_SEPARATOR.split(text):
        *named, value = (piece.strip() for piece in _OPTION_NAME.split(part, maxsplit=1))
        name = named[0] if named and named[0] else unnamed
        if value:
            options[f"{name} {len(options) + 1}" if name in options else name] = value
    return options
