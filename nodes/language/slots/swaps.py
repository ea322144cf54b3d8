"""Exchanges: which line goes back, and which variant is wanted in its place."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from memory.business.records import Item, Product
from nodes.language.slots.cues import Cue
from nodes.language.slots.mentions import find_mentions, narrow
from nodes.language.slots.numbers import read_positions
from nodes.language.slots.options import option_hits
from nodes.language.slots.quantities import read_counts, unless_a_size
from nodes.language.slots.variants import Wish, read_wish
from nodes.language.slots.words import plain

_PIVOT = Cue("variants", "pivot")
_BOUNDARY = Cue("mentions", "boundary")
_ONE_OF_A_KIND = Cue("items", "one_of_a_kind")
_ALL_OF_THEM = Cue("items", "all_of_them")


@dataclass(frozen=True)
class Swap:
    key: str
    quantity: int | None
    choices: list[Product]
    unavailable: bool = False


class _Request(NamedTuple):
    lines: list[Item]
    old: str
    new: str  # from the "for" or 换 on; empty when there is none


def match_swaps(
    text: str, lines: Sequence[Item], variants: Mapping[str, Sequence[Product]], *, asked: bool = False
) -> list[Swap]:
    """One swap for each line and target named. A name that fits several lines gives none, so that the agent asks.

    With `asked`, an ordinal picks one of several lines, or a variant of the only line.
    """
    swaps: list[Swap] = []
    requests = [(one, line) for one in _requests(plain(text), lines, asked) for line in _old_lines(one, variants)]
    targeted = {
        line.key for one, line in requests if read_wish(one.new, variants.get(line.key, ()), line.options).choices
    }
    for request, line in requests:
        # Beside "swap these for a 43", "I wear size 43 shoes" asks for no second swap.
        if request.new or line.key not in targeted:
            wish = _wish(request, line, variants.get(line.key, ()), asked and len(lines) == 1)
            swaps.append(Swap(line.key, _quantity(request, line), *wish))
    settled = {swap.key for swap in swaps if swap.choices or swap.unavailable}
    unsettled = {swap.key: swap for swap in swaps if swap.key not in settled}
    swaps = [swap for swap in swaps if swap.choices or swap.unavailable or unsettled.get(swap.key) is swap]
    return _one_unit_each(swaps)


def _requests(text: str, lines: Sequence[Item], asked: bool) -> Iterator[_Request]:
    mentions = find_mentions(text, [line.title for line in lines])
    if not mentions:
        places = read_positions(text, len(lines)) if asked and len(lines) > 1 else []
        for group in [[lines[place]] for place in places] or [list(lines)]:
            yield from _split(text, group)
    waiting: list[_Request] = []
    for mention in mentions:
        fitting = [line for line in lines if line.title in mention.titles]
        requests = list(_split(text[mention.opens : mention.closes], fitting)) if mention.role == "named" else []
        if not mention.listed:
            yield from waiting
            waiting = []
        if requests and requests[0].new:  # "A and B for a size L"
            yield from (request._replace(new=requests[0].new) for request in waiting)
            yield from requests
            waiting = []
        else:
            waiting += requests
    yield from waiting


def _split(text: str, lines: list[Item]) -> Iterator[_Request]:
    """Parts "the white one for L and the black one for XL" into its requests."""
    pivots = [found.span() for found in _PIVOT.matches(text)]
    opens, pivot = 0, pivots[0][0] if pivots else len(text)
    for (_, after), (start, _) in pairwise(pivots):
        cut = max((found.start() for found in _BOUNDARY.pattern.finditer(text, after, start)), default=None)
        if cut is not None and (narrow(text[cut:start], lines) or read_counts(text[cut:start], lines).act):
            yield _Request(lines, text[opens:pivot], text[pivot:cut])
            opens, pivot = cut, start
    yield _Request(lines, text[opens:pivot], text[pivot:])


def _old_lines(request: _Request, variants: Mapping[str, Sequence[Product]]) -> list[Item]:
    lines = request.lines
    if len(lines) < 2:
        return lines
    described = [indexes for role, indexes in narrow(request.old, lines) if role == "named"]
    if described and all(len(indexes) == 1 for indexes in described):
        return [lines[index] for index in dict.fromkeys(indexes[0] for indexes in described)]
    lines = [lines[index] for index in described[0]] if described else lines
    if _ALL_OF_THEM.within(request.old):
        return lines
    # Only one of them may come in what is asked for.
    able = [
        line
        for line in lines
        if any(one.options != line.options for one in _wish(request, line, variants.get(line.key, ()), False).choices)
    ]
    return able if len(able) == 1 else []


def _wish(request: _Request, line: Item, variants: Sequence[Product], asked: bool) -> Wish:
    wish = read_wish(request.new, variants, line.options)
    if wish.choices or wish.unavailable:
        return wish
    text = request.old + request.new
    wish = read_wish(text, variants, line.options, asked=asked)
    hits = option_hits(request.old, [one.options for one in variants])
    # "Exchange the white one" only describes what they have.
    describes = not asked and hits and all(hit.fits(line.options) for hit in hits)
    if describes and all(one.options == line.options for one in wish.choices) and not wish.unavailable:
        return Wish([])
    return wish


def _quantity(request: _Request, line: Item) -> int | None:
    quantity = unless_a_size(read_counts(request.old + request.new, [line]).act, line)
    return 1 if quantity is None and line.quantity > 1 and _ONE_OF_A_KIND.within(request.old) else quantity


def _one_unit_each(swaps: list[Swap]) -> list[Swap]:
    """A line that is named with two targets gives one unit to each, unless they said how many."""
    keys = Counter(swap.key for swap in swaps)
    return [replace(swap, quantity=swap.quantity or 1) if keys[swap.key] > 1 else swap for swap in swaps]
