"""A PDF's lines of text, with how and where each is set."""

import logging
import re
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

from changke.importers.report import BadValue
from changke.importers.vocabulary import RADICALS

_PAGE_NUMBER = re.compile(r"(?:page|第)?[\s\d/-]+(?:of \d+|页.{0,8})?", re.IGNORECASE)
# A PDF names glyphs, so 日 may come back as the radical that looks the same, and "fi" as one letter.
_LOOK_ALIKES = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in (*range(0x2F00, 0x2FD6), *range(0xFB00, 0xFB07))
} | RADICALS

# It warns of harmless gaps in the fonts of ordinary files.
logging.getLogger("pdfminer").setLevel(logging.ERROR)


class Style(NamedTuple):
    size: int
    bold: bool


class Line(NamedTuple):
    text: str
    style: Style
    top: float
    right: float


def read_pdf(path: Path) -> list[Line]:
    import pdfplumber

    lines: list[Line] = []
    try:
        with pdfplumber.open(path) as pdf:
            for page in pdf.pages:
                lines += (
                    _line(found) for found in page.extract_text_lines() if not _is_page_number(found, page.height)
                )
                page.close()
    except Exception as error:  # A damaged file fails in any of the parser's layers, each in its own way.
        raise BadValue("this is not a PDF that can be read; is it damaged, or locked with a password?") from error
    if not lines:
        raise BadValue("this PDF holds no text; a scan needs text recognition first")
    return lines


def _line(found: dict[str, Any]) -> Line:
    size = round(max(char["size"] for char in found["chars"]))
    bold = all("bold" in char["fontname"].lower() for char in found["chars"])
    return Line(found["text"].translate(_LOOK_ALIKES), Style(size, bold), found["top"], found["x1"])


def _is_page_number(found: dict[str, Any], page_height: float) -> bool:
    in_margin = not 0.1 < found["top"] / page_height < 0.9
    return in_margin and bool(_PAGE_NUMBER.fullmatch(found["text"].translate(_LOOK_ALIKES)))
