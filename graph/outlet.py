"""What a turn gives its caller while it runs. The finished reply waits here until it has been committed."""

from nodes.turn import Turn


class Outlet:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self.held: list[object] = []

    def passes(self, chunk: object) -> bool:
        """Returns whether a chunk of the graph's stream may go out now. One that may not is kept in `held`."""
        if self._turn.store:
            self.held.append(chunk)
        return self._turn.store is None
