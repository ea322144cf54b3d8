"""What a product's own text says that it is, has and lacks, as terms that a need is compared with."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memory.business.records import Product
from memory.text.normalize import HAN, fold
from memory.text.quantities import Quantity, quantities
from memory.text.thesaurus import Piece, are_related, names_within, pieces

# After a model's number, these make it another model: the 15 Pro is not the 15.
EDITIONS = frozenset({"pro", "max", "plus", "mini", "ultra", "lite", "se"})

_UNNAMED = ("something", "anything", "东西")
_CLAUSE = re.compile(r"[^,;!?。\n.]+(?:(?<=\d)\.\d[^,;!?。\n.]*)*")
_ANSWERED_NO = re.compile(r"(.+): ?(?:否|无|没有|不[支含可][持以]?|no|none|false) ?")
# "Not for those with a nut allergy" says that there are nuts.
_WARNING = re.compile(r"allerg|过敏")
_CODE = re.compile(r"\b[a-z]+\d[a-z\d]*")
_HAN_RUN = re.compile(r"[\u3400-\u9fff]{2,}")
_LATIN_WORD = re.compile(r"\b[a-z]{3,}\b")
_LETTERS_OR_DIGITS = re.compile(r"[a-z]+|\d+")


class Terms(NamedTuple):
    kinds: frozenset[str]
    """The names of goods that say what it is."""
    shelf: frozenset[str]
    """From its brand and category."""
    name: frozenset[str]
    """Those, and from its title, codes and options."""
    said: frozenset[str]
    """Those, and whatever else its text affirms."""
    denied: frozenset[str]
    amounts: tuple[Quantity, ...]


def terms_of(product: Product) -> Terms:
    named = [_read(text) for text in (product.title, product.brand, product.category, *product.options.values())]
    every = [*named, *map(_read, [product.description, *(f"{k}: {v}" for k, v in product.attributes.items())])]
    kinds = kinds_named(pieces(product.title)) or kinds_named(pieces(product.category.rpartition(">")[2]))
    name = frozenset().union(*(text.name for text in named), _CODE.findall(fold(f"{product.sku} {product.product_id}")))
    return Terms(
        kinds=frozenset(piece.key for piece in kinds),
        shelf=_read(product.brand).name | _read(product.category).name,
        name=name,
        said=name.union(*(text.said for text in every)),
        denied=frozenset().union(*(text.denied for text in every)),
        amounts=tuple(amount for text in every for amount in text.amounts),
    )


def kinds_named(said: Sequence[Piece]) -> list[Piece]:
    """The goods that a title or a request is about, and not those that only describe them.

    A "laptop backpack with charger" is a backpack, "能放洗碗机的炸锅" is a fryer,
    and "something for my bike" is no bike.
    """
    kinds: list[Piece] = []
    phrase: list[Piece] = []
    describes = is_closed = is_served = False
    for before, piece in pairwise([Piece("stop", "", ()), *said]):
        if piece.role == "goods" and not is_closed:
            # In 给奶瓶消毒的, the bottle is what the goods are to serve.
            is_served = before.text.endswith("给")
            is_latin = piece.text.isascii()
            if phrase and is_latin == phrase[-1].text.isascii() and (describes or is_latin):
                phrase = [earlier for earlier in phrase if are_related(earlier.key, piece.key)]
            phrase, describes = [*phrase, piece], True
        elif (
            (piece.role == "with" and phrase)
            or (before.text == "for" and _is_an_owner(piece))
            or (before.text in _UNNAMED and piece.text in ("to", "for", "that"))
        ):
            is_closed = True
        elif (piece.text in _UNNAMED and before.text == "的") or (
            piece.text == "的" and is_served and before.role != "goods"
        ):
            phrase = []
        elif piece.role == "stop" or (piece.role == "and" and not is_closed):
            kinds, phrase, is_closed = kinds + phrase, [], False
        elif piece.text == "的" or piece.role == "character":
            describes = piece.text == "的"
    return kinds + phrase


def _is_an_owner(piece: Piece) -> bool:
    """As in "ink for my son's printer", where the printer is not what is wanted."""
    return piece.role == "filler" and piece.text.endswith("s")


def ends_its_name(text: str, product: Product, *, words: int = 2) -> bool:
    """Whether the text has the last words of the product's name, which say what it is even if no list knows them."""
    title, said = fold(product.title), fold(text)
    if chinese := _HAN_RUN.findall(title):
        return chinese[0][-3:] in said
    return any(
        re.search(rf"\b{re.escape(name)}", said) for name in [" ".join(_LATIN_WORD.findall(title)[-words:])] if name
    )


