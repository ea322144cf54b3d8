"""A sheet's rows, read field by field. A fault names its row and column."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from changke.importers import values
from changke.importers.report import BadValue, FileReport, ImportOptions
from changke.importers.sheets import Cells, Fields, cell_text, open_sheet
from changke.importers.vocabulary import (
    CURRENCIES,
    FLAGS,
    SHARED_SIGNS,
    UNITS,
    Senses,
    Vocabulary,
    read_currency,
    spare_name,
    split_unit,
)
from memory.business.money import TOO_MUCH, ZERO
from memory.business.records import LINK
from memory.text.normalize import HAN, fold

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

# Exports spread these over several columns, and the first that is filled counts.
_FIRST_FILLED = frozenset({"sku", "phone", "address"})
MONEY_FIELDS = ("paid", "total", "price", "line_total", "goods_total")
_SIGNED_FIELDS = (*MONEY_FIELDS, "sale_price", "shipping_fee", "refunded", "discount")
# A formula that has failed is an empty cell, except where an empty cell would change the money.
_FAILED_FORMULAS = frozenset({"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"})
_DECISIVE = frozenset({*_SIGNED_FIELDS, "line_discount", "tax", "outstanding", "balance_paid", "payment_status"})
_MARKED_NUMBER = re.compile(r"([^\d.,+-]{0,8})(.*\d)(\D{0,8})")
_CONCEALED = re.compile(r"^(?:##|\$\$|~)|\*\*|^\D\*\D?$")
_PROGRESS_EVERY = 10_000


@dataclass(frozen=True)
class Reading:
    """How one file is to be read, and where to note what happens."""

    options: ImportOptions
    vocabulary: Vocabulary
    zone: tzinfo
    now: datetime
    # Those that the shop is known to use, the usual one first.
    currencies: list[str]
    report: FileReport
    warnings: list[str]

    def warn(self, warning: str) -> None:
        if (line := f"{self.report.name}: {warning}") not in self.warnings:
            self.warnings.append(line)

    def currency_of(self, mark: str) -> str:
        """The code for a currency's name or sign. A sign that several share, such as $, is the shop's own."""
        code, others = read_currency(mark), SHARED_SIGNS.get(fold(mark), [])
        if others and self.options.currency:
            return self.options.currency
        return code if code in self.currencies else next((used for used in self.currencies if used in others), code)

    def link(self, text: str) -> str | None:
        """The text if it is a link that a customer may be shown. Anything else is left out, with a warning."""
        if re.fullmatch(LINK, text):
            return text
        if text:
            self.warn("links that do not start with http:// or https://, or that hold a space, were left out")
        return None

    def counting(self, step: str, things: Iterable[T]) -> Iterator[T]:
        for count, thing in enumerate(things, 1):
            yield thing
            if self.options.progress and count % _PROGRESS_EVERY == 0:
                self.options.progress(self.report.name, step, count)


@dataclass(frozen=True)
class Table:
    reading: Reading
    headers: list[str]
    fields: Fields
    slots: dict[str, int]
    # The names of the other columns that are kept. Their cells follow those of the fields.
    spare: list[str]
    senses: Callable[[str, str], Senses]

    @cached_property
    def units(self) -> dict[str, str]:
        """The sheet's fields that hold money, each with the unit in its header."""
        return {f: split_unit(self.headers[self.fields[f][0]])[1] for f in _SIGNED_FIELDS if f in self.fields}


