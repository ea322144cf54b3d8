"""What a product's title says it is, and where a message repeats its words."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from nodes.language.slots.cues import Cue
from nodes.language.slots.goods import Goods, Kind, titled_goods
from nodes.language.slots.words import is_han, plain, plural, respell, sound, split_words

_PUFFERY = Cue("mentions", "puffery")
_ACCESSORY = Cue("mentions", "title_aside")
_BILINGUAL = re.compile(r"(.*[\u3400-\u9fff][a-z0-9]*) ([ -~]+)")
_ANY_THING = "机器仪具品件物套盒包架"
_SHORTEST_ABBREVIATION = 3
_STUFFED = 12  # words; a longer title lists every name that the product goes by


class Echo(NamedTuple):
    """A stretch of the message made of a title's words."""

    start: int
    end: int
    words: int
    names_it: bool  # it says what the thing is, and not only what it is like


@dataclass(frozen=True)
class Title:
    kinds: frozenset[Kind]
    side_kinds: frozenset[Kind]
    keys: frozenset[str]
    head_keys: frozenset[str]  # the words that name a thing which the list of goods does not know
    spelling: str = ""  # a Chinese title up to the end of its name, which customers shorten
    unknown: str = ""  # the title, if the list of goods has no name in it

    def closeness(self, goods: Goods) -> int:
        fit = max((named.closeness(kind) for named in goods.kinds for kind in self.kinds), default=0)
        return fit or int(any(named.closeness(kind) == 2 for named in goods.kinds for kind in self.side_kinds))

    def ends_like(self, name: str) -> bool:
        """Whether a thing of no known kind ends in the name's last character, as 循环扇 does in that of 风扇."""
        last = name.removesuffix("子")[-1:]
        return not self.kinds and is_han(last) and last not in _ANY_THING and self.unknown.endswith(last)

    def echoes(self, text: str) -> list[Echo]:
        places = _keys_of(text)
        spans = [(*span, key in self.head_keys) for key in places.keys() & self.keys for span in places[key]]
        if not self.kinds:
            spelt = [key for key in self.head_keys if key.isascii()]
            spans += [(*span, True) for key in places if key.isascii() and respell(key, spelt) for span in places[key]]
        spans += [(*span, True) for span in _abbreviations(text, self.spelling)]
        runs: list[tuple[int, int, bool]] = []
        for first, last, head in sorted(spans):
            words = split_words(text)
            if runs and words[first].start - words[runs[-1][1]].end <= (0 if is_han(words[first].text) else 1):
                runs[-1] = runs[-1][0], max(last, runs[-1][1]), head or runs[-1][2]
            else:
                runs.append((first, last, head))
        return [Echo(words[first].start, words[last].end, last - first + 1, head) for first, last, head in runs]


@lru_cache(maxsize=4096)
def read_title(title: str) -> Title:
    """A title in both languages says what the thing is twice, and either name may be used."""
    whole = _read_in_one_language(text := plain(title))
    if (both := _BILINGUAL.fullmatch(text)) is None or not titled_goods(both[2]):
        return whole
    chinese, english = map(_read_in_one_language, both.groups())
    kinds, side_kinds = chinese.kinds | english.kinds, chinese.side_kinds | english.side_kinds
    return Title(kinds, side_kinds, whole.keys, chinese.head_keys | english.head_keys, chinese.spelling)


def _read_in_one_language(text: str) -> Title:
    aside = _ACCESSORY.pattern.search(text, 1)
    core = text[: aside.start()] if aside else text
    goods = titled_goods(core) or titled_goods(core := text)
    keys = _title_keys(text)
    if not goods:
        words = split_words(core)
        return Title(
            frozenset(), frozenset(), keys, _title_keys(core[_head_start(core) :]) if words else keys, unknown=core
        )
    head_keys = _title_keys(core[goods[-1].end :])
    if len(split_words(core)) <= _STUFFED:
        if goods[-1].end - goods[-1].start == 1:  # a 奶锅 or a 锅铲 is called that, and not just 锅
            head_keys = _title_keys(core[max(0, goods[-1].start - 1) :])
        elif is_han(core[goods[-1].end - 1]) and goods[-1].end - goods[-1].start > 2:  # 安全座椅 is also 座椅
            head_keys |= _title_keys(core[goods[-1].end - 2 : goods[-1].end])
        return Title(frozenset(goods[-1].kinds), frozenset(), keys, head_keys, core[: goods[-1].end])
    named = Counter(kind for one in goods for kind in one.kinds)
    main = frozenset(kind for kind, times in named.items() if times == max(named.values()))
    return Title(main, frozenset(named), keys, frozenset())


def _abbreviations(text: str, spelling: str) -> Iterator[tuple[int, int]]:
    """Runs of words that are some of the title's characters, in order and ending with its last: 磁吸壳."""
    if not is_han(spelling[-1:]) or spelling[-1] not in text:
        return
    words = split_words(text)
    for last, word in enumerate(words):
        if word.text != spelling[-1]:
            continue
        first, place = last, len(spelling) - 1
        while first and words[first - 1].end == words[first].start:
            if (place := spelling.rfind(words[first - 1].text, 0, place)) < 0:
                break
            first -= 1
        typed = text[words[first].start : word.end]
        if len(typed) >= _SHORTEST_ABBREVIATION and typed not in spelling:  # the 机器人 of 扫地机器人 is a word itself
            yield first, last


def _head_start(core: str) -> int:
    """An English title ends with its name. In Chinese any part may be the name that the customer uses."""
    if not core.isascii():
        return 0
    nouns = [word for word in split_words(core) if len(word.text) > 2 and _title_keys(word.text)]
    return nouns[-2:][0].start if nouns else 0


def _title_keys(text: str) -> frozenset[str]:
    text = _PUFFERY.pattern.sub(",", text)
    keys = {key for key in _keys_of(text) if len(key) > 1}
    for key in [key for key in keys if key.isascii() and key.isalpha()]:
        keys |= {plural(key), key.removesuffix("s")}
    sounds = [sound(word.text) if is_han(word.text) else " " for word in split_words(text)]
    for length in (2, 3, 4):
        keys |= {"".join(sounds[first : first + length]) for first in range(len(sounds) - length + 1)}
    return frozenset(key for key in keys if " " not in key)


@lru_cache(maxsize=64)
def _keys_of(text: str) -> dict[str, list[tuple[int, int]]]:
    """Words, and pairs of characters of which either may be a homophone, with the words that each covers."""
    words = split_words(text)
    places: dict[str, list[tuple[int, int]]] = {}
    for index, word in enumerate(words):
        if not is_han(word.text):
            places.setdefault(word.text, []).append((index, index))
    for index, (left, right) in enumerate(pairwise(words)):
        if left.end == right.start and is_han(left.text) and is_han(right.text):
            for key in (left.text + sound(right.text), sound(left.text) + right.text):
                places.setdefault(key, []).append((index, index + 1))
    return places
