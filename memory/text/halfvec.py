"""Vectors to and from pgvector's `halfvec`."""

from collections.abc import Sequence

import numpy as np
import orjson

from memory.text.embeddings import Vectors

_HEADER_BYTES = 4


def to_halfvec(vector: Vectors) -> str:
    """Text that `::halfvec` reads."""
    return orjson.dumps(np.ascontiguousarray(vector), option=orjson.OPT_SERIALIZE_NUMPY).decode()


def from_halfvecs(sent: Sequence[bytes | None], dimension: int) -> Vectors:
    """A row for each result of `halfvec_send`; zeros for a NULL."""
    zeros = bytes(2 * dimension)
    packed = b"".join(value[_HEADER_BYTES:] if value else zeros for value in sent)
    return np.frombuffer(packed, ">f2").astype(np.float32).reshape(len(sent), dimension)
