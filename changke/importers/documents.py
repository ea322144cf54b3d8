"""Documents of each kind as headed sections."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from changke.importers.files import read_text
from changke.importers.passages import Section, html_sections, join_lines, markdown_sections
from changke.importers.pdf import Style, read_pdf
from changke.importers.report import BadValue
from changke.importers.rows import Reading, read_rows
from changke.importers.sheets import WORKBOOK_SUFFIXES

SHEET_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

_LONGEST_HEADING = 40
_QUESTION = re.compile(r"(?:Q|问)\d{0,3}[:：.] ?(.{1,200})", re.IGNORECASE)
_ANSWER_MARK = re.compile(r"^(?:A|答)\d{0,3}[:：] ?", re.IGNORECASE)
_MARKED_HEADING = re.compile(r"#{1,6} (.+)|【(.+)】|((?:[一二三四五六七八九十]+、|第.{1,4}[章节]).+)")
_LIST_ITEM = re.compile(r"[-*•·]|\(?\d{1,2}[.、)] ?\D|（\d")
_RULE = re.compile(r"[-=_*]{3,}")
_CLOSING = tuple("。.!！;；,，:：")


def read_sections(path: Path, reading: Reading) -> list[Section]:
    suffix = path.suffix.lower()
    return _questions(path, reading) if suffix in SHEET_SUFFIXES else _READERS[suffix](path)


def _questions(path: Path, reading: Reading) -> list[Section]:
    sections = [Section(1, path.stem)]
    for row in read_rows(path, "questions", ["question", "answer"], reading):
        try:
            row.check_width()
            if empty := [field for field in ("question", "answer") if not row.text(field)]:
                raise row.fault(empty[0], "a value is required")
            sections.append(Section(2, " ".join(row.text("question").split()), row.text("answer").splitlines()))
        except BadValue as fault:
            reading.report.skip(fault)
    return sections if len(sections) > 1 else []


def _plain_text(path: Path) -> list[Section]:
    """Headings are questions, marked lines, and short lines without a full stop that open a paragraph."""
    sections = [Section(0, "")]
    wrapped: list[str] = []
    after_gap = True

    def end_paragraph() -> None:
        if wrapped:
            sections[-1].paragraphs.append(join_lines(wrapped))
            wrapped.clear()

    for line in (line.strip() for line in read_text(path).splitlines()):
        is_first = len(sections) == 1 and not wrapped and not sections[0].paragraphs
        awaits_text = len(sections) > 2 and not sections[-1].paragraphs
        is_gap = not line or bool(_RULE.fullmatch(line))
        if is_gap:
            end_paragraph()
        elif heading := _heading(line, opens_paragraph=after_gap and not awaits_text):
            end_paragraph()
            sections.append(Section(1 if is_first else 2, heading))
        else:
            if _LIST_ITEM.match(line) or (wrapped and len(wrapped[-1]) <= _LONGEST_HEADING):
                end_paragraph()
            wrapped.append(_ANSWER_MARK.sub("", line))
        after_gap = is_gap
    end_paragraph()
    if len(sections) > 2 and sections[1].paragraphs:
        sections[1].level = 2  # With text of its own, the first heading is one among the others.
    return sections


def _heading(line: str, *, opens_paragraph: bool) -> str | None:
    if question := _QUESTION.fullmatch(line):
        return question[1]
    if len(line) > _LONGEST_HEADING or line.endswith(_CLOSING) or _ANSWER_MARK.match(line):
        return None
    if marked := _MARKED_HEADING.fullmatch(line):
        return next(filter(None, marked.groups()))
    is_statement = re.search(r"[:：，]|^[-*•·]", line)
    return line if opens_paragraph and not is_statement else None


def _word(path: Path) -> list[Section]:
    import mammoth

    try:
        with path.open("rb") as file:
            html = mammoth.convert_to_html(
                file,
                style_map="p[style-name='Title'] => h1.title:fresh",
                convert_image=mammoth.images.img_element(lambda _: {}),
            ).value
    except Exception as error:  # A damaged file fails in its zip, XML or Word layer, each in its own way.
        raise BadValue("this is not a Word document that can be read; save it as .docx") from error
    sections = html_sections(html)
    if html.startswith('<h1 class="title">'):
        sections[1].level = 0
    return sections


def _pdf(path: Path) -> list[Section]:
    """Headings are the lines set larger than the body, or wholly in bold."""
    lines = read_pdf(path)
    characters: Counter[Style] = Counter()
    for line in lines:
        characters[line.style] += len(line.text)
    body = characters.most_common(1)[0][0]
    levels = sorted((style for style in characters if style > body), reverse=True)
    right_margin = max(line.right for line in lines)
    sections = [Section(0, "")]
    for above, line in zip([lines[0], *lines], lines, strict=False):
        section = sections[-1]
        is_close = line.style == above.style and 0 < line.top - above.top < 1.8 * line.style.size
        wraps = above.right > 0.75 * right_margin and (is_close or not above.text.endswith(_CLOSING))
        if line.style in levels and is_close:
            section.heading = join_lines([section.heading, line.text])
        elif line.style in levels:
            sections.append(Section(levels.index(line.style) + 1, line.text))
        elif heading := _heading(line.text, opens_paragraph=False):
            sections.append(Section(len(levels) + 1, heading))
        elif wraps and section.paragraphs and not _LIST_ITEM.match(line.text):
            section.paragraphs[-1] = join_lines([section.paragraphs[-1], line.text])
        else:
            section.paragraphs.append(_ANSWER_MARK.sub("", line.text))
    return sections


def _markdown(path: Path) -> list[Section]:
    return markdown_sections(read_text(path))


def _html(path: Path) -> list[Section]:
    return html_sections(read_text(path))


_READERS: dict[str, Callable[[Path], list[Section]]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _plain_text,
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
    ".docx": _word,
}
DOCUMENT_SUFFIXES = (*_READERS, *SHEET_SUFFIXES)
