"""A message as features: n-grams of characters, sounds and words, and the concepts that it names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import combinations, pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from memory.text.addresses import address_spans
from memory.text.normalize import fold
from memory.text.patterns import Patterns
from nodes.language.intents.examples import wordings
from nodes.language.intents.signals import RULES
from nodes.language.patterns import load_words

# Links, the bracketed codes that chat clients leave for stickers, and the labels of a pasted order card.
_NOISE = re.compile(r"https?://[!-~]+|\[[^\[\]]{1,8}\]|'|(?:咨询)?(?:订单|商品|下单)(?:号|编号|id|金额|时间) ?:")
_TOKEN = re.compile(r"[a-z0-9]+|[\u3400-\u9fff?]|[,.!;。、\n]|(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")
_WORD = re.compile(r"[a-z]{4,}")
_BREAKS = frozenset(",.!;。、\n ")
_BREAK = ","
# What is bought and where it goes say nothing of the topic, so each is read as one word.
_GOODS = "goods"
_ANY_GOODS = ("台灯", "lamp")
_STREET = "streetaddress"
_EDGE = 200  # a long message says what it wants at its start or its end
_SHORTEST_TYPO = 5
_MENTIONS = Patterns("nodes.language.intents", "mentions.toml")
_FRAMES = Patterns("nodes.language.intents", "frames.toml")
_FRAME_NAMES = ("by_others", "put_off", "supposed", "over")
_FRAMED = frozenset({"refund", "exchange", "cancel", "change", "complain", "staff"})
_FRAME_REACH = 16  # tokens
# That a message has none of these is a feature too, or any unfamiliar question would be one about goods.
_SHOPPING = {
    *_FRAMED,
    _GOODS,
    "this_one",
    "spec",
    "care",
    "variant",
    "stock",
    "order",
    "bought",
    "parcel",
    "dispatch",
    "arrive",
}
_MERE_MENTIONS = (
    *("no_refund", "no_cancel", "no_exchange", "no_change", "no_complaint"),
    *("was_refunded", "was_cancelled", "was_changed", "other_change", "other_item", "what_if"),
)


@dataclass(frozen=True)
class Features:
    grams: frozenset[str]
    concepts: frozenset[str]


class Featurizer:
    def __init__(self, sounds: Mapping[str, str], words: Sequence[str] = ()) -> None:
        """`sounds` gives each character's pinyin; a word one slip away from one of `words` is read as that word."""
        self._sounds = sounds
        self._words = words
        self._known = frozenset(words)
        self._concepts, self._prefixes = _lexicon()

    def __call__(self, text: str, goods: Iterable[str] = ()) -> Features:
        plain = _plain(text)
        for name in goods:
            plain = plain.replace(name, _ANY_GOODS[name.isascii()])
        tokens, concepts = self._find_concepts([self._respell(_shape(token)) for token in _TOKEN.findall(plain)])
        form = "asking" if RULES["question"].search(plain) else "telling"
        mentions = (name for name in _MERE_MENTIONS if _MENTIONS[name].search(plain))
        named = sorted({form, *concepts, *mentions} - {_BREAK})
        grams = {f"@{concept}" for concept in named}
        grams.update(f"@{first}>{second}" for first, second in pairwise([_BREAK, *concepts, _BREAK]))
        grams.update(f"@{first}+{second}" for first, second in combinations(named, 2))
        if _SHOPPING.isdisjoint(named):
            grams.update((f"@elsewhere+{form}", "@elsewhere"))
        grams.update(tokens)
        grams.add(f"@length{len(tokens).bit_length()}")
        padded = [_BREAK, *tokens, _BREAK]
        grams.update(first + second for first, second in pairwise(padded))
        for index, token in enumerate(tokens, start=1):
            before, after = padded[index - 1], padded[index + 1]
            if token in self._sounds:
                grams.add(before + token + after)
                # Spelled as one word, so that it also meets typed pinyin.
                if after in self._sounds:
                    grams.add(self._sounds[token] + self._sounds[after])
            elif len(token) > 4 and token.isalpha():
                marked = f"<{token}>"
                grams.update(f"~{marked[start : start + 5]}" for start in range(len(marked) - 4))
        return Features(frozenset(grams - {_BREAK}), frozenset(named))

    def _respell(self, token: str) -> str:
        if len(token) < _SHORTEST_TYPO or token in self._known:
            return token
        nearest = process.extractOne(token, self._words, scorer=OSA.distance, score_cutoff=1)
        return nearest[0] if nearest and nearest[0][0] == token[0] else token

    def _find_concepts(self, tokens: list[str]) -> tuple[list[str], list[str]]:
        """Match phrases, longest first. Goods, and actions that are not asked for, lose their misleading words."""
        kept: list[str] = []
        concepts: list[str] = []
        start = 0
        while start < len(tokens):
            concept, length, phrase = "", 1, ""
            for end in range(start, len(tokens)):
                phrase += f"{tokens[end]} "
                if phrase not in self._prefixes:
                    break
                if phrase in self._concepts:
                    concept, length = self._concepts[phrase], end + 1 - start
            if concept in _FRAMED and (frame := _frame(tokens, start, start + length)):
                concepts += [frame, f"spoken_{concept}"]
                kept.append(frame)
            else:
                if concept or tokens[start] == _BREAK:
                    concepts.append(concept or _BREAK)
                kept += [concept] if concept.startswith(("no_", "was_", _GOODS)) else tokens[start : start + length]
            start += length
        return kept, concepts


