"""Options whose values have an order, and wishes to move along one: "a size up", "more storage", "the longest"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from memory.business.records import Product
from nodes.language.slots.corrections import corrects
from nodes.language.slots.cues import Cue, table
from nodes.language.slots.numbers import read_number
from nodes.language.slots.options import Label, Value, option_labels, value_terms
from nodes.language.slots.words import plain

_STEP = Cue("variants", "step")
_MISFIT = Cue("variants", "misfit")
_STEP_DOWN = Cue("variants", "step_down")
_COMPLAINT = Cue("variants", "size_complaint_before")
_COMPARISON = Cue("variants", "comparison")
_UTMOST = Cue("variants", "utmost")
_DOWNWARD = Cue("variants", "downward")
_OF_SIZE = Cue("variants", "of_size")
_BESIDE = Cue("variants", "beside_its_option")

Rank = tuple[str, Decimal]


class Move(NamedTuple):
    """A wish for more or less of one option."""

    name: str
    sign: int
    utmost: bool
    by: Decimal | None
    start: int
    end: int


def ranks(name: str, variants: Sequence[Product]) -> dict[str, Rank]:
    """The place of each of the option's values that has one."""
    values = {one.options[name] for one in variants if name in one.options}
    for line in table("options")["grades"].splitlines():
        grades = {word: place for place, words in enumerate(line.split()) for word in words.split("/")}
        if all(plain(value) in grades for value in values):
            return {value: ("grade", Decimal(grades[plain(value)])) for value in values}
    return {value: rank for value in values if (rank := _rank(value))}


def moves(text: str, variants: Sequence[Product], current: Mapping[str, str]) -> Iterator[Move]:
    """Each comparison that says which option it is about, or that asks for the biggest or the smallest."""
    labels = option_labels(text, [one.options for one in variants])
    for found in _COMPARISON.matches(text):
        if _COMPLAINT.before(text, found.start()):
            continue
        utmost = _UTMOST.within(found[0])
        named = [name for label in labels if _is_beside(text, found, label) for name in sorted(label.names)]
        if not named and utmost and _OF_SIZE.within(found[0]):
            named = _sizes(variants, current)
        name = next((name for name in named if current.get(name) in ranks(name, variants)), None)
        is_a_step = not utmost and _STEP.within(found[0]) and [name] == _sizes(variants, current)[:1]
        if name and not is_a_step:
            by = Decimal(found[1]) if found[1] else None
            yield Move(name, -1 if _DOWNWARD.within(found[0]) else 1, utmost, by, *found.span())


def beyond(name: str, value: str, sign: int, variants: Sequence[Product], by: Decimal | None = None) -> set[Value]:
    """The option's values above this one, or with a negative `sign` below it; with `by`, just that far."""
    places = ranks(name, variants)
    if value not in places:
        return set()
    gaps = {other: (place - places[value][1]) * sign for other, (_, place) in places.items()}
    return {(name, other) for other, gap in gaps.items() if gap > 0 and by in (None, gap)}


def step(text: str, variants: Sequence[Product], current: Mapping[str, str]) -> Value | None:
    """The value that "one size up" comes to: an empty one when it is beyond the range."""
    if not (steps := _steps(text)) or not (names := _sizes(variants, current)):
        return None
    name = names[0]
    own = _rank(current[name])
    rungs = {rank: one.options[name] for one in variants if (rank := _rank(one.options.get(name, "")))}
    order = sorted({*rungs, *filter(None, [own])})
    place = next(place for place, rank in enumerate(order) if rank == own) + steps
    return name, rungs[order[place]] if 0 <= place < len(order) else ""


def stated_step(text: str) -> re.Match[str] | None:
    wishes = [one for one in _STEP.matches(text) if not _COMPLAINT.before(text, one.start())]
    return next((one for one in reversed(wishes) if corrects(text, *one.span())), wishes[0] if wishes else None)


def _is_beside(text: str, comparison: re.Match[str], label: Label) -> bool:
    gap = text[min(comparison.end(), label.end) : max(comparison.start(), label.start)]
    return _BESIDE.whole(gap)


def _sizes(variants: Sequence[Product], current: Mapping[str, str]) -> list[str]:
    """The options that "bigger" could be about, the likeliest first."""

    def unlikeliness(name: str) -> tuple[bool, bool, bool]:
        terms = value_terms(current[name])
        is_called_size = any(term.word == "size" for term in value_terms(name))
        is_bare = len(terms) == 1 and terms[0].scale in ("size", "number")
        return not is_called_size, not is_bare, len(ranks(name, variants)) < 2

    return sorted((name for name, value in current.items() if _rank(value)), key=unlikeliness)


def _steps(text: str) -> int:
    """How many sizes up they ask for; failing that, how many too small they find it."""
    if said := stated_step(text):
        return _signed(said)
    misfit = _MISFIT.pattern.search(text)
    return -_signed(misfit) if misfit else 0


def _signed(said: re.Match[str]) -> int:
    number = next(filter(None, said.groups()), None)
    return (int(read_number(number)) if number else 1) * (-1 if _STEP_DOWN.within(said[0]) else 1)


def _rank(value: str) -> Rank | None:
    return next(((term.scale, term.amount) for term in value_terms(value) if term.amount is not None), None)
