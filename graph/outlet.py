"""What a turn gives its caller while it runs. The finished reply waits here until it has been committed."""

from collections.abc import Callable

from nodes.turn import Turn


class Outlet:
    def __init__(self, turn: Turn, on_text: Callable[[str], None] | None) -> None:
        self._turn = turn
        self._on_text = on_text
        self._texts: list[str] = []
        self._chunks: list[object] = []
        turn.on_text = self._say

    def passes(self, chunk: object) -> bool:
        """Returns whether a chunk of the graph's stream may go out now. One that may not is kept for `release`."""
        if self._turn.store:
            self._chunks.append(chunk)
        return self._turn.store is None

    def release(self) -> list[object]:
        """Sends the text that was held back, and returns the chunks."""
        if self._on_text:
            for text in self._texts:
                self._on_text(text)
        return self._chunks

    def _say(self, text: str) -> None:
        if self._turn.store:
            self._texts.append(text)
        elif self._on_text:
            self._on_text(text)
