"""Measuring how well each passage meets a question's words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.business.knowledge.index import Index
from memory.business.knowledge.tables import rows_named
from memory.business.knowledge.vocabulary import Kind, points, without_filler
from memory.text.normalize import HAN
from memory.text.scoring import Scores, rarity, saturated
from memory.text.terms import content_terms

# How much of a question each kind of point is.
_WORTH: dict[Kind, float] = {"subject": 2.0, "aspect": 0.7, "goods": 0.4, "word": 1.2, "character": 0.6}
# The part of its worth that a lead-in or a circumstance keeps.
_ASIDE = 0.25
# A question worth less, such as a bare "when?", is never wholly taken up.
_LEAST_WORTH = 1.2
_MOST_OF_IT = 0.65
_MOST_TERMS = 96


@dataclass(frozen=True)
class Evidence:
    """Each measure has a value for every passage, from 0 to about 1."""

    covered: Scores
    """The share of the question that the passage takes up."""
    headed: Scores
    """The share that its heading takes up."""
    in_path: Scores
    """The share that only the headings above take up. They name the goods or the chapter, and not the matter."""
    literal: Scores
    """BM25 over the question's own terms, as a share of what one mention of each would score."""
    strays: Scores
    """Whether its heading names subjects that the question does not: "Return postage", asked about postage."""
    narrows: Scores
    """Whether its heading names aspects that the question does not: "What is not covered", asked about the cover."""
    on_subject: Scores
    """The share of the question's subjects that it takes up."""
    unmet: Scores
    """How many of the question's words it lacks, outside the shop's vocabulary, as a square root."""
    in_row: Scores
    """Whether it has a table with a row that the question names, and takes up the rest of the question too."""


def weigh(index: Index, question: str) -> Evidence:
    asked = points(question)[:_MOST_TERMS]
    groups = [point.terms for point in asked]
    in_passage, in_heading, in_title = (field.counts(groups) > 0 for field in (index.whole, index.heading, index.title))
    rarities = _relative_rarity(in_passage.sum(axis=0), len(in_passage))
    worth = np.array([_WORTH[point.kind] for point in asked]) * (0.5 + 0.5 * rarities)
    worth *= [_ASIDE if point.aside else 1 for point in asked]
    shares = worth / max(worth.sum(), _LEAST_WORTH)
    subjects = np.array([point.kind == "subject" for point in asked], np.float64)
    aspects = np.array([point.kind == "aspect" for point in asked], np.float64)
    own_words = [_WORTH[point.kind] * (point.kind not in ("subject", "aspect") and not point.aside) for point in asked]
    covered = in_passage @ shares
    in_row = np.zeros(len(covered))
    for row in np.flatnonzero(covered > _MOST_OF_IT):
        in_row[row] = bool(rows_named(index.passages[row].text, question))
    return Evidence(
        covered=covered,
        headed=in_heading @ shares,
        in_path=(in_title & ~in_heading) @ shares,
        literal=_literal(index, without_filler(question)),
        strays=np.clip(index.heading.subjects - in_heading @ subjects, 0, 2) / 2,
        narrows=np.clip(index.heading.aspects - in_heading @ aspects, 0, 2) / 2,
        on_subject=in_passage @ (worth * subjects) / (worth @ subjects or 1),
        unmet=np.sqrt(~in_passage @ np.array(own_words, np.float64)),
        in_row=in_row,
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
