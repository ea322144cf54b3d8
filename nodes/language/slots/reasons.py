"""Why the goods go back, in the customer's own words."""

import re
from dataclasses import dataclass

from nodes.language.slots.cues import Cue
from nodes.language.slots.goods import named_goods
from nodes.language.slots.mix_ups import wrong_delivery
from nodes.language.slots.words import plain

MAX_LENGTH = 120

_BREAK = re.compile(
    r"[，。！？；：!?;\n…~～—]+|[:.](?![0-9])|(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])| - "
    r"|,(?![0-9]| (?:[a-z]{3,12}, ){0,3}(?:[a-z]{3,12} )?n?or [a-z])"  # a list stays with the "not" before it
    r"| (?<!just )(?<!not )(?=(?:because|since|cause|cuz|as it|but|(?:so|and) (?:i|can|could|please))\b)"
    r"|(?<!不是)(?=因为|因為|所以)",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(Cue("reasons", "lead_in").pattern.pattern, re.IGNORECASE)
_ID = re.compile(r"#?[a-z0-9-]{0,12}[0-9]{3}[a-z0-9-]{0,30}")
_BECAUSE = Cue("reasons", "because")
_COMPLAINT = Cue("reasons", "complaint")
_REQUEST = Cue("reasons", "request")
_REMARK = Cue("reasons", "remark")
_PAPERWORK = Cue("reasons", "paperwork")
_FAULT = Cue("reasons", "fault")
_SPOILED = Cue("reasons", "spoiled")
_SOUND = Cue("reasons", "sound")
_NEGATED = Cue("reasons", "negated_before")
_NEGATED_AFTER = Cue("reasons", "negated_after")
_NOT_THEIRS = Cue("reasons", "not_theirs_before")
_OWN_DOING = Cue("reasons", "own_doing")
_WHAT_IF = Cue("reasons", "what_if")
_PROCEDURE = Cue("reasons", "procedure")
_FIGURATIVE = Cue("reasons", "figurative")
_FAILS = Cue("reasons", "fails_after")
_NEEDLESS = Cue("reasons", "needless_after")
_QUESTION = Cue("reasons", "question")
_REQUEST_WORD = Cue("reasons", "request_word")
_FILLER = Cue("common", "filler")


@dataclass(frozen=True)
class Reason:
    text: str
    faulty: bool  # faulty, damaged, spoiled, or not what was ordered, through no doing of the customer's
    spoiled: bool = False


@dataclass(frozen=True)
class _Clause:
    start: int
    end: int
    text: str  # plain, without what it says about the procedure
    asks: bool


def read_reason(text: str, *, asked: bool = False) -> Reason | None:
    """With `asked`, the agent has just asked why, so that any answer of substance is the reason."""
    clauses = _clauses(text)
    mixed_up = [clauses[place] for place in wrong_delivery([clause.text for clause in clauses])]
    telling = [clause for clause in clauses if clause in mixed_up or _tells_why(clause)]
    if not telling and _REQUEST.within(plain(text)):
        telling = [
            one for one in clauses if not one.asks and _REMARK.within(one.text) and not _PAPERWORK.within(one.text)
        ]
    if asked and (telling or not any(clause.asks for clause in clauses)):
        telling = [one for one in clauses if _tells_why(one) or (not one.asks and _has_substance(one.text))]
    if not telling:
        return None
    words = text[telling[0].start : telling[-1].end].strip()
    if len(words) > MAX_LENGTH:
        words = ("; " if words.isascii() else "，").join(text[one.start : one.end].strip() for one in telling)
    if lead_in := _LEAD_IN.match(words):
        words = words[lead_in.end() :].lstrip() or words
    blameless = not any(_affirms(_OWN_DOING, clause.text) for clause in clauses)
    blameless = blameless and not _is_another_things_fault(plain(text))
    spoiled = blameless and any(_affirms(_SPOILED, clause.text) for clause in telling)
    faulty = spoiled or (blameless and (bool(mixed_up) or any(_finds_fault(one.text) for one in telling)))
    return Reason(words[:MAX_LENGTH].rstrip(), faulty, spoiled)


def rules_out_fault(text: str) -> bool:
    """Whether a fault is denied, or is the customer's own doing or another thing's, rather than just not found."""
    return _is_another_things_fault(plain(text)) or any(
        _affirms(_OWN_DOING, clause.text) or _SOUND.within(clause.text) or _dismisses_a_fault(clause.text)
        for clause in _clauses(text)
    )


def _dismisses_a_fault(text: str) -> bool:
    return any(cue.within(text) and not _affirms(cue, text) for cue in (_FAULT, _SPOILED))


def _clauses(text: str) -> list[_Clause]:
    """The clauses, up to any "what if" in each."""
    clauses, start = [], 0
    for end, resume in [*(found.span() for found in _BREAK.finditer(text)), (len(text), len(text))]:
        said = plain(text[start:end])
        asks = text[end : end + 1] in ("?", "？") or _QUESTION.within(said)
        if supposed := _WHAT_IF.pattern.search(said):
            said = said[: supposed.start()]
        if said := _PROCEDURE.strip(said).strip():
            clauses.append(_Clause(start, end, said, asks))
        start = resume
    return clauses


def _tells_why(clause: _Clause) -> bool:
    if because := _BECAUSE.pattern.search(clause.text):
        return _has_substance(clause.text[because.end() :])
    return _finds_fault(clause.text) or any(_affirms(cue, clause.text) for cue in (_COMPLAINT, _SPOILED))


def _finds_fault(text: str) -> bool:
    return _affirms(_FAULT, text) or any(
        _FAILS.after(text, goods.end) and not _NOT_THEIRS.before(text, goods.end) for goods in named_goods(text)
    )


def _is_another_things_fault(text: str) -> bool:
    """As in "my phone died, so I don't need the case"."""
    faults = list(_FAULT.matches(text))
    if len(faults) != 1 or not (needless := _NEEDLESS.pattern.match(text, faults[0].end())):
        return False
    broken = [one for one in named_goods(text) if one.end <= faults[0].start()]
    spare = [one for one in named_goods(text) if faults[0].end() < one.start <= needless.end()] or broken[:-1]
    # What is not needed may have no name that we know, as in "so I don't need the stand".
    is_another = not spare and needless[0].isascii()
    return bool(broken) and (
        is_another
        or (bool(spare) and not any(one.closeness(other) for one in broken[-1].kinds for other in spare[-1].kinds))
    )


def _affirms(cue: Cue, text: str) -> bool:
    if cue in (_FAULT, _SPOILED):
        text = _FIGURATIVE.pattern.sub("_", text)
    return any(
        not (_NEGATED.before(text, start) or _NEGATED_AFTER.after(text, end) or _NOT_THEIRS.before(text, start))
        for start, end in (found.span() for found in cue.matches(text))
    )


def _has_substance(text: str) -> bool:
    """Whether anything is left once the request itself, names of goods, ids and politeness are taken away."""
    edges = [0, *(edge for goods in named_goods(text) for edge in (goods.start, goods.end)), len(text)]
    rest = " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return bool(_FILLER.strip(_REQUEST_WORD.pattern.sub(" ", _ID.sub(" ", rest))).strip("0123456789"))
