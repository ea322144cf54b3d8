"""Which variant of a product the customer wants."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from memory.business.records import Product
from nodes.language.slots.cues import Cue
from nodes.language.slots.demands import Demands, PriceEnd, read_demands
from nodes.language.slots.ladders import Move, beyond, ranks
from nodes.language.slots.numbers import read_positions
from nodes.language.slots.words import plain

_OLD_BEFORE = Cue("variants", "old_before")
_FALLBACK = Cue("variants", "fallback")
_PRICE = Cue("variants", "price")
_SHORTEST_SKU = 4


class Wish(NamedTuple):
    choices: Sequence[Product] = ()
    # None is made so.
    unavailable: bool = False
    # The choices are sold out, and these fit all that was said too.
    instead: Sequence[Product] = ()
    # They asked for the cheapest or the dearest, and have it.
    already: PriceEnd | None = None

    @property
    def is_stated(self) -> bool:
        return bool(self.choices) or self.unavailable

    @property
    def is_in_stock(self) -> bool:
        return bool(_in_stock(self.choices))


def match_variants(text: str, variants: Sequence[Product], current: Mapping[str, str] | None = None) -> list[Product]:
    """The variants with the options named. Options not named stay as `current`, as far as the range allows."""
    return list(read_wish(plain(text), variants, current or {}).choices)


def read_wish(
    text: str,
    variants: Sequence[Product],
    bought: Mapping[str, str],
    *,
    chosen: Mapping[str, str] | None = None,
    offered: Sequence[Product] = (),
) -> Wish:
    """What plain text asks for. A change starts from `chosen`, and an answer picks from `offered` where it can."""
    current = chosen or bought
    wording, *fallbacks = _FALLBACK.pattern.split(text)
    first = read_demands(wording, variants, current, bought)
    costing = _priced_at(wording, variants) if bought else []
    first = replace(first, any_will_do=False) if costing else first
    wish = _spelt_out(wording, variants, bought) or _choose(first, variants, current, bought, costing or offered)
    if costing and not wish.is_stated:
        wish = Wish(_closest([one for one in costing if one in offered] or costing, current))
    for fallback in fallbacks:
        if wish.is_in_stock:
            break
        second = read_demands(fallback, variants, current, bought)
        readings = [second.over(first), second] if second.asks_for_something or second.any_will_do else []
        wishes = [_choose(demands, variants, current, bought, offered) for demands in readings]
        wish = next((one for one in wishes if one.is_in_stock or not wish.is_stated), wish)
    if not wish.choices and (places := read_positions(text, len(offered))):
        return Wish([offered[place] for place in places])
    return wish


def _spelt_out(text: str, variants: Sequence[Product], bought: Mapping[str, str]) -> Wish | None:
    """The variant that is given by its sku, or by all its values as the agent lists them."""
    found: list[tuple[bool, int, Product]] = []
    for variant in variants:
        sku = plain(variant.sku)
        is_a_code = len(sku) >= _SHORTEST_SKU and (not sku.isalpha() or text.strip(" .!。") == sku)
        forms = [re.escape(sku)] if is_a_code and sku in text else []
        if "/" in text and len(variant.options) > 1:
            forms.append(" ?/ ?".join(re.escape(plain(value)) for value in variant.options.values()))
        for typed in re.finditer(rf"(?<![a-z0-9-])(?:{'|'.join(forms)})(?![a-z0-9-])", text) if forms else ():
            if not _OLD_BEFORE.before(text, typed.start()):
                found.append((variant.options != bought, typed.end(), variant))
    if not found:
        return None
    is_another, end, variant = max(found, key=lambda one: one[:2])
    # Their own variant may only lead up to what they want.
    return Wish([variant]) if is_another or not text[end:].strip(" .!。)") else None


def _choose(
    demands: Demands,
    variants: Sequence[Product],
    current: Mapping[str, str],
    bought: Mapping[str, str],
    offered: Sequence[Product],
) -> Wish:
    own = [one for one in variants if one.options == bought]
    if not demands.asks_for_something and not (demands.any_will_do and offered):
        return Wish(own if bought and demands.same else [])
    required = [*demands.required, *({(name, bought[name])} for name in demands.staying)]
    fitting = [one for one in variants if all(not values.isdisjoint(one.options.items()) for values in required)]
    own = [one for one in own if one in fitting]
    if demands.moves:
        fitting = [one for one in fitting if any(_has_moved(one, move, current, variants) for move in demands.moves)]
    elif not demands.required and not demands.price:
        fitting = [one for one in fitting if one not in own] or fitting
    fitting = [one for one in fitting if one in offered] or fitting
    for values in demands.preferred:
        fitting = [one for one in _in_stock(fitting) if not values.isdisjoint(one.options.items())] or fitting
    for move in demands.moves:
        fitting = _furthest(_in_stock(fitting) or fitting, move, variants) if move.utmost else fitting
    if not fitting:
        return Wish(unavailable=True)
    if demands.price and (priced := [one for one in _in_stock(fitting) + own if one.price is not None]):
        sign = 1 if demands.price == "dearest" else -1
        fitting = _best(priced, lambda one: (one.price or Decimal()) * sign)
        if own and own[0] in fitting:
            return Wish(own[:1], already=demands.price)
    if demands.any_will_do:
        return Wish(_closest(_in_stock(fitting) or fitting, current)[:1])
    closest = _closest(fitting, current)
    others = [one for one in _in_stock(fitting) if one.options != bought]
    return Wish(closest, instead=() if _in_stock(closest) else sorted(others, key=lambda one: -_likeness(one, current)))


def _priced_at(text: str, variants: Sequence[Product]) -> list[Product]:
    """The variants that cost what plain text names, unless all of them do. People drop the cents."""
    for found in _PRICE.matches(text):
        amount = Decimal(next(filter(None, found.groups())))
        exact = [one for one in variants if one.price == amount]
        costing = exact or [one for one in variants if one.price is not None and int(one.price) == amount]
        if 0 < len(costing) < len(variants):
            return costing
    return []


def _has_moved(variant: Product, move: Move, current: Mapping[str, str], variants: Sequence[Product]) -> bool:
    return not beyond(move.name, current[move.name], move.sign, variants).isdisjoint(variant.options.items())


def _furthest(fitting: list[Product], move: Move, variants: Sequence[Product]) -> list[Product]:
    places = ranks(move.name, variants)
    ranked = [one for one in fitting if one.options.get(move.name) in places]
    return _best(ranked, lambda one: places[one.options[move.name]][1] * move.sign)


def _closest(variants: list[Product], current: Mapping[str, str]) -> list[Product]:
    return _best(variants, lambda one: _likeness(one, current))


def _likeness(variant: Product, options: Mapping[str, str]) -> int:
    return len(variant.options.items() & options.items())


def _best(variants: list[Product], score: Callable[[Product], Decimal | int]) -> list[Product]:
    top = max(map(score, variants), default=0)
    return list({one.sku: one for one in variants if score(one) == top}.values())


def _in_stock(variants: Collection[Product]) -> list[Product]:
    return [one for one in variants if one.stock != 0]
