"""Understanding one message, with no chat model and no knowledge of the conversation."""

from dataclasses import dataclass, replace
from pathlib import Path

from memory.text.embeddings import Embedder
from nodes.language.faults import FaultJudge
from nodes.language.intents.causes import Causes, Escalation, read_causes
from nodes.language.intents.classifier import Classifier
from nodes.language.intents.clauses import Request, closing_demand, separate_requests
from nodes.language.intents.signals import Mood, read_signals
from nodes.language.topics import Topic

__all__ = ["Escalation", "Mood", "Reader", "Request", "Understanding", "is_a_question"]

_SURE = 0.6
_SURE_OF_STAFF = 0.8  # for a call for staff that no rule knows; a wrong handoff silences the agent


@dataclass(frozen=True)
class Understanding:
    requests: tuple[Request, ...]  # at least one, the main one first
    sure: bool
    escalation: Escalation | None
    mood: Mood | None
    question: bool
    refuses_staff: bool


def is_a_question(text: str) -> bool:
    return read_signals(text).question


class Reader:
    """Safe to share between threads. The first use on a machine trains the classifier into `cache`."""

    def __init__(self, embedder: Embedder, cache: Path) -> None:
        self._classifier = Classifier(embedder, cache)
        self._faults = FaultJudge(embedder, cache)

    @property
    def ready(self) -> bool:
        """Whether readings are as good as they will get: the embeddings are in use, or never will be."""
        return self._classifier.ready

    def warm(self) -> None:
        """Prepare the n-grams and the rules and, if the embedder is ready, the models that rest on it."""
        self.read("你好, hello")
        self._classifier.warm()
        self._faults.warm()

    def sounds_faulty(self, reason: str) -> bool:
        """A second opinion on a reason in which the rules found no fault. It costs an embedding, and is no without."""
        return self._faults.sounds_faulty(reason)

    def read(self, text: str, *, embed: bool = True) -> Understanding:
        signals = read_signals(text)
        causes = read_causes(text)
        if signals.injection:  # it calls for nobody
            causes = replace(causes, escalation=None)
        requests = self._requests(text, causes, signals.injection, embed)
        main = requests[0]
        sure = main.confidence >= _SURE
        escalation = causes.escalation
        if escalation is None and main.topic is Topic.HUMAN and main.confidence >= _SURE_OF_STAFF:
            escalation = "person"
        return Understanding(tuple(requests), sure, escalation, signals.mood, signals.question, causes.refuses_staff)

    def _requests(self, text: str, causes: Causes, injection: bool, embed: bool) -> list[Request]:
        if causes.escalation == "person":
            return [Request(Topic.HUMAN, text, 1.0)]
        excluded = [Topic.HUMAN] if causes.refuses_staff or causes.mentions_staff else []
        if injection:  # its talk of rules is no question about the shop's
            excluded = [Topic.HUMAN, Topic.POLICY]
        several = separate_requests(text, self._classifier)
        if several and not any(request.topic in excluded for request in several):
            return several
        guess = self._classifier.guess(text, excluded=excluded, embed=embed)
        demand = None if injection else closing_demand(text, self._classifier)
        if demand and (guess.confidence < _SURE or guess.topic.intent in ("complaint", "other", "order_status")):
            return [demand]
        return [Request(guess.topic, text, guess.confidence)]
