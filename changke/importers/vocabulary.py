"""Which header names which field, and which word means which status: ours, and a shop's own."""

import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args

from changke.importers.files import check_file, read_text
from changke.importers.report import BadValue
from changke.importers.values import quoted
from memory.business.records import OrderStatus
from memory.errors import InvalidInput
from memory.text.normalize import fold

Names = dict[str, list[str]]
# What a status word means: some of the keys of `[statuses]` in words.toml.
Senses = frozenset[str]

_NOT_A_LETTER = re.compile(r"[^\w#]|_")
_BRACKETED_UNIT = re.compile(r"(.*)[(\[]([^()\[\]]{1,8})[)\]]")
_BETWEEN_STATUSES = re.compile(r"[,，、;；/|()（）]| - ")
# Of the statuses that one cell names, the first of these counts.
_STAGES: tuple[OrderStatus, ...] = ("refunded", "cancelled", "delivered", "shipped", "unpaid", "paid")
_LONGEST_WORD = 80


@lru_cache(maxsize=4096)
def bare(word: str) -> str:
    return _NOT_A_LETTER.sub("", fold(word[:_LONGEST_WORD]))


def _signed(word: str) -> str:
    return word if word[1:].isdigit() else bare(word)


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


def _senses_by_word(words: Names) -> dict[str, Senses]:
    senses: dict[str, Senses] = {}
    for sense, given in words.items():
        for word in map(bare, [sense, *given]):
            senses[word] = senses.get(word, frozenset()) | {sense}
    return senses


def _any_of(words: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(rf"(?<![a-z]){word}(?![a-z])" if word.isascii() else word for word in words))


_COLUMNS, _WORDS = _load("columns.toml"), _load("words.toml")
_LAYOUTS: list[dict[str, Any]] = _COLUMNS.pop("layouts")
OPTION_FIELDS = [f"option{number}" for number in range(1, 11)]
_COLUMNS["products"] = {
    field.format(n=number): [name.format(n=number) for name in names]
    for field, names in _COLUMNS["products"].items()
    for number in range(1, len(OPTION_FIELDS) + 1)
}

BLANK = frozenset(_WORDS["blank"])
UNITS = frozenset(_WORDS["units"])
TOTALS = frozenset(map(bare, _WORDS["totals"]))
FLAGS = {word: meaning == "yes" for meaning in ("yes", "no") for word in _WORDS[meaning]}
CURRENCIES: dict[str, str] = {
    fold(mark): code for code, marks in _WORDS["currencies"].items() for mark in [code, *marks]
}
SHARED_SIGNS: dict[str, list[str]] = _WORDS["shared_signs"]
RADICALS = str.maketrans(_WORDS["radicals"], _WORDS["radicals_stand_for"])
_MEANINGS = {meaning: frozenset(map(_signed, words)) for meaning, words in _WORDS["meanings"].items()}
_HINTS = {hint: _any_of(words) for hint, words in _WORDS["hints"].items()}
_STATUSES = _senses_by_word(_WORDS["statuses"])


def split_unit(header: str) -> tuple[str, str]:
    """`邮费(元)` as its name and unit. An unknown unit stays in the name, so that `金额(分)` is never read as yuan."""
    found = _BRACKETED_UNIT.fullmatch(fold(header[:_LONGEST_WORD]).strip())
    return (found[1], found[2]) if found and (found[2] in UNITS or found[2] in CURRENCIES) else (header, "")


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    return bare(split_unit(header)[0])


def means(cell: str, meaning: str) -> bool:
    """Whether the cell is one of the words that `[meanings]` lists for this."""
    return bool(cell) and _signed(cell) in _MEANINGS[meaning]


def mentions(text: str, hint: str) -> bool:
    """Whether the text has in it one of the words that `[hints]` lists for this."""
    return bool(text) and bool(_HINTS[hint].search(fold(text)))


@cache
def stage_of(senses: Senses) -> OrderStatus | None:
    named = senses | {"shipped"} if "part_shipped" in senses else senses
    return next((stage for stage in _STAGES if stage in named), None)


def unknown_status(word: str) -> str:
    """The cause to give for a status that cannot be read."""
    statuses = ", ".join(get_args(OrderStatus))
    return f"{quoted(word)} is not a known status; use one of {statuses}, or say what it means in a --columns file"


def spare_name(kind: str, headers: Sequence[str], header: str) -> str | None:
    """The name under which a column that is no field is kept, or None if it is not.

    A product's is shown to customers. An order's is one that may change what was paid.
    """
    if kind != "products":
        return header if kind == "orders" and mentions(header, "amount") and not mentions(header, "label") else None
    if pattern := _layout("products", headers).get("attributes"):
        found = re.fullmatch(pattern, header, re.IGNORECASE)
        header = found[found.lastindex or 0] if found else ""
    return header if header and not mentions(header, "private") else None


