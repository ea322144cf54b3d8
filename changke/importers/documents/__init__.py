"""Documents of each kind as headed sections."""

from collections.abc import Callable
from pathlib import Path

from changke.importers.documents.markup import html_sections, markdown_sections
from changke.importers.documents.pdf import pdf_sections
from changke.importers.documents.plain_text import text_sections
from changke.importers.documents.questions import question_sections
from changke.importers.documents.word import word_sections
from changke.importers.files import read_text
from changke.importers.passages import Section
from changke.importers.rows import Reading
from changke.importers.sheets import WORKBOOK_SUFFIXES

_FROM_TEXT: dict[str, Callable[[str], list[Section]]] = {
    ".md": markdown_sections,
    ".markdown": markdown_sections,
    ".txt": text_sections,
    ".html": html_sections,
    ".htm": html_sections,
}
_FROM_FILE: dict[str, Callable[[Path], list[Section]]] = {".pdf": pdf_sections, ".docx": word_sections}
DOCUMENT_SUFFIXES = (*_FROM_TEXT, *_FROM_FILE, ".csv", ".tsv", *WORKBOOK_SUFFIXES)


def read_sections(path: Path, reading: Reading) -> list[Section]:
    suffix = path.suffix.lower()
    if suffix in _FROM_TEXT:
        return _FROM_TEXT[suffix](read_text(path))
    return _FROM_FILE[suffix](path) if suffix in _FROM_FILE else question_sections(path, reading)
