"""Whether a reply agrees to a proposal. It does only if every word of it is accounted for as agreement."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Literal

from memory.text.normalize import HAN, fold
from memory.text.patterns import Patterns, aligned

Consent = Literal["yes", "no", "unclear"]
ConsentKind = Literal[
    "refund", "exchange", "change_items", "cancel_order", "change_address", "forget", "withdraw", "offer", "task"
]

_LONGEST_YES = 300  # characters; it also bounds the work on a long reply
_LONGEST_PHRASE = 16  # tokens
_MOST_CLAUSES = 8  # before the rest of a reply
_PAIR = 2
_NAME = "§"  # stands for one of the proposal's own names
_BREAK = re.compile(r"[,.!;:、。~…\n—–]+| - |(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])")
_TOKEN = re.compile(r"[a-z]+|\S")
# Apostrophes, typed smiles, emoji variants and skin tones.
_DECORATION = re.compile(r"['\ufe0f\U0001f3fb-\U0001f3ff]|:-?\)|\^[_-]?\^")
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_AMOUNT = re.compile(r"\D{0,4}?(\d[\d,]*)(?:\.(\d+))?\s?(?:[a-z]{3}|元)?")
_ORDER_ID = re.compile(r"#?[a-z0-9_-]*\d{3}[a-z0-9_-]*")
_QUALIFIER = re.compile(r"\([^()]*\)|(?<![a-z0-9])[a-z]*\d[a-z0-9.]*")


def read_consent(text: str, kind: ConsentKind, names: Iterable[str] = (), *, variant: Iterable[str] = ()) -> Consent:
    """Whether a whole reply agrees to a proposal of this kind.

    `names` are its order id, product titles and amount, and `variant` the options that an exchange is for.
    """
    agreed = _agreement(text, kind, names, variant)
    if agreed is not None:
        return "yes" if agreed else "unclear"
    return "no" if _grammar(kind)["declines"].search(_opening(text)) else "unclear"


def split_consent(
    text: str, kind: ConsentKind, names: Iterable[str] = (), *, variant: Iterable[str] = ()
) -> tuple[Consent, str]:
    """The verdict of a reply's leading clauses, and the rest of it as typed.

    A yes with a rest is not consent, since the rest may be a condition. An unclear reply is all rest.
    """
    names, variant, grammar = list(names), list(variant), _grammar(kind)
    verdict = read_consent(text, kind, names, variant=variant)
    folded = aligned(text)
    breaks = (*_BREAK.finditer(folded, 0, _LONGEST_YES), *grammar["turns"].finditer(folded, 0, _LONGEST_YES))
    inner = sorted({found.end() for found in breaks if _TOKEN.search(folded, found.end())})
    cuts = [*inner[:_MOST_CLAUSES], len(text)]
    end = 0
    if verdict == "no":
        for cut in cuts:
            if not _only_declines(text[end:cut], kind):
                break
            end = cut
    else:
        readings = ((cut, _agreement(text[:cut], kind, names, variant)) for cut in reversed(cuts))
        end, agreed = next((reading for reading in readings if reading[1] is not None), (0, False))
        if not agreed:
            return "unclear", text.strip()
        verdict = "yes"
    joined = grammar["joins"].match(folded, end)
    return verdict, text[joined.end() if joined else end :].strip() or text[end:].strip()


def _agreement(text: str, kind: ConsentKind, names: Iterable[str], variant: Iterable[str]) -> bool | None:
    """Whether the reply says yes, or None if the grammar does not account for all of it."""
    grammar, reply = _grammar(kind), _undecorated(text)
    if len(reply) > _LONGEST_YES or _NAME in reply or grammar["hesitant"].search(reply):
        return None
    own = [_DECORATION.sub("", fold(name)).strip() for name in names]
    # An option such as "waterproof: no" must not hide the answer that is spelled the same.
    options = [one for one in map(fold, variant) if one and one in reply and read_consent(one, kind) == "unclear"]
    spelled = _spell_clauses(_point_at(options, _mark_names(reply, own, grammar)))
    spelled = grammar["respelled"].sub(lambda found: _spell([found.lastgroup or found[0]]), spelled)
    meant = _spell_clauses(grammar["shrugged_off"].sub(",", spelled))
    beside = tuple(_companions(own))
    ok_counts = not grammar["acknowledges"].search(meant)
    plain = _spell_clauses(grammar["clause_particle"].sub(",", meant))
    for reading in dict.fromkeys((meant, plain)):
        clauses = reading.split(",")
        if all(_agrees(clause, kind, beside, ok_counts) is not None for clause in clauses):
            yeses = (clause for clause in clauses if _agrees(clause, kind, beside, ok_counts))
            agreed = any(not grammar["requests"].fullmatch(clause) for clause in yeses)
            return agreed and not any(map(grammar["doubtful"].fullmatch, {spelled, meant, reading}))
    return None


def _only_declines(clause: str, kind: ConsentKind) -> bool:
    """Whether a clause holds nothing but a refusal and courtesies."""
    left = _grammar(kind)["declines"].sub("", _opening(clause)).rstrip(",了")
    return _agrees(left, kind, ("accompanies",), ok_counts=True) is not None


def _undecorated(text: str) -> str:
    return _STRETCHED.sub(r"\1", _DECORATION.sub("", fold(text))).strip()


def _opening(text: str) -> str:
    """The reply as `declines` reads it, with a comma after each clause."""
    return _spell_clauses(_undecorated(text)[:_LONGEST_YES]) + ","


def _companions(names: list[str]) -> Iterator[str]:
    """The rules for what may stand beside a yes. Said of one product, "both" or "all of them" asks for more."""
    products = sum(not (_ORDER_ID.fullmatch(name) or _AMOUNT.fullmatch(name)) for name in filter(None, names))
    yield "accompanies"
    if products >= _PAIR:
        yield "all_goods"
    if products == _PAIR:
        yield "both_goods"


@lru_cache(maxsize=128)
def _agrees(clause: str, kind: ConsentKind, beside: tuple[str, ...], ok_counts: bool) -> bool | None:
    """Cover a clause with phrases: whether one of them says yes, or None if some token is left over."""
    tokens, grammar, covered = _TOKEN.findall(clause), _grammar(kind), {0: False}
    for start in range(len(tokens)):
        if start not in covered:
            continue
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(tokens)) + 1):
            if covered.get(end):
                continue
            phrase = _spell(tokens[start:end])
            if grammar["leans"].fullmatch(phrase) and not grammar["after_leaning"].match(_spell(tokens[end:])):
                continue
            if grammar["agrees"].fullmatch(phrase):
                covered[end] = covered[start] or ok_counts or not grammar["bare_ok"].fullmatch(phrase)
            elif any(grammar[rule].fullmatch(phrase) for rule in beside):
                covered[end] = covered[start] or covered.get(end, False)
    return covered.get(len(tokens))


def _spell_clauses(text: str) -> str:
    return ",".join(_spell(tokens) for clause in _BREAK.split(text) if (tokens := _TOKEN.findall(clause)))


def _spell(tokens: list[str]) -> str:
    """The form that the grammar is written in: a space follows each Latin word, and nothing else."""
    return "".join(f"{token} " if token.isascii() and token.isalpha() else token for token in tokens)


def _mark_names(reply: str, names: list[str], grammar: Patterns) -> str:
    marked, titles_named = reply, []
    for name in filter(None, names):
        if _ORDER_ID.fullmatch(name):
            # Looking first spares compiling a pattern for each order.
            if (bare := name.lstrip("#")) in marked:
                marked = _mark(marked, f"#?{re.escape(bare)}")
        elif amount := _AMOUNT.fullmatch(name):
            if amount[1] not in marked:
                continue
            cents = (amount[2] or "").rstrip("0")
            figure = amount[1] + (rf"\.{cents}0*" if cents else r"(?:\.0+)?")
            # A bare whole number may be a quantity, so it needs a sign of being money.
            marked = _mark(marked, rf"[$¥€£]{figure}|{figure}(?= ?(?:元|块|dollars))|(?=[\d,]+\.\d){figure}")
            if len(amount[1]) > 1:
                before, after = grammar["before_sum"].pattern, grammar["after_sum"].pattern
                marked = _mark(marked, f"(?:{before}){figure}|{figure}(?={after})")
        else:
            said = {form for form in _short_forms(name) if form in marked}
            forms = sorted({form for form in said if not grammar["not_a_name"].fullmatch(form)}, key=len)
            before = marked
            marked = _mark(marked, "|".join(f"{re.escape(form)}s?" for form in reversed(forms)) or "(?!)")
            titles_named.append(marked != before)
    # Naming some of the products and not the others narrows the proposal.
    return reply if any(titles_named) and not all(titles_named) else marked


def _point_at(options: list[str], reply: str) -> str:
    """With "that size" for each of the variant's options, which the grammar knows."""
    pointer = "这个码" if HAN.search(reply) else "that size"
    for option in options:
        named = rf"(?:the |an? |size )?(?<![a-z0-9.]){re.escape(option)}(?![a-z0-9]|\.\d)(?: one\b|[码号]?的?)"
        reply = re.sub(named, pointer, reply)
    return reply


def _mark(reply: str, pattern: str) -> str:
    return re.sub(rf"(?<![a-z0-9])(?<!\d[.,])(?:{pattern})(?![a-z0-9]|[.,]\d)", _NAME, reply)


def _short_forms(title: str) -> Iterator[str]:
    """A title and its endings, where the noun is: 手机壳 is a 磨砂手机壳, and 手机 is not."""
    yield title
    words = _QUALIFIER.sub(" ", title).split()
    if HAN.search(title):
        noun = max(words, key=len, default="")
        yield from (noun[start:] for start in range(len(noun) - 1))
    else:
        yield from (" ".join(words[start:]) for start in range(len(words)))


@cache
def _grammar(kind: ConsentKind) -> Patterns:
    files = ("any", "exchange", kind) if kind == "change_items" else ("any", kind)
    return Patterns("nodes.language", *(f"agreement/{name}.toml" for name in files))
