"""Finding a product's option values in a message."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Postfix

from nodes.language.slots.cues import Cue, table
from nodes.language.slots.terms import Term, read_terms
from nodes.language.slots.words import is_han, plain

Value = tuple[str, str]  # an option's name and its value, as the shop writes them
Key = tuple[str, ...]

_NUMBER = re.compile(r"(?<![a-z0-9.])[0-9]{2,}(?![0-9.])")
_NEEDS_LABEL = Cue("variants", "needs_label")
_VAGUE = Cue("variants", "vague")
_NOT_OPTION_BEFORE = Cue("variants", "not_option_before")
_NOT_OPTION_AFTER = Cue("variants", "not_option_after")
_SIZE_LABEL = Cue("variants", "size_label")
_WITHOUT = Cue("variants", "without")
_WITH = Cue("variants", "with_before")
_STAYS = Cue("variants", "stays_before")
_ABSENCE = Cue("variants", "absence")
_LISTED_BEFORE = Cue("variants", "listed_before")
_LISTED_AFTER = Cue("variants", "listed_after")
_SHORTEST_STEM = 4


@dataclass(frozen=True)
class OptionHit:
    start: int
    end: int
    values: frozenset[Value]  # empty for a colour, size or measure that the product does not come in
    labelled: bool = False
    scale: str = ""

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for name, _ in self.values)

    def fits(self, options: Mapping[str, str]) -> bool:
        return not self.values.isdisjoint(options.items())


class Label(NamedTuple):
    """Where a message names an option itself, in whole or in part: "the storage", "lens colour"."""

    start: int
    end: int
    names: frozenset[str]


@dataclass(frozen=True)
class _Index:
    whole: dict[Key, set[Value]]
    parts: dict[Key, set[Value]]
    labels: dict[Key, str]
    longest: dict[str, int]  # by first word


def option_hits(text: str, options: Iterable[Mapping[str, str]]) -> list[OptionHit]:
    """The options that plain text names, left to right."""
    return list(_hits(text, frozenset(value for one in options for value in one.items())))


def option_labels(text: str, options: Iterable[Mapping[str, str]]) -> list[Label]:
    """The options that plain text calls by name, left to right."""
    keys = {name: _key(name) for one in options for name in one}
    terms = read_terms(text)
    labels: list[Label] = []
    for term, following in zip(terms, (*terms[1:], None), strict=False):
        is_a_character = len(term.word) == 1 and is_han(term.word)
        said = (term.word, following.word) if is_a_character and following else (term.word,)
        names = frozenset(name for name, key in keys.items() if said in (*zip(key), *pairwise(key)))
        if not names or not (is_a_character or len(term.word) > 2):
            continue
        end = following.end if is_a_character and following else term.end
        if labels and term.start - labels[-1].end <= 1 and (shared := names & labels[-1].names):
            labels[-1] = Label(labels[-1].start, end, shared)
        else:
            labels.append(Label(term.start, end, names))
    return labels


def is_absence(value: str) -> bool:
    """Whether the value says that the product lacks the thing: "none", 不防水."""
    return _ABSENCE.whole(plain(value))


def value_terms(value: str) -> tuple[Term, ...]:
    return read_terms(plain(value))


@lru_cache(maxsize=64)
def _hits(text: str, values: frozenset[Value]) -> tuple[OptionHit, ...]:
    index, terms = _index(values), read_terms(text)
    words = tuple(term.word for term in terms)
    hits, label, position = [], None, 0
    while position < len(terms):
        term = terms[position]
        keys = [words[position : position + size] for size in range(index.longest.get(term.word, 0), 0, -1)]
        key = next((key for key in keys if key in index.whole or key in index.labels), None)
        key = key or next((key for key in keys if key in index.parts), (term.word,))
        start, end = term.start, terms[position + len(key) - 1].end
        found = index.whole.get(key) or index.parts.get(key) or set()
        if key in index.labels and not (label and key in index.whole):
            label = index.labels[key]
            if flag := _flag(text, start, end, label, words[position + len(key) : position + len(key) + 1], index):
                hits.append(flag)
        else:
            if labelled := {value for value in found if value[0] == label}:
                hits.append(OptionHit(start, end, frozenset(labelled), labelled=True))
            elif (found or term.scale) and _is_option(text, start, end, term, bool(found)):
                beside = {
                    *words[max(0, position - 1) : position],
                    *words[position + len(key) : position + len(key) + 1],
                }
                hinted = {value for value in found if beside & set(_key(value[0]))}
                hits.append(OptionHit(start, end, frozenset(hinted or found), scale=term.scale))
            label = None
        position += len(key)
    # In "with an RGB backlight", the value says more than the "with".
    return tuple(
        hit for hit in hits if not (hit.labelled and any(other.values and other.values < hit.values for other in hits))
    )


def _is_option(text: str, start: int, end: int, term: Term, known: bool) -> bool:
    if _NEEDS_LABEL.whole(text[start:end]):
        return _LISTED_BEFORE.before(text, start) or _LISTED_AFTER.after(text, start)
    if term.scale == "number" and not known and text[start:end].isascii():
        return _SIZE_LABEL.before(text, start) and not _NOT_OPTION_AFTER.after(text, end)
    return not (_NOT_OPTION_BEFORE.before(text, start) and term.scale != "colour") and not (
        end == term.end and term.scale in ("number", "size") and _NOT_OPTION_AFTER.after(text, end)
    )


def _flag(text: str, start: int, end: int, name: str, following: Key, index: _Index) -> OptionHit | None:
    """An option that a variant has or lacks, named with no value: "the waterproof one", "without a lid"."""
    is_valued = any(value[0] == name for value in index.whole.get(following, ()))
    if (is_valued and text[end : end + 1] not in (",", "、", ".", "。")) or _STAYS.before(text, start):
        return None
    values = {value for found in index.whole.values() for value in found if value[0] == name}
    lacking = {value for value in values if is_absence(value[1])}
    if _WITHOUT.before(text, start):
        meant = lacking
    else:
        meant = values - lacking if lacking and (len(values) == 2 or _WITH.before(text, start)) else set()
        meant = meant or values & index.whole.get(("yes",), set())
    return OptionHit(start, end, frozenset(meant), labelled=True) if meant else None


@lru_cache(maxsize=1024)
def _index(values: frozenset[Value]) -> _Index:
    whole: dict[Key, set[Value]] = {}
    parts: dict[Key, set[Value]] = {}
    for value in values:
        whole.setdefault(_key(value[1]), set()).add(value)
        for part in (*_parts(value[1]), *_spelt_numbers(_key(value[1])), *_stems(value, values)):
            parts.setdefault(part, set()).add(value)
    labels = {_key(name): name for name, _ in values}
    longest: dict[str, int] = {}
    for key in filter(None, (*whole, *parts, *labels)):
        longest[key[0]] = max(len(key), longest.get(key[0], 0))
    return _Index(whole, parts, labels, longest)


@lru_cache(maxsize=4096)
def _key(value: str) -> Key:
    return tuple(term.word for term in value_terms(value))


def _spelt_numbers(key: Key) -> list[Key]:
    """The ways to say "2-piece" or 2件套 with the number as a word."""
    words = table("numbers")["english"] | table("numbers")["digits"]
    return [(word, *key[1:]) for word, number in words.items() if len(key) > 1 and str(number) == key[0]]


def _stems(value: Value, values: frozenset[Value]) -> list[Key]:
    """What sets a compound apart from another value that ends alike: "soft" for softshell, beside hardshell."""
    word = plain(value[1])
    rivals = (plain(other) for name, other in values if name == value[0] and other != value[1])
    endings = (Postfix.similarity(word, rival) for rival in rivals if word.isascii() and word.isalpha())
    return [(word[:-ending],) for ending in endings if _SHORTEST_STEM <= ending <= len(word) - _SHORTEST_STEM]


def _parts(value: str) -> list[Key]:
    """The pieces by which a value may be named: 支架 for 支架款, "512GB" for "512GB SSD", 500 for "500 ml"."""
    terms = value_terms(value)
    parts: list[Key] = [(left.word, right.word) for left, right in pairwise(terms) if is_han(left.word + right.word)]
    for term in terms:
        if len(term.word) > 2 or term.scale not in ("", "number") or (term.scale and len(term.word) == 2):
            parts.append((term.word,))
    parts += [(word,) for word in _NUMBER.findall(plain(value))]
    return [part for part in parts if not _VAGUE.whole("".join(part))]
