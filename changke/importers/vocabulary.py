"""Which header names which field, and which word means which status: ours, and a shop's own."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, cast, get_args

from changke.importers.files import check_file, read_text
from changke.importers.report import BadValue
from changke.importers.values import quoted
from memory.business.records import OrderStatus
from memory.errors import InvalidInput
from memory.text.normalize import fold

Names = dict[str, list[str]]

_NOT_A_LETTER = re.compile(r"[^\w#]|_")
_BRACKETED_UNIT = re.compile(r"(.*)[(\[]([^()\[\]]{1,8})[)\]]")
_LATIN_WORD = re.compile(r"[a-z]+")
_LONGEST_WORD = 80


@lru_cache(maxsize=4096)
def bare(word: str) -> str:
    return _NOT_A_LETTER.sub("", fold(word[:_LONGEST_WORD]))


def _signed(word: str) -> str:
    return word if word[1:].isdigit() else bare(word)


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


def _meanings(words: Names) -> dict[str, OrderStatus]:
    return {bare(word): cast(OrderStatus, status) for status, given in words.items() for word in [status, *given]}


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
REFUND_DONE = frozenset(map(bare, _WORDS["refund_done"]))
FLAGS = {word: meaning == "yes" for meaning in ("yes", "no") for word in _WORDS[meaning]}
CURRENCIES: dict[str, str] = {
    fold(mark): code for code, marks in _WORDS["currencies"].items() for mark in [code, *marks]
}
SHARED_SIGNS: dict[str, list[str]] = _WORDS["shared_signs"]
RADICALS = str.maketrans(_WORDS["radicals"], _WORDS["radicals_stand_for"])
_MEANINGS = {meaning: frozenset(map(_signed, words)) for meaning, words in _WORDS["meanings"].items()}
_STATUSES = _meanings(_WORDS["statuses"])
_PAYMENT_STATUSES = _meanings(_WORDS["payment_statuses"])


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


def attribute_name(headers: Sequence[str], header: str) -> str | None:
    """The name under which customers are shown a product sheet's spare column, or None if they are not."""
    if pattern := _layout("products", headers).get("attributes"):
        found = re.fullmatch(pattern, header, re.IGNORECASE)
        header = found[found.lastindex or 0] if found else ""
    return header if header and not _is_private(header) else None


def _layout(kind: str, headers: Sequence[str]) -> dict[str, Any]:
    keys = set(map(header_key, headers))
    for layout in _LAYOUTS:
        choices = (names if isinstance(names, list) else [names] for names in layout["when"])
        if layout["kind"] == kind and all(keys.intersection(map(header_key, names)) for names in choices):
            return layout
    return {}


def _is_private(header: str) -> bool:
    folded = fold(header)
    words = set(_LATIN_WORD.findall(folded))
    return any(word in (words if word.isascii() else folded) for word in _WORDS["private"])


def read_currency(text: str) -> str:
    if code := CURRENCIES.get(fold(text)):
        return code
    if len(text) == 3 and text.isascii() and text.isalpha():
        return text.upper()
    raise BadValue(f"{quoted(text)} is not a currency code such as CNY or USD")


@dataclass(frozen=True)
class Vocabulary:
    own_names: dict[str, Names]
    own_statuses: dict[str, OrderStatus]

    def status(self, word: str, *, of_payment: bool = False) -> OrderStatus:
        key = bare(word)
        status = self.own_statuses.get(key) or _STATUSES.get(key) or (of_payment and _PAYMENT_STATUSES.get(key))
        if not status:
            raise BadValue(
                f"{quoted(word)} is not a known status; use one of {', '.join(get_args(OrderStatus))}, "
                "or say what it means in a --columns file"
            )
        return status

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
    statuses = _meanings(own.pop("statuses", {}))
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
