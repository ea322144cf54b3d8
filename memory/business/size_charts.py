"""A shop's size chart for a product, and the size that it gives a body. With no chart there is no guess."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from memory.business.catalogue import family_of_sku
from memory.business.measurements import Dimension, Label, Measurements, labelled, labels, measured
from memory.business.product_terms import Terms, terms_of
from memory.business.records import Product
from memory.db.database import Connection
from memory.text.normalize import fold
from memory.text.quantities import Quantity
from memory.text.thesaurus import broader, pieces, synonyms

_SIZE_WORD = r"尺码|尺寸|码数|鞋码|号型|size"
_LETTERS = r"(?<![a-z\d'.])(?<!\d )(?:x{0,4}[sl]|m|[2-6]x[sl])(?![a-z\d'])"
_NUMBER = r"(?<![a-z\d.\-~–])\d{1,3}(?:\.5)?(?![\d.]?\d)"
_SIZE = re.compile(
    rf"{_LETTERS}|(?<=\d )(?:x{{1,4}}[sl]|s)(?![a-z])|{_NUMBER}(?= ?[码号])"
    rf"|(?P<worded>{_SIZE_WORD}) ?:? ?(?P<named>{_NUMBER})(?! ?[-~–])"
    rf"|(?:^|(?<=[;|:])) ?(?P<leading>{_NUMBER})(?=[:|\t (]|$)(?! ?(?:[-~–]|cm|kg|to ))"
)
_SPELLED_OUT = re.compile(r"\b(?:small|medium|large)\b(?=[:;]| ?[|\t(])")
_CHART_WORDS = frozenset(piece.key for piece in pieces("chart guide table 表, 对照, 参考, 指南, 建议"))
_MOST_PASSAGES = 200
# A body this far past the chart's end, as a share of the figure, still takes the last size.
_GIVE = 0.01
# A single figure for these is the garment's own, which says little of whom it fits.
_NEEDS_A_RANGE = ("chest_cm", "waist_cm", "hips_cm")


@dataclass(frozen=True)
class Size:
    name: str
    """As the product's variants write it, where one has this size."""
    fits: dict[Dimension, tuple[float, float]]


@dataclass(frozen=True)
class SizeChart:
    sizes: tuple[Size, ...]
    source: str | None = None
    """The document that it is from, if not the product's own text."""

    @property
    def dimensions(self) -> list[Dimension]:
        """What the chart goes by, and so what to ask the customer for."""
        return list(dict.fromkeys(dimension for size in self.sizes for dimension in size.fits))


class _Row(NamedTuple):
    size: str
    text: str
    # The text above or before the row's sizes, which may name its figures.
    heading: str


def find_chart(conn: Connection, product: Product) -> SizeChart | None:
    """The chart in the product's attributes or description, or else a document's that is plainly for it."""
    names = {_size_key(value): value for one in family_of_sku(conn, product.sku) for value in _size_values(one)}
    own = [*(f"{name}:\n{value}" for name, value in product.attributes.items()), product.description]
    if chart := next(filter(None, (read_chart(text, names.values()) for text in own)), None):
        return chart
    passages = conn.execute(
        """SELECT source, title, string_agg(text, E'\\n' ORDER BY position) AS text FROM passages
           GROUP BY source, title HAVING bool_or(title || text ~* %s) LIMIT %s""",
        [f"{_SIZE_WORD}|码", _MOST_PASSAGES],
    )
    terms = terms_of(product)
    charts = [
        (closeness, SizeChart(chart.sizes, row["source"]))
        for row in passages
        if (closeness := _closeness(row["title"], terms)) is not None
        and (chart := read_chart(row["text"], names.values()))
    ]
    closest = [chart for closeness, chart in charts if closeness == max(found[0] for found in charts)]
    return closest[0] if closest and all(chart.sizes == closest[0].sizes for chart in closest) else None


def read_chart(text: str, sizes: Collection[str]) -> SizeChart | None:
    """The chart that a text gives for a product with these sizes, in prose or as a table either way up."""
    folded, names = fold(text), {_size_key(size): size for size in sizes}
    pairs: dict[str, list[tuple[Label | None, Quantity]]] = {}
    above: list[Label | None] = []
    heading = None
    for row in _rows(folded, names):
        if row.heading != heading:
            heading, above = row.heading, list(labels(row.heading))
        figures = labelled(row.text)
        # A figure with no label goes by the heading, or by the figure above it.
        if len(above) == len(figures):
            figures = [(label or inherited, amount) for (label, amount), inherited in zip(figures, above, strict=True)]
        if any(label for label, _ in figures):
            above = [label for label, _ in figures]
        pairs.setdefault(row.size, []).extend(figures)
    found = [Size(names.get(size, size.upper()), fits) for size in pairs if (fits := _fits(pairs[size], folded))]
    # A size that is given two ways belongs to two charts, such as a men's and a women's.
    if any(_is_double(figures, folded) for figures in pairs.values()):
        return None
    if len(found) < 2 or sum(size.name in sizes for size in found) < min(2, len(names) or 2):
        return None
    return SizeChart(tuple(found))


def size_for(chart: SizeChart, measurements: Measurements) -> tuple[str, ...]:
    """One size, the two that the body is between (the smaller first), or none if the chart does not say."""
    known = {name: value for name, value in measurements.known().items() if name in chart.dimensions}
    if len(known) > 1:
        known.pop("age_years", None)  # Children of one age differ.
    if not known:
        return ()
    first = next(iter(known))
    sizes = sorted((size for size in chart.sizes if first in size.fits), key=lambda size: size.fits[first])
    votes = [_places(sizes, dimension, value) for dimension, value in known.items()]
    if not all(votes):
        return ()
    for width in (1, 2):
        spans = [set(range(start, start + width)) for start in range(len(sizes) - width + 1)]
        if places := sorted(set().union(*(span for span in spans if all(span & vote for vote in votes)))):
            return tuple(sizes[place].name for place in places) if len(places) <= 2 else ()
    return ()


