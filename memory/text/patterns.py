"""Regular expressions kept as data, and a folded form of text in which offsets do not move."""

import re
import tomllib
from importlib.resources import files
from typing import NamedTuple

from memory.text.normalize import fold

_REFERENCE = re.compile(r"\{([a-z_]+)\}")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20, 0xA0: 0x20}


class Span(NamedTuple):
    start: int
    end: int


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = fold(chr(code))
        self[code] = folded if len(folded) == 1 else chr(code)
        return self[code]


_FOLDING = _Folding()


def aligned(text: str) -> str:
    """Like `fold`, but one character for one, so that a match's offsets hold in the original."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def narrow(text: str) -> str:
    """Half-width, and otherwise as typed."""
    return text.translate(_NARROW)


class Patterns(dict[str, re.Pattern[str]]):
    """The patterns of some TOML files by name, each compiled at its first use.

    An entry is a pattern or a list of alternatives, and `{name}` stands for another entry. A multi-line string is
    a list of plain words, split at white space, in which `_` is a space. `\\b` and `\\w` are ASCII only, so that they
    work next to Chinese.
    """

    def __init__(self, package: str, *names: str) -> None:
        self._entries: dict[str, str | list[str]] = {}
        self._lists: dict[str, list[re.Pattern[str]]] = {}
        for name in names:
            self._entries |= tomllib.loads(files(package).joinpath(name).read_text(encoding="utf-8"))

    def __missing__(self, name: str) -> re.Pattern[str]:
        self[name] = re.compile(self._source(name), re.ASCII)
        return self[name]

    def each(self, name: str) -> list[re.Pattern[str]]:
        """A list's alternatives compiled apart, so that they can use the same group names."""
        if name not in self._lists:
            self._lists[name] = [re.compile(self._expand(source), re.ASCII) for source in self._entries.get(name, [])]
        return self._lists[name]

    def _source(self, name: str) -> str:
        entry = self._entries[name]
        if isinstance(entry, list):
            return self._expand("|".join(entry))
        if "\n" in entry:
            words = sorted(entry.split(), key=len, reverse=True)
            return "|".join(re.escape(word).replace("_", " ") for word in words)
        return self._expand(entry)

    def _expand(self, source: str) -> str:
        return _REFERENCE.sub(lambda reference: f"(?:{self._source(reference[1])})", source)
