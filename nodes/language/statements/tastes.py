"""Likes, dislikes and brands, whose values can be any words."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from memory.customer.facts import Change, Key
from memory.text.normalize import HAN
from memory.text.patterns import aligned
from nodes.language.statements.clauses import Clause
from nodes.language.statements.rules import RULES

TASTES = (Key.BRAND, Key.AVOIDED_BRAND, Key.LIKES, Key.DISLIKES)


def stated_tastes(clause: Clause, brands: Collection[str]) -> Iterator[tuple[Key, str, Change]]:
    """Each thing that the clause likes or dislikes, under its key. `brands` are those that the shop sells."""
    if clause.one_off:
        return
    # Spelling out "I'm" and "I've" spares each verb a second form.
    text, typed = clause.text, clause.typed
    if short := re.search(r"\bi'?(m|ve)\b", text):
        full = "i am" if short[1] == "m" else "i have"
        text, typed = (words[: short.start()] + full + words[short.end() :] for words in (text, typed))
    found = next((match for rule in _rules("taste") if (match := rule.search(text))), None)
    if found is None or RULES["negation"].search(text, 0, found.start()):
        return
    verb = {name for name, words in found.groupdict().items() if words}
    # "Don't like the red" with nobody named is how a return's reason is given.
    if "loathes" in verb and not clause.subject.spoken and not RULES["for_good"].search(text) and "再" not in text:
        return
    sold = {aligned(brand): brand for brand in brands}
    whole = typed[slice(*found.span("value"))]
    for thing in [whole] if aligned(whole) in sold else RULES["thing_break"].split(whole):
        folded = aligned(thing := thing.strip())
        brand = next((name for known, name in sold.items() if _names(folded, known)), None)
        if brand is None and (not thing or RULES["no_taste"].search(folded)):
            continue
        is_brand = brand is not None or _looks_like_brand(thing, text, loyal="loyal" in verb)
        if verb & {"loathes", "indifferent"}:
            key = Key.AVOIDED_BRAND if is_brand else Key.DISLIKES
            yield key, brand or thing, "remove" if "indifferent" in verb else "add"
        elif brand or not RULES["color_value"].fullmatch(folded):
            yield Key.BRAND if is_brand else Key.LIKES, brand or thing, "add"


def _names(folded: str, brand: str) -> bool:
    return bool(brand and brand in folded and re.search(rf"(?<![a-z]){re.escape(brand)}(?![a-z])", folded))


def _looks_like_brand(thing: str, clause: str, *, loyal: bool) -> bool:
    folded = aligned(thing)
    if RULES["quality"].match(folded) or RULES["color_value"].search(folded):
        return False
    foreign = thing.isascii() and (thing[0].isupper() or bool(HAN.search(clause)))
    return loyal or foreign or bool(RULES["brand_word"].search(clause))


_rules = cache(RULES.each)
