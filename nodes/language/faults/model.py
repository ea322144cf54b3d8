"""A score over a reason's embedding: trained once on this machine, then read from the cache."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

import numpy as np

from memory.text.embeddings import Embedder, Vectors
from nodes.language.intents.examples import LANGUAGES
from nodes.language.intents.models import cached, embed_examples, version_of

_TARGETS = {"faulty": 1.0, "sound": -1.0}
# Chosen by leaving each example out in turn.
_RIDGE, _NEARNESS = 0.1, 3.0


class FaultModel:
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        sources = [files("nodes.language.faults").joinpath("model.py"), *(file for file, _ in _example_files())]
        path = cached(folder, "faults", version_of(sources, embedder.name), lambda model: _train(model, embedder))
        with np.load(path) as arrays:
            self._weights, self._vectors = arrays["weights"], arrays["vectors"]

    def score(self, vector: Vectors) -> float:
        """Near 1 for a fault, near -1 for any other reason, and near 0 for words that are like no example."""
        return float(_likeness(self._vectors, vector) @ self._weights)


def _example_files() -> list[tuple[Traversable, float]]:
    folder = files("nodes.language.faults").joinpath("examples")
    return [
        (folder.joinpath(f"{label}.{language}.txt"), target)
        for label, target in _TARGETS.items()
        for language in LANGUAGES
    ]


def _train(model: Path, embedder: Embedder) -> None:
    """Kernel ridge regression, which at this size is one small system of equations."""
    examples = {
        line: target
        for file, target in _example_files()
        for line in file.read_text("utf-8").splitlines()
        if line and not line.startswith("#")
    }
    vectors = embed_examples(list(examples), embedder)
    weights = np.linalg.solve(_likeness(vectors, vectors.T) + _RIDGE * np.eye(len(vectors)), list(examples.values()))
    np.savez(model, weights=weights, vectors=vectors)


def _likeness(rows: Vectors, columns: Vectors) -> Vectors:
    likeness: Vectors = np.exp(_NEARNESS * (rows @ columns - 1))
    return likeness
