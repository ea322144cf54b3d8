"""Turning text into vectors."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Names the vector space: vectors under different names are never compared."""

    @property
    def status(self) -> Literal["loading", "ready", "off"]: ...

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        """One unit vector a row; None while the model is loading, off or failing."""
