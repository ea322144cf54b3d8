"""Whether what a model wrote is borne out by what it was given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property

from memory.text.normalize import fold
from nodes.language.patterns import load_words

_FIGURE = re.compile(
    r"<[a-z_]{1,12}[0-9]{1,4}>"  # a placeholder
    r"|(?<![a-z0-9])(?=[a-z]*+[0-9]{3})(?=[0-9]*+[a-z])[a-z0-9]{7,}"  # an id of letters and digits
    r"|[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?"
)
_LINK = re.compile(r"https?://[!-~]+|(?<![a-z0-9.@-])[a-z0-9][a-z0-9.@-]*\.[a-z]{2,}(?![a-z0-9])(?:/[!-~]*)?")
_LIST_NUMBER = re.compile(r"^\s*[0-9][.)、](?![0-9])")
_CHINESE_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"两": 2}
_CHINESE_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000}


@dataclass(frozen=True)
class _Rules:
    deed: re.Pattern[str]
    claims: list[tuple[re.Pattern[str], re.Pattern[str]]]
    spelled_number: re.Pattern[str]
    english_numbers: dict[str, int]


@cache
def _rules() -> _Rules:
    words = load_words(__package__, "claims.toml")
    # "愉快的一天" and "每一天" count nothing.
    chinese = f"(?<![的每这那哪])[{''.join(_CHINESE_DIGITS | _CHINESE_POWERS)}]{{1,8}}"
    return _Rules(
        deed=re.compile("|".join(words["deeds"])),
        claims=[
            (re.compile(claim["says"]), re.compile(claim.get("needs", claim["says"]))) for claim in words["claims"]
        ],
        spelled_number=re.compile(rf"({chinese}|\b(?:{'|'.join(words['english_numbers'])}))(?={words['units']})"),
        english_numbers=words["english_numbers"],
    )


class Evidence:
    """`known` may supply numbers and ids; only `authority`, the shop's own text, backs a link or a claim."""

    def __init__(self, known: str, authority: str = "") -> None:
        self._known = known
        self._authority = fold(authority)

    @cached_property
    def _known_figures(self) -> set[str | Decimal]:
        return {figure for line in self._known.splitlines() for figure in _figures(fold(line))}

    def has_figures_of(self, text: str) -> bool:
        stated = set(_figures(_LIST_NUMBER.sub("", fold(text))))
        return not stated or stated <= self._known_figures

    def bears_out(self, sentence: str) -> bool:
        said, rules = fold(sentence), _rules()
        return (
            not rules.deed.search(said)
            and all(needs.search(self._authority) for says, needs in rules.claims if says.search(said))
            and all(link in _links(self._authority) for link in _links(said))
            and self.has_figures_of(sentence)
        )


def _links(folded: str) -> set[str]:
    return {link.rstrip(".,;:!?)\"'") for link in _LINK.findall(folded)}


def _figures(folded: str) -> Iterator[str | Decimal]:
    """Ids whole, and numbers by value, so that 59.00 is 59 and 七天 is 7天."""
    for figure in _FIGURE.findall(folded):
        yield figure if figure.islower() else Decimal(figure.replace(",", ""))
    rules = _rules()
    for word in rules.spelled_number.findall(folded):
        yield Decimal(rules.english_numbers.get(word) or _chinese_number(word))


def _chinese_number(word: str) -> int:
    total = digit = 0
    for character in word:
        if character in _CHINESE_POWERS:
            total, digit = total + (digit or 1) * _CHINESE_POWERS[character], 0
        else:
            digit = _CHINESE_DIGITS[character]
    return total + digit
