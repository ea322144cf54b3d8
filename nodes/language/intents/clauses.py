"""Telling apart the separate requests of one message."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from nodes.language.intents.classifier import Classifier
from nodes.language.intents.signals import RULES, asks, only_wants_money, supposes
from nodes.language.topics import Topic

# A comma before a number or a capital is more likely inside an address or a list than between requests.
_PUNCTUATION = re.compile(
    r"[，。；！？;!?\n]+|\.(?!\d)|,(?! ?(?:\d|[A-Z][A-Za-z]))|(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])"
)
_MOST_CLAUSES = 8  # beyond this a message is a story, and is read whole
_MOST_REQUESTS = 3
_CLEAR = 0.65
_CLEAR_UNJOINED = 0.85  # with no "also" to mark it, a clause more often elaborates than asks anew
_ACTIONS = {Topic.REFUND, Topic.EXCHANGE, Topic.CANCEL, Topic.CHANGE_ADDRESS}
_NO_REQUEST = {"other", "complaint"}


@dataclass(frozen=True)
class Request:
    topic: Topic
    text: str
    confidence: float


@dataclass(frozen=True)
class _Clause:
    start: int
    text: str
    joined: bool  # it opens with a word such as "also"


def separate_requests(text: str, classifier: Classifier) -> list[Request]:
    """Each request with its part of the text, actions first; none unless the message holds several."""
    clauses = _clauses(text)
    if not 2 <= len(clauses) <= _MOST_CLAUSES:
        return []
    # Before an "also", a clause with no "please" in it is a request too; elsewhere it is a reason or a remark.
    last_joint = max((clause.start for clause in clauses if clause.joined), default=-1)
    asking = [clause for clause in clauses if clause.start < last_joint or asks(clause.text)]
    if len(asking) < 2:
        return []
    heads: list[tuple[_Clause, Request]] = []
    for clause in asking:
        guess = classifier.guess(clause.text, embed=clause.joined)
        if (
            guess.confidence < (_CLEAR if clause.start <= last_joint else _CLEAR_UNJOINED)
            or guess.topic.intent in _NO_REQUEST
        ):
            continue
        if not (asks(clause.text) or guess.topic in _ACTIONS):
            continue
        if not any(_same_matter(earlier.topic, guess.topic, clause) for _, earlier in heads):
            heads.append((clause, Request(guess.topic, clause.text, guess.confidence)))
    del heads[_MOST_REQUESTS:]
    if len(heads) < 2:
        return []
    cuts = [0]
    for (before, _), (after, _) in pairwise(heads):
        joints = (clause.start for clause in clauses if clause.joined and before.start < clause.start <= after.start)
        cuts.append(max(joints, default=after.start))
    spans = pairwise([*cuts, len(text)])
    requests = [
        replace(head, text=text[start:end].strip()) for (_, head), (start, end) in zip(heads, spans, strict=True)
    ]
    return sorted(requests, key=lambda request: request.topic not in _ACTIONS)


def _same_matter(earlier: Topic, topic: Topic, clause: _Clause) -> bool:
    # "Cancel it and refund me" is one wish, unless the refund names a thing of its own.
    undoing = {earlier.intent, topic.intent} == {"cancel_order", "refund"}
    return earlier.intent == topic.intent or (undoing and (not clause.joined or only_wants_money(clause.text)))


def _clauses(text: str) -> list[_Clause]:
    joints = {joint.start() for joint in RULES["joins"].finditer(text)}
    starts = sorted({0, *joints, *(mark.end() for mark in _PUNCTUATION.finditer(text))})
    # An "if" governs the clause after it, which would sound like a request on its own.
    starts = [0, *(start for last, start in pairwise(starts) if start in joints or not supposes(text[last:start]))]
    spans = pairwise([*starts, len(text)])
    return [_Clause(start, text[start:end], start in joints) for start, end in spans if text[start:end].strip()]
