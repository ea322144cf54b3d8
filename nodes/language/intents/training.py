"""Fitting the classifier. It runs as a process of its own, which takes its libraries and memory with it.

usage: python -m nodes.language.intents.training MODEL.npz [VECTORS.npz]
"""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypinyin.contrib.tone_convert import to_normal
from pypinyin.pinyin_dict import pinyin_dict
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from nodes.language.intents.examples import load_examples
from nodes.language.intents.features import Featurizer, tokenize
from nodes.language.topics import Topic

Arrays = dict[str, NDArray[Any]]

_CONCEPT_EMPHASIS = 1.0
_COMMON_CHARACTERS = range(0x4E00, 0x9FA6)


def fit_grams() -> Arrays:
    """A linear support vector machine over the features, weighted by how rare they are."""
    examples = load_examples()
    readings = {chr(code): pinyin_dict[code].split(",")[0] for code in _COMMON_CHARACTERS if code in pinyin_dict}
    toneless = {reading: to_normal(reading) for reading in set(readings.values())}
    sounds = {character: toneless[reading] for character, reading in readings.items()}
    featurize = Featurizer(sounds)
    rows = [sorted(featurize(example.text).grams) for example in examples]
    counts = Counter(gram for row in rows for gram in row)
    columns = {gram: column for column, gram in enumerate(counts)}
    rarity = np.log(len(rows) / np.array(list(counts.values()))) ** 0.5
    rarity *= [_CONCEPT_EMPHASIS if gram.startswith("@") else 1 for gram in counts]
    indices = np.array([columns[gram] for row in rows for gram in row], dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    values = rarity[indices]
    values /= np.repeat(np.sqrt(np.add.reduceat(values**2, starts[:-1])), np.diff(starts))
    labels = [list(Topic).index(example.topic) for example in examples]
    machine = LinearSVC(C=1, tol=0.05, dual=True, random_state=0).fit(csr_matrix((values, indices, starts)), labels)
    words = Counter(token for example in examples for token in tokenize(example.text) if len(token) > 3)
    return {
        "grams": _pack(list(columns)),
        "rarity": rarity.astype(np.float32),
        "weights": np.ascontiguousarray(machine.coef_.T * rarity[:, None], dtype=np.float32),
        "bias": machine.intercept_.astype(np.float32),
        "characters": _pack(list(sounds)),
        "sounds": _pack(list(sounds.values())),
        "words": _pack([word for word, _ in words.most_common()]),
    }


def fit_meaning(vectors: NDArray[np.float32], labels: NDArray[np.int64]) -> Arrays:
    """A logistic regression over the examples' embeddings."""
    regression = LogisticRegression(C=10, max_iter=300).fit(vectors, labels)
    return {"weights": regression.coef_.T.astype(np.float32), "bias": regression.intercept_.astype(np.float32)}


def _pack(strings: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(strings).encode(), dtype=np.uint8)


def main(model: str, vectors: str | None = None) -> None:
    arrays = fit_meaning(**np.load(vectors)) if vectors else fit_grams()
    with Path(model).open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
