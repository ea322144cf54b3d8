"""Text that stands in columns on a PDF's page with no grid around it: a table, or prose set side by side."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from changke.importers.documents.pdf_pages import Line, Span, Table
from changke.importers.documents.plain_text import LIST_MARK
from changke.importers.passages import join_lines

# In units of the font's size: the furthest that a table's next line stands below the last, and a wrapped cell's.
_NEXT_ROW, _NEXT_LINE = 3.6, 1.6
# Two columns that are each wider than this, in the same units, and this long, are prose.
_PROSE_WIDTH, _PROSE_LINES = 16, 6


def with_columns_read(blocks: list[Line | Table]) -> Iterator[Line | Table]:
    start = 0
    while start < len(blocks):
        lines, columns = _aligned(blocks, start)
        if sum(len(line.spans) > 1 for line in lines) < 2:
            yield blocks[start]
            start += 1
            continue
        cells = [_cells(line, columns) for line in lines]
        if len(lines) >= _PROSE_LINES and all(c.right - c.left > _PROSE_WIDTH * lines[0].style.size for c in columns):
            for column, texts in zip(columns, zip(*cells, strict=True), strict=True):
                # Each column is widened to the page, by which a line is judged to have wrapped.
                spans = (column._replace(text=text, right=columns[-1].right) for text in texts)
                yield from (replace(line, spans=[span]) for line, span in zip(lines, spans, strict=True) if span.text)
        else:
            yield Table(_rows(lines, cells), lines[-1].style, lines[0].page, lines[0].top)
        start += len(lines)


def _aligned(blocks: list[Line | Table], start: int) -> tuple[list[Line], list[Span]]:
    """The lines from `start` that keep to the columns of the first, and how wide those columns grow."""
    first = blocks[start]
    if not isinstance(first, Line) or len(first.spans) < 2 or LIST_MARK.fullmatch(first.spans[0].text):
        return [], []
    lines, columns = [first], list(first.spans)
    for at in range(start + 1, len(blocks)):
        line = blocks[at]
        if not isinstance(line, Line) or line.style.size > first.style.size:
            break
        places = [_place(span, columns) for span in line.spans]
        drop = (line.top - lines[-1].top) / line.style.size if line.page == lines[-1].page else _NEXT_ROW
        # Text in the first column alone, after a gap, is what follows the table, unless its row is centred on it.
        follows = places == [0] and drop > _NEXT_LINE and not _overlaps(line, blocks[at + 1 : at + 2])
        if None in places or follows or drop > _NEXT_ROW:
            break
        for span, place in zip(line.spans, places, strict=True):
            assert place is not None
            columns[place] = Span("", min(span.left, columns[place].left), max(span.right, columns[place].right))
        lines.append(line)
    return lines, columns


def _overlaps(line: Line, following: list[Line | Table]) -> bool:
    return any(0 < below.top - line.top < line.style.size for below in following)


def _place(span: Span, columns: list[Span]) -> int | None:
    """The column that the span stands in or nearest to; None if it crosses a gutter."""
    distances = [max(column.left - span.right, span.left - column.right) for column in columns]
    return None if sum(distance < 0 for distance in distances) > 1 else distances.index(min(distances))


def _cells(line: Line, columns: list[Span]) -> list[str]:
    places = [_place(span, columns) or 0 for span in line.spans]
    return [
        " ".join(span.text for span, place in zip(line.spans, places, strict=True) if place == column)
        for column in range(len(columns))
    ]


def _rows(lines: list[Line], cells: list[list[str]]) -> list[list[str]]:
    """A line begins a row if a rule or a wider gap sets it off. Where all are set alike, a full line does."""
    drops = [line.top - above.top if line.page == above.page else float("inf") for above, line in pairwise(lines)]
    closest = max(min(drops) * 1.15, 1.3 * lines[-1].style.size)
    set_off = [
        line.under_rule or drop > min(closest, _NEXT_LINE * line.style.size)
        for line, drop in zip(lines[1:], drops, strict=True)
    ]
    is_spaced = sum(begins and drop != float("inf") for begins, drop in zip(set_off[1:], drops[1:], strict=True)) > 0
    rows = [cells[0]]
    for begins, row in zip(set_off, cells[1:], strict=True):
        is_full = all(row) or (len(row) > 2 and all(row[1:]))
        if row == cells[0]:
            continue  # The header, repeated on a new page.
        if begins or (is_full and not is_spaced):
            rows.append(row)
        else:
            rows[-1] = [join_lines(parts) for parts in zip(rows[-1], row, strict=True)]
    return rows
