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
_NETWORKS, _HIDDEN, _EPOCHS, _BATCH, _WARM_UP = 4, 384, 16, 256, 30
_RATE, _DECAY, _DROPPED, _SITUATION_INPUT = 4e-3, 0.1, 0.2, 5.0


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


def fit_meaning(vectors: NDArray[np.float32], labels: NDArray[np.int64], situations: NDArray[np.int64]) -> Arrays:
    """Several networks as one, whose scores are their mean, so that little hangs on one's random start."""
    networks = [_fit_network(vectors, labels, situations, seed) for seed in range(_NETWORKS)]
    joined = {name: np.hstack([network[name] for network in networks]) for name in ("by_meaning", "by_situation")}
    joined["weights"] = np.vstack([network["weights"] for network in networks]) / _NETWORKS
    joined["bias"] = np.mean([network["bias"] for network in networks], axis=0)
    return {name: array.astype(np.float16) for name, array in joined.items()}


def _fit_network(
    vectors: NDArray[np.float32], labels: NDArray[np.int64], situations: NDArray[np.int64], seed: int
) -> Arrays:
    """A network with one hidden layer, over an example's embedding and its situation, whose numbers start at 1.

    It is fitted by AdamW, with some of the inputs dropped at each step.
    """
    chance, mean, spread = np.random.default_rng(seed), vectors.mean(axis=0), vectors.std(axis=0) + 1e-6
    marks = _SITUATION_INPUT * np.eye(len(SITUATIONS) + 1, dtype=np.float32)
    inputs = np.c_[(vectors - mean) / spread, marks[situations]]
    targets = np.eye(len(Topic), dtype=np.float32)[labels]
    first = chance.standard_normal((inputs.shape[1], _HIDDEN), np.float32) / inputs.shape[1] ** 0.5
    layers = [first, *(np.zeros(shape, np.float32) for shape in (_HIDDEN, (_HIDDEN, len(Topic)), len(Topic)))]
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
    steps = len(inputs) // _BATCH + 1
    batches = [batch for _ in range(_EPOCHS) for batch in np.array_split(chance.permutation(len(inputs)), steps)]
    for step, batch in enumerate(batches, 1):
        seen = inputs[batch] * (chance.random((len(batch), inputs.shape[1]), np.float32) > _DROPPED) / (1 - _DROPPED)
        hidden = np.maximum(seen @ layers[0] + layers[1], 0)
        odds = np.exp((logits := hidden @ layers[2] + layers[3]) - logits.max(axis=1, keepdims=True))
        error = (odds / odds.sum(axis=1, keepdims=True) - targets[batch]) / len(batch)
        back = (error @ layers[2].T) * (hidden > 0)
        rate = _RATE * (1 - step / len(batches)) * min(1, step / _WARM_UP)
        slopes = seen.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)
        for layer, slope, (drift, size) in zip(layers, slopes, moments, strict=True):
            drift += 0.1 * (slope - drift)
            size += 0.01 * (slope * slope - size)
            layer -= rate * (drift / (np.sqrt(size) + 1e-7) + _DECAY * layer)
    by_meaning = first[: len(mean)] / spread[:, None]
    return {
        "by_meaning": by_meaning,
        "by_situation": _SITUATION_INPUT * first[len(mean) :] + layers[1] - mean @ by_meaning,
        "weights": layers[2],
        "bias": layers[3],
    }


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
