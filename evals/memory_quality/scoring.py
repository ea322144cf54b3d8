"""What reached the prompt, at what cost, and whether a model then answered rightly."""

import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import mean

from evals.memory_quality.probes import Probe
from evals.memory_quality.strategies import Strategy
from memory.context import ContextOptions, Prompt
from memory.context.prompt import PartName
from memory.text.normalize import fold
from nodes.model.calls import without_thinking
from nodes.model.client import ModelClient, Request
from nodes.model.faults import CallFailed
from nodes.model.prompts import NO_ANSWER

CARRIERS: tuple[PartName, ...] = ("profile", "summary", "memories", "recent")
_CALLS_AT_ONCE = 8


@dataclass(frozen=True)
class Score:
    strategy: Strategy
    tokens: float
    recall: float
    recall_by_kind: dict[str, float]
    # Evidence can arrive in several parts at once.
    recall_by_part: dict[PartName, float]
    accuracy: float | None
    failed_calls: int


def score(strategy: Strategy, probes: Sequence[Probe], client: ModelClient | None) -> Score:
    asked = [(probe, strategy.build(probe)) for probe in probes]
    answerable = [(probe, prompt) for probe, prompt in asked if probe.evidence]
    by_kind = defaultdict(list)
    for probe, prompt in answerable:
        by_kind[probe.kind].append(_share_found(probe, prompt, *CARRIERS))
    verdicts = []
    if client:
        with ThreadPoolExecutor(min(_CALLS_AT_ONCE, client.options.max_concurrent)) as pool:
            verdicts = list(pool.map(lambda pair: _answers_rightly(client, *pair), asked))
    return Score(
        strategy=strategy,
        tokens=mean(prompt.tokens for _, prompt in asked),
        recall=mean(share for shares in by_kind.values() for share in shares),
        recall_by_kind={kind: mean(shares) for kind, shares in sorted(by_kind.items())},
        recall_by_part={part: mean(_share_found(*pair, part) for pair in answerable) for part in CARRIERS},
        accuracy=mean(map(bool, verdicts)) if verdicts else None,
        failed_calls=verdicts.count(None),
    )


def _share_found(probe: Probe, prompt: Prompt, *parts: PartName) -> float:
    text = " ".join(prompt.placeholders.reveal(prompt.text_of(*parts)).split())
    return mean(evidence in text for evidence in probe.evidence)


def _answers_rightly(client: ModelClient, probe: Probe, prompt: Prompt) -> bool | None:
    """None when the call failed."""
    options = client.options
    request = Request(options.model, prompt.messages, ContextOptions().reply_tokens, time.monotonic() + options.timeout)
    try:
        reply = fold(without_thinking(client.send(request).whole_text(request.most_tokens)))
    except CallFailed:
        return None
    return fold(probe.answer or NO_ANSWER) in reply and not (probe.wrong and fold(probe.wrong) in reply)
