"""What a message asks of a variant: values that it must have, options that must stay, and what to rank by."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from memory.business.records import Product
from nodes.language.cues import has_cue
from nodes.language.slots.corrections import corrects
from nodes.language.slots.cues import Cue
from nodes.language.slots.ladders import Move, beyond, moves, stated_step, step
from nodes.language.slots.options import Label, OptionHit, Value, is_absence, option_hits, option_labels, value_terms

PriceEnd = Literal["cheapest", "dearest"]

_OLD_BEFORE = Cue("variants", "old_before")
_OLD_AFTER = Cue("variants", "old_after")
_REFUSED = Cue("variants", "refused_before")
_WITHOUT = Cue("variants", "without")
_SAME_PHRASE = Cue("variants", "same_phrase")
_SAME = Cue("variants", "same")
_NOT_SAME = Cue("variants", "not_same_before")
_MISFIT = Cue("variants", "misfit")
_STAYS_BEFORE = Cue("variants", "stays_before")
_STAYS_AFTER = Cue("variants", "stays_after")
_REST_STAYS = Cue("variants", "rest_stays")
_OTHER_BEFORE = Cue("variants", "other_before")
_LABEL_GAP = Cue("variants", "label_gap")
_IDEALLY_BEFORE = Cue("variants", "ideally_before")
_IDEALLY_AFTER = Cue("variants", "ideally_after")
_OR_MORE = Cue("variants", "or_more_after")
_OR_LESS = Cue("variants", "or_less_after")
_ANY = Cue("variants", "any")


@dataclass(frozen=True)
class Demands:
    # The variant must have one value of each set. An empty set is a value that the product does not come in.
    required: list[set[Value]] = field(default_factory=list)
    preferred: list[set[Value]] = field(default_factory=list)
    staying: frozenset[str] = frozenset()
    moves: list[Move] = field(default_factory=list)
    price: PriceEnd | None = None
    same: bool = False
    any_will_do: bool = False

    @property
    def names(self) -> set[str]:
        """The options that are asked for."""
        named = {name for values in (*self.required, *self.preferred) for name, _ in values}
        return named | {move.name for move in self.moves}

    @property
    def asks_for_something(self) -> bool:
        return bool(self.required or self.moves or self.price)

    def over(self, first: "Demands") -> "Demands":
        """A second choice, with whatever it leaves standing of the first."""
        standing = [values for values in first.required if values and self.names.isdisjoint(n for n, _ in values)]
        return replace(self, required=[*standing, *self.required], staying=(first.staying | self.staying) - self.names)


def price_end(text: str) -> PriceEnd | None:
    return "cheapest" if has_cue("cheapest", text) else "dearest" if has_cue("dearest", text) else None


def wants_the_same(text: str) -> bool:
    return any(not _NOT_SAME.before(text, found.start()) for found in _SAME.matches(text))


def keeps_an_option(text: str, variants: Sequence[Product]) -> bool:
    return bool(_staying(text, option_labels(text, [one.options for one in variants])))


def read_demands(
    text: str, variants: Sequence[Product], current: Mapping[str, str], bought: Mapping[str, str]
) -> Demands:
    """`current` is the variant to start from: the one bought, or one that was asked for since."""
    options = [variant.options for variant in variants]
    asked_moves = list(moves(text, variants, current))
    every_hit = [
        hit for hit in option_hits(text, options) if not any(m.start <= hit.start < m.end for m in asked_moves)
    ]
    hits, refused = _wanted(text, every_hit)
    said = stated_step(text)
    is_a_move = said is not None and any(m.start < said.end() and said.start() < m.end for m in asked_moves)
    stepped = None if is_a_move else step(text, variants, current)
    if stepped and said and corrects(text, *said.span()):
        hits = [hit for hit in hits if hit.start > said.start() or stepped[0] not in hit.names]
    firm = [hit for hit in hits if not _is_a_preference(text, hit)] or hits
    required = _values(text, firm, variants, current, bought)
    required += [set()] if _names_missing_option(firm, variants) else []
    liked = [hit for hit in hits if len(firm) < len(hits) and _is_a_preference(text, hit)]
    demands = Demands(required, _values(text, liked, variants, current, bought))
    asked_moves = [move for move in asked_moves if move.name not in demands.names]
    if stepped and stepped[0] not in demands.names:
        required.append({stepped})
    required += [beyond(m.name, current[m.name], m.sign, variants, m.by) for m in asked_moves if not m.utmost]
    labels = option_labels(text, options)
    required += _anything_but([*refused, *_to_differ(text, labels, bought)], demands.names, variants, current)
    demands = replace(demands, moves=asked_moves)
    staying = set(bought) if _REST_STAYS.within(text) else _staying(text, labels)
    return replace(
        demands,
        staying=frozenset(staying & bought.keys() - demands.names),
        price=price_end(text) if current else None,
        same=wants_the_same(text),
        any_will_do=_ANY.within(text),
    )


def _values(
    text: str, hits: list[OptionHit], variants: Sequence[Product], *leaving: Mapping[str, str]
) -> list[set[Value]]:
    """The values named, one set for each option. Of two for one option, the one that they have is being left."""
    wanted: dict[frozenset[str], set[Value]] = {}
    widened: set[frozenset[str]] = set()
    for hit in hits:
        if hit.values:
            wanted.setdefault(hit.names, set()).update(hit.values)
        if hit.values and (sign := _OR_MORE.after(text, hit.end) - _OR_LESS.after(text, hit.end)):
            wanted[hit.names].update(*(beyond(name, value, sign, variants) for name, value in hit.values))
            widened.add(hit.names)
    for options in leaving:
        for names, values in wanted.items():
            if len(names) == 1 and names not in widened:
                wanted[names] = values - set(options.items()) or values
    return list(wanted.values())


def _wanted(text: str, hits: list[OptionHit]) -> tuple[list[OptionHit], list[Value]]:
    """The hits that are wishes, and the values that are turned down. The rest describe what they have."""
    phrases: list[list[OptionHit]] = []
    for hit in hits:
        if phrases and _SAME_PHRASE.whole(text[phrases[-1][-1].end : hit.start]):
            phrases[-1].append(hit)
        else:
            phrases.append([hit])
    misfits = {one.end() for one in _MISFIT.matches(text)}  # "runs a size small" names no size
    wanted: list[OptionHit] = []
    refused: list[Value] = []
    for phrase in phrases:
        first, start, end = phrase[0], phrase[0].start, phrase[-1].end
        is_a_feature = not first.scale and not first.labelled and _WITHOUT.before(text, start)
        if is_a_feature or (not first.labelled and _REFUSED.before(text, start)):
            refused += first.values if len(phrase) == 1 else ()
        elif (first.labelled or not _OLD_BEFORE.before(text, start)) and not _OLD_AFTER.after(text, end):
            if end not in misfits and corrects(text, start, end):
                wanted = [old for old in wanted if not any(_same_option(old, new) for new in phrase)]
            wanted += phrase if end not in misfits else ()
    return wanted, refused


def _anything_but(
    refused: list[Value], settled: set[str], variants: Sequence[Product], current: Mapping[str, str]
) -> Iterator[set[Value]]:
    """The values left for each option whose present one is turned down. Without a feature means with none."""
    for name in {name for name, value in refused if current.get(name) == value} - settled:
        left = {(name, one.options[name]) for one in variants if name in one.options} - set(refused)
        yield {value for value in left if is_absence(value[1])} or left


def _to_differ(text: str, labels: list[Label], bought: Mapping[str, str]) -> list[Value]:
    named = [label.names for label in labels if len(label.names) == 1 and _OTHER_BEFORE.before(text, label.start)]
    return [(name, bought[name]) for names in named for name in names if name in bought]


def _staying(text: str, labels: list[Label]) -> set[str]:
    """The options of "same size and colour" or 颜色和尺码不变."""
    runs: list[list[Label]] = []
    for label in labels:
        if runs and _LABEL_GAP.whole(text[runs[-1][-1].end : label.start]):
            runs[-1].append(label)
        else:
            runs.append([label])
    kept = (run for run in runs if _STAYS_BEFORE.before(text, run[0].start) or _STAYS_AFTER.after(text, run[-1].end))
    return {name for run in kept for label in run for name in label.names}


def _is_a_preference(text: str, hit: OptionHit) -> bool:
    return _IDEALLY_BEFORE.before(text, hit.start) or _IDEALLY_AFTER.after(text, hit.end)


def _same_option(one: OptionHit, other: OptionHit) -> bool:
    return bool(one.names & other.names) or (one.scale == other.scale != "")


def _names_missing_option(hits: list[OptionHit], variants: Sequence[Product]) -> bool:
    """A colour, size or measure outside the range. Beside a real option, one of a sort it lacks is mere talk."""
    strays = {hit.scale for hit in hits if not hit.values}
    if not strays:
        return False
    scales = {term.scale for one in variants for value in one.options.values() for term in value_terms(value)}
    return bool(strays & scales) or not any(hit.values for hit in hits)
