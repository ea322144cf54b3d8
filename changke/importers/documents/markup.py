"""HTML as sections of plain text. Markdown and Word are turned into HTML first."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, groupby

from bs4 import BeautifulSoup
from bs4.element import NavigableString, PageElement, Tag
from markdown_it import MarkdownIt
from soupsieve import SelectorSyntaxError

from changke.importers.documents.tables import add_table
from changke.importers.passages import MINOR_HEADING, Section, join_lines
from changke.importers.report import BadValue

_LONGEST_HEADING = 60
_WIDEST_CELL = 100
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w-]+:.*\n)(?:.*\n){0,50}?---[ \t]*\n")
# CommonMark does not see the marks in 满~~¥45~~¥80, where no spaces set them off.
_STRUCK_FIGURE = re.compile(r"~~(?=[^~\n]*\d)[^~\s<](?:[^~\n<]*[^~\s<])?~~")
_LINE_THROUGH = re.compile(r"text-decoration[\w-]*\s*:[^;]*line-through", re.IGNORECASE)
_CSS_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_NOT_CONTENT = "head, title, script, style, nav, noscript, template, svg, button, footer:not(main *, article *)"
_HEADINGS = {f"h{level}": level for level in range(1, 7)} | {"summary": 6, "dt": 6}
_BLOCKS = {
    *_HEADINGS,
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "html", "li", "main", "ol", "p", "pre"),
    *("section", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
}


def markdown_sections(markdown: str) -> list[Section]:
    text = _FRONT_MATTER.sub("", markdown.replace("\r\n", "\n").replace("\r", "\n"))
    return html_sections(_STRUCK_FIGURE.sub("", _MARKDOWN.render(text)))


def html_sections(html: str) -> list[Section]:
    """The first section is what stands above any heading."""
    page = BeautifulSoup(html, "html.parser")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    # An accordion's question is a button, inside its heading or in place of one.
    for button in page.select(":is(h1, h2, h3, h4, h5, h6, dt) button, button[aria-expanded]:not(header *)"):
        button.name = "span" if button.find_parent(list(_HEADINGS)) else "summary"
    for tag in [*_struck_out(page), *page.select(_NOT_CONTENT)]:
        tag.extract()
    sections = [Section(0, "")]
    try:
        _add_blocks(sections, page.main or page)
    except RecursionError:
        raise BadValue("its tags are nested too deeply; are some never closed?") from None
    if title and not any(section.level == 1 for section in sections):
        sections[0].level, sections[0].heading = 1, title
    return sections


def html_to_text(html: str) -> str:
    return "\n".join(_texts(html_sections(html)))


def _struck_out(page: BeautifulSoup) -> Iterator[Tag]:
    """What no longer holds, whether a tag, its style or the page's style sheet strikes it out."""
    yield from page.select("s, strike, del, .line-through, .text-decoration-line-through")
    yield from (tag for tag in page.select("[style]") if _LINE_THROUGH.search(str(tag["style"])))
    for sheet in page.select("style"):
        for rule in _CSS_COMMENT.sub("", sheet.get_text()).split("}"):
            selectors, _, declarations = rule.rpartition("{")
            if _LINE_THROUGH.search(declarations):
                with suppress(SelectorSyntaxError, NotImplementedError):
                    yield from page.select(re.split(r"[{;]|<!--", selectors)[-1])


def _add_blocks(sections: list[Section], parent: Tag) -> None:
    for is_block, nodes in groupby(parent.children, _is_block):
        if not is_block:
            _add_paragraph(sections, list(nodes))
            continue
        for node in nodes:
            assert isinstance(node, Tag)
            if node.name in _HEADINGS:
                sections.append(Section(_HEADINGS[node.name], " ".join(_inline([node]).split())))
            elif node.name == "pre":
                sections[-1].paragraphs.append(node.get_text().strip())
            elif node.name in ("ul", "ol") and not node.find(list(_HEADINGS)):
                sections[-1].paragraphs += filter(None, [_list(node)])
            # A table that holds headings or other tables only lays the page out.
            elif node.name == "table" and not node.select_one("table, td :is(h1, h2, h3)"):
                _add_table(sections, node)
            else:
                _add_blocks(sections, node)


