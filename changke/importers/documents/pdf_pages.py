"""What stands on a PDF's pages: lines of text and ruled tables, less what is struck out or runs in the margins."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from changke.importers.passages import join_lines
from changke.importers.report import BadValue
from changke.importers.vocabulary import RADICALS

if TYPE_CHECKING:
    from pdfplumber.page import Page
    from pdfplumber.table import Table as RuledTable

_PAGE_NUMBER = re.compile(r"(?:page|第)?[\s\d/–—-]+(?:of \d+|页.{0,8})?", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,4}")
_SPACE_IN_CHINESE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])")
# A PDF names glyphs, so 日 may come back as the radical that looks the same, and "fi" as one letter.
_LOOK_ALIKES = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in (*range(0x2F00, 0x2FD6), *range(0xFB00, 0xFB07))
} | RADICALS
# As shares of the page's height: where running lines may stand, and where little else does.
_MARGIN, _EDGE = 0.12, 0.075
# A gap this wide, in units of the font's size, parts two cells.
_GUTTER = 1.3
# Wide enough, in points, to bridge the gap inside a double border.
_TABLE_SETTINGS = {"intersection_x_tolerance": 6}

# It warns of harmless gaps in the fonts of ordinary files.
logging.getLogger("pdfminer").setLevel(logging.ERROR)


class Style(NamedTuple):
    size: int
    bold: bool


class Span(NamedTuple):
    text: str
    left: float
    right: float


@dataclass(frozen=True)
class Line:
    spans: list[Span]
    """The stretches of text between wide gaps."""
    style: Style
    page: int
    top: float
    from_edge: float
    """How far it is from the top or the foot of the page, as a share of the height."""
    under_rule: bool = False

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Table:
    rows: list[list[str]]
    style: Style
    page: int
    top: float


def read_pdf(path: Path) -> list[Line | Table]:
    """In reading order."""
    import pdfplumber

    blocks: list[Line | Table] = []
    letters = unnamed = 0
    try:
        with pdfplumber.open(path) as pdf:
            for page in pdf.pages:
                letters, unnamed = letters + len(page.chars), unnamed + sum(map(_is_unnamed, page.chars))
                legible = _without_struck_text(page).filter(lambda thing: not _is_unnamed(thing))
                blocks += sorted(_blocks(legible), key=lambda block: block.top)
                page.close()
    except Exception as error:  # A damaged file fails in any of the parser's layers, each in its own way.
        raise BadValue("this is not a PDF that can be read; is it damaged, or locked with a password?") from error
    if unnamed > letters / 5:
        raise BadValue("this PDF's fonts do not say which characters they draw; import the document it was made from")
    if not (blocks := _without_running_lines(blocks)):
        raise BadValue("this PDF holds no text; a scan needs text recognition first")
    return blocks


def body_style(blocks: list[Line | Table]) -> Style:
    """The style of most of the text."""
    characters: Counter[Style] = Counter()
    for block in blocks:
        if isinstance(block, Line):
            characters[block.style] += len(block.text)
        else:
            characters[block.style] += sum(len(cell) for row in block.rows for cell in row)
    return characters.most_common(1)[0][0]


def _is_unnamed(thing: dict[str, Any]) -> bool:
    """Whether it is a glyph that stands for no known character, as bullets often are."""
    return str(thing.get("text")).startswith("(cid:")


def _without_struck_text(page: "Page") -> "Page":
    """A strike is a thin line drawn through the middle of the letters, or a reviewer's mark."""
    strokes: defaultdict[int, list[tuple[float, float]]] = defaultdict(list)
    for shape in (*page.lines, *page.rects, *page.curves):
        if shape["height"] < 2.5 < shape["width"]:
            strokes[round((shape["top"] + shape["bottom"]) / 2)].append((shape["x0"], shape["x1"]))
    for left, right, height in _strike_marks(page):
        strokes[round(height)].append((left, right))

    def stands(thing: dict[str, Any]) -> bool:
        if thing["object_type"] != "char":
            return True
        # The baseline is surer than the box, whose place depends on what the font says of itself.
        baseline, middle = thing["bottom"] - (thing["matrix"][5] - thing["y0"]), (thing["x0"] + thing["x1"]) / 2
        heights = range(round(baseline - 0.55 * thing["size"]), round(baseline - 0.15 * thing["size"]) + 1)
        return not any(left <= middle <= right for height in heights for left, right in strokes.get(height, ()))

    return page.filter(stands) if strokes else page


def _strike_marks(page: "Page") -> Iterator[tuple[float, float, float]]:
    for mark in page.annots:
        if getattr(mark["data"].get("Subtype"), "name", None) != "StrikeOut":
            continue
        corners = mark["data"].get("QuadPoints") or []
        for start in range(0, len(corners) - 7, 8):
            xs, ys = corners[start : start + 8 : 2], corners[start + 1 : start + 8 : 2]
            yield min(xs), max(xs), page.height - sum(ys) / 4
        if not corners:
            yield mark["x0"], mark["x1"], (mark["top"] + mark["bottom"]) / 2