@dataclass(frozen=True, slots=True)
class Row:
    table: Table
    number: int
    cells: tuple[str, ...]
    too_wide: bool

    def has(self, field: str) -> bool:
        """Whether the sheet has a column for this field."""
        return field in self.table.slots

    def text(self, field: str) -> str:
        slot = self.table.slots.get(field)
        return "" if slot is None else self.cells[slot]

    def header(self, field: str) -> str | None:
        return self.table.headers[self.table.fields[field][0]] if self.has(field) else None

    def fault(self, field: str, cause: str) -> BadValue:
        return BadValue(cause, self.header(field) or field, self.number)

    def check_width(self) -> None:
        if self.too_wide:
            raise BadValue("more cells than headers; a value with a comma in it needs quotes", row=self.number)

    def read(self, field: str, parse: Callable[[str], T]) -> T | None:
        if not (text := self.text(field)):
            return None
        try:
            return parse(text)
        except BadValue as error:
            raise self.fault(field, str(error)) from None

    def id(self, field: str) -> str | None:
        return self.read(field, values.read_id)

    def money(self, field: str) -> Decimal | None:
        amount = self.signed_money(field)
        if amount is not None and amount < 0:
            raise self.fault(field, "an amount cannot be negative")
        return amount

    def signed_money(self, field: str) -> Decimal | None:
        return self.read(field, _read_amount)

    @property
    def paid_field(self) -> str:
        """The field that comes closest to saying what was paid."""
        return "paid" if self.text("paid") or not self.has("total") else "total"

    def refund(self) -> Decimal | None:
        """The sum in the refund column. Some exports write it as a negative, and write words for none."""
        if not (text := self.text("refunded")):
            return None
        if not text[-1].isdigit() and "no_refund" in self.table.senses("after_sales", text):
            return ZERO
        return abs(self.signed_money("refunded") or ZERO)

    def units(self) -> int | None:
        """How many of its item the row stands for: one, if the sheet does not count them."""
        field = "quantity" if self.has("quantity") else "quantity_kept"
        return self.count(field) if self.has(field) else 1

    def senses(self, field: str) -> Senses:
        return self.table.senses(field, text) if (text := self.text(field)) else frozenset()

    def count(self, field: str) -> int | None:
        return self.read(field, _read_count)

    def flag(self, field: str) -> bool | None:
        return self.read(field, _read_flag)

    def moment(self, field: str) -> datetime | None:
        reading = self.table.reading
        return self.read(field, lambda text: values.read_moment(text, reading.zone, reading.options.date_order))

    def personal(self, field: str) -> str | None:
        """A name, phone or address, unless the platform has encrypted or starred it."""
        return None if _CONCEALED.search(self.text(field)) else self.id(field)

    def full_name(self, field: str) -> str | None:
        """The name in this field, or else the first and last names together."""
        first, last = self.personal("first_name") or "", self.personal("last_name") or ""
        return self.personal(field) or (last + first if HAN.search(last + first) else f"{first} {last}".strip()) or None

    def currency(self) -> str | None:
        """From its own column, a sign beside an amount or in its header, or the caller."""
        reading = self.table.reading
        named = self.read("currency", reading.currency_of)
        return named or next(map(reading.currency_of, self._currency_signs()), reading.options.currency)

    def currency_marks(self) -> list[frozenset[str]]:
        """For each currency that the row names or has a sign of, the codes that it may stand for."""
        self.read("currency", read_currency)  # For a fault that names the cell.
        marks = filter(None, [self.text("currency"), *self._currency_signs()])
        return [frozenset([read_currency(mark), *SHARED_SIGNS.get(fold(mark), [])]) for mark in marks]

    def _currency_signs(self) -> Iterator[str]:
        for field, unit in self.table.units.items():
            if (text := self.text(field)) and (mark := _split_mark(text)[1] or unit) in CURRENCIES:
                yield mark

    def options(self) -> dict[str, str]:
        options = {self.header(field) or field: text for field in ("color", "size") if (text := self.text(field))}
        return values.read_options(self.text("options"), self.header("options") or "") | options

    def spare(self) -> dict[str, str]:
        cells = self.cells[len(self.table.slots) :]
        return {name: text for name, text in zip(self.table.spare, cells, strict=True) if text}

    def address(self) -> str | None:
        if not (street := self.personal("address")):
            return None
        if HAN.search(street):
            areas = (self.text(field) for field in ("province", "city", "district", "town"))
            spaced = (area if HAN.search(area) else f"{area} " for area in areas if area not in street)
            return "".join([*dict.fromkeys(spaced), street, self.text("address2")])
        region = f"{self.text('province')} {self.text('postcode')}".strip()
        return ", ".join(filter(None, [street, self.text("address2"), self.text("city"), region, self.text("country")]))

    def build(self, model: type[Model], **fields: Any) -> Model:
        """A record of the fields that were given."""
        try:
            return model(**{name: value for name, value in fields.items() if value is not None and value != ""})
        except ValidationError as error:
            first = error.errors()[0]
            raise self.fault(str(first["loc"][0]), describe(first["type"], first["msg"])) from None


