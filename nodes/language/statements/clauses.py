"""Cutting a message into clauses, and keeping those that say what is so now, of the customer or of their people."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory.text.entities import find_entities
from memory.text.patterns import aligned
from nodes.language.statements.people import STRANGER, Subject, Words, in_first_person
from nodes.language.statements.rules import RULES

# Rules see an entity as a run of one private-use character, so its commas and words cannot mislead them.
_MARKS = {"address": "\ue000", "phone": "\ue001", "email": "\ue002"}
_OTHER_MARK = "\ue003"
_ANY_MARK = re.compile("[\ue000-\ue011]")
# No plain statement is longer, and the bound keeps every rule linear in the message.
_LONGEST_CLAUSE = 240
_LEAD = 24
_LONGEST_LIST = 80


class Clause(NamedTuple):
    text: str
    """Folded, with entities marked, and in the first person whomever it is about."""
    typed: str
    """The same, as the customer typed it."""
    subject: Subject
    lead: str
    """The words that lead up to it in the sentence."""
    before: str
    """The clause before it, unless that is about somebody else."""
    after: str
    """The next clause, unless it asks or is about somebody else."""
    around_sizes: tuple[str, ...]
    """The clauses on either side of the list of sizes that it is in, on the same terms."""
    span: slice
    sentence: slice
    one_off: bool
    """Said of one order."""


def stating_clauses(text: str, about: str | None = None) -> Iterator[Clause]:
    """Leaves out strangers' details, what-ifs, questions, quotations and the past.

    Until the message says whom it is about, that is `about`.
    """
    marked = mark_entities(text)
    subject = Subject(about, last_named=Subject(about, spoken=True) if about else None)
    as_own = ""
    for sentence in _pieces("sentence_break", marked, slice(0, len(marked))):
        past = one_off = False
        if RULES["closing_supposition"].search(marked, sentence.start, sentence.stop):
            continue
        for span in _pieces("clause_break", marked, sentence):
            before, clause, earlier = as_own[-_LONGEST_CLAUSE:], marked[span], subject
            subject, said = in_first_person(Words(clause, text[span]).cut(0, _LONGEST_CLAUSE), subject)
            as_own = said[-1].folded if said else clause
            planned = RULES["plan"].search(clause)
            if RULES["supposition"].search(clause) or (planned and not RULES["buying"].search(clause)):
                break
            afresh = RULES["turn_to_self"].match(clause)
            past = bool(RULES["past"].search(clause)) or (past and not afresh and not RULES["present"].search(clause))
            one_off = bool(RULES["one_off"].search(clause)) or (
                one_off and not afresh and not RULES["for_good"].search(clause)
            )
            if RULES["question"].search(clause) and not RULES["polite_request"].match(clause):
                # "What would suit my 5-year-old son?" still gives his age.
                said = [] if RULES["anybody"].search(clause) else said[:-1]
            disowned = RULES["disowned"].match(marked, span.stop)
            if subject.about == STRANGER or past or planned or disowned or len(clause) > _LONGEST_CLAUSE:
                continue
            same = earlier.about == subject.about
            lead = marked[max(sentence.start, span.start - _LEAD) : span.start] if same else ""
            after, around = _following(marked, span.stop), _around_sizes(marked, span, sentence)
            for folded, typed in said:
                yield Clause(
                    folded, typed, subject, lead, before if same else "", after, around, span, sentence, one_off
                )


def is_bare(rest: str) -> bool:
    """Whether what is left of a clause without its value says nothing."""
    return not RULES["aside"].sub("", rest)


def names_others(marked: str) -> bool:
    return any(RULES[name].search(marked) for name in ("stranger", "person", "pronoun"))


def _following(marked: str, position: int) -> str:
    found = RULES["next_clause"].match(marked, position, position + _LONGEST_CLAUSE)
    after = found[1] if found else ""
    return "" if names_others(after) or RULES["question"].search(after) else after


def _around_sizes(marked: str, span: slice, sentence: slice) -> tuple[str, ...]:
    if not RULES["listed_size"].search(marked, span.start, span.stop):
        return ()
    reach = max(sentence.start, span.start - _LONGEST_LIST), min(sentence.stop, span.stop + _LONGEST_LIST)
    for run in RULES["size_list"].finditer(marked, *reach):
        if run.start() < span.stop and span.start < run.end():
            return marked[max(reach[0], run.start() - _LEAD) : run.start()], _following(marked, run.end())
    return ()


def mark_entities(text: str) -> str:
    marked = list(_ANY_MARK.sub(" ", aligned(text)))
    for kind, start, end, _ in find_entities(text):
        marked[start:end] = _MARKS.get(kind, _OTHER_MARK) * (end - start)
    plain = RULES["reminder"].sub(lambda reminder: " " * len(reminder[0]), "".join(marked))
    plain = RULES["allergy_list"].sub(lambda members: members[0].replace(",", "、"), plain)
    return RULES["quotation"].sub(lambda quotation: _OTHER_MARK * len(quotation[0]), plain)


def _pieces(separator: str, text: str, within: slice) -> Iterator[slice]:
    breaks = [found.span() for found in RULES[separator].finditer(text, within.start, within.stop)]
    start = within.start
    for end, following in [*breaks, (within.stop, within.stop)]:
        piece = text[start:end]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield slice(first, first + len(stripped))
        start = following
