"""Markdown cut at its headings into passages of plain text, each short enough to be quoted as an answer."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from markdownify import MarkdownConverter

from changke.importers.files import tidy
from memory.business.knowledge import Passage
from memory.text.normalize import HAN

# In Latin letters. A Chinese character says about as much as two.
_LONGEST_PASSAGE = 600
_LONGEST_HEADING = 60
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w-]+:.*\n)(?:.*\n){0,50}?---[ \t]*\n")
_SENTENCE_END = re.compile(r"(?<=[。！？；])|(?<=[.!?] )")
_WIDE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")
_NOT_CONTENT = ["head", "title", "script", "style", "nav", "noscript", "template", "svg", "button"]


@dataclass
class Section:
    level: int
    heading: str
    paragraphs: list[str] = field(default_factory=list)


def markdown_sections(markdown: str) -> list[Section]:
    """The first section is what stands above any heading."""
    text = _FRONT_MATTER.sub("", markdown.replace("\r\n", "\n").replace("\r", "\n"))
    sections = [Section(0, "")]
    for block in SyntaxTreeNode(_PARSER.parse(text)).children:
        if block.type == "heading":
            sections.append(Section(int(block.tag[1]), " ".join(_inline(block).split())))
        elif _is_bold_line(block):
            sections.append(Section(7, _inline(block)))
        elif paragraph := _plain(block).strip():
            sections[-1].paragraphs.append(paragraph)
    return sections


def html_sections(html: str) -> list[Section]:
    page = BeautifulSoup(html, "html.parser")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for tag in page(_NOT_CONTENT):
        tag.extract()
    for question in page(["summary", "dt"]):
        question.name = "h6"
    converter = MarkdownConverter(
        heading_style="atx", escape_misc=True, table_infer_header=True, wrap=True, wrap_width=None
    )
    sections = markdown_sections(converter.convert_soup(page.main or page))
    if title and not any(section.level == 1 for section in sections):
        sections[0].level, sections[0].heading = 1, title
    return sections


def html_to_text(html: str) -> str:
    return "\n".join(text for section in html_sections(html) for text in [section.heading, *section.paragraphs] if text)


def to_passages(source: str, fallback_title: str, sections: Sequence[Section]) -> list[Passage]:
    """Titles read "Document › Heading". The document's title is its first heading, if that outranks the others."""
    headed = [section for section in sections if section.heading]
    has_title = bool(headed) and all(section.level > headed[0].level for section in headed[1:])
    title = headed[0].heading if has_title else fallback_title
    passages = []
    trail: list[Section] = []
    for position, section in enumerate(sections):
        if section.heading and not (has_title and section is headed[0]):
            trail = [*(above for above in trail if above.level < section.level), section]
        # A heading with nothing under it, not even another heading, is a statement.
        is_leaf = position + 1 == len(sections) or sections[position + 1].level <= section.level
        paragraphs = section.paragraphs or ([section.heading] if section.heading and is_leaf else [])
        heading = tidy(" › ".join([title, *(above.heading for above in trail)]))
        passages += [Passage(source=source, title=heading, text=tidy(text)) for text in _packed(paragraphs)]
    return passages


def join_lines(lines: Sequence[str]) -> str:
    """Undo wrapping: a break stands for a space, except beside Chinese."""
    parts: list[str] = []
    for line in filter(None, lines):
        parts += [line] if not parts or _WIDE.match(parts[-1][-1]) or _WIDE.match(line) else [" ", line]
    return "".join(parts)


def _is_bold_line(block: SyntaxTreeNode) -> bool:
    """People who don't use heading styles put a short line in bold."""
    if block.type != "paragraph":
        return False
    parts = [part for part in block.children[0].children if part.type != "text" or part.content.strip()]
    text = _inline(block)
    return (
        [part.type for part in parts] == ["strong"] and 0 < len(text) <= _LONGEST_HEADING and text[-1] not in "。.!！"
    )


def _plain(block: SyntaxTreeNode) -> str:
    match block.type:
        case "paragraph" | "heading":
            return _inline(block)
        case "fence" | "code_block":
            return block.content
        case "html_block":
            return join_lines(list(BeautifulSoup(block.content, "html.parser").stripped_strings))
        case "bullet_list":
            return "\n".join(f"• {_plain(item)}" for item in block.children)
        case "ordered_list":
            numbered = enumerate(block.children, int(block.attrs.get("start", 1)))
            return "\n".join(f"{number}. {_plain(item)}" for number, item in numbered)
        case "table":
            return _table(block)
    return "\n".join(_plain(child) for child in block.children)


def _table(table: SyntaxTreeNode) -> str:
    """Each row carries its headers, so that it still makes sense in a passage of its own."""
    headers, *rows = ([_inline(cell) for cell in row.children] for part in table.children for row in part.children)
    pairs = (zip(headers, row, strict=False) for row in rows)
    lines = ["; ".join(f"{name}: {cell}" if name else cell for name, cell in row if cell) for row in pairs]
    return "\n".join(lines) or "; ".join(headers)


def _inline(node: SyntaxTreeNode) -> str:
    return join_lines([line.strip(" ") for line in "".join(_pieces(node)).split("\r")]).strip()


def _pieces(node: SyntaxTreeNode) -> Iterator[str]:
    """Text without its marks. A carriage return stands for a break that only wraps the line."""
    if node.type in ("text", "code_inline"):
        yield node.content
    elif node.type == "softbreak":
        yield "\r"
    elif node.type == "hardbreak" or (node.type == "html_inline" and node.content.startswith("<br")):
        yield "\n"
    elif node.type not in ("image", "s"):  # What is struck out no longer holds.
        text = "".join(piece for child in node.children for piece in _pieces(child))
        target = str(node.attrs["href"]) if node.type == "link" else ""
        yield f"{text} ({target})" if target.startswith("http") and target != text else text


def _length(text: str) -> int:
    return len(text) + len(HAN.findall(text))


def _packed(paragraphs: Sequence[str]) -> Iterator[str]:
    passage = ""
    for part in (part for paragraph in paragraphs for part in _parts(f"{paragraph}\n")):
        if passage.strip() and _length(passage + part) > _LONGEST_PASSAGE:
            yield passage
            passage = ""
        passage += part
    if passage.strip():
        yield passage


def _parts(paragraph: str) -> Iterator[str]:
    """A paragraph whole if it fits, else by lines, else by sentences."""
    if _length(paragraph) <= _LONGEST_PASSAGE:
        yield paragraph
        return
    for line in paragraph.splitlines(keepends=True):
        for sentence in [line] if _length(line) <= _LONGEST_PASSAGE else _SENTENCE_END.split(line):
            if _length(sentence) <= _LONGEST_PASSAGE:
                yield sentence
            else:
                yield from textwrap.wrap(sentence, _LONGEST_PASSAGE // 2, drop_whitespace=False)