def describe(error_type: str, message: str) -> str:
    return "a value is required" if error_type == "missing" else message.replace("Input should", "this should")


def read_rows(
    path: Path, kind: str, needed: list[str], reading: Reading, worksheet: Cells | None = None
) -> Iterator[Row]:
    sheet = open_sheet(path, lambda headers: reading.vocabulary.match(kind, headers), needed, worksheet)
    fields = {field: places if field in _FIRST_FILLED else places[:1] for field, places in sheet.fields.items()}
    spare = _spare_columns(kind, sheet.headers, sheet.fields if kind == "products" else fields)
    slots = {field: slot for slot, field in enumerate(fields)}
    table = Table(reading, sheet.headers, fields, slots, list(spare), reading.vocabulary.status_reader(sheet.headers))
    columns = [*fields.values(), *([position] for position in spare.values())]
    for warning in sheet.warnings:
        reading.warn(warning)
    for position, header in enumerate(sheet.headers):
        if header:
            read_as = ", ".join(field for field, places in fields.items() if position in places)
            is_attribute = kind == "products" and position in spare.values()
            reading.report.columns.setdefault(header, read_as or ("attributes" if is_attribute else None))
    width = len(sheet.headers)
    for number, cells in reading.counting("rows read", sheet.lines):
        padded = cells + [""] * (width - len(cells))
        picked = tuple(_first_filled(padded, places) for places in columns)
        if not _FAILED_FORMULAS.isdisjoint(picked):
            named = zip_longest(picked, fields)
            picked = tuple("" if text in _FAILED_FORMULAS and field not in _DECISIVE else text for text, field in named)
        yield Row(table, number, picked, too_wide=any(map(str.strip, cells[width:])))


def _spare_columns(kind: str, headers: list[str], fields: Fields) -> dict[str, int]:
    taken = {position for places in fields.values() for position in places}
    spare = ((spare_name(kind, headers, header), at) for at, header in enumerate(headers) if at not in taken)
    return {name: at for name, at in spare if name}


def _first_filled(cells: list[str], places: list[int]) -> str:
    for place in places:
        if cells[place] and (text := cell_text(cells[place])):
            return text
    return ""


def _split_mark(text: str) -> tuple[str, str]:
    """A number, and the currency sign or unit beside it. With an unknown mark, the text stays whole."""
    if not text or (text[0].isdigit() and text[-1].isdigit()):
        return text, ""
    found = _MARKED_NUMBER.fullmatch(fold(text[:60]))
    marks = [mark for side in (found[1], found[3]) if (mark := side.strip())] if found else []
    if found and marks and all(mark in CURRENCIES or mark in UNITS for mark in marks):
        return found[2], marks[-1]
    return text, ""


@lru_cache(maxsize=4096)
def _read_amount(text: str) -> Decimal:
    # A minus may stand before the currency's sign.
    unsigned = text[1:] if text[0] in "-−" else text
    amount = values.read_number(_split_mark(unsigned)[0])
    if abs(amount) >= TOO_MUCH:
        raise BadValue(f"this amount is too large; it should be less than {TOO_MUCH:,}")
    return amount if unsigned == text else -amount


@lru_cache(maxsize=4096)
def _read_count(text: str) -> int:
    return values.read_count(_split_mark(text)[0])


def _read_flag(text: str) -> bool:
    if (flag := FLAGS.get(fold(text))) is None:
        raise BadValue(f"{values.quoted(text)} is neither yes nor no")
    return flag
