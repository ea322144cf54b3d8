"""Which variant of a product the customer wants."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from memory.business.records import Product
from nodes.language.slots.corrections import corrects
from nodes.language.slots.cues import Cue
from nodes.language.slots.numbers import read_number, read_positions
from nodes.language.slots.options import OptionHit, Value, option_hits, value_terms
from nodes.language.slots.words import plain

_OLD_BEFORE = Cue("variants", "old_before")
_OLD_AFTER = Cue("variants", "old_after")
_SAME_PHRASE = Cue("variants", "same_phrase")
_SAME = Cue("variants", "same")
_STEP = Cue("variants", "step")
_MISFIT = Cue("variants", "misfit")
_STEP_DOWN = Cue("variants", "step_down")
_COMPLAINT = Cue("variants", "size_complaint_before")


class Wish(NamedTuple):
    choices: list[Product]
    unavailable: bool = False


def match_variants(
    text: str, variants: Sequence[Product], current: Mapping[str, str] | None = None, *, asked: bool = False
) -> list[Product]:
    """The variants with the options named. Options not named stay as `current`, as far as the range allows."""
    return read_wish(plain(text), variants, current or {}, asked=asked).choices


def read_wish(text: str, variants: Sequence[Product], current: Mapping[str, str], *, asked: bool = False) -> Wish:
    for variant in variants:
        if len(variant.sku) >= 4 and text.strip(" .!。") == plain(variant.sku):
            return Wish([variant])
    hits = _wanted(text, option_hits(text, [variant.options for variant in variants]))
    if (step := _step(text, variants, current)) and (said := _stated_step(text)) and corrects(text, *said.span()):
        hits = [hit for hit in hits if hit.start > said.start() or step[0] not in hit.names]
    known = [hit for hit in hits if hit.values]
    if asked and not known and (places := read_positions(text, len(variants))):
        return Wish([variants[place] for place in places])
    if _names_missing_option(hits, variants):
        return Wish([], unavailable=True)
    wanted: dict[frozenset[str], set[Value]] = {}
    for hit in known:
        wanted.setdefault(hit.names, set()).update(hit.values)
    # Of two values for one option, the one that they have is the one that they are leaving.
    demands = [
        values - set(current.items()) or values if len(names) == 1 else values for names, values in wanted.items()
    ]
    if step and not any(step[0] in names for names in wanted):
        demands.append({step})
    if not demands and not (current and _SAME.within(text)):
        return Wish([])
    fitting = [one for one in variants if all(not demand.isdisjoint(one.options.items()) for demand in demands)]
    if not demands:
        return Wish([one for one in fitting if one.options == current])
    kept = [len(one.options.items() & current.items()) for one in fitting]
    return Wish([one for one, same in zip(fitting, kept, strict=True) if same == max(kept)], unavailable=not fitting)


def _wanted(text: str, hits: list[OptionHit]) -> list[OptionHit]:
    """Drops the phrases that describe what they have, or what they do not want."""
    phrases: list[list[OptionHit]] = []
    for hit in hits:
        if phrases and _SAME_PHRASE.whole(text[phrases[-1][-1].end : hit.start]):
            phrases[-1].append(hit)
        else:
            phrases.append([hit])
    misfits = {one.end() for one in _MISFIT.matches(text)}  # "runs a size small" names no size
    wanted: list[OptionHit] = []
    for phrase in phrases:
        start, end = phrase[0].start, phrase[-1].end
        if (not phrase[0].labelled and _OLD_BEFORE.before(text, start)) or _OLD_AFTER.after(text, end):
            continue
        if end in misfits:
            continue
        if corrects(text, start, end):
            wanted = [old for old in wanted if not any(_same_option(old, new) for new in phrase)]
        wanted += phrase
    return wanted


def _same_option(one: OptionHit, other: OptionHit) -> bool:
    return bool(one.names & other.names) or (one.scale == other.scale != "")


def _names_missing_option(hits: list[OptionHit], variants: Sequence[Product]) -> bool:
    """A colour, size or measure outside the range. Beside a real option, one of a sort it lacks is mere talk."""
    strays = {hit.scale for hit in hits if not hit.values}
    if not strays:
        return False
    scales = {term.scale for one in variants for value in one.options.values() for term in value_terms(value)}
    return bool(strays & scales) or not any(hit.values for hit in hits)


def _step(text: str, variants: Sequence[Product], current: Mapping[str, str]) -> Value | None:
    """The value that "one size up" comes to: an empty one when it is beyond the range."""
    if not (steps := _steps(text)):
        return None
    ladders = []
    for name, value in current.items():
        rungs = {rank: one.options[name] for one in variants if (rank := _rank(one.options.get(name, "")))}
        if rank := _rank(value):
            ladders.append((rank[0] not in ("size", "number"), len(rungs) < 2, name, rank, rungs | {rank: value}))
    if not ladders:
        return None
    *_, name, rank, rungs = min(ladders, key=lambda ladder: ladder[:2])
    order = sorted(rungs)
    place = order.index(rank) + steps
    return name, rungs[order[place]] if 0 <= place < len(order) else ""


def _steps(text: str) -> int:
    """How many sizes up they ask for; failing that, how many too small they find it."""
    if said := _stated_step(text):
        return _signed(said)
    misfit = _MISFIT.pattern.search(text)
    return -_signed(misfit) if misfit else 0


def _stated_step(text: str) -> re.Match[str] | None:
    wishes = [one for one in _STEP.matches(text) if not _COMPLAINT.before(text, one.start())]
    return next((one for one in reversed(wishes) if corrects(text, *one.span())), wishes[0] if wishes else None)


def _signed(step: re.Match[str]) -> int:
    said = next(filter(None, step.groups()), None)
    return (int(read_number(said)) if said else 1) * (-1 if _STEP_DOWN.within(step[0]) else 1)


def _rank(value: str) -> tuple[str, Decimal] | None:
    return next(((term.scale, term.amount) for term in value_terms(value) if term.amount is not None), None)
