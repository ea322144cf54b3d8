"""A document's table as lines that each carry their headers, so that a row makes sense on its own."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from changke.importers.passages import MINOR_HEADING, Section

# Rows of cells. A merged cell's text stands in every place that it covers.
Grid = Sequence[Sequence[str]]

_QUESTION_AND_ANSWER = re.compile(r"(?:questions?|q|(?:常见)?问题?)\|(?:answers?|a|答案?|回答|解答)", re.IGNORECASE)
_AMOUNT = re.compile(r"\d")


def add_table(sections: list[Section], grid: Grid, header_rows: int | None = None) -> None:
    """Add the table to the last section. Without `header_rows`, the headers are judged from the cells."""
    rows = [row for row in grid if any(row)]
    lines: list[str] = []
    while rows and _is_banner(rows[0]):
        lines.append(rows.pop(0)[0])
        header_rows = header_rows - 1 if header_rows and header_rows > 1 else None
    if header_rows is None or header_rows == 1:
        header_rows = _count_header_rows(rows, is_marked=header_rows == 1)
    columns = zip_longest(*rows[:header_rows], fillvalue="")
    headers = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
    body = rows[header_rows:]
    if _QUESTION_AND_ANSWER.fullmatch("|".join(headers[-2:])) and all(len(row) > 1 for row in body):
        sections += (Section(MINOR_HEADING, row[-2], [row[-1]]) for row in body if row[-1] and not _is_banner(row))
        return
    label = ""
    for row in body:
        # Where cells cannot be merged, people leave the first one empty to mean "as above".
        label = row[0] or label
        lines.append(row[0] if _is_banner(row) else _line(headers, [label, *row[1:]]))
    if not body:
        lines += filter(None, ["; ".join(headers)])
    if lines:
        sections[-1].paragraphs.append("\n".join(lines))


def _is_banner(row: Sequence[str]) -> bool:
    return len(set(row)) == 1


def _count_header_rows(rows: Grid, *, is_marked: bool) -> int:
    if not rows or (not is_marked and len(rows[0]) == 2 and _AMOUNT.search(rows[0][1])):
        return 0  # A list of names and values, such as "Weight | 2 kg".
    if len(rows) < 3:
        return 1
    top, second = rows[:2]
    # A header that spans columns is divided in the next row, beside one that is merged down into it.
    spans = any(one and one == other for one, other in pairwise(top))
    return 2 if spans and second[0] in (top[0], "") else 1


def _line(headers: Sequence[str], row: Sequence[str]) -> str:
    if not headers and len(row) == 2:
        return ": ".join(filter(None, row))
    pairs = dict.fromkeys(zip_longest(headers, row, fillvalue=""))
    return "; ".join(f"{header}: {cell}" if header else cell for header, cell in pairs if cell)
