"""Counting tokens: by tiktoken once its vocabulary has loaded, and by an estimate that errs high until then."""

import logging
import math
import re
import threading
from bisect import bisect_right
from collections.abc import Callable

from memory.errors import BadSetting

ESTIMATE = "estimate"
ELLIPSIS = "…"

logger = logging.getLogger("changke.tokens")

_ASCII_PIECE = re.compile(r"[A-Za-z][a-z]{0,3}|[0-9]{1,2}| (?![A-Za-z])|[\x00-\x1f!-\x7f]")
_CHINESE_RUN = re.compile(r"[\u3000-\u303f\u4e00-\u9fff\uff01-\uff20]+")
_TOKENS_A_CHINESE_CHARACTER = 1.25
_TOKENS_AN_OTHER_BYTE = 0.75
# No cut needs to look further than this into a text.
_MOST_CHARACTERS_A_TOKEN = 8


def estimate(text: str) -> int:
    """A count by script. The usual four characters a token would miss half of a Chinese text."""
    pieces = len(_ASCII_PIECE.findall(text))
    if text.isascii():
        return pieces
    rest = _CHINESE_RUN.sub("", text)
    other_bytes = len(rest.encode(errors="replace")) - len(rest.encode("ascii", "ignore"))
    chinese = len(text) - len(rest)
    return pieces + math.ceil(chinese * _TOKENS_A_CHINESE_CHARACTER + other_bytes * _TOKENS_AN_OTHER_BYTE)


class TokenCounter:
    def __init__(self, encoding: str = ESTIMATE) -> None:
        if encoding != ESTIMATE:
            import tiktoken

            if encoding not in (known := tiktoken.list_encoding_names()):
                raise BadSetting(f"Unknown tokenizer {encoding!r}: use {ESTIMATE} or one of {', '.join(known)}.")
        self._encoding = encoding
        self._count: Callable[[str], int] = estimate

    @property
    def name(self) -> str:
        """What is counting right now."""
        return ESTIMATE if self._count is estimate else self._encoding

    def start(self) -> None:
        """Load the vocabulary in the background: its first use is a download."""
        threading.Thread(target=self.load, name="changke-tokenizer", daemon=True).start()

    def load(self) -> None:
        if self._encoding == self.name:
            return
        import tiktoken

        try:
            vocabulary = tiktoken.get_encoding(self._encoding)
        except (OSError, ValueError) as error:
            logger.warning("Could not load %s (%s); token counts are estimates.", self._encoding, type(error).__name__)
        else:
            # `encode` would raise on a customer who types <|endoftext|>.
            self._count = lambda text: len(vocabulary.encode_ordinary(text))

    def count(self, text: str) -> int:
        return self._count(text)

    def cut(self, text: str, tokens: int) -> str:
        """The text if it fits in `tokens`; otherwise its start, ending in an ellipsis, or nothing."""
        count = self._count
        if count(text) <= tokens:
            return text
        lengths = range(1, min(len(text), tokens * _MOST_CHARACTERS_A_TOKEN))
        kept = bisect_right(lengths, tokens, key=lambda length: count(text[:length] + ELLIPSIS))
        return text[:kept] + ELLIPSIS if kept else ""
