"""A text as the set of words that matter in it, with synonyms as one."""

import re
from functools import cache, lru_cache

from memory.text.normalize import fold
from memory.text.patterns import Patterns
from memory.text.terms import STOP_TERMS, words
from nodes.language.patterns import load_words

CUES = Patterns(__package__, "cues.toml")


@cache
def synonyms(*groups: str) -> re.Pattern[str]:
    """Matches any word of these groups, and names its meaning in `lastgroup`."""
    table = load_words(__package__, "synonyms.toml")
    return re.compile(
        "|".join(f"(?P<{name}>{one})" for group in groups for name, one in table[group].items()), re.ASCII
    )


def meanings(group: str, text: str) -> set[str]:
    return {str(found.lastgroup) for found in synonyms(group).finditer(fold(text))}


def all_words(text: str) -> set[str]:
    """Stems and Chinese characters."""
    return set(words(synonyms("deeds", "things", "units").sub(lambda found: f" {found.lastgroup} ", fold(text))))


@lru_cache(maxsize=1024)
def gist(text: str) -> frozenset[str]:
    return frozenset(all_words(text) - STOP_TERMS - listed("filler"))


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(words(load_words(__package__, "cues.toml")[name]))


def weight(terms: frozenset[str]) -> float:
    """A Chinese character is about half a word."""
    return sum(1 if term.isascii() else 0.5 for term in terms)
