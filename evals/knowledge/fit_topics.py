"""Learning topics from examples, by kernel ridge regression: once on their words and once on their vectors.

In a file of examples, `[topic]` starts a topic and "|" separates its examples, which a model wrote and labelled.
"""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.business.knowledge.topics import chances, grams, likeness
from memory.text.embeddings import Embedder, space_of
from memory.text.scoring import Scores

_CONCEPT_EMPHASIS = 1.5
_WORD_RIDGE, _VECTOR_RIDGE = 0.7, 0.3


def load_examples(name: str) -> list[tuple[str, str]]:
    """Each example with its topic."""
    examples, topic = [], ""
    for path in sorted((Path(__file__).with_name("examples") / name).glob("*.txt")):
        for line in path.read_text("utf-8").splitlines():
            if line.startswith("["):
                topic = line.strip("[]")
            elif line:
                examples += [(text, topic) for text in line.split("|")]
    return examples


def fit_topics(name: str, embedder: Embedder) -> dict[str, Any]:
    """The arrays that `Topics` reads."""
    texts, topics = zip(*load_examples(name), strict=True)
    names = list(dict.fromkeys(topics))
    targets = np.eye(len(names))[[names.index(topic) for topic in topics]]
    documents = [sorted(grams(text)) for text in texts]
    counts = Counter(gram for document in documents for gram in document)
    columns = {gram: column for column, gram in enumerate(counts)}
    rarity = np.sqrt(np.log(len(texts) / np.array(list(counts.values()))))
    rarity[[gram[0] in "@#" for gram in counts]] *= _CONCEPT_EMPHASIS
    table = np.zeros((len(texts), len(columns)), np.float32)
    for row, document in zip(table, documents, strict=True):
        present = [columns[gram] for gram in document]
        row[present] = rarity[present] / np.linalg.norm(rarity[present])
    vectors = embedder.embed(texts)
    assert vectors is not None
    return {
        "names": np.array(names),
        "space": space_of(embedder, vectors),
        "grams": np.frombuffer("\n".join(columns).encode(), np.uint8),
        "rarity": rarity.astype(np.float16),
        **_in_bytes("by_gram", table.T @ _ridge(table @ table.T, targets, _WORD_RIDGE)),
        **_in_bytes("by_example", _ridge(likeness(vectors, vectors), targets, _VECTOR_RIDGE)),
        **_in_bytes("examples", vectors),
    }


def _ridge(kernel: NDArray[np.float32], targets: Scores, ridge: float) -> Scores:
    """Each example's weights, scaled to be log-odds that suit the examples when each in turn is left out."""
    inverse = np.linalg.inv(kernel + ridge * np.eye(len(kernel)))
    weights = inverse @ targets
    left_out = targets - weights / np.diag(inverse)[:, None]
    scale = max(range(2, 30), key=lambda scale: np.log(chances(scale * left_out)[targets > 0]).sum())
    return np.asarray(scale * weights)


def _in_bytes(key: str, values: NDArray[Any]) -> dict[str, Any]:
    step = np.float32(np.abs(values).max() / 127)
    return {key: np.round(values / step).astype(np.int8), f"{key}_step": step}
