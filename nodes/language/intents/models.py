"""The classifier's two halves: trained once on this machine, then read from the cache.

Embedding the examples takes over a minute, so the half that rests on them also ships ready trained, in `trained/`.
"""

import hashlib
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from memory.text.embeddings import Embedder, Vectors
from nodes.language.intents.examples import LANGUAGES, example_files, load_examples
from nodes.language.intents.features import Features, Featurizer
from nodes.language.intents.situations import SITUATIONS
from nodes.language.topics import Topic

Scores = NDArray[np.float32]  # one for each topic, in the order of `Topic`

# Not the names of goods or the rules for addresses, which only choose what a placeholder stands for.
_FEATURES = ("concepts.toml", "frames.toml", "mentions.toml", "signals.toml", "features.py")
SHIPPED = Path(__file__).with_name("trained")
_BATCH = 32
_UNSEEN_SQUARE = 2.0
_NO_CHANCE = 1e-7


class EmbedderUnavailableError(Exception):
    """The embedder gave no vectors for the examples."""


class GramModel:
    def __init__(self, folder: Path) -> None:
        with np.load(cached(folder, "grams", _version(*_FEATURES), _train)) as arrays:
            self._rows = {gram: row for row, gram in enumerate(_unpack(arrays["grams"]))}
            self._squares = arrays["rarity"] ** 2
            self._weights, self._bias = arrays["weights"], arrays["bias"]
            sounds = dict(zip(_unpack(arrays["characters"]), _unpack(arrays["sounds"]), strict=True))
            self.featurize = Featurizer(sounds, _unpack(arrays["words"]))

    def scores(self, features: Features, situations: Collection[str]) -> Scores:
        rows = np.array(sorted(self._rows[gram] for gram in features.grams if gram in self._rows), dtype=np.intp)
        # Unseen features count towards the length, so that a message in unfamiliar words scores low on every topic.
        length = (self._squares[rows].sum() + _UNSEEN_SQUARE * (len(features.grams) - len(rows))) ** 0.5
        names = (f"{situation}|{gram}" for situation in situations for gram in ("", *features.grams))
        rows = np.append(rows, sorted(self._rows[name] for name in names if name in self._rows)).astype(np.intp)
        scores: Scores = self._weights[rows].sum(axis=0, dtype=np.float32) / max(length, 1) + self._bias
        return scores

    def familiarity(self, features: Features) -> float:
        """The share of the wording that some example has too."""
        known = [gram in self._rows for gram in features.grams if not gram.startswith("@")]
        return sum(known) / len(known) if known else 1.0


@lru_cache(maxsize=1)
def gram_model(folder: Path) -> GramModel:
    """It never changes, so every agent in a process shares one."""
    return GramModel(folder)


class MeaningModel:
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        with np.load(meaning_file(folder, embedder)) as arrays:
            self._by_meaning, self._by_situation, self._weights, self._bias = (
                arrays[name].astype(np.float32) for name in ("by_meaning", "by_situation", "weights", "bias")
            )

    def scores(self, vector: NDArray[np.float32], situations: Collection[str]) -> Scores:
        """The log of each topic's chance. An example has one situation, so several are asked about in turn."""
        places = [SITUATIONS.index(situation) + 1 for situation in situations] or [0]
        # With `@`, a product of this size wakes BLAS's threads, which then spin for longer than a turn takes.
        hidden = np.einsum("d,dh->h", vector, self._by_meaning)
        logits = np.maximum(hidden + self._by_situation[places], 0) @ self._weights + self._bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores: Scores = np.log((odds / odds.sum(axis=1, keepdims=True)).mean(axis=0) + _NO_CHANCE)
        return scores


def meaning_file(folder: Path, embedder: Embedder) -> Path:
    """The network for these examples and this embedder: the one that ships, unless either has changed."""
    space = hashlib.sha256(embedder.name.encode()).hexdigest()[:8]
    name, known = f"meaning-{space}", folder / f"known-{space}.npz"
    shipped = SHIPPED / f"{name}-{_version()}.npz"
    if shipped.exists():
        return shipped
    return cached(folder, name, _version(), lambda model: _train_meaning(model, embedder, known))


def cached(folder: Path, name: str, version: str, train: Callable[[Path], None]) -> Path:
    """The model's file, which only one of the processes that find it missing trains."""
    path = folder.absolute() / f"{name}-{version}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{name}.lock"):
            if not path.exists():
                with TemporaryDirectory(dir=path.parent) as scratch:
                    draft = Path(scratch, "model.npz")
                    train(draft)
                    draft.replace(path)
    return path


def version_of(sources: Iterable[Traversable], salt: str = "") -> str:
    digest = hashlib.sha256(salt.encode())
    for file in sources:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def embed_examples(texts: Sequence[str], embedder: Embedder) -> Vectors:
    batches = []
    for start in range(0, len(texts), _BATCH):
        batch = embedder.embed(texts[start : start + _BATCH])
        if batch is None:
            raise EmbedderUnavailableError
        batches.append(batch)
    return np.vstack(batches)


def _train(*paths: Path) -> None:
    # Started beside our packages, so that a `nodes.py` in the caller's folder cannot shadow them.
    command = [sys.executable, "-m", "nodes.language.intents.training", *map(str, paths)]
    subprocess.run(command, cwd=Path(__file__).parents[3], stdin=subprocess.DEVNULL, check=True)


def _train_meaning(model: Path, embedder: Embedder, known: Path) -> None:
    examples = [example for example in load_examples() if example.embedded]
    embedded = _embeddings({example.text for example in examples}, embedder, known)
    vectors = model.with_name("vectors.npz")
    np.savez(
        vectors,
        vectors=np.array([embedded[example.text] for example in examples], dtype=np.float32),
        labels=[list(Topic).index(example.topic) for example in examples],
        situations=[SITUATIONS.index(example.situation) + 1 if example.situation else 0 for example in examples],
    )
    _train(model, vectors)


def _embeddings(texts: set[str], embedder: Embedder, known: Path) -> dict[str, Vectors]:
    """Each text's vector. They are kept in `known`, so that after an edit only the new examples are embedded."""
    embedded: dict[str, Vectors] = {}
    if known.exists():
        with np.load(known) as arrays:
            embedded = dict(zip(_unpack(arrays["texts"]), arrays["vectors"], strict=True))
    if new := sorted(texts - embedded.keys(), key=len):  # like lengths need the least padding
        embedded |= dict(zip(new, embed_examples(new, embedder).astype(np.float16), strict=True))
        draft = known.with_suffix(".part.npz")
        np.savez(draft, texts=np.frombuffer("\n".join(embedded).encode(), np.uint8), vectors=list(embedded.values()))
        draft.replace(known)
    return embedded


@cache
def _version(*rules: str) -> str:
    sources = [files("nodes.language.intents").joinpath(name) for name in ("examples.py", "training.py", *rules)]
    return version_of(
        sources + [file for language in LANGUAGES for file in example_files(language)], " ".join([*Topic, *SITUATIONS])
    )


def _unpack(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")
