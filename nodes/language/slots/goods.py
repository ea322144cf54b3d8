"""The kinds of goods that a text names, by any of their names in memory/text/goods.txt."""

from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from nodes.language.slots.cues import Cue
from nodes.language.slots.words import Phrases, Word, is_han, phrase_key, plural, respell, sound, split_words

_NOUN_BEFORE = Cue("mentions", "noun_before")
_NOUN_AFTER = Cue("mentions", "noun_after")


@dataclass(frozen=True, eq=False)
class Kind:
    names: tuple[str, ...]
    family: "Kind | None"
    loose: bool  # customers call one member of the family by another's name

    def closeness(self, bought: "Kind") -> int:
        """How well this name fits a thing of the kind bought: 2 fully, 1 loosely, 0 not at all."""
        if self is bought or self is bought.family:
            return 2
        return int(self.family is bought or (self.loose and self.family is bought.family is not None))


class Goods(NamedTuple):
    start: int
    end: int
    kinds: tuple[Kind, ...]
    guessed: bool  # read through a typo or pinyin


@dataclass(frozen=True)
class _Lexicon:
    kinds: dict[str, tuple[Kind, ...]]  # empty for a word that only looks like goods
    phrases: Phrases[tuple[Kind, ...]]
    by_initial: dict[str, list[str]]


@lru_cache(maxsize=64)
def named_goods(text: str) -> tuple[Goods, ...]:
    """The goods in a customer's plain text, left to right."""
    words = split_words(text)
    found = {}
    taken: set[int] = set()
    for first, last, kinds in _lexicon().phrases.scan(text, words):
        start, end = words[first].start, words[last].end
        if end - start > 1 or not kinds or _is_noun(text, start, end):
            found[first] = Goods(start, end, kinds, guessed=False)
            taken.update(range(first, last + 1) if end - start > 1 else ())
    for first, last, name in _misspelt(text, words):
        span = range(first, last + 1)
        if taken.isdisjoint(span):
            taken.update(span)
            for index in span:
                found.pop(index, None)
            found[first] = Goods(words[first].start, words[last].end, _lexicon().kinds[name], guessed=True)
    return tuple(goods for _, goods in sorted(found.items()) if goods.kinds)


def titled_goods(title: str) -> list[Goods]:
    """The goods in a plain title, which has no typos, and where one character is a noun if it ends a phrase."""
    words = split_words(title)
    spans = [
        (words[first].start, words[last].end, kinds) for first, last, kinds in _lexicon().phrases.scan(title, words)
    ]
    goods = [Goods(start, end, kinds, guessed=False) for start, end, kinds in spans if kinds]
    sure = [one for one in goods if one.end - one.start > 1 or not is_han(title[one.end : one.end + 1])]
    return sure or goods


def kinds_called(name: str) -> tuple[Kind, ...]:
    return _lexicon().kinds[name]


@cache
def relatives(kind: Kind) -> tuple[Kind, ...]:
    """The other kinds that a name of this one may mean."""
    every = dict.fromkeys(other for kinds in _lexicon().kinds.values() for other in kinds)
    return tuple(other for other in every if other is not kind and kind.closeness(other))


def _is_noun(text: str, start: int, end: int) -> bool:
    return _NOUN_AFTER.after(text, end) and _NOUN_BEFORE.before(text, start)


def _misspelt(text: str, words: tuple[Word, ...]) -> list[tuple[int, int, str]]:
    """Names typed as homophones, in pinyin, or with a slip."""
    found = []
    heard = [Word(sound(word.text), word.start, word.end) if is_han(word.text) else word for word in words]
    for first, last, names in _sounds().scan(text, heard):
        typed = text[words[first].start : words[last].end]
        # Two syllables are some other word far too often, unless they stand as a noun and one character is right.
        noun = _is_noun(text, words[first].start, words[last].end)
        found += [
            (first, last, name)
            for name in names
            if typed.isascii() or (len(typed) == len(name) and (len(name) > 2 or (noun and set(typed) & set(name))))
        ]
    found += [(index, index, name) for index, word in enumerate(words) if (name := _respelt(word.text))]
    return found


@lru_cache(maxsize=8192)
def _respelt(word: str) -> str | None:
    return respell(word, _lexicon().by_initial.get(word[0], ()))


@cache
def _sounds() -> Phrases[list[str]]:
    names: dict[str, list[str]] = {}
    for name, kinds in _lexicon().kinds.items():
        if kinds and len(name) > 1 and not name.isascii():
            names.setdefault("".join(sound(part) if is_han(part) else part for part in name), []).append(name)
    return Phrases(names)


@cache
def _lexicon() -> _Lexicon:
    kinds: dict[str, tuple[Kind, ...]] = {}
    family = None
    for line in files("memory.text").joinpath("goods.txt").read_text("utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        names = tuple(name.replace("_", " ") for name in line.lstrip(" ~!").split())
        if line.startswith(" ") and family:
            kind = Kind(names, family, family.loose)
        else:
            kind = family = Kind(names, None, loose=line.startswith("~"))
        for key in map(phrase_key, names):
            for form in (key, plural(key)) if key.isascii() and not key.endswith("s") else (key,):
                kinds[form] = () if line.startswith("!") else (*kinds.get(form, ()), kind)
    by_initial: dict[str, list[str]] = {}
    for name in kinds:
        if name.isascii() and kinds[name]:
            by_initial.setdefault(name[0], []).append(name)
    return _Lexicon(kinds, Phrases(kinds), by_initial)
