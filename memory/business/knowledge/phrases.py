"""Finding listed phrases in a text, whatever their inflection or script."""

import re
from collections.abc import Mapping

from memory.text.normalize import fold
from memory.text.terms import words

_CODE = re.compile(
    r"(?<![a-z\d])(?:([a-z]{1,3})-?|(?:error|err|code|代码|错误|故障码|报错)\W{0,2})0*(\d{1,4})(?![a-z\d]|\.\d)"
)
_CURRENCIES = ("rmb", "cny", "usd", "eur", "gbp")


class Phrases:
    """Names, each with the comma-separated phrases that stand for it. Where phrases overlap, the longest counts."""

    def __init__(self, listings: Mapping[str, str]) -> None:
        self._names = {spaced(phrase): name for name, listing in listings.items() for phrase in listing.split(",")}
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, longest_first))})(?!\S)")

    def named_in(self, text: str) -> set[str]:
        return {self._names[phrase] for phrase in self._pattern.findall(spaced(text))}


def spaced(text: str) -> str:
    """The text's stems and Chinese characters, with a space between each two."""
    return " ".join(words(text))


def codes(text: str) -> set[tuple[str, str]]:
    """The letters and number of each error code or model name. "E3", "e-03" and "error 3" are all ("e", "3")."""
    return {(letters or "e", number) for letters, number in _CODE.findall(fold(text)) if letters not in _CURRENCIES}
