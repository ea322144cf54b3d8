"""Fitting the weights of the measures, by logistic regression over the choice of one candidate or none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memory.business.knowledge.topics import chances
from memory.text.scoring import Scores

_RIDGE = 0.1
# Each question is also asked without its passage, to be answered by none. Some other passage may do, so it counts less.
_WITHOUT_ITS_PASSAGE = 0.25
_STEPS, _LONGEST_STEP = 25, 2.0


class Choice(NamedTuple):
    values: dict[str, Scores]
    """Each measure, for every candidate."""
    right: int | None


def fit_weights(choices: Sequence[Choice], names: Sequence[str]) -> dict[str, float]:
    cases = []
    for choice in choices:
        # The last row, of zeros, stands for quoting nothing.
        table = np.vstack([np.column_stack([choice.values[name] for name in names]), np.zeros(len(names))])
        cases.append((table, -1 if choice.right is None else choice.right, 1.0))
        if choice.right is not None:
            cases.append((np.delete(table, choice.right, axis=0), -1, _WITHOUT_ITS_PASSAGE))
    weights = np.zeros(len(names))
    for _ in range(_STEPS):
        slope, curvature = -_RIDGE * weights, _RIDGE * np.eye(len(names))
        for table, right, worth in cases:
            chosen = chances(table @ weights)
            centred = table - chosen @ table
            slope += worth * centred[right]
            curvature += worth * (centred.T * chosen) @ centred
        step = np.linalg.solve(curvature, slope)
        weights += step / max(1, np.abs(step).max() / _LONGEST_STEP)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}
