"""The phrases that the slot rules look for, kept as regular expressions in data/*.toml.

Each line of an entry is one alternative, and `<name>` stands for that entry of common.toml. They are written for
folded text, and hold no unbounded repeat that could be rescanned, so that every search is linear.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

_LOOK_BACK = 48
_MACRO = re.compile(r"(?<!\?P)<([a-z_]+)>")


def read_data(name: str) -> str:
    return files("nodes.language.slots").joinpath("data", name).read_text("utf-8")


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads(read_data(f"{name}.toml"))


class Cue:
    """One entry, compiled when first used. Word boundaries are ASCII, so they hold beside Chinese too."""

    def __init__(self, file: str, entry: str) -> None:
        self._file, self._entry = file, entry

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(_expand(self._file, self._entry), re.ASCII)

    @cached_property
    def _at_end(self) -> re.Pattern[str]:
        return re.compile(_expand(self._file, self._entry) + r" ?\Z", re.ASCII)

    def within(self, text: str) -> bool:
        return self.pattern.search(text) is not None

    def whole(self, text: str) -> bool:
        return self.pattern.fullmatch(text) is not None

    def before(self, text: str, position: int) -> bool:
        """Whether it ends at `position`, give or take a space."""
        return self._at_end.search(text, max(0, position - _LOOK_BACK), position) is not None

    def after(self, text: str, position: int) -> bool:
        """Whether it starts at `position`, give or take a space."""
        return self.pattern.match(text, position + text.startswith(" ", position)) is not None

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        return self.pattern.finditer(text)

    def strip(self, text: str) -> str:
        return self.pattern.sub("", text)


def _expand(file: str, entry: str) -> str:
    alternatives = "|".join(line for line in table(file)[entry].splitlines() if line)
    return "(?:" + _MACRO.sub(lambda macro: _expand("common", macro[1]), alternatives) + ")"
