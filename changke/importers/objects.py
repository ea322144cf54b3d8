"""Records given as JSON objects, in a file or pushed by the shop."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from changke.importers.files import read_text, tidy
from changke.importers.report import BadValue
from changke.importers.rows import Model, Reading, describe
from changke.importers.values import read_id, read_moment
from memory.business.records import Id, Order, Record

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")

_IDS = frozenset({"order_id", "user_id", "sku", "product_id", "tracking_number", "phone"})
_TIMES = frozenset({"placed_at", "delivered_at", "at"})
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_ARRAY = re.compile(r"\s*\[")
_DEEPEST = 8


class Customer(Record):
    user_id: Id
    name: str | None = None
    level: str | None = None
    address: str | None = None
    phone: str | None = None
    email: str | None = None


def read_json(path: Path) -> Iterator[tuple[int, object]]:
    """Each value of a file with its line, or with its position if the file is one array. A bad line is its fault."""
    text = read_text(path)
    if not text.strip():
        raise BadValue("the file is empty")
    if _ARRAY.match(text):
        yield from enumerate(_parse(text), 1)
        return
    for number, line in enumerate(_LINE.finditer(text), 1):
        try:
            if line[0].strip():
                yield number, _parse(line[0].strip(), number)
        except BadValue as fault:
            yield number, fault


def validate(model: type[Model], objects: Iterable[tuple[int, object]], reading: Reading) -> Iterator[Model]:
    defaults = {"currency": reading.options.currency} if reading.options.currency else {}
    for number, given in reading.counting("records read", objects):
        try:
            if not isinstance(given, dict):
                raise given if isinstance(given, BadValue) else BadValue("a record must be a JSON object")
            known = {name: value for name, value in given.items() if name in model.model_fields}
            record = model.model_validate(defaults | _prepared(known, "", reading))
            if isinstance(record, Order) and record.is_absurd:
                raise BadValue("the prices and quantities add up to an amount that is too large", "items")
            yield record
        except BadValue as fault:
            reading.report.skip(fault, number)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            reading.report.skip(BadValue(describe(first["type"], first["msg"]), field), number)


def _parse(text: str, line: int | None = None) -> Any:
    try:
        return json.loads(text, parse_float=Decimal)
    except json.JSONDecodeError as error:
        cause = f"this is not JSON ({error.msg} at character {error.colno}); write one object a line"
        raise BadValue(cause, row=line or error.lineno) from None
    except (ValueError, RecursionError):
        raise BadValue("this JSON is too deeply nested, or has too long a number", row=line) from None


def _prepared(value: object, name: str, reading: Reading, depth: int = 0) -> Any:
    """Clean text, drop what says nothing, and read ids, times and words as a sheet's are read."""
    if depth > _DEEPEST:
        raise BadValue("this is too deeply nested", name)
    if isinstance(value, list):
        return [_prepared(entry, name, reading, depth + 1) for entry in value]
    if isinstance(value, dict):
        prepared = {
            tidy(key): _prepared(entry, name if name in ("options", "attributes") else key, reading, depth + 1)
            for key, entry in value.items()
        }
        return {key: entry for key, entry in prepared.items() if entry is not None}
    if value is None or isinstance(value, bool):
        return value
    try:
        return _read(value, name, reading)
    except BadValue as fault:
        raise BadValue(str(fault), name) from None


def _read(value: object, name: str, reading: Reading) -> object:
    if not (text := tidy(str(value))):
        return None
    if name in _IDS:
        return read_id(text)
    if name in _TIMES:
        # A number is seconds since 1970, which the record reads itself.
        return read_moment(text, reading.zone, reading.options.date_order) if isinstance(value, str) else value
    if name == "status":
        return reading.vocabulary.status(text)
    if name == "url":
        return reading.link(text)
    if name == "currency":
        return reading.currency_of(text)
    return text if isinstance(value, str) else value
