"""The arithmetic that both searches share."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

_SATURATION = 1.2
_LENGTH_EFFECT = 0.4


def rarity(holders: Scores, total: int) -> Scores:
    """BM25's weight for terms that `holders` of `total` texts have."""
    return np.log1p((total - holders + 0.5) / (holders + 0.5))


def saturated(counts: Scores, lengths: Scores) -> Scores:
    """BM25's term frequency, for a row a text and a column a term: 1 for one mention in a text of average length."""
    relative = lengths / (lengths.mean() or 1)
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative)
    return np.asarray(counts * (_SATURATION + 1) / (counts + damping[:, None]))


def standardised(scores: Scores) -> Scores:
    """Z-scores, which let measures of different scales be added."""
    return np.asarray((scores - scores.mean()) / (scores.std() + 1e-9))