def _blocks(page: "Page") -> Iterator[Line | Table]:
    text = page
    for table in page.find_tables(_TABLE_SETTINGS):
        rows = _rows(table)
        # One row or one column is a frame around ordinary text.
        if sum(len(set(row) - {""}) > 1 for row in rows) > 1 or _goes_on(table, rows):
            inside = [char for char in page.chars if _is_within(char, table.bbox)]
            yield Table(rows, _style(inside), page.page_number, table.bbox[1])
            text = text.filter(lambda thing, box=table.bbox: not _is_within(thing, box))  # type: ignore[misc]
    rules = [edge["top"] for edge in page.horizontal_edges if edge["width"] > 30]
    above = 0.0
    for found in text.extract_text_lines():
        from_edge = min(found["top"], page.height - found["bottom"]) / page.height
        under_rule = any(above <= rule <= found["top"] + 1 for rule in rules)
        yield Line(
            _spans(found["chars"]), _style(found["chars"]), page.page_number, found["top"], from_edge, under_rule
        )
        above = found["bottom"]


def _goes_on(table: "RuledTable", rows: list[list[str]]) -> bool:
    """Whether this is the one row of a table that a page break has left on its own."""
    return len(rows) == 1 and len(set(rows[0]) - {""}) > 1 and table.bbox[3] - table.bbox[1] < table.page.height / 8


def _rows(table: "RuledTable") -> list[list[str]]:
    from pdfplumber.utils.text import extract_text

    lefts, tops = (sorted({cell[side] for cell in table.cells}) for side in (0, 1))
    rows = [[""] * len(lefts) for _ in tops]
    for cell in table.cells:
        lines = extract_text([char for char in table.page.chars if _is_within(char, cell)]).splitlines()
        for row in (row for row, top in zip(rows, tops, strict=True) if cell[1] <= top < cell[3]):
            for column in (column for column, left in enumerate(lefts) if cell[0] <= left < cell[2]):
                row[column] = join_lines([line.translate(_LOOK_ALIKES) for line in lines])
    # Shading and double borders leave slivers, which hold nothing or repeat their neighbours.
    columns = dict.fromkeys(column for column in zip(*rows, strict=True) if any(column))
    return [list(row) for row in dict.fromkeys(zip(*columns, strict=True)) if any(row)]


def _is_within(thing: dict[str, Any], box: tuple[float, float, float, float]) -> bool:
    x, y = (thing["x0"] + thing["x1"]) / 2, (thing["top"] + thing["bottom"]) / 2
    return bool(box[0] <= x < box[2] and box[1] <= y < box[3])


def _style(chars: list[dict[str, Any]]) -> Style:
    return Style(round(max(char["size"] for char in chars)), all("bold" in char["fontname"].lower() for char in chars))


def _spans(chars: list[dict[str, Any]]) -> list[Span]:
    groups = [[chars[0]]]
    for before, char in pairwise(chars):
        if char["x0"] - before["x1"] > _GUTTER * char["size"]:
            groups.append([])
        groups[-1].append(char)
    return [Span(_spelled(group), group[0]["x0"], group[-1]["x1"]) for group in groups]


def _spelled(chars: list[dict[str, Any]]) -> str:
    spaced = (
        f" {char['text']}" if char["x0"] - before["x1"] > 0.16 * char["size"] else char["text"]
        for before, char in pairwise(chars)
    )
    return _SPACE_IN_CHINESE.sub("", "".join([chars[0]["text"], *spaced]).translate(_LOOK_ALIKES))


def _without_running_lines(blocks: list[Line | Table]) -> list[Line | Table]:
    """Running lines stand in a margin. They repeat from page to page, or are small print apart at its very edge."""
    in_margin = [block for block in blocks if isinstance(block, Line) and block.from_edge < _MARGIN]
    if not in_margin:
        return blocks
    uses = Counter(form for line in in_margin for form in _forms(line))
    body = body_style(blocks)
    tops = defaultdict(list)
    for block in blocks:
        tops[block.page].append(block.top)

    def runs(line: Line) -> bool:
        if _PAGE_NUMBER.fullmatch(line.text) and len(line.spans) == 1:
            return True
        if any(uses[form] > 1 for form in _forms(line)):
            return line.style <= body or max(uses[form] for form in _forms(line)) >= len(tops) - 1
        is_apart = sum(abs(top - line.top) < 2 * body.size for top in tops[line.page]) == 1
        return line.from_edge < _EDGE and line.style.size < body.size and is_apart

    running = {id(line) for line in in_margin if runs(line)}
    return [block for block in blocks if id(block) not in running]


def _forms(line: Line) -> set[tuple[str, int]]:
    """The line and its height, as it is and with each of its numbers taken for that of the page."""
    counted = (
        f"{line.text[: number.start()]}{int(number[0]) - line.page:+}{line.text[number.end() :]}"
        for number in _NUMBER.finditer(line.text)
    )
    return {(text, round(line.top / 4)) for text in (line.text, *counted)}
