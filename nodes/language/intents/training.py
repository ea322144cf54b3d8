"""Fitting the classifier. It runs as a process of its own, which takes its libraries and memory with it.

usage: python -m nodes.language.intents.training MODEL.npz [VECTORS.npz]
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypinyin.contrib.tone_convert import to_normal
from pypinyin.pinyin_dict import pinyin_dict

from nodes.language.intents.examples import load_examples
from nodes.language.intents.features import Featurizer, known_words
from nodes.language.intents.situations import SITUATIONS
from nodes.language.topics import Topic

Arrays = dict[str, NDArray[Any]]
Row = tuple[NDArray[np.intp] | slice, NDArray[np.float32]]  # an example's columns, and its values in them

_CONCEPT_EMPHASIS = 1.3
_SITUATION_EMPHASIS = 0.8
_COMMON_CHARACTERS = range(0x4E00, 0x9FA6)
_BIAS_INPUT = 0.3  # a small constant input, so that the bias learns no faster than a feature


def fit_grams() -> Arrays:
    """Weights for the examples' features, each scaled by how rare it is.

    In a situation, a feature counts twice: once as in any message, and once with that situation's own weight.
    """
    examples = load_examples()
    sounds = _sounds()
    featurize = Featurizer(sounds)
    grams = {text: sorted(featurize(text).grams) for text in {example.text for example in examples}}
    documents = [grams[example.text] for example in examples]
    counts = Counter(gram for document in documents for gram in document)
    columns = {gram: column for column, gram in enumerate(counts)}
    rarity = np.sqrt(np.log(len(documents) / np.array(list(counts.values())))).astype(np.float32)
    rarity[[gram.startswith("@") for gram in counts]] *= _CONCEPT_EMPHASIS
    # A situation has its own weight only for the features that the examples written for it have.
    own = Counter(
        f"{example.situation}|{gram}"
        for example, document in zip(examples, documents, strict=True)
        for gram in ("", *document)
        if example.is_situated and not gram.startswith("~")
    )
    columns |= {gram: column for column, gram in enumerate(own, len(columns))}
    base = [columns.get(gram.partition("|")[2]) for gram in own]
    rarity = np.append(rarity, [_SITUATION_EMPHASIS * (1 if at is None else rarity[at]) for at in base]).astype(
        np.float32
    )
    rows: list[Row] = []
    for example, document in zip(examples, documents, strict=True):
        present = [columns[gram] for gram in document]
        length = np.linalg.norm(rarity[present])
        present += [columns[name] for gram in ("", *document) if (name := f"{example.situation}|{gram}") in columns]
        rows.append((np.array(present, dtype=np.intp), rarity[present] / length))
    labels = [list(Topic).index(example.topic) for example in examples]
    weights, bias = _fit(rows, labels, len(columns), passes=4)
    return {
        "grams": _pack(list(columns)),
        "rarity": rarity,
        "weights": (weights * rarity[:, None]).astype(np.float16),
        "bias": bias,
        "characters": _pack(list(sounds)),
        "sounds": _pack(list(sounds.values())),
        "words": _pack(known_words(example.text for example in examples)),
    }


def fit_meaning(
    vectors: NDArray[np.float32], labels: NDArray[np.int64], situations: NDArray[np.int64], situated: NDArray[np.bool_]
) -> Arrays:
    """Weights for the examples' embeddings, and the embeddings themselves for finding neighbours.

    The weights are a block for any message, and then one for each situation, whose numbers start at 1.
    """
    size = vectors.shape[1]
    blocks = [np.r_[:size, place * size : (place + 1) * size] for place in range(len(SITUATIONS) + 1)]
    rows: list[Row] = [
        (blocks[place], np.r_[vector, _SITUATION_EMPHASIS * vector]) if place else (slice(size), vector)
        for vector, place in zip(vectors, situations, strict=True)
    ]
    weights, bias = _fit(rows, labels.tolist(), size * len(blocks), passes=10)
    weights = weights.reshape(len(blocks), size, -1)
    weights[1:] *= _SITUATION_EMPHASIS
    return {"weights": weights, "bias": bias, "vectors": vectors, "labels": labels, "only_in": situations * situated}


def _fit(
    rows: Sequence[Row], labels: Sequence[int], width: int, passes: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """One linear SVM a topic, by dual coordinate descent on the squared hinge (Hsieh et al., 2008).

    This is scikit-learn's `LinearSVC(C=1)`, whose import alone takes longer than the whole of this training.
    """
    signs = np.where(np.equal.outer(labels, range(len(Topic))), 1, -1).astype(np.float32)
    duals = np.zeros_like(signs)
    weights = np.zeros((width, len(Topic)), dtype=np.float32)
    bias = np.zeros(len(Topic), dtype=np.float32)
    curvatures = [float(values @ values) + _BIAS_INPUT**2 + 0.5 for _, values in rows]
    chance = np.random.default_rng(0)
    for _ in range(passes):
        for index in chance.permutation(len(rows)).tolist():
            (columns, values), sign, dual = rows[index], signs[index], duals[index]
            touched = weights[columns]
            step = np.maximum((1 - sign * (values @ touched + bias) - 0.5 * dual) / curvatures[index], -dual)
            dual += step
            step *= sign
            weights[columns] = touched + values[:, None] * step
            bias += _BIAS_INPUT**2 * step
    return weights, bias


def _sounds() -> dict[str, str]:
    readings = {chr(code): pinyin_dict[code].split(",")[0] for code in _COMMON_CHARACTERS if code in pinyin_dict}
    toneless = {reading: to_normal(reading) for reading in set(readings.values())}
    return {character: toneless[reading] for character, reading in readings.items()}


def _pack(strings: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(strings).encode(), dtype=np.uint8)


def main(model: str, vectors: str | None = None) -> None:
    arrays = fit_meaning(**np.load(vectors)) if vectors else fit_grams()
    with Path(model).open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
