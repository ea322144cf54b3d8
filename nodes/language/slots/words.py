"""Cutting text into words, and telling how they sound and what they may be typos of."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Generic, NamedTuple, TypeVar

from rapidfuzz.distance import OSA

from memory.text.normalize import fold
from nodes.language.slots.cues import Cue

T = TypeVar("T")

_WORD = re.compile(r"[a-z]+(?:'(?:m|s|d|t|ll|re|ve)(?![a-z]))?|[0-9]+(?:\.[0-9]+)?|[\u3400-\u9fff]")
_FILLER = Cue("common", "filler")
_REAL_WORD = Cue("mentions", "real_word")
_SHORT_ANSWER = 60
_VARIANT_FORMS = str.maketrans("著檯枱咗唔冇", "着台台了不没")  # Taiwanese and Cantonese forms that folding leaves


class Word(NamedTuple):
    """A run of letters, a number, or one Chinese character."""

    text: str
    start: int
    end: int


class Phrases(Generic[T]):
    """A dictionary of phrases, in which spaces and hyphens make no difference."""

    def __init__(self, meanings: Mapping[str, T]) -> None:
        self._meanings = meanings
        self._beginnings = {key[:length] for key in meanings for length in range(1, len(key) + 1)}

    def longest(self, text: str, words: Sequence[Word], first: int) -> tuple[int, T] | None:
        """The longest phrase that starts at word `first`: the index of its last word, and its meaning."""
        key, found = "", None
        for index in range(first, len(words)):
            key += words[index].text
            if key not in self._beginnings:
                break
            if index > first and text[words[index - 1].end : words[index].start] not in ("", " ", "-"):
                break
            if index > first and words[index].text == "s":  # "size S" is not "sizes"
                break
            if key in self._meanings:
                found = index, self._meanings[key]
        return found

    def scan(self, text: str, words: Sequence[Word]) -> Iterator[tuple[int, int, T]]:
        """Each phrase, left to right: the indexes of its first and last words, and its meaning."""
        last = -1
        for first, word in enumerate(words):
            if first > last and word.text in self._beginnings and (found := self.longest(text, words, first)):
                last = found[0]
                yield first, last, found[1]


@lru_cache(maxsize=512)
def plain(text: str) -> str:
    """The folded text on one line, with single spaces."""
    return "; ".join(
        " ".join(line.split()) for line in fold(text).translate(_VARIANT_FORMS).splitlines() if line.strip()
    )


@lru_cache(maxsize=64)
def split_words(text: str) -> tuple[Word, ...]:
    return tuple(Word(found[0].removesuffix("'s"), *found.span()) for found in _WORD.finditer(text))


def phrase_key(phrase: str) -> str:
    return "".join(_WORD.findall(phrase))


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether the message says nothing but this stretch, politeness aside."""
    return len(text) - (end - start) < _SHORT_ANSWER and not _FILLER.strip(f"{text[:start]} {text[end:]}")


def is_han(word: str) -> bool:
    return word >= "\u3400"


@cache
def sound(character: str) -> str:
    """Toneless pinyin."""
    from pypinyin import lazy_pinyin

    return str(lazy_pinyin(character)[0])


def plural(word: str) -> str:
    if word.endswith(("s", "x", "ch", "sh")):
        return word + "es"
    return word[:-1] + "ies" if word.endswith("y") and word[-2:-1] not in "aeou" else word + "s"


def respell(word: str, vocabulary: Iterable[str]) -> str | None:
    """The word of `vocabulary` that this is a typo of. Short words get less leeway, having more real neighbours."""
    if len(word) < 4 or _REAL_WORD.whole(word):
        return None
    for known in vocabulary:
        leeway = 2 if len(known) >= 9 else 1
        if known[0] != word[0] or OSA.distance(word, known, score_cutoff=leeway) > leeway:
            continue
        if len(known) >= 6 or sorted(word) == sorted(known) or (len(known) == 5 and len(word) == 6):
            return known
    return None
