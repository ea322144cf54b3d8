"""Facts in a customer's own words."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from memory.customer.facts import LIST_SEPARATORS, Change, Key, NewFact, Source, label_of, listed, memory_type_of
from memory.text.addresses import one_line
from memory.text.patterns import aligned, narrow
from nodes.language.statements.clauses import Clause, mark_entities, names_others, stating_clauses
from nodes.language.statements.details import DETAILS, denied_details, hinted_details, stated_details
from nodes.language.statements.names import lesser_name, stated_name
from nodes.language.statements.rules import RULES, SPELLINGS
from nodes.language.statements.sizes import SIZES, stated_sizes
from nodes.language.statements.tastes import TASTES, stated_tastes
from nodes.language.statements.traits import BODY, TRAITS, may_give_trait, stated_traits

# A member's level is the shop's to say, so it is never taken from their words.
STATABLE = (Key.NAME, *DETAILS, *SIZES, *TRAITS, *TASTES)
# What helps to shop for somebody else. Their name, phone and address do not, and are never kept.
OF_OTHERS = (Key.ALLERGY, Key.COLOR, *SIZES, *TRAITS, *TASTES)
_WANTED = (Key.CARRIER, Key.BRAND, Key.LIKES, Key.COLOR)
_UNWANTED = (Key.AVOIDED_CARRIER, Key.AVOIDED_BRAND, Key.DISLIKES)
_LONGEST_VALUE = 120
_LONGEST_EVIDENCE = 300


def stated_facts(text: str, *, brands: Collection[str] = (), about: str | None = None) -> list[NewFact]:
    """What the customer plainly says of themselves and of those whom they shop for.

    There is one fact for each key and person, with the last value given, or with all the members given for a list.
    `brands` are the shop's, which tell a brand from any other thing that is liked. `about` is whom a statement that
    names nobody is about, such as the answer to "How tall is your son?".
    """
    folded, marked = aligned(text), mark_entities(text)
    details = [key for key in DETAILS if RULES[f"{key}_value"].search(marked)]
    traits = [key for key in TRAITS if may_give_trait(marked, key) or key == Key.AGE]
    named, sized = RULES["name_cue"].search(folded), RULES["size_cue"].search(folded)
    childlike, moved = RULES["childlike"].search(marked), False
    found: dict[tuple[str, Change], NewFact] = {}
    for clause in stating_clauses(text, about):
        own = clause.subject.about is None
        moved = moved or (own and bool(RULES["moved"].search(clause.text)))
        spans = [*stated_sizes(clause)] if sized else []
        spans += [(key, span) for key in details for span in stated_details(clause, key, moved=moved)]
        for key in traits:
            if not (key in BODY and childlike and own and not clause.subject.spoken):
                spans += [(key, span) for span in stated_traits(clause, key)]
        values: list[tuple[str, str, Change]] = [(key, clause.typed[span], "add") for key, span in spans]
        if Key.ALLERGY in details:
            values += [(Key.ALLERGY, clause.typed[span], "remove") for span in denied_details(clause, Key.ALLERGY)]
        values += stated_tastes(clause, brands)
        if named and own:
            name = stated_name(clause) or (None if (Key.NAME, "add") in found else lesser_name(text, folded, clause))
            values = [(Key.NAME, name, "add"), *values] if name else values
        _gather(found, values, text, clause)
    if (Key.CARRIER, "add") in found and RULES["dropped_carrier"].search(folded):
        found.pop((Key.AVOIDED_CARRIER, "add"), None)
    return list(found.values())


def likely_facts(text: str) -> list[NewFact]:
    """What the customer's words only suggest about themselves, for keys that the message does not state."""
    likely: dict[str, NewFact] = {}
    for clause in stating_clauses(text):
        if clause.subject.about is None and not clause.one_off:
            for key, span in _hints(clause):
                value = stored_form(key, clause.typed[span])
                likely[key] = new_fact(key, value, "derived", evidence_for(value, text, clause))
    stated = {fact.label for fact in stated_facts(text)} if likely else set()
    return [fact for fact in likely.values() if fact.label not in stated]


def retractions(facts: Iterable[NewFact], held: Mapping[str, str]) -> list[NewFact]:
    """Facts that take back what new ones contradict, since nothing is both wanted and avoided.

    `held` has the current values by label.
    """
    taken_back = []
    for fact in facts:
        opposites = _UNWANTED if fact.key in _WANTED else _WANTED if fact.key in _UNWANTED else ()
        given = {member.lower() for member in fact.members} if not fact.retracts else set()
        for key in opposites:
            old = fact.model_copy(update={"key": key.value, "value": held.get(label_of(key, fact.about), "")})
            if shared := [member for member in old.members if member.lower() in given]:
                value = listed(shared) if key in LIST_SEPARATORS else ""
                taken_back.append(old.model_copy(update={"value": value, "change": "remove"}))
    return taken_back


def new_fact(
    key: str, value: str, source: Source, evidence: str, about: str | None = None, change: Change = "add"
) -> NewFact:
    kind = memory_type_of(key)
    return NewFact(
        key=str(key), value=value, memory_type=kind, source=source, evidence=evidence, about=about, change=change
    )


def stored_form(key: str, typed: str) -> str:
    if key in (Key.ADDRESS, Key.WORK_ADDRESS):
        return one_line(typed)
    tidy = " ".join(narrow(typed).replace("\n", ", ").split())
    folded = aligned(tidy)
    if key in SIZES or key == Key.TAX_ID:
        halved = folded[:2] + ".5" if RULES["half_size"].fullmatch(folded) else folded
        return SPELLINGS.get(halved, halved.upper())
    if key in (Key.CARRIER, Key.AVOIDED_CARRIER, Key.REFUND_METHOD, Key.COLOR):
        return SPELLINGS.get(folded, folded)
    return tidy.title() if key == Key.NAME and tidy.islower() else tidy


def evidence_for(value: str, text: str, clause: Clause) -> str:
    """The customer's sentence, or as little of it as keeps other people's names and details out."""
    if clause.subject.about:
        return f"{clause.subject.called} … {value}".lstrip()
    sentence = text[clause.sentence]
    return text[clause.span] if len(sentence) > _LONGEST_EVIDENCE or names_others(aligned(sentence)) else sentence


def _gather(
    found: dict[tuple[str, Change], NewFact], values: list[tuple[str, str, Change]], text: str, clause: Clause
) -> None:
    """Of a key's values, the first in a clause counts, and the last clause's; a list takes them all."""
    about, given = clause.subject.about, set()
    for key, typed, change in values:
        if (about and key not in OF_OTHERS) or len(typed) > _LONGEST_VALUE or key in given:
            continue
        fact = new_fact(key, stored_form(key, typed), "stated", evidence_for(typed, text, clause), about, change)
        if key in LIST_SEPARATORS:
            earlier = found.pop((fact.label, change), None)
            both = fact.model_copy(update={"value": listed([earlier.value, fact.value])}) if earlier else fact
            fact = fact.model_copy(update={"value": listed(both.members)})
        else:
            given.add(key)
        found[fact.label, change] = fact


def _hints(clause: Clause) -> Iterator[tuple[str, slice]]:
    for key in (*DETAILS, *SIZES):
        yield from ((key, span) for span in hinted_details(clause, key))
    if away := RULES["away"].search(clause.text):
        yield Key.DELIVERY_TIME, slice(*away.span("zh" if away["zh"] else "en"))
