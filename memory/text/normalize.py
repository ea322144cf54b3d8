"""Making text safe to store, and comparable."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Literal

from opencc import OpenCC

Language = Literal["zh", "en"]

HAN = re.compile(r"[\u3400-\u9fff]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def clean(text: str) -> str:
    """Drop what Postgres cannot store: NUL and lone surrogates."""
    return _UNSTORABLE.sub("", text)


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Half-width, simplified and lower case: the form that rules and search compare. Offsets may shift."""
    narrow = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    # Traditional script has one character for 著 and 着, and in chat it is nearly always the second.
    return str(_to_simplified().convert(narrow)).replace("著", "着") if HAN.search(narrow) else narrow


@cache
def _to_simplified() -> OpenCC:
    return OpenCC("t2s")
