"""Facts in a customer's own words."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files

from memory.customer.facts import Key, MemoryType, NewFact, Source
from memory.text.addresses import one_line
from memory.text.patterns import aligned, narrow
from nodes.language.statements.clauses import RULES, Clause, own_clauses
from nodes.language.statements.signs import SIGNED, signed_values
from nodes.language.statements.sizes import SIZES, own_sizes

# "This time, use UPS" says nothing of next time, whereas a name or a size holds whichever order it came up in.
_PER_ORDER = (
    Key.CARRIER,
    Key.AVOIDED_CARRIER,
    Key.REFUND_METHOD,
    Key.DELIVERY_TIME,
    Key.DELIVERY_NOTE,
    Key.COLOR,
    Key.INVOICE_TITLE,
    Key.TAX_ID,
)
# A member's level is the shop's to say, so it is never taken from their words.
STATABLE = (Key.NAME, Key.ADDRESS, Key.WORK_ADDRESS, Key.PHONE, Key.EMAIL, Key.ALLERGY, *SIZES, *_PER_ORDER)
_MEMORY_TYPES: dict[str, MemoryType] = {key: key.memory_type for key in Key}
_LONGEST_VALUE = 120
_LONGEST_EVIDENCE = 300


def stated_facts(text: str) -> list[NewFact]:
    """What the customer plainly says of themselves: one value a key, the last one given, but all their allergies."""
    return _facts(text, "stated")


def likely_facts(text: str) -> list[NewFact]:
    """What their words only suggest, for keys that the message does not state."""
    likely = _facts(text, "derived")
    stated = {fact.key for fact in stated_facts(text)} if likely else set()
    return [fact for fact in likely if fact.key not in stated]


def retractions(facts: Iterable[NewFact], held: Mapping[str, str]) -> list[NewFact]:
    """Empty facts for the `held` values that new ones contradict: no carrier is both wanted and avoided."""
    opposites: dict[str, Key] = {Key.CARRIER: Key.AVOIDED_CARRIER, Key.AVOIDED_CARRIER: Key.CARRIER}
    given = {fact.key: fact for fact in facts}
    return [
        given[key].model_copy(update={"key": opposite.value, "value": ""})
        for key, opposite in opposites.items()
        if key in given and opposite not in given and held.get(opposite) == given[key].value
    ]


def new_fact(key: str, value: str, source: Source, evidence: str) -> NewFact:
    memory_type = _MEMORY_TYPES.get(key, "profile")
    return NewFact(key=str(key), value=value, memory_type=memory_type, source=source, evidence=evidence)


def _facts(text: str, source: Source) -> list[NewFact]:
    folded = aligned(text)
    keys = [key for key in STATABLE if RULES["size_cue" if key in SIZES else f"{key}_cue"].search(folded)]
    if not keys:
        return []
    found: dict[str, NewFact] = {}
    for clause in own_clauses(text):
        typed = text[clause.start : clause.start + len(clause.text)]
        # Any other name in the message is better to go by than these.
        if source == "stated" and Key.NAME in keys and (name := next(_lesser_names(text, folded, clause), None)):
            found.setdefault(Key.NAME.value, new_fact(Key.NAME, name, source, _evidence(text, clause)))
        for key, value in _clause_values(typed, clause, keys, source):
            earlier = found[key].value if key == Key.ALLERGY and key in found else ""
            found[key] = new_fact(key, _listed(earlier, value), source, _evidence(text, clause))
    if Key.CARRIER in found and RULES["dropped_carrier"].search(folded):
        found.pop(Key.AVOIDED_CARRIER, None)
    return list(found.values())


def _clause_values(typed: str, clause: Clause, keys: list[str], source: Source) -> Iterator[tuple[str, str]]:
    if source == "stated" and SIZES[0] in keys:
        yield from ((key, stored_form(key, typed[span])) for key, span in own_sizes(clause))
    for key in keys:
        if (clause.one_off and key in _PER_ORDER) or (key == Key.ADDRESS and RULES["passing_stay"].search(clause.lead)):
            continue
        value = next(_phrased(typed, clause, key, source), None)
        if value is None and source == "stated" and key in SIGNED:
            value = next((stored_form(key, typed[span]) for span in signed_values(clause, key)), None)
        if value:
            yield key, value


def _lesser_names(text: str, folded: str, clause: Clause) -> Iterator[str]:
    """A surname alone, or "it's Ingrid, by the way" where it opens the message, so that "it" is nothing else."""
    for rule in _rules("surname_alone"):
        if match := rule.search(clause.text):
            yield from _value(text[clause.start : clause.start + len(clause.text)], match, Key.NAME)
    if passing := RULES["name_in_passing"].match(folded):
        name = text[slice(*passing.span("before" if passing["before"] else "after"))]
        if name.istitle():
            yield name


def _listed(earlier: str, value: str) -> str:
    if not earlier:
        return value
    if value in earlier or len(earlier) + len(value) > _LONGEST_VALUE:
        return earlier
    return earlier + (", " if value.isascii() else "、") + value


def _phrased(typed: str, clause: Clause, key: str, source: Source) -> Iterator[str]:
    continued = _rules(f"{key}_continued") and RULES[f"{key}_opening"].search(clause.before)
    grounds = {"stated": True, "standing": clause.standing, "moved": clause.moved, "continued": bool(continued)}
    grounds["unattached"] = not clause.one_off and not RULES["parcel_contact"].search(f"{clause.before} {clause.after}")
    for ground, holds in (grounds if source == "stated" else {"likely": True}).items():
        for rule in _rules(f"{key}_{ground}") if holds else ():
            for match in rule.finditer(clause.text):
                if not RULES["negation"].search(clause.text, 0, match.start()):
                    yield from _value(typed, match, key)


def _value(typed_clause: str, match: re.Match[str], key: str) -> Iterator[str]:
    """A rule names its value `value`, or `proper` where only a capital letter tells it from an ordinary word."""
    group = "proper" if "proper" in match.re.groupindex else "value"
    typed = typed_clause[slice(*match.span(group))]
    if len(typed) <= _LONGEST_VALUE and (group == "value" or (_capitalised(typed) and not typed.isupper())):
        yield stored_form(key, typed)


def stored_form(key: str, typed: str) -> str:
    if key in (Key.ADDRESS, Key.WORK_ADDRESS):
        return one_line(typed)
    tidy = " ".join(narrow(typed).replace("\n", ", ").split())
    folded = aligned(tidy)
    if key in SIZES or key == Key.TAX_ID:
        halved = folded[:2] + ".5" if RULES["half_size"].fullmatch(folded) else folded
        return _spellings().get(halved, halved.upper())
    if key in (Key.CARRIER, Key.AVOIDED_CARRIER, Key.REFUND_METHOD, Key.COLOR):
        return _spellings().get(folded, folded)
    return tidy.title() if key == Key.NAME and tidy.islower() else tidy


def _capitalised(words: str) -> bool:
    return all(word[0].isupper() for word in words.split())


def _evidence(text: str, clause: Clause) -> str:
    sentence = text[clause.sentence]
    return sentence if len(sentence) <= _LONGEST_EVIDENCE else text[clause.start : clause.start + len(clause.text)]


@cache
def _rules(name: str) -> list[re.Pattern[str]]:
    return RULES.each(name)


@cache
def _spellings() -> dict[str, str]:
    lines = files(__package__).joinpath("spellings.txt").read_text(encoding="utf-8").splitlines()
    forms = [line.split(", ") for line in lines if not line.startswith("#")]
    return {form.lower(): line[0] for line in forms for form in line}