def volume_term(amount: Quantity) -> str:
    return f"{amount.high:g}ml"


@lru_cache(maxsize=4096)
def _read(text: str) -> Terms:
    affirmed: list[list[Piece]] = []
    denied: list[list[Piece]] = []
    for clause in _CLAUSE.findall(fold(text)):
        if answered := _ANSWERED_NO.fullmatch(clause):
            denied.append(list(pieces(answered[1])))
        elif _WARNING.search(clause):
            affirmed.append(list(pieces(clause)))
        else:
            for is_denied, stretch in _stretches(pieces(clause)):
                (denied if is_denied else affirmed).append(stretch)
    amounts = tuple(amount for amount in quantities(fold(text)) if amount.unit in ("m2", "people", "ml"))
    said = frozenset([*_terms(affirmed), *(volume_term(amount) for amount in amounts if amount.unit == "ml")])
    return Terms(frozenset(), frozenset(), said.union(_parts(affirmed)), said, frozenset(_terms(denied)), amounts)


def _stretches(clause: Sequence[Piece]) -> Iterator[tuple[bool, list[Piece]]]:
    """The clause in parts, each with whether it is denied."""
    stretch: list[Piece] = []
    denial = None
    for piece in clause:
        is_next_thing = not stretch or (len(stretch) == 1 and stretch[0].role == piece.role == "character")
        if piece.role == "free":
            yield from ((False, stretch[:-1]), (True, stretch[-1:]))
            stretch = []
        elif piece.role in ("not", "non"):
            yield bool(denial), stretch
            stretch, denial = [], piece.role
        elif (denial == "non" and not is_next_thing) or (denial and stretch and piece.role in ("with", "stop")):
            yield True, stretch
            stretch, denial = [piece], None
        elif denial == "not" and piece.role == "goods" and stretch and stretch[-1].role == "quality":
            yield True, stretch  # 不含酒精湿巾 are still wipes.
            stretch, denial = [piece], None
        else:
            stretch.append(piece)
    yield bool(denial), stretch


def _terms(stretches: Iterable[list[Piece]]) -> Iterator[str]:
    for stretch in stretches:
        for piece in stretch:
            yield from names_within(piece)
        stems = [stem for piece in stretch for stem in piece.stems]
        yield from (stem for stem in stems if stem[0].isalnum() and not HAN.match(stem))
        for first, second in pairwise(stems):
            # "AX 200" is also typed AX200.
            is_a_model = (first + second).isascii() and first[-1].isdigit() != second[0].isdigit()
            if (first + second).isalnum() and (is_a_model or (HAN.match(first) and HAN.match(second))):
                yield first + second


def _parts(stretches: Iterable[list[Piece]]) -> Iterator[str]:
    """What else may name a product: either half of a model such as AX200, and the character that ends a word."""
    for stretch in stretches:
        stems = [stem for piece in stretch for stem in piece.stems]
        for stem, after in pairwise([*stems, ""]):
            if HAN.match(stem) and not HAN.match(after):
                yield stem
            elif not stem.isalpha() and "." not in stem:
                yield from _LETTERS_OR_DIGITS.findall(stem)