def _is_block(node: PageElement) -> bool:
    return isinstance(node, Tag) and (node.name in _BLOCKS or node.find(_BLOCKS) is not None)


def _add_paragraph(sections: list[Section], nodes: list[PageElement]) -> None:
    if not (text := _inline(nodes)):
        return
    # People who don't use heading styles put a short line in bold.
    is_bold = all(_is_bold(node) for node in nodes if node.get_text().strip())
    if is_bold and len(text) <= _LONGEST_HEADING and text[-1] not in "。.!！":
        sections.append(Section(MINOR_HEADING, " ".join(text.split())))
    else:
        sections[-1].paragraphs.append(text)


def _is_bold(node: PageElement) -> bool:
    return isinstance(node, Tag) and node.name in ("b", "strong")


def _list(tag: Tag) -> str:
    numbers = count(_number(tag, "start"))
    items = (text for item in tag.find_all(True, recursive=False) if (text := "\n".join(_texts_in(item))))
    return "\n".join(f"{next(numbers)}. {item}" if tag.name == "ol" else f"• {item}" for item in items)


def _add_table(sections: list[Section], table: Tag) -> None:
    if table.caption:
        sections[-1].paragraphs += _texts_in(table.caption)
    rows = [row.find_all(["td", "th"], recursive=False) for row in table.select("tr")]
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, cells in enumerate(rows):
        free = (column for column in count() if column not in grid[number])
        for cell in cells:
            text, first = join_lines("\n".join(_texts_in(cell)).splitlines()), next(free)
            columns = range(first, first + min(_number(cell, "colspan") or 1, _WIDEST_CELL))
            for covered in grid[number : number + (_number(cell, "rowspan") or len(rows))]:
                covered.update(dict.fromkeys(columns, text))
    width = max((max(row) + 1 for row in grid if row), default=0)
    is_header = [
        bool(cells) and all(cell.name == "th" or not cell.get_text().strip() for cell in cells) for cells in rows
    ]
    marked = [*is_header, False].index(False)
    header_rows = sum(any(row.values()) for row in grid[:marked]) if marked else None
    if not marked and rows and [cell.name for cell in rows[0]] == ["th", "td"]:
        header_rows = 0
    add_table(sections, [[row.get(column, "") for column in range(width)] for row in grid], header_rows)


def _number(tag: Tag, attribute: str) -> int:
    value = str(tag.get(attribute, "")).strip()[:6]
    return int(value) if value.isdecimal() else 1


def _texts_in(tag: Tag) -> list[str]:
    sections = [Section(0, "")]
    _add_blocks(sections, tag)
    return _texts(sections)


def _texts(sections: list[Section]) -> list[str]:
    return [text for section in sections for text in [section.heading, *section.paragraphs] if text]


def _inline(nodes: Iterable[PageElement]) -> str:
    lines = "".join(piece for node in nodes for piece in _pieces(node)).split("\n")
    joined = (join_lines([" ".join(part.split()) for part in line.split("\r")]) for line in lines)
    return "\n".join(filter(None, joined))


def _pieces(node: PageElement) -> Iterator[str]:
    """Text without its marks. A carriage return stands for a break that only wraps the line."""
    if type(node) is NavigableString:
        yield node.replace("\n", "\r")
    elif isinstance(node, Tag):
        text = "".join(piece for child in node.children for piece in _pieces(child))
        target = str(node.get("href", ""))
        if node.name == "br" or node.name in _BLOCKS:
            yield "\n"
        yield f"{text} ({target})" if target.startswith("http") and text.strip() not in ("", target) else text
