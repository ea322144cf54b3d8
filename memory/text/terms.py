"""Cutting text into the terms that keyword search compares."""

import re
import threading
import tomllib
from importlib.resources import files
from operator import add

from Stemmer import Stemmer

from memory.text.normalize import fold

_LONGEST_TERM = 64
_OWN_STEMS: dict[str, str] = {
    word: stem
    for stem, forms in tomllib.loads(files(__package__).joinpath("stems.toml").read_text("utf-8")).items()
    for word in forms
}
_LETTER = r"[^\W_\u3400-\u9fff]"
# A word keeps its apostrophe (don't), and a number its decimal point and hyphens (59.00, 112-4455).
_PIECE = re.compile(rf"([\u3400-\u9fff]+)|({_LETTER}+(?:(?:'|(?<=\d)[.-](?=\d)){_LETTER}+)*)")


class _PerThread(threading.local):
    """A stemmer keeps state, so threads cannot share one."""

    def __init__(self) -> None:
        self.stemmer = Stemmer("english")


_english = _PerThread()


def terms(text: str) -> list[str]:
    """Folded terms, with repeats: characters and their pairs for Chinese, stems for English, ids and numbers whole."""
    found: list[str] = []
    for han, word in _PIECE.findall(fold(text)):
        if han:
            found += han
            found += map(add, han, han[1:])
        else:
            found.append(_stem(word))
    return found


def words(text: str) -> list[str]:
    """The terms in reading order, without the pairs: Chinese characters, stems, ids and numbers."""
    return [term for han, word in _PIECE.findall(fold(text)) for term in han or [_stem(word)]]


def _stem(word: str) -> str:
    word = word[:_LONGEST_TERM]
    if not word.replace("'", "").isalpha():
        return word
    return _OWN_STEMS.get(word) or str(_english.stemmer.stemWord(word))


# Each entry's last term is the entry itself: for a Chinese pair, the pair and not its characters.
STOP_TERMS = frozenset(
    terms(word)[-1] for word in files(__package__).joinpath("stopwords.txt").read_text("utf-8").split()
)


def content_terms(text: str) -> list[str]:
    """The terms, less those that every text has."""
    return [term for term in terms(text) if term not in STOP_TERMS]
