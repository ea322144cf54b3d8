"""Telling apart the separate requests of one message."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from memory.text.patterns import aligned
from nodes.language.cues import has_cue
from nodes.language.intents.classifier import Classifier, Guess
from nodes.language.intents.signals import RULES, asks, only_wants_money, plain, supposes
from nodes.language.topics import ACTIONS, Topic

# A comma before a number or a capital is more likely inside an address or a list than between requests.
_PUNCTUATION = re.compile(
    r"[，。；！？;!?\n]+|\.(?!\d)|,(?! ?(?:\d|[A-Z][A-Za-z]))|(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])"
)
_MOST_CLAUSES = 8  # beyond this a message is a story, and is read whole
_MOST_REQUESTS = 3
_CLEAR = 0.65
_CLEAR_UNJOINED = 0.85  # with no "also" to mark it, a clause more often elaborates than asks anew
_NO_REQUEST = {"other", "complaint"}
_LONGEST_RUN_ON = 120  # characters
_MOST_SEAMS = 8
_SUBJECTS = {"goods", "order", "parcel", "address", "invoice", "fee", "this_one", "dispatch", "place"}
_REMEDIES = {"refund", "exchange", "cancel"}
_SHORTEST_STORY = 3  # clauses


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
    requests = _punctuated(text, classifier) or _run_together(text, classifier)
    return sorted(requests, key=lambda request: request.topic not in ACTIONS)


def request_in_a_story(text: str, classifier: Classifier, situations: Collection[str]) -> Guess | None:
    """The reading of the last clause that clearly asks for something, which a story's other words would outweigh."""
    clauses = _clauses(text)
    for before, clause in reversed(list(pairwise([None, *clauses]))[-_MOST_CLAUSES:] if len(clauses) > 1 else []):
        said = _PUNCTUATION.sub("", clause.text) if clause else ""
        demands = clause is clauses[-1] and len(clauses) >= _SHORTEST_STORY and RULES["demand"].search(plain(said))
        names_a_remedy = not _REMEDIES.isdisjoint(classifier.concepts(said)) and not has_cue("negates", said)
        if (
            not clause
            or not (demands or names_a_remedy or asks(clause.text))
            or any(supposes(c.text) for c in (before, clause) if c)
        ):
            continue
        guess = classifier.guess(said if demands else clause.text, situations, embed=not demands)
        if guess.topic in ACTIONS if demands else guess.confidence >= _CLEAR_UNJOINED and guess.topic.intent != "other":
            return replace(guess, confidence=1.0) if demands else guess
    return None


def _run_together(text: str, classifier: Classifier) -> list[Request]:
    """Two requests with nothing between them, cut where both halves read most clearly."""
    if len(text) > _LONGEST_RUN_ON or len(_clauses(text)) > 1 or supposes(text):
        return []
    pairs = []
    for seam in islice(RULES["seams"].finditer(aligned(text)), _MOST_SEAMS):
        before, after = text[: seam.start()].strip(), text[seam.end() :].strip()
        if RULES["unfinished"].search(plain(before)) or not (asks(before) and asks(after)):
            continue
        first, second = _whole_request(before, classifier), _whole_request(after, classifier)
        if first and second and not _same_matter(first.topic, second.topic, _Clause(seam.end(), after, joined=False)):
            pairs.append([first, second])
    return max(pairs, key=lambda pair: pair[0].confidence * pair[1].confidence, default=[])


def _whole_request(text: str, classifier: Classifier) -> Request | None:
    """With no mark to go by, a half must be clear and must name a subject of its own."""
    guess = classifier.guess(text, embed=False)
    if guess.confidence < _CLEAR or guess.topic.intent in _NO_REQUEST or _SUBJECTS.isdisjoint(guess.concepts):
        return None
    return Request(guess.topic, text, guess.confidence)


def _punctuated(text: str, classifier: Classifier) -> list[Request]:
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
        if not (asks(clause.text) or guess.topic in ACTIONS):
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
    return [replace(head, text=text[start:end].strip()) for (_, head), (start, end) in zip(heads, spans, strict=True)]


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
