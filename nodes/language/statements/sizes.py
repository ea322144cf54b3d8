"""The sizes that a clause gives as usual for its subject."""

import re
from collections.abc import Iterator

from memory.customer.facts import Key
from nodes.language.statements.clauses import Clause, is_bare
from nodes.language.statements.rules import RULES

SIZES = (Key.SHOE_SIZE.value, Key.CLOTHING_SIZE.value, Key.TROUSER_SIZE.value)


def stated_sizes(clause: Clause) -> Iterator[tuple[str, slice]]:
    """Each size's key, and where its value stands in the clause."""
    text = clause.text
    values = [found for found in RULES["size_value"].finditer(text) if _stands_as_size(found)]
    signed = bool(values) and _is_signed(clause)
    for found in values:
        sure = RULES["size_sure_before"].search(text, 0, found.start())
        if (signed or sure) and not RULES["negation"].search(text, 0, found.start()) and (key := _key(clause, found)):
            yield key, slice(*found.span())


def _stands_as_size(found: re.Match[str]) -> bool:
    text = found.string
    ends = found[0].endswith("码") or RULES["size_ends"].match(text, found.end())
    return bool(ends and not RULES["not_a_size_before"].search(text, 0, found.start()))


def _is_signed(clause: Clause) -> bool:
    doubt, sign = RULES["size_doubt"], RULES["size_sign"]
    if doubt.search(clause.text):
        return False
    if sign.search(clause.text):
        return True
    if RULES["size_hint"].search(clause.text):
        return not (doubt.search(clause.before) or doubt.search(clause.after))
    bare = is_bare(RULES["size_value"].sub("", RULES["garment"].sub(" ", clause.text)))
    besides = (_earlier(clause), clause.after, *clause.around_sizes)
    return bare and any(sign.search(beside) and not doubt.search(beside) for beside in besides)


def _earlier(clause: Clause) -> str:
    """The words before the clause, as far back as the head of a short list."""
    return max(clause.before, clause.lead, key=len)


def _key(clause: Clause, found: re.Match[str]) -> str | None:
    """By the garment just after the value, or else the last one before it, or else by the value's shape."""
    text, garment = clause.text, RULES["garment"]
    link = RULES["garment_link"].match(text, found.end())
    following = garment.match(text, link.end()) if link else None
    own = [following] if following else list(garment.finditer(text, 0, found.start()))[::-1]
    for named in own or list(garment.finditer(clause.before))[::-1]:
        if RULES[f"{named.lastgroup}_range"].fullmatch(found[0]):
            return named.lastgroup
    if not (
        RULES["en_clothing_size"].fullmatch(found[0])
        or found[0].endswith("码")
        or RULES["size_word"].search(text if len(found[0]) == 3 else clause.before + text)
    ):
        return None
    return next((key for key in SIZES[:2] if RULES[f"{key}_shape"].fullmatch(found[0])), None)
