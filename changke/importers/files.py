"""Opening a shop's files, within limits."""

import os
import unicodedata
import zipfile
from pathlib import Path

from charset_normalizer import from_bytes

from changke.importers.report import BadValue
from memory.errors import InvalidInput, NotFound, TooLarge
from memory.text.normalize import clean

MAX_BYTES = 500 * 2**20
MAX_UNPACKED_BYTES = 2 * 2**30
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def check_file(path: Path) -> None:
    """Refuse a missing or oversized file without reading it."""
    if not path.is_file():
        raise NotFound(f"{path}: {'this is a folder, not a file' if path.is_dir() else 'no such file'}.")
    if not os.access(path, os.R_OK):
        raise InvalidInput(f"{path}: you may not read this file.")
    if path.stat().st_size > MAX_BYTES:
        raise TooLarge(f"{path.name}: the file is over 500 MB. Export it in parts.")
    if _unpacked_size(path) > MAX_UNPACKED_BYTES:
        raise TooLarge(f"{path.name}: the file unpacks to over 2 GB. Export it in parts.")


def _unpacked_size(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, OSError):
        return 0  # No archive, or a broken one, which its reader will report.


def tidy(text: str) -> str:
    """Storable, and the same however the system that wrote it spells accents and spaces."""
    return unicodedata.normalize("NFC", clean(text)).replace("\u00a0", " ").strip()


def read_text(path: Path) -> str:
    readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0)
    if not readings:
        raise BadValue("this is not text in UTF-8, UTF-16, GBK or Windows-1252")
    # The readings come best first, but valid UTF-8 is no accident, however odd the names in it look.
    best = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset)
    return clean(str(best)).removeprefix("\ufeff")
