"""Cutting a message into clauses, and keeping those in which customers speak for themselves, of the present."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory.text.entities import find_entities
from memory.text.patterns import Patterns, aligned

RULES = Patterns(
    __package__, *(f"{name}.toml" for name in ("words", "clauses", "facts", "signs", "sizes", "recall", "corrections"))
)

# Rules see an entity as a run of one private-use character, so its commas and words cannot mislead them.
_MARKS = {"address": "\ue000", "phone": "\ue001", "email": "\ue002", "id_number": "\ue003", "card": "\ue003"}
_ANY_MARK = re.compile("[\ue000-\ue003]")
# No plain statement is longer, and the bound keeps every rule linear in the message.
_LONGEST_CLAUSE = 240
_LEAD = 24
_LONGEST_LIST = 80


class Clause(NamedTuple):
    text: str
    """Folded, with entities marked."""
    lead: str
    """The same, from a little further back in the sentence."""
    before: str
    """The clause before it, whatever that is about."""
    after: str
    """The next clause, unless it asks or is about somebody else."""
    around_sizes: tuple[str, ...]
    """The clauses on either side of the list of sizes that it is in, on the same terms."""
    start: int
    sentence: slice
    standing: bool
    """Said of every order: "from now on", "always"."""
    one_off: bool
    """Said of one order."""
    moved: bool
    """The customer has said, by here, that they moved house, and the clause may say where to."""


def own_clauses(text: str) -> Iterator[Clause]:
    """Leaves out other people's details, what-ifs, questions, quotations and the past."""
    marked = mark_entities(text)
    about_other = moved = False
    clause = ""
    for sentence in _pieces("sentence_break", marked, slice(0, len(marked))):
        past = standing = one_off = False
        if RULES["closing_supposition"].search(marked, sentence.start, sentence.stop):
            continue
        for span in _pieces("clause_break", marked, sentence):
            before, clause = clause[-_LONGEST_CLAUSE:], marked[span]
            if RULES["supposition"].search(clause):
                break
            turns_to_self = bool(RULES["turn_to_self"].match(clause))
            about_other = bool(RULES["other_person"].search(clause)) or (about_other and not turns_to_self)
            for_good = bool(RULES["standing"].search(clause))
            present = for_good or bool(RULES["present"].search(clause))
            past = bool(RULES["past"].search(clause)) or (past and not present and not turns_to_self)
            one_off = bool(RULES["one_off"].search(clause)) or (one_off and not for_good and not turns_to_self)
            standing = for_good or standing
            asks = RULES["question"].search(clause) and not RULES["polite_request"].match(clause)
            disowned = RULES["disowned"].match(marked, span.stop)
            if about_other or past or asks or disowned or len(clause) > _LONGEST_CLAUSE:
                continue
            moved = moved or bool(RULES["moved"].search(clause))
            ends_standing = RULES["closing_standing"].match(marked, span.stop, sentence.stop)
            lead = marked[max(sentence.start, span.start - _LEAD) : span.stop]
            after = _following(marked, span.stop)
            around = _around_sizes(marked, span, sentence)
            lasting = standing or bool(ends_standing)
            settled = moved and not RULES["not_the_new_home"].search(clause)
            yield Clause(clause, lead, before, after, around, span.start, sentence, lasting, one_off, settled)


def is_bare(rest: str) -> bool:
    """Whether what is left of a clause without its value says nothing."""
    return not RULES["aside"].sub("", rest)


def _following(marked: str, position: int) -> str:
    found = RULES["next_clause"].match(marked, position, position + _LONGEST_CLAUSE)
    after = found[1] if found else ""
    return "" if RULES["other_person"].search(after) or RULES["question"].search(after) else after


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
        marked[start:end] = _MARKS[kind] * (end - start)
    plain = RULES["reminder"].sub(lambda reminder: " " * len(reminder[0]), "".join(marked))
    return RULES["quotation"].sub(lambda quotation: "\ue003" * len(quotation[0]), plain)


def _pieces(separator: str, text: str, within: slice) -> Iterator[slice]:
    breaks = [found.span() for found in RULES[separator].finditer(text, within.start, within.stop)]
    start = within.start
    for end, following in [*breaks, (within.stop, within.stop)]:
        piece = text[start:end]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield slice(first, first + len(stripped))
        start = following