def _layout(kind: str, headers: Sequence[str]) -> dict[str, Any]:
    keys = set(map(header_key, headers))
    for layout in _LAYOUTS:
        choices = (names if isinstance(names, list) else [names] for names in layout["when"])
        if layout["kind"] == kind and all(keys.intersection(map(header_key, names)) for names in choices):
            return layout
    return {}


def read_currency(text: str) -> str:
    if code := CURRENCIES.get(fold(text)):
        return code
    if len(text) == 3 and text.isascii() and text.isalpha():
        return text.upper()
    raise BadValue(f"{quoted(text)} is not a currency code such as CNY or USD")


@dataclass(frozen=True)
class Vocabulary:
    own_names: dict[str, Names]
    own_statuses: dict[str, Senses]

    def status(self, word: str) -> OrderStatus:
        """The status that a word names, if it says nothing more."""
        senses = self._senses(word, {})
        if not (stage := stage_of(senses)) or senses - {*_STAGES, "part_shipped"}:
            raise BadValue(unknown_status(word))
        return stage

    def status_reader(self, headers: Sequence[str]) -> Callable[[str, str], Senses]:
        """A function that gives the senses of a word in a field of this sheet. An unknown word has none."""
        tables = (_WORDS["statuses_in"], _layout("orders", headers).get("statuses_in", {}))

        @cache
        def senses(field: str, word: str) -> Senses:
            usual, platforms = (_senses_by_word(table.get(field, {})) for table in tables)
            return self._senses(word, usual | platforms)

        return senses

    def _senses(self, word: str, in_column: dict[str, Senses]) -> Senses:
        def look_up(key: str) -> Senses:
            return self.own_statuses.get(key) or in_column.get(key) or _STATUSES.get(key, frozenset())

        # A compound such as 已发货，退款中 is known if all its parts are.
        parts = [look_up(key) for key in map(bare, _BETWEEN_STATUSES.split(word)) if key]
        return look_up(bare(word)) or (frozenset().union(*parts) if all(parts) else frozenset())

    def match(self, kind: str, headers: Sequence[str]) -> dict[str, list[int]]:
        """For each field that the headers name, the positions of its columns, best first."""
        positions: dict[str, int] = {}
        for position, header in enumerate(headers):
            positions.setdefault(header_key(header), position)

        def found(names: Iterable[str]) -> list[int]:
            return [positions[key] for key in map(header_key, names) if key in positions]

        matched = {field: found([field, *names]) for field, names in _COLUMNS[kind].items()}
        matched |= {field: found(names) for field, names in _layout(kind, headers).get("names", {}).items()}
        own = {field: found(names) for field, names in self.own_names.get(kind, {}).items()}
        # A shop's word on a column replaces ours, but a phone or an address may name the buyer as well.
        taken = {position for field, places in own.items() if field != "user_id" for position in places}
        matched = {field: own.get(field) or [p for p in places if p not in taken] for field, places in matched.items()}
        return {field: places for field, places in matched.items() if places}


def load_vocabulary(columns: Path | None = None, user_column: str | None = None) -> Vocabulary:
    own = _read_own(columns) if columns else {}
    statuses = _senses_by_word(own.pop("statuses", {}))
    if user_column:
        for kind in ("orders", "customers"):
            own.setdefault(kind, {})["user_id"] = [user_column]
    return Vocabulary(own, statuses)


def _read_own(path: Path) -> dict[str, Names]:
    check_file(path)
    known = _COLUMNS | {"statuses": _WORDS["statuses"]}
    try:
        tables = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, BadValue, OSError) as error:
        raise InvalidInput(f"{path.name}: {error}") from None
    own: dict[str, Names] = {}
    for table, entries in tables.items():
        if table not in known or not isinstance(entries, dict):
            raise InvalidInput(f"{path.name}: {table} is not one of the tables [{'], ['.join(known)}].")
        for key, given in entries.items():
            words = given if isinstance(given, list) else [given]
            if key not in known[table]:
                raise InvalidInput(f"{path.name}: [{table}] has no {key}; it takes {', '.join(known[table])}.")
            if not all(isinstance(word, str) and bare(word) for word in words):
                raise InvalidInput(f"{path.name}: {key} in [{table}] must be text in quotes, or a list of such.")
            own.setdefault(table, {})[key] = words
    return own