def size_of(product: Product) -> str | None:
    """The variant's size, as it writes it."""
    return next(iter(_size_values(product)), None)


def in_size(variants: Sequence[Product], sizes: Collection[str]) -> list[Product]:
    """The variants in any of these sizes, however they are spelled."""
    keys = set(map(_size_key, sizes))
    return [variant for variant in variants if (size := size_of(variant)) and _size_key(size) in keys]


def is_part_of_a_chart(text: str) -> bool:
    return sum(label is not None and label.dimension is not None for label, _ in labelled(fold(text))) > 2


def _places(sizes: Sequence[Size], dimension: Dimension, value: float) -> set[int]:
    """The places of the sizes that hold the value, or of the two that it falls between."""
    ranges = {place: size.fits[dimension] for place, size in enumerate(sizes) if dimension in size.fits}
    if holding := {place for place, (low, high) in ranges.items() if low - 0.05 <= value <= high + 0.05}:
        return holding
    between = [{one, other} for one, other in pairwise(ranges) if ranges[one][1] < value < ranges[other][0]]
    near = {place for place, (low, high) in ranges.items() if low * (1 - _GIVE) <= value <= high * (1 + _GIVE)}
    return between[0] if between else near


def _size_values(product: Product) -> list[str]:
    named = [value for name, value in product.options.items() if re.search(_SIZE_WORD, fold(name))]
    return named or [value for value in product.options.values() if _SIZE.fullmatch(_size_key(value))]


def _size_key(size: str) -> str:
    """One spelling for M码, Medium and M, and for 2XL and XXL."""
    folded = fold(size).strip()
    spelled = (key for piece in pieces(folded) if piece.role == "quality" for key in sorted(synonyms(piece.key)))
    if letters := re.search(_LETTERS, " ".join([*spelled, folded])):
        return re.sub(r"(\d)x", lambda times: "x" * int(times[1]), letters[0])
    number = re.search(r"\d+(?:\.5)?", folded)
    return number[0] if number else folded


def _rows(folded: str, names: Collection[str]) -> Iterator[_Row]:
    heading = ""
    for line in re.split(r"[\n。]", _SPELLED_OUT.sub(lambda word: word[0][0], folded)):
        marks = [(size, found) for found in _SIZE.finditer(line) if (size := _size_marked(found, line, names))]
        if not marks:
            heading = line if labels(line) else heading
        elif len(marks) == 1:
            size, found = marks[0]
            yield _Row(size, f"{line[: found.start()]};{line[found.end() :]}", heading)
        else:
            edges = [0, *(edge for _, found in marks for edge in found.span()), len(line)]
            lead, *texts = (line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
            if labelled(lead) and not labelled(texts[-1]):  # Each size comes after its figures.
                lead, texts = "", [lead, *texts[:-1]]
            for (size, _), text in zip(marks, texts, strict=True):
                yield _Row(size, text, lead if labels(lead) else heading)


def _size_marked(found: re.Match[str], line: str, names: Collection[str]) -> str | None:
    size = _size_key(found["named"] or found["leading"] or found[0])
    # A bare number is a size only if the product has it, and nothing before it makes it something else.
    before = line[: found.start()]
    is_a_value = before.endswith(":") and not before.endswith(("表:", "chart:"))
    return None if found["leading"] and (size not in names or is_a_value) else size


def _fits(figures: Sequence[tuple[Label | None, Quantity]], text: str) -> dict[Dimension, tuple[float, float]]:
    fits = {}
    for dimension, amount in measured(figures, text).items():
        if amount.low < amount.high or dimension not in _NEEDS_A_RANGE:
            # "4-5 years" lasts until the sixth birthday.
            extra = 0.9 if dimension == "age_years" and amount.high >= 2 else 0
            fits[dimension] = round(amount.low, 2), round(amount.high + extra, 2)
    return fits


def _is_double(figures: Sequence[tuple[Label | None, Quantity]], text: str) -> bool:
    """Whether two figures for one dimension disagree by more than a change of units would make them."""
    first, last = _fits(figures[::-1], text), _fits(figures, text)
    return any(not math.isclose(first[name][1], last[name][1], rel_tol=0.02) for name in first.keys() & last.keys())


def _closeness(title: str, product: Terms) -> int | None:
    """How plainly a document's heading is about the product; None if it is about other goods, or for other people."""
    said = pieces(title.replace("›", ";"))
    closeness = 0
    goods = [piece.key for piece in said if piece.role == "goods" and piece.key not in _CHART_WORDS]
    if goods:
        kinds = product.kinds.union(*map(broader, product.kinds))
        if not any(synonyms(key) & kinds for key in goods):
            return None
        closeness += 1 + any(key in product.kinds for key in goods)
    if wearers := [piece.key for piece in said if piece.role == "audience"]:
        if not any((synonyms(key) | broader(key)) & product.name for key in wearers):
            return None
        closeness += 2
    for is_name, together in groupby(said, lambda piece: piece.role in ("goods", "word", "character")):
        phrase = [piece for piece in together if is_name and piece.key not in _CHART_WORDS]
        # "Summit jacket" is no chart for another jacket.
        if any(piece.role == "goods" for piece in phrase):
            own = [piece.key for piece in phrase if piece.role != "goods"]
            if not all(any(key in term for term in product.name) for key in own):
                return None
            closeness += 2 * bool(own)
    return closeness