def known_words(texts: Iterable[str]) -> list[str]:
    """The Latin words of these texts and of the concepts, commonest first."""
    words = Counter(_WORD.findall(" ".join([*texts, *_lexicon()[0]]).lower().replace("'", "")))
    return [word for word, _ in words.most_common()]


def _frame(tokens: list[str], start: int, end: int) -> str | None:
    """How the clause around these tokens keeps them from being a request, if it does."""
    before, action, after = (
        "".join(f"{token} " if token.isascii() and token.isalnum() else token for token in part)
        for part in (tokens[max(start - _FRAME_REACH, 0) : start], tokens[start:end], tokens[end : end + _FRAME_REACH])
    )
    clause = f"{before.rpartition(_BREAK)[2].rpartition('?')[2]}«{action}»{after.partition(_BREAK)[0]}"
    return next((name for name in _FRAME_NAMES if _FRAMES[name].search(clause)), None)


def _plain(text: str) -> str:
    if len(text) > 2 * _EDGE:
        text = f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    for start, end in reversed(address_spans(text)):
        text = f"{text[:start]} {_STREET} {text[end:]}"
    return _NOISE.sub("", fold(text))


def _shape(token: str) -> str:
    """All breaks look alike, as do all numbers and all ids."""
    if token in _BREAKS:
        return _BREAK
    if token == "?" or token.isalpha():
        return token
    return "00" if len(token) > 6 else "0"


@cache
def _lexicon() -> tuple[dict[str, str], frozenset[str]]:
    """Each phrase's concept, and every beginning of a phrase."""
    concepts, prefixes = {}, set()
    for wording, concept in [*_goods(), (_STREET, "street"), *_concepts()]:
        phrase = ""
        for token in _TOKEN.findall(wording.strip()):
            phrase += f"{token} "
            prefixes.add(phrase)
        concepts[phrase] = concept
    return concepts, frozenset(prefixes)


def _concepts() -> Iterator[tuple[str, str]]:
    for concept, templates in load_words("nodes.language.intents", "concepts.toml").items():
        for template in re.split(r"[,\n]", templates):
            yield from ((wording, concept) for wording in wordings(template))


def _goods() -> Iterator[tuple[str, str]]:
    """The names of goods, and with no concept the words that only hold such a name."""
    for line in files("memory.text").joinpath("goods.txt").read_text("utf-8").splitlines():
        names = [] if line.startswith("#") else line.lstrip(" ~!").split()
        for name in names:
            for form in (name, f"{name}s") if name.isascii() else (name,):
                yield form.replace("_", " "), "" if line.startswith("!") else _GOODS
