"""Plain text as sections."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from changke.importers.documents.tables import add_table
from changke.importers.passages import Section, join_lines

_LONGEST_HEADING = 40
_QUESTION = re.compile(r"(?:Q|问)\d{0,3}[:：.] ?(.{1,200})", re.IGNORECASE)
ANSWER_MARK = re.compile(r"^(?:A|答)\d{0,3}[:：] ?", re.IGNORECASE)
_MARKED_HEADING = re.compile(r"#{1,6} (.+)|【(.+)】|((?:[一二三四五六七八九十]+、|第.{1,4}[章节]).+)")
LIST_ITEM = re.compile(r"[-*•·]|\(?\d{1,2}[.、)] ?\D|（\d")
LIST_MARK = re.compile(r"[-*•·●○■▪◦\uf0b7]|[(（]?\w{1,2}[.、)）]|[QA问答]\d*[:：]")
_RULE = re.compile(r"[-=_*]{3,}")
CLOSING = tuple("。.!！;；,，:：")
_CELL_BORDER = re.compile(r"\t|\|")
_TABLE_RULE = re.compile(r"[-=+|: ]+")
_NUMBER = re.compile(r"\d+")


def text_sections(text: str) -> list[Section]:
    """Headings are questions, marked lines, and short lines without a full stop that open a paragraph."""
    sections = [Section(0, "")]
    wrapped: list[str] = []
    after_gap = True

    def end_paragraph() -> None:
        if wrapped:
            sections[-1].paragraphs.append(join_lines(wrapped))
            wrapped.clear()

    for line in _lines_and_tables(_without_running_lines(text)):
        if not isinstance(line, str):
            end_paragraph()
            add_table(sections, line)
            continue
        is_first = len(sections) == 1 and not wrapped and not sections[0].paragraphs
        awaits_text = len(sections) > 2 and not sections[-1].paragraphs
        is_gap = not line or bool(_RULE.fullmatch(line))
        if is_gap:
            end_paragraph()
        elif heading := heading_in(line, opens_paragraph=after_gap and not awaits_text):
            end_paragraph()
            sections.append(Section(1 if is_first else 2, heading))
        else:
            if LIST_ITEM.match(line) or (wrapped and len(wrapped[-1]) <= _LONGEST_HEADING):
                end_paragraph()
            wrapped.append(ANSWER_MARK.sub("", line))
        after_gap = is_gap
    end_paragraph()
    if len(sections) > 2 and sections[1].paragraphs:
        sections[1].level = 2  # With text of its own, the first heading is one among the others.
    return sections


def heading_in(line: str, *, opens_paragraph: bool) -> str | None:
    if question := _QUESTION.fullmatch(line):
        return question[1]
    if len(line) > _LONGEST_HEADING or line.endswith(CLOSING) or ANSWER_MARK.match(line):
        return None
    if marked := _MARKED_HEADING.fullmatch(line):
        return next(filter(None, marked.groups()))
    is_statement = re.search(r"[:：，]|^[-*•·]", line)
    return line if opens_paragraph and not is_statement else None


def _without_running_lines(text: str) -> list[str]:
    """The lines, less those that open or close several pages, in a text that was printed with form feeds."""
    pages = [page.strip().splitlines() for page in text.split("\f") if page.strip()]
    for edge in (0, -1):
        uses = Counter(_NUMBER.sub("", page[edge]) for page in pages if page)
        for page in pages:
            if page and uses[_NUMBER.sub("", page[edge])] > max(1, len(pages) / 2):
                del page[edge]
    return [line for page in pages for line in "\n".join(page).strip().splitlines()]


def _lines_and_tables(lines: list[str]) -> Iterator[str | list[list[str]]]:
    """A table is several lines together with the same number of tabs or bars."""
    lines = [line for line in lines if not (_TABLE_RULE.fullmatch(line) and {"|", "+"} & set(line))]
    for borders, group in groupby(lines, lambda line: len(_CELL_BORDER.findall(line))):
        run = list(group)
        rows = list(map(_cells, run))
        is_list = any(LIST_MARK.fullmatch(row[0]) for row in rows)
        if borders and len(rows) > 1 and sum(map(bool, rows[0])) > 1 and not is_list:
            yield rows
        else:
            yield from map(str.strip, run)


def _cells(line: str) -> list[str]:
    inside = line.strip().removeprefix("|").removesuffix("|") if "|" in line else line
    return [cell.strip() for cell in _CELL_BORDER.split(inside)]
