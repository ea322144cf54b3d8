"""The reply catalogue: every sentence that the agent says without a model, in each language."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any, Protocol, get_args

from memory.business.money import figure
from memory.clock import Clock
from memory.errors import BadSetting
from memory.text.normalize import Language

Catalogue = dict[str, list[str]]

_SYMBOLS = {"CNY": "¥", "USD": "$", "EUR": "€", "GBP": "£"}
_LONGEST_TITLE = 40


class Goods(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def options(self) -> Mapping[str, str]: ...
    @property
    def quantity(self) -> int: ...


@dataclass(frozen=True)
class Voice:
    """One language's words. Where an entry has several wordings, `variation` picks one."""

    language: Language
    catalogue: Catalogue
    clock: Clock
    variation: int

    def __call__(self, key: str, /, **values: object) -> str:
        wordings = self.catalogue[key]
        return wordings[self.variation % len(wordings)].format_map(values)

    def knows(self, key: str) -> bool:
        return key in self.catalogue

    def money(self, amount: Decimal, currency: str) -> str:
        digits = figure(amount, currency)
        return f"{_SYMBOLS[currency]}{digits}" if currency in _SYMBOLS else f"{digits} {currency}"

    def day(self, moment: datetime) -> str:
        day = self.clock.day_of(moment)
        month = self.catalogue["format.months"][day.month - 1]
        key = "format.day" if day.year == self.clock.today().year else "format.day_and_year"
        return self(key, year=day.year, month=month, day=day.day)

    def moment(self, moment: datetime) -> str:
        return self("format.moment", day=self.day(moment), time=f"{moment.astimezone(self.clock.zone):%H:%M}")

    def span(self, hours: float) -> str:
        return self("format.hours", hours=int(hours)) if hours < 72 else self("format.days", days=int(hours // 24))

    def series(self, words: Iterable[str]) -> str:
        return self("format.comma").join(words)

    def sentences(self, *sentences: str) -> str:
        return self("format.space").join(filter(None, sentences))

    def variant(self, options: Mapping[str, str]) -> str:
        return " / ".join(options.values())

    def name(self, title: str, options: Mapping[str, str]) -> str:
        short = title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"
        return self("format.with_options", title=short, options=self.variant(options)) if options else short

    def goods(self, items: Iterable[Goods]) -> str:
        names = [
            self.name(item.title, item.options) + (f" ×{item.quantity}" if item.quantity > 1 else "") for item in items
        ]
        return self.series(names) or self("format.no_goods")


class Replies:
    def __init__(self, overrides: Mapping[Language, Mapping[str, Any]]) -> None:
        self._catalogues = {
            language: _overridden(language, overrides.get(language, {})) for language in get_args(Language)
        }

    def name_task(self, name: str, titles: Mapping[Language, str]) -> None:
        """Give a shop's own task the entries by which replies name a built-in one."""
        for language, catalogue in self._catalogues.items():
            title = titles[language].replace("{", "{{").replace("}", "}}")
            catalogue[f"guess.{name}"] = [title]
            catalogue[f"kind.{name}"] = [catalogue["own.kind"][0].replace("{title}", title)]

    def voice(self, language: Language, clock: Clock, variation: int = 0) -> Voice:
        return Voice(language, self._catalogues[language], clock, variation)


@cache
def _shipped(language: Language) -> Mapping[str, list[str]]:
    parts = files("nodes.replies").joinpath(language).iterdir()
    return dict(entry for part in parts for entry in _entries(tomllib.loads(part.read_text("utf-8"))))


def _overridden(language: Language, overrides: Mapping[str, Any]) -> Catalogue:
    catalogue = dict(_shipped(language))
    for key, wordings in _entries(overrides):
        where = f"policy: replies.{language}.{key}"
        if key not in catalogue or key == "format.months":
            raise BadSetting(f"{where}: there is no such reply")
        if not wordings or not all(isinstance(wording, str) and wording.strip() for wording in wordings):
            raise BadSetting(f"{where}: give a text, or a list of texts")
        allowed = _fields(catalogue[key])
        try:
            unknown = _fields(wordings) - allowed
        except ValueError as error:
            raise BadSetting(f"{where}: {error}") from None
        if unknown:
            raise BadSetting(f"{where}: unknown {', '.join(sorted(unknown))}; it has {', '.join(sorted(allowed))}")
        catalogue[key] = wordings
    return catalogue


def _entries(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield from _entries(entry, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", entry if isinstance(entry, list) else [entry]


def _fields(wordings: list[str]) -> set[str]:
    parsed = (part for wording in wordings for part in Formatter().parse(wording))
    return {
        f"{{{name}{f'!{conversion}' if conversion else ''}{f':{spec}' if spec else ''}}}"
        for _, name, spec, conversion in parsed
        if name is not None
    }
