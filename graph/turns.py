"""A compiled graph whose every run is one turn: checked, owned, alone on its thread, and checkpointed once."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from typing import Any, Self, cast

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph

from graph.inputs import Checked, check
from memory.db.fence import FENCE_KEY, Fence
from memory.db.locks import Lease, ThreadLocks
from memory.offload import offload
from memory.session.sessions import Arrival, admit
from nodes.services import Services
from nodes.state import Input, State
from nodes.turn import Turn

_TURN_KEY = "__changke_turn"
# A turn is atomic, so breakpoints inside it are ignored.
_FORCED = {"durability": "exit", "interrupt_before": (), "interrupt_after": ()}


def turn_of(config: RunnableConfig) -> Turn:
    return cast(Turn, config["configurable"][_TURN_KEY])


class TurnGraph(CompiledStateGraph[State, None, Input, State]):
    """`invoke`, `batch` and the event streams all go through `stream` or `astream`."""

    def __init__(self, *, services: Services, locks: ThreadLocks, **graph: Any) -> None:
        super().__init__(**graph)
        self.services = services
        self.locks = locks

    @classmethod
    def around(cls, graph: CompiledStateGraph[Any, Any, Any, Any], services: Services, locks: ThreadLocks) -> Self:
        parts = {name: part for name, part in vars(graph).items() if name != "__orig_class__"}
        return cls(services=services, locks=locks, **parts)

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:  # type: ignore[override]
        run = check(input, self._with_own(config))
        arrival = self._admit(run)
        with self.locks.hold(run.thread_id) as lease:
            yield from super().stream(run.graph_input, self._for_turn(config, run, arrival, lease), **options | _FORCED)

    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:  # type: ignore[override]
        run = check(input, self._with_own(config))
        arrival = await offload(self._admit, run)
        async with self.locks.ahold(run.thread_id) as lease:
            chunks = super().astream(run.graph_input, self._for_turn(config, run, arrival, lease), **options | _FORCED)
            # An abandoned stream must write its checkpoint before the lock goes.
            async with aclosing(cast(AsyncGenerator[Any], chunks)):
                async for chunk in chunks:
                    yield chunk

    def _with_own(self, config: RunnableConfig | None) -> RunnableConfig:
        """The call's settings, over any that `with_config` bound."""
        bound, given = self.config or {}, config or {}
        return {"configurable": {**bound.get("configurable", {}), **given.get("configurable", {})}}

    def _admit(self, run: Checked) -> Arrival:
        with self.services.database.connection() as conn:
            return admit(conn, run.thread_id, run.user_id, self.services.clock.now())

    def _for_turn(self, config: RunnableConfig | None, run: Checked, arrival: Arrival, lease: Lease) -> RunnableConfig:
        fence = Fence(lease.guard, arrival.user_id, arrival.epoch)
        turn = Turn(self.services, run.thread_id, fence, arrival.turns, run.incoming, run.on_text)
        ours = {"thread_id": run.thread_id, FENCE_KEY: fence, _TURN_KEY: turn}
        return {**(config or {}), "configurable": {**(config or {}).get("configurable", {}), **ours}}
