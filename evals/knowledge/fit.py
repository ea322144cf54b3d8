"""Writes memory/business/knowledge/fitted/ from the examples and the fitting shops. Run it after changing either.

usage: python -m evals.knowledge.fit
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np

from changke.postgres.folders import cache_folder
from evals.knowledge.fit_topics import fit_topics
from evals.knowledge.fit_weights import Choice, fit_weights
from evals.knowledge.shops import Shop, load_shops
from memory.business import knowledge
from memory.business.knowledge.complaints import Complaint
from memory.business.knowledge.index import Embeddings, Index
from memory.business.knowledge.odds import Asked, Measures
from memory.business.knowledge.search import prepared
from memory.text.embeddings import Embedder, LocalEmbedder, space_of

FITTED = Path(knowledge.__file__).with_name("fitted")
# Rules in `rank` use these.
_NOT_WEIGHED = ("in_row", "both_on_goods", "same_care")


def question_choices(shop: Shop, embedder: Embedder) -> Iterator[tuple[Measures, int | None]]:
    """Each question's measures on each basis, with the place of its passage."""
    index = Index(None, dict(enumerate(shop.passages)))
    vectors = embedder.embed([f"{passage.title}\n{passage.text}" for passage in shop.passages])
    asked_vectors = embedder.embed([prepared(question.text) for question in shop.questions])
    assert vectors is not None
    assert asked_vectors is not None
    stored = Embeddings.of(index, uuid4(), space_of(embedder, vectors), vectors, np.ones(len(vectors), bool))
    titles = [passage.title for passage in shop.passages]
    for question, vector in zip(shop.questions, asked_vectors, strict=True):
        asked = Asked(index, prepared(question.text))
        right = titles.index(question.title) if question.title else None
        # A translation of the right passage is not a wrong one.
        rows = [row for row in range(len(titles)) if right is None or index.chinese[row] == index.chinese[right]]
        by_cosines = asked.by_meaning(replace(stored, topics=None), vector)
        for basis, values in (asked.by_words, by_cosines, asked.by_meaning(stored, vector)):
            kept = {name: value[rows] for name, value in values.items() if name not in _NOT_WEIGHED}
            yield Measures(basis, kept), None if right is None else rows.index(right)


def symptom_choices(shop: Shop, embedder: Embedder) -> Iterator[tuple[Measures, int | None]]:
    """Each complaint's measures on each basis, with the place of its passage in the product's manual."""
    for complaint in shop.complaints:
        manual, said = shop.manuals[complaint.product], Complaint(prepared(complaint.text), [complaint.product])
        right = [passage.title for passage in manual].index(complaint.title) if complaint.title else None
        by_words, by_meaning = said.by_words(manual), said.by_meaning(manual, embedder)
        assert by_meaning is not None
        yield by_words, right
        yield Measures("cosines", by_words.values | {"cosine": by_meaning.values["cosine"]}), right
        yield by_meaning, right


def write_weights(name: str, measured: Iterable[tuple[Measures, int | None]]) -> None:
    choices = defaultdict(list)
    for measures, right in measured:
        choices[measures.basis].append(Choice(measures.values, right))
    lines = ["# Written by `python -m evals.knowledge.fit`."]
    for basis, some in choices.items():
        weights = fit_weights(some, list(some[0].values))
        lines += ["", f"[{basis}]", *(f"{measure} = {weight}" for measure, weight in weights.items())]
    (FITTED / f"{name}.toml").write_text("\n".join(lines) + "\n", "utf-8")


def main() -> None:
    embedder = LocalEmbedder(cache_folder())
    if not embedder.wait(600):
        raise SystemExit("The embedding model could not be loaded.")
    shops = load_shops("fitting")
    for name, choices_of in (("questions", question_choices), ("symptoms", symptom_choices)):
        np.savez_compressed(FITTED / f"{name}.npz", **fit_topics(name, embedder))
        write_weights(name, (choice for shop in shops for choice in choices_of(shop, embedder)))


if __name__ == "__main__":
    main()
