"""A need's words as points, each of which a product either meets or does not."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from memory.business.product_terms import EDITIONS, Terms, kinds_named, volume_term
from memory.text.normalize import HAN, clean, fold
from memory.text.quantities import Quantity, quantities
from memory.text.thesaurus import Piece, broader, pieces, synonyms, tools_for

Role = Literal["kind", "model", "audience", "quality", "word", "character"]

_LONGEST_TEXT = 300
_MOST_POINTS = 30


class Point(NamedTuple):
    role: Role
    text: str
    key: str
    # A product that has any of these meets the point.
    terms: frozenset[str]
    # Points with the same number stood side by side, as "dog lead" does.
    phrase: int
    # Whether only a product's name can meet it: any description may have a 15 or an M in it.
    needs_name: bool = False

    @property
    def weight(self) -> float:
        return 0.5 if self.role == "character" else 1.0

    def is_firm(self, product: Terms) -> bool:
        """Whether the product meets it so plainly that those which do not are no answer."""
        return self.role == "quality" or (self.role in ("model", "word", "character") and self.is_in_name(product))

    def is_met(self, product: Terms) -> bool:
        among = product.kinds if self.role == "kind" else product.name if self.needs_name else product.said
        return not self.terms.isdisjoint(among)

    def is_in_name(self, product: Terms) -> bool:
        return not self.terms.isdisjoint(product.name)

    def is_denied(self, product: Terms) -> bool:
        return not self.terms.isdisjoint(product.denied) and not self.is_met(product)


class Query(NamedTuple):
    text: str
    points: list[Point]
    amounts: list[Quantity]
    # The names of the goods that would do. Empty if no known kind is asked for.
    kinds: frozenset[str]
    models: list[Point]
    required: list[Point]
    # A product that meets every point of one of these is left out.
    ruled_out: list[list[Point]]


def read_query(text: str, attributes: Sequence[str], ruled_out: Sequence[str], brand: str, category: str) -> Query:
    text = clean(text)[:_LONGEST_TEXT]
    points, amounts = _read(text)
    required = [_as_word(point) for wish in attributes[:_MOST_POINTS] for point in _read(wish)[0]]
    amounts += [amount for wish in attributes[:_MOST_POINTS] for amount in _read(wish)[1]]
    required += [point._replace(needs_name=True) for point in map(_as_word, _read(brand)[0])]
    required += [point._replace(needs_name=True) for point in map(_as_word, _read(category)[0])]
    models = [point for point in points if point.role == "model"]
    asked = [point for point in points if point.role == "kind"]
    kinds = frozenset().union(*(point.terms | broader(point.key, loosely=True) for point in asked))
    unwanted = [
        # One who rules out coats may still want a jacket.
        [
            point._replace(role="word", terms=frozenset([point.key])) if point.role == "kind" else point
            for point in phrase
        ]
        for term in ruled_out[:_MOST_POINTS]
        for _, phrase in groupby(_read(term)[0], lambda point: point.phrase)
    ]
    return Query(text, points, amounts, kinds, models, models + required, unwanted)


def _as_word(point: Point) -> Point:
    return point._replace(role="word") if point.role == "kind" else point


def _read(text: str) -> tuple[list[Point], list[Quantity]]:
    """What the text asks for, and the room sizes and numbers of people that the product must serve."""
    folded = fold(text[:_LONGEST_TEXT])
    amounts = [amount for amount in quantities(folded) if amount.unit in ("m2", "people", "ml")]
    volumes = [
        Point("quality", folded[amount.start : amount.end], term, frozenset([term]), -1)
        for amount in amounts
        if amount.unit == "ml" and (term := volume_term(amount))
    ]
    for amount in reversed(quantities(folded)):
        if amount in amounts or amount.unit in ("other", "money", "years"):
            folded = f"{folded[: amount.start]},{folded[amount.end :]}"
    said = pieces(folded)
    kinds = kinds_named(said)
    points: list[Point] = []
    phrase = 0
    for place, piece in enumerate(said):
        if point := _point(said, place, phrase, is_kind=piece in kinds, earlier=points):
            points.append(point)
        else:
            phrase += 1
    return [*points[:_MOST_POINTS], *volumes], [amount for amount in amounts if amount.unit != "ml"]


def _point(said: Sequence[Piece], place: int, phrase: int, *, is_kind: bool, earlier: list[Point]) -> Point | None:
    piece = said[place]
    last = earlier[-1] if earlier and earlier[-1].phrase == phrase else None

    def point(role: Role, terms: frozenset[str] | None = None, *, needs_name: bool = False) -> Point:
        return Point(role, piece.text, piece.key, terms or frozenset([piece.key]), phrase, needs_name)

    match piece.role:
        case "goods":
            return point("kind" if is_kind else "word", synonyms(piece.key))
        case "audience":
            return point("audience", synonyms(piece.key) | broader(piece.key))
        case "quality":
            terms = synonyms(piece.key)
            return point("quality", terms, needs_name=any(len(term) == 1 and term.isascii() for term in terms))
        case "use":
            return point("word", _with_tools(synonyms(piece.key)))
        case "character":
            return point("character", _with_tools(_pairs_around(said, place)))
        case "word" if piece.key in EDITIONS and last and last.role == "model":
            return point("model", needs_name=True)
        case "word" if piece.key.isdigit():
            if last and last.role in ("word", "kind") and last.text.isascii():
                return point("model", frozenset([piece.key, last.key + piece.key]), needs_name=True)
            return point("word", needs_name=True)
        case "word" if not piece.key.isalpha() and piece.key.isascii():
            return point("model" if piece.key[0].isalpha() else "quality")
        case "word":
            return point("word", _with_tools(frozenset([piece.key])), needs_name=len(piece.key) == 1)
    return None


def _with_tools(terms: frozenset[str]) -> frozenset[str]:
    return terms.union(*map(tools_for, terms))


def _pairs_around(said: Sequence[Piece], place: int) -> frozenset[str]:
    """With no spaces between words, a character is met where it has the same neighbour, or alone if it stands so."""
    character = said[place].key
    before, after = (said[at] if 0 <= at < len(said) else Piece("stop", "", ("",)) for at in (place - 1, place + 1))
    pairs = {pair for pair in (before.stems[-1] + character, character + after.stems[0]) if len(HAN.findall(pair)) == 2}
    return frozenset(pairs if "character" in (before.role, after.role) else {*pairs, character})
