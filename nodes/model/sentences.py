"""Cutting a streamed reply into sentences, so that each can be checked before the customer sees it."""

import re
from collections.abc import Iterable, Iterator

_OPEN, _CLOSE = "<think>", "</think>"
# ASCII marks end a sentence only before a space: they also stand inside numbers and links.
_END = re.compile(r"[。！？\n]|[.!?](?=\s)")


def sentences(chunks: Iterable[str]) -> Iterator[str]:
    """Joined, they are the reply without its thinking."""
    pending = ""
    for chunk in chunks:
        pending += chunk
        while True:
            end = _END.search(pending)
            sentence = pending[: end.end()] if end else pending
            before, opened, _ = sentence.partition(_OPEN)
            if (opened and _CLOSE in pending) or _CLOSE in sentence:
                pending = (before if opened else "") + pending.partition(_CLOSE)[2]
            elif end and not opened:
                yield sentence
                pending = pending[end.end() :]
            else:
                break
    yield pending.partition(_OPEN)[0]
