"""A PDF as sections."""

from collections.abc import Iterable
from pathlib import Path

from changke.importers.documents.pdf_columns import with_columns_read
from changke.importers.documents.pdf_pages import Line, Table, body_style, read_pdf
from changke.importers.documents.plain_text import ANSWER_MARK, CLOSING, LIST_ITEM, heading_in
from changke.importers.documents.tables import add_table
from changke.importers.passages import Section, join_lines

_SENTENCE_ENDS = tuple("。.!！?？")


def pdf_sections(path: Path) -> list[Section]:
    """Headings are the lines set larger than the body, or wholly in bold."""
    blocks = _with_tables_joined(with_columns_read(read_pdf(path)))
    lines = [block for block in blocks if isinstance(block, Line)]
    # A table is often set smaller than the prose around it.
    prose = [line for line in lines if line.text.endswith(CLOSING)]
    body = max(body_style(blocks), body_style([*prose])) if prose else body_style(blocks)
    levels = sorted({line.style for line in lines if line.style > body}, reverse=True)
    right_margin = max((line.spans[-1].right for line in lines), default=0)
    sections = [Section(0, "")]
    for above, line in zip([None, *blocks], blocks, strict=False):
        if isinstance(line, Table):
            add_table(sections, line.rows)
            continue
        section = sections[-1]
        is_close = wraps = False
        if isinstance(above, Line):
            is_close = line.style == above.style and 0 < line.top - above.top < 1.8 * line.style.size
            # Over the foot of a page or a column, only the end of a sentence ends a paragraph.
            is_open = not above.text.endswith(_SENTENCE_ENDS if line.top < above.top else CLOSING)
            wraps = above.spans[-1].right > 0.75 * right_margin and (is_close or is_open)
        if line.style in levels and is_close:
            section.heading = join_lines([section.heading, line.text])
        elif line.style in levels:
            sections.append(Section(levels.index(line.style) + 1, line.text))
        elif heading := heading_in(line.text, opens_paragraph=False):
            sections.append(Section(len(levels) + 1, heading))
        elif wraps and section.paragraphs and not LIST_ITEM.match(line.text):
            section.paragraphs[-1] = join_lines([section.paragraphs[-1], line.text])
        else:
            section.paragraphs.append(ANSWER_MARK.sub("", line.text))
    return sections


def _with_tables_joined(blocks: Iterable[Line | Table]) -> list[Line | Table]:
    """A table that goes on over a page keeps its headers, whether or not the new page repeats them."""
    joined: list[Line | Table] = []
    last_page = 0
    for block in blocks:
        above = joined[-1] if joined and block.page > last_page else None
        last_page = block.page
        if isinstance(block, Table) and isinstance(above, Table) and len(block.rows[0]) == len(above.rows[0]):
            above.rows.extend(row for row in block.rows if row not in above.rows[:2])
        else:
            joined.append(block)
    return joined
