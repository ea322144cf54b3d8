"""Facts told by a value of the right shape and a sign that it is the customer's own, in whatever order."""

from collections.abc import Iterator

from memory.customer.facts import Key
from nodes.language.statements.clauses import RULES, Clause, is_bare

# Names and firms are left to set phrases, since almost any words can be one.
SIGNED = (
    Key.ADDRESS,
    Key.PHONE,
    Key.EMAIL,
    Key.ALLERGY,
    Key.CARRIER,
    Key.AVOIDED_CARRIER,
    Key.REFUND_METHOD,
    Key.DELIVERY_TIME,
    Key.DELIVERY_NOTE,
    Key.COLOR,
)


def signed_values(clause: Clause, key: str) -> Iterator[slice]:
    """Where the clause has values of this key."""
    text = clause.text
    for found in RULES[f"{key}_value"].finditer(text):
        lead, tail = text[: found.start()], text[found.end() :]
        if key == Key.ALLERGY:
            lead, tail = (RULES["allergy_aside"].sub(" ", part) for part in (lead, tail))
        denied = key != Key.AVOIDED_CARRIER and RULES["negation"].search(lead)
        if not denied and not RULES[f"{key}_doubt"].search(text) and _is_signed(clause, key, is_bare(lead + tail)):
            yield slice(*found.span())


def _is_signed(clause: Clause, key: str, bare: bool) -> bool:
    """A value that stands alone in its clause borrows the words beside it, unless they have a value of their own."""
    sign, use = RULES[f"{key}_sign"], RULES[f"{key}_use"]
    beside = [one for one in (clause.before, clause.after) if one]
    borrowed = [one for one in beside if bare and _lends(one, key)]
    words = " ".join([clause.text, *borrowed])
    if any(sign.search(one) for one in (clause.text, *borrowed)):
        return True
    if clause.one_off or not (use.search(words) or (bare and key == Key.CARRIER)):
        return False
    for_good = RULES["for_good"]
    aside = [one for one in beside if RULES["for_good_alone"].fullmatch(one)]
    return any(for_good.search(one) for one in (clause.text, *borrowed, *aside))


def _lends(neighbour: str, key: str) -> bool:
    if key == Key.ALLERGY:
        return not RULES["allergy_doubt"].search(neighbour)
    return not RULES[f"{key}_value"].search(neighbour) and not RULES["no_loan"].search(neighbour)
