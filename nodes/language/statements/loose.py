"""Facts in a message that the classifier takes for a statement and the grammar cannot parse.

Only closed things are taken: a carrier, one of the shop's brands, a measurement with its unit.
"""

from collections.abc import Iterable

from memory.customer.facts import Key, NewFact, memory_type_of
from memory.text.normalize import fold
from nodes.language.cues import has_cue
from nodes.language.needs import read_measurements
from nodes.language.statements.people import is_about_a_stranger, person_meant
from nodes.language.statements.rules import RULES, SPELLINGS

LONGEST_STATEMENT = 120
_MEASURES = {"height_cm": (Key.HEIGHT, "cm"), "weight_kg": (Key.WEIGHT, "kg"), "foot_cm": (Key.FOOT_LENGTH, "cm")}


def loosely_stated(text: str, brands: Iterable[str]) -> list[NewFact]:
    """`brands` are the shop's. With two carriers or brands named, which is liked cannot be told, so none is kept."""
    folded = fold(text)
    if len(text) > LONGEST_STATEMENT or has_cue("what_if", text) or is_about_a_stranger(folded):
        return []
    dislikes, likes, values = has_cue("dislikes", text), has_cue("likes", text), {}
    carriers = {SPELLINGS.get(found[0], found[0]) for found in RULES["carrier_value"].finditer(folded)}
    named = {word for brand in brands for word in (brand, *brand.split()) if len(word) > 1 and fold(word) in folded}
    named = {name for name in named if not any(name != other and name in other for other in named)}
    for names, liked, avoided in ((carriers, Key.CARRIER, Key.AVOIDED_CARRIER), (named, Key.BRAND, Key.AVOIDED_BRAND)):
        if len(names) == 1 and (dislikes or likes):
            values[avoided if dislikes else liked] = names.pop()
    about = person_meant(text)
    for dimension, amount in read_measurements(text).known().items():
        if dimension in _MEASURES and about:
            values[_MEASURES[dimension][0]] = f"{amount:g}{_MEASURES[dimension][1]}"
    bodily = {key for key, _ in _MEASURES.values()}
    return [
        NewFact(
            key=key,
            value=value,
            about=about if key in bodily else None,
            memory_type=memory_type_of(key),
            source="stated",
            evidence=text,
        )
        for key, value in values.items()
    ]
