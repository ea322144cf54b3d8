"""Measuring how well each passage meets a question's words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.business.knowledge.index import Index
from memory.business.knowledge.vocabulary import Kind, points
from memory.text.normalize import HAN
from memory.text.scoring import Scores, rarity, saturated
from memory.text.terms import content_terms

# How much of a question each kind of point is.
_WORTH: dict[Kind, float] = {"subject": 2.0, "aspect": 0.7, "goods": 0.4, "word": 1.2, "character": 0.6}
_MOST_TERMS = 96


@dataclass(frozen=True)
class Evidence:
    """Each measure has a value for every passage, from 0 to about 1."""

    covered: Scores
    """The share of the question that the passage takes up."""
    headed: Scores
    """The share that its heading takes up."""
    focused: Scores
    """The share of its heading's concepts that the question names."""
    literal: Scores
    """BM25 over the question's own terms, as a share of what one mention of each would score."""
    specific: Scores
    """Whether what it takes up is enough to name a subject, rather than words that any passage has."""
    unknown: float
    """The share of the question that no passage takes up."""


def weigh(index: Index, question: str) -> Evidence:
    asked = points(question)[:_MOST_TERMS]
    groups = [point.terms for point in asked]
    counts, in_heading = index.whole.counts(groups), index.heading.counts(groups) > 0
    holders = np.count_nonzero(counts, axis=0)
    worth = np.array([_WORTH[point.kind] for point in asked]) * (0.5 + 0.5 * _relative_rarity(holders, len(counts)))
    shares = worth / (worth.sum() or 1)
    is_concept = np.array([point.kind in ("subject", "aspect") for point in asked], bool)
    is_general = np.array([point.kind in ("aspect", "goods") for point in asked], bool)
    return Evidence(
        covered=(counts > 0) @ shares,
        headed=in_heading @ shares,
        focused=(in_heading & is_concept).sum(axis=1) / np.maximum(index.heading.concept_counts, 1),
        literal=_literal(index, question),
        specific=np.minimum((counts > 0) @ (worth * np.where(is_general, 0.3, 1)) / _WORTH["subject"], 1),
        unknown=float(shares[holders == 0].sum()),
    )


def _literal(index: Index, question: str) -> Scores:
    terms = list(dict.fromkeys(content_terms(question)))[:_MOST_TERMS]
    counts = index.whole.counts([(term,) for term in terms])
    weights = _relative_rarity(np.count_nonzero(counts, axis=0), len(counts))
    # One Chinese character says less than a pair.
    weights *= [0.5 if HAN.fullmatch(term) else 1 for term in terms]
    return saturated(counts, index.whole.lengths) @ (weights / (weights.sum() or 1))


def _relative_rarity(holders: NDArray[np.intp], total: int) -> Scores:
    """1 for a term that one passage has, or none, whatever the number of passages."""
    return rarity(np.maximum(holders, 1.0), total) / rarity(np.ones(1), total)
