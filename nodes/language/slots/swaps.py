"""Exchanges: which line goes back, and which variant is wanted in its place."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from memory.business.records import Item, Product
from nodes.language.slots.cues import Cue
from nodes.language.slots.demands import PriceEnd, keeps_an_option, price_end, wants_the_same
from nodes.language.slots.items import line_by_price, words_about
from nodes.language.slots.mentions import Mention, find_mentions, narrow
from nodes.language.slots.options import option_hits
from nodes.language.slots.quantities import read_counts, unless_a_size
from nodes.language.slots.variants import Wish, read_wish
from nodes.language.slots.words import plain

_PIVOT = Cue("variants", "pivot")
_BOUNDARY = Cue("mentions", "boundary")
_ONE_OF_A_KIND = Cue("items", "one_of_a_kind")
_ALL_OF_THEM = Cue("items", "all_of_them")
_EVERY_LINE = Cue("variants", "every_line")
_SENTENCE_END = Cue("variants", "sentence_end")
_CLAUSE_BREAK = Cue("items", "clause_break")
_REPLACING = Cue("variants", "replacing")
_MEANT_FOR = Cue("variants", "meant_for")
_FALLBACK = Cue("variants", "fallback")
_FALLBACK_REACH = 24


@dataclass(frozen=True)
class Swap:
    key: str
    quantity: int | None
    choices: list[Product]
    unavailable: bool = False
    instead: Sequence[Product] = ()
    already: PriceEnd | None = None

    @property
    def is_stated(self) -> bool:
        return bool(self.choices) or self.unavailable


class _Request(NamedTuple):
    lines: list[Item]
    old: str
    new: str  # from the "for" or 换 on; empty when there is none


def match_swaps(
    text: str,
    lines: Sequence[Item],
    variants: Mapping[str, Sequence[Product]],
    *,
    chosen: Mapping[str, Mapping[str, str]] | None = None,
) -> list[Swap]:
    """One swap for each line and target named. A name that fits several lines gives none, so that the agent asks.

    `chosen` holds the options that were asked for so far, by line. A change starts from them.
    """

    def wish_of(request: _Request, line: Item) -> Wish:
        return _wish(request, line, variants.get(line.key, ()), (chosen or {}).get(line.key))

    text = plain(text)
    mentions = find_mentions(text, [line.title for line in lines])
    stated = _for_every_line(text, lines, mentions, variants) or _with_their_fallbacks(_requests(text, lines, mentions))
    wishes = [(one, line, wish_of(one, line)) for one in stated for line in _old_lines(one, wish_of)]
    targeted = {line.key for one, line, wish in wishes if one.new and wish.choices}
    # Beside "swap these for a 43", "I wear size 43 shoes" asks for no second swap.
    swaps = [
        Swap(line.key, _quantity(one, line), list(wish.choices), *wish[1:])
        for one, line, wish in wishes
        if one.new or line.key not in targeted
    ]
    settled = {swap.key for swap in swaps if swap.is_stated}
    last = {swap.key: swap for swap in swaps if swap.is_stated or swap.key not in settled}
    several = {line.key for line in lines if line.quantity > 1}
    return _one_unit_each([s for s in swaps if last[s.key] is s or (s.is_stated and s.key in several)])


def _requests(text: str, lines: Sequence[Item], mentions: list[Mention]) -> Iterator[_Request]:
    if not mentions:
        yield from _split(text, list(lines))
    waiting: list[_Request] = []
    for mention in mentions:
        fitting = [line for line in lines if line.title in mention.titles]
        fitting = [line] if (line := line_by_price(text[mention.opens : mention.closes], fitting)) else fitting
        requests = list(_split(words_about(text, mention), fitting)) if mention.role == "named" else []
        if mention.companion:
            continue
        if not mention.listed:
            yield from waiting
            waiting = []
        lead, tail = text[mention.opens : mention.start], text[mention.end : mention.closes]
        if requests and _MEANT_FOR.before(lead, len(lead)) and not _PIVOT.within(tail):
            requests = [_Request(fitting, " ".join(lead.rsplit("for ", 1)) + tail, "")]
        if requests and not requests[0].new and price_end(tail):
            requests = [_Request(fitting, text[mention.opens : mention.end], tail)]
        if requests and requests[0].new:  # "A and B for a size L"
            yield from (request._replace(new=requests[0].new) for request in waiting)
            yield from requests
            waiting = []
        else:
            waiting += requests
    yield from waiting


def _with_their_fallbacks(requests: Iterator[_Request]) -> list[_Request]:
    """Joins "if that lamp is sold out, the white" to the earlier request for the lamp."""
    joined: list[_Request] = []
    for request in requests:
        said = request.old + request.new
        earlier = next((n for n, one in enumerate(joined) if one.lines == request.lines), None)
        if earlier is not None and _FALLBACK.within(joined[earlier].new[-_FALLBACK_REACH:] + said):
            held, old, new = joined[earlier]
            joined[earlier] = _Request(held, old, new + said) if new else _Request(held, old + said, "")
        else:
            joined.append(request)
    return joined


def _for_every_line(
    text: str, lines: Sequence[Item], mentions: list[Mention], variants: Mapping[str, Sequence[Product]]
) -> list[_Request]:
    """The requests of "everything to the cheapest", with what is said of single lines besides."""
    every = _EVERY_LINE.pattern.search(text) or (None if mentions else _ALL_OF_THEM.pattern.search(text))
    if every is None or len(lines) < 2:
        return []
    clauses = [*_CLAUSE_BREAK.pattern.split(text[every.end() :]), *([] if mentions else [text])]
    if (general := next(filter(price_end, clauses), None)) is None:
        return []
    requests = []
    for line in lines:
        about = [one for one in mentions if line.title in one.titles]
        tails = (_EVERY_LINE.pattern.split(text[one.end : one.closes])[0] for one in about)
        own = "; ".join(_SENTENCE_END.pattern.split(tail)[0] for tail in tails)
        if all(one.role != "kept" for one in about) or keeps_an_option(own, variants.get(line.key, ())):
            requests.append(_Request([line], "", own if _PIVOT.within(own) else f"{general}; {own}"))
    return requests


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


def _old_lines(request: _Request, wish_of: Callable[[_Request, Item], Wish]) -> list[Item]:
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
    able = [line for line in lines if any(one.options != line.options for one in wish_of(request, line).choices)]
    return able if len(able) == 1 else []


def _wish(request: _Request, line: Item, variants: Sequence[Product], chosen: Mapping[str, str] | None) -> Wish:
    old, new = request.old, request.new
    if new.startswith("with") and not _REPLACING.within(old):
        old, new = old + new, ""
    wish = read_wish(new, variants, line.options, chosen=chosen)
    if wish.is_stated:
        return wish
    # Before the "for", a price says which goods are meant.
    wish = read_wish(new if new and price_end(old) else old + new, variants, line.options, chosen=chosen)
    hits = option_hits(old, [one.options for one in variants])
    # "Exchange the white one" only describes what they have.
    describes = hits and all(hit.fits(line.options) for hit in hits) and not wish.already
    is_their_own = all(one.options == line.options for one in wish.choices) and not wish.unavailable
    return Wish() if describes and is_their_own and not wants_the_same(old + new) else wish


def _quantity(request: _Request, line: Item) -> int | None:
    quantity = unless_a_size(read_counts(request.old + request.new, [line]).act, line)
    return 1 if quantity is None and line.quantity > 1 and _ONE_OF_A_KIND.within(request.old) else quantity


def _one_unit_each(swaps: list[Swap]) -> list[Swap]:
    """A line that is named with two targets gives one unit to each, unless they said how many."""
    keys = Counter(swap.key for swap in swaps)
    return [replace(swap, quantity=swap.quantity or 1) if keys[swap.key] > 1 else swap for swap in swaps]
