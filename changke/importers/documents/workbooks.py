"""A workbook's cells as a person sees them: 15% rather than 0.15, and without what is struck out.

The reader of orders and products is far faster, and gives values alone.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal
from io import StringIO
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

from changke.importers.report import BadValue

_MOST_COLUMNS = 100
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|[#0?][#0?,.]*)|(.)', re.I)
_ODF = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_TABLE, _TEXT, _STYLE = _ODF % "table", _ODF % "text", _ODF % "style"


@dataclass
class Worksheet:
    name: str
    hidden: bool
    cells: dict[tuple[int, int], str] = field(default_factory=dict)
    """By row and column, from 0."""
    struck_rows: set[int] = field(default_factory=set)
    """Those with a cell that was struck out whole, numbered from 1."""

    def put(self, row: int, column: int, runs: list[tuple[str, bool]]) -> None:
        """Set a cell from its runs of text, each with whether it is struck out."""
        if text := "".join(run for run, struck in runs if not struck).strip():
            self.cells[row, column] = re.sub(" {2,}", " ", text)
        elif any(run.strip() for run, _ in runs):
            self.struck_rows.add(row + 1)

    def merge(self, rows: range, columns: range) -> None:
        text = self.cells.get((rows[0], columns[0]), "")
        self.cells.update({(row, column): text for row in rows for column in columns[:_MOST_COLUMNS]})
        if not text and rows[0] + 1 in self.struck_rows:
            self.struck_rows.update(row + 1 for row in rows)

    def rows(self) -> list[list[str]]:
        height, width = (max((place[axis] + 1 for place in self.cells), default=0) for axis in (0, 1))
        filled = {row for row, _ in self.cells}
        columns = range(min(width, _MOST_COLUMNS))
        return [[self.cells.get((row, at), "") for at in columns] if row in filled else [] for row in range(height)]


def read_workbook(path: Path) -> list[Worksheet]:
    try:
        if not zipfile.is_zipfile(path):
            return list(_xls(path))
        return list(_ods(path) if path.suffix.lower() == ".ods" else _xlsx(path))
    except Exception as error:  # A damaged file fails in any of the readers' layers, each in its own way.
        raise BadValue("this is not a workbook that can be read; is it damaged, or locked with a password?") from error


def shown(value: object, number_format: str) -> str:
    """The value as its format shows it: with its decimals, its percent sign, and its currency or unit."""
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    number, sections = Decimal(f"{value:.15g}"), number_format.split(";")
    parts = _FORMAT_PART.findall(sections[2] if not number and len(sections) > 2 else sections[0])
    digits = [part[3] for part in parts if part[3]]
    if len(digits) != 1:
        return f"{number:f}"  # A fraction, an exponent or a telephone's pattern.
    if any(part[4] == "%" for part in parts):
        number = (number * 100).normalize()
    return "".join(_figure(number, part[3]) if part[3] else "".join(part) for part in parts).strip()


def _figure(number: Decimal, pattern: str) -> str:
    if pattern.lower() == "general":
        return f"{number:f}"
    whole, _, decimals = pattern.partition(".")
    rounded = number.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP)
    before, _, after = f"{rounded:{',' if ',' in whole else ''}f}".partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _xlsx(path: Path) -> Iterator[Worksheet]:
    from openpyxl import load_workbook
    from openpyxl.cell.rich_text import CellRichText

    with path.open("rb") as file:
        book = load_workbook(file, data_only=True, rich_text=True)
    for source in book.worksheets:
        sheet = Worksheet(source.title, source.sheet_state != "visible")
        for cell in (cell for row in source.iter_rows(max_col=min(source.max_column, _MOST_COLUMNS)) for cell in row):
            if cell.value is not None:
                runs = cell.value if isinstance(cell.value, CellRichText) else [shown(cell.value, cell.number_format)]
                fonts = (getattr(run, "font", cell.font) for run in runs)
                struck = [(str(run), bool(font.strike)) for run, font in zip(runs, fonts, strict=True)]
                sheet.put(cell.row - 1, cell.column - 1, struck)
        for merged in source.merged_cells.ranges:
            sheet.merge(range(merged.min_row - 1, merged.max_row), range(merged.min_col - 1, merged.max_col))
        yield sheet


def _xls(path: Path) -> Iterator[Worksheet]:
    import xlrd

    book = xlrd.open_workbook(path, formatting_info=True, logfile=StringIO())
    for source in book.sheets():
        sheet = Worksheet(source.name, bool(source.visibility))
        for row, cells in enumerate(source.get_rows()):
            for column, cell in enumerate(cells):
                style, value = book.xf_list[cell.xf_index], cell.value
                if cell.ctype == xlrd.XL_CELL_DATE:
                    moment = xlrd.xldate_as_datetime(value, book.datemode)
                    value = moment if value >= 1 else moment.time()
                text = shown(value, book.format_map[style.format_key].format_str or "General")
                starts = [(0, style.font_index), *source.rich_text_runlist_map.get((row, column), ()), (len(text), 0)]
                runs = [
                    (text[at:end], bool(book.font_list[font].struck_out)) for (at, font), (end, _) in pairwise(starts)
                ]
                sheet.put(row, column, runs)
        for top, bottom, left, right in source.merged_cells:
            sheet.merge(range(top, bottom), range(left, right))
        yield sheet


def _ods(path: Path) -> Iterator[Worksheet]:
    """An OpenDocument cell stores its text as shown."""
    with zipfile.ZipFile(path) as archive:
        content = ElementTree.fromstring(archive.read("content.xml"))
    styles = {
        style.get(f"{_STYLE}name"): {name: value for part in style for name, value in part.items()}
        for style in content.iter(f"{_STYLE}style")
    }

    def runs(element: ElementTree.Element, struck: bool) -> Iterator[tuple[str, bool]]:
        style = styles.get(element.get(f"{_TEXT}style-name") or element.get(f"{_TABLE}style-name"), {})
        if line := style.get(f"{_STYLE}text-line-through-style"):
            struck = line != "none"
        spacing = {f"{_TEXT}p": "\n", f"{_TEXT}line-break": "\n", f"{_TEXT}s": " ", f"{_TEXT}tab": " "}
        yield spacing.get(element.tag, "") + (element.text or ""), struck
        for child in element:
            if child.tag.startswith(_TEXT):  # Not a comment on the cell.
                yield from runs(child, struck)
            yield child.tail or "", struck

    for table in content.iter(f"{_TABLE}table"):
        hidden = styles.get(table.get(f"{_TABLE}style-name"), {}).get(f"{_TABLE}display") == "false"
        sheet, row = Worksheet(table.get(f"{_TABLE}name", ""), hidden), 0
        for cells in table.iter(f"{_TABLE}table-row"):
            column = 0
            for cell in cells:
                repeats = _count(cell, "columns-repeated")
                if cell.tag == f"{_TABLE}table-cell" and len(cell):
                    sheet.put(row, column, list(runs(cell, False)))
                    width = max(repeats, _count(cell, "columns-spanned"))
                    sheet.merge(range(row, row + _count(cell, "rows-spanned")), range(column, column + width))
                column += repeats
            row += _count(cells, "rows-repeated")
        yield sheet


def _count(element: ElementTree.Element, of: str) -> int:
    return int(element.get(f"{_TABLE}number-{of}", 1))
