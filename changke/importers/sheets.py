"""CSV files and workbooks as rows of text, under the header that names the most fields."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from changke.importers.files import read_text, tidy
from changke.importers.report import BadValue
from changke.importers.values import quoted
from changke.importers.vocabulary import BLANK, TOTALS, bare

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

Lines = Iterator[tuple[int, list[str]]]
Cells = Sequence[Sequence[object]]
Fields = dict[str, list[int]]

_HEADER_WITHIN = 30
_EXACT_DIGITS = 1e15
_DIGIT = re.compile(r"\d")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Sheet:
    headers: list[str]
    fields: Fields
    # The rows below the header, each with its number.
    lines: Lines
    warnings: list[str]


def open_sheet(
    path: Path, match: Callable[[Sequence[str]], Fields], needed: Sequence[str], worksheet: Cells | None = None
) -> Sheet:
    """Find the table: each separator or worksheet is tried, and titles above the header are passed over.

    A `worksheet` that the caller has already read stands in for the file.
    """
    workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    if worksheet is None:
        readings = _worksheets(path) if workbook else _delimited(read_text(path))
    else:
        readings = [("", lambda: _worksheet_lines(worksheet))]
    tables = {name: table for name, lines in readings if (table := _find_header(lines(), match, needed))}
    if not tables:
        raise BadValue("the file is empty")
    best = max(tables, key=lambda name: _fit(tables[name][1], tables[name][2], needed))
    number, headers, fields = tables[best]
    if missing := [field for field in needed if field not in fields]:
        seen = ", ".join(quoted(header) for header in islice(filter(None, headers), 12))
        raise BadValue(f"no column for {' or '.join(missing)} among {seen}; name it in a --columns file", row=number)
    others = [name for name, table in tables.items() if name != best and all(field in table[2] for field in needed)]
    warnings = [f"only the worksheet {quoted(best)} was read, not {quoted(name)}" for name in others if workbook]
    return Sheet(headers, fields, _body(dict(readings)[best](), number), warnings)


@lru_cache(maxsize=4096)  # Most cells repeat, and so share one string.
def cell_text(cell: str) -> str:
    """A cell without the wrapping that exports add to keep a spreadsheet from reading it as a number."""
    text = tidy(cell)
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1].strip()
    elif text.startswith(("'", "`")) and text[1:].lstrip("+-")[:1].isdigit():
        text = text[1:]
    return "" if text in BLANK else text


def _fit(headers: list[str], fields: Fields, needed: Sequence[str]) -> tuple[bool, int, int]:
    return all(field in fields for field in needed), len(fields), 0 if fields else sum(map(bool, headers))


def _find_header(
    lines: Lines, match: Callable[[Sequence[str]], Fields], needed: Sequence[str]
) -> tuple[int, list[str], Fields] | None:
    candidates = []
    try:
        for number, cells in islice(lines, _HEADER_WITHIN):
            headers = [cell_text(cell) for cell in cells]
            candidates.append((number, headers, match(headers)))
    except BadValue:
        pass  # The wrong separator breaks the quoting. With the right one, the body reports the fault.
    return max(candidates, key=lambda found: _fit(found[1], found[2], needed), default=None)


def _body(lines: Lines, header_number: int) -> Lines:
    """The rows that hold records: no notes, totals or repeats of the header."""
    header = next(cells for number, cells in lines if number == header_number)
    for number, cells in lines:
        first, *rest = filter(None, map(str.strip, cells))
        is_note = not rest and first.startswith(("#", "```"))
        is_total = first[0].isalpha() and bare(first) in TOTALS and all(map(_DIGIT.search, rest))
        if not is_note and not is_total and cells != header:
            yield number, cells


def _delimited(text: str) -> list[tuple[str, Callable[[], Lines]]]:
    def reading(separator: str) -> Callable[[], Lines]:
        return lambda: _csv_lines(text, separator)

    return [(separator, reading(separator)) for separator in ",\t;|"]


def _csv_lines(text: str, separator: str) -> Lines:
    lines = (line[0] for line in _LINE.finditer(text))
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1):
            if any(map(str.strip, cells)):
                yield number, cells
    except csv.Error as error:
        raise BadValue(f"a quotation mark is unclosed or out of place ({error})", row=number + 1) from None


def _worksheets(path: Path) -> list[tuple[str, Callable[[], Lines]]]:
    def reading(rows: Cells) -> Callable[[], Lines]:
        return lambda: _worksheet_lines(rows)

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets: dict[str, list[list[Any]]] = {
                name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names
            }
    except CalamineError as error:
        raise BadValue(f"this is not a workbook that can be read ({error})") from None
    for name, row, column, text in _failed_formulas(path):
        sheets[name][row][column] = text
    return [(name, reading(rows)) for name, rows in sheets.items()]


def _failed_formulas(path: Path) -> Iterator[tuple[str, int, int, str]]:
    """The place and text of each cell such as #DIV/0! in an .xlsx file. The fast reader gives them as empty."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if not any(b' t="e"' in archive.read(name) for name in parts):
            return
    from openpyxl import load_workbook

    with path.open("rb") as file:
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs write a wrong size.
            failed = (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "e" and cell.value)
            yield from ((sheet.title, cell.row - 1, cell.column - 1, cell.value) for cell in failed)


def _worksheet_lines(rows: Cells) -> Lines:
    for number, row in enumerate(rows, 1):
        cells = [_as_text(cell) for cell in row]
        if any(map(str.strip, cells)):
            yield number, cells


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if abs(cell) >= _EXACT_DIGITS:
        return f"{cell:E}"  # A spreadsheet keeps 15 digits, so this was never a whole id.
    text = f"{cell:.15g}"
    # In a number cell, 1.234 cannot mean a thousand and more.
    return f"{text}0" if text[-4:-3] == "." else text
