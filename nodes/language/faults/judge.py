"""Whether a reason sounds like a fault. The answer is no until the model is loaded, and nothing waits for that."""

import logging
from pathlib import Path

from memory.text.embeddings import Embedder
from nodes.language.faults.model import FaultModel
from nodes.language.intents.models import EmbedderUnavailableError

logger = logging.getLogger("changke.embeddings")

# The threshold suits the local model, and a remote one would be paid for every example.
_TUNED_FOR = "paraphrase-multilingual-MiniLM-L12-v2-int8"
_THRESHOLD = 0.3  # gives a precision of 0.94 and a recall of 0.72 when each example is left out in turn


class FaultJudge:
    def __init__(self, embedder: Embedder, cache: Path) -> None:
        self._embedder = embedder
        self._folder = cache / "faults"
        self._model: FaultModel | None = None

    def warm(self) -> None:
        if self._model is None and self._embedder.status == "ready" and self._embedder.name == _TUNED_FOR:
            try:
                self._model = FaultModel(self._folder, self._embedder)
            except EmbedderUnavailableError:
                logger.warning("The embedder failed on the examples; faults are found by the rules alone")

    def sounds_faulty(self, reason: str) -> bool:
        if self._model is None or (vectors := self._embedder.embed([reason])) is None:
            return False
        return self._model.score(vectors[0]) > _THRESHOLD
