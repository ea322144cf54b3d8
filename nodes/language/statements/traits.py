"""What a person is, has or can spend: height, weight, age, a budget, a pet."""

import re
from collections.abc import Iterator
from functools import cache

from memory.customer.facts import Key
from nodes.language.statements.clauses import Clause
from nodes.language.statements.rules import RULES

BODY = (Key.HEIGHT, Key.WEIGHT, Key.AGE, Key.FOOT_LENGTH)
TRAITS = (*BODY, Key.BUDGET, Key.SKIN_TYPE, Key.DIET, Key.DEVICE, Key.PET)


def may_give_trait(folded: str, key: str) -> bool:
    return bool(RULES[f"{key}_noun"].search(folded) or RULES.of(key, "value").search(folded))


def stated_traits(clause: Clause, key: str) -> Iterator[slice]:
    """Where the clause gives this key a value."""
    text = clause.text
    if key == Key.BUDGET and clause.one_off:
        return
    if named := _after_noun(key).search(text):
        if key == Key.BUDGET or not RULES["trait_doubt"].search(text):
            yield slice(*named.span("value"))
        return
    for found in RULES.of(key, "value").finditer(text):
        lead, tail = (_others().sub(" ", part) for part in (text[: found.start()], text[found.end() :]))
        if RULES["trait_tail"].match(tail) and (_after_subject().search(lead) or _continues(clause, key, lead, tail)):
            yield slice(*found.span())


def _continues(clause: Clause, key: str, lead: str, tail: str) -> bool:
    """Whether a measure with no subject is one of several, as in "170 cm, 60 kg", or the age of somebody just named."""
    if key not in BODY or not RULES["trait_lead"].fullmatch(lead):
        return False
    if key == Key.AGE and clause.subject.about:
        return True
    nearby = f"{clause.before} {clause.text} {clause.after}"
    return any(may_give_trait(nearby, other) for other in BODY if other != key)


@cache
def _after_noun(key: str) -> re.Pattern[str]:
    value = RULES.of(key, "value").pattern
    if key in (*BODY, Key.BUDGET):
        value += f"|[¥$£€]?(?:{RULES['figure'].pattern})(?:{RULES.of(key, 'unit').pattern})?(?![\\d点个件号天周月年次])"
    return re.compile(f"(?:{RULES[f'{key}_noun'].pattern}){RULES['trait_link'].pattern}(?P<value>{value})", re.ASCII)


@cache
def _after_subject() -> re.Pattern[str]:
    return re.compile(f"(?:{RULES['trait_subject'].pattern}){RULES['trait_lead'].pattern}$", re.ASCII)


@cache
def _others() -> re.Pattern[str]:
    """Any trait, with its noun if it has one."""
    named = (f"(?:{RULES[f'{key}_noun'].pattern}){RULES['trait_link'].pattern}\\d*" for key in BODY)
    return re.compile("|".join([*(RULES.of(key, "value").pattern for key in TRAITS), *named, r"(?<=/)\d+"]), re.ASCII)
