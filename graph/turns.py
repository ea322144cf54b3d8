"""A compiled graph whose every run is one turn: checked, owned, alone on its thread, and checkpointed once."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any, Self, cast

from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_RESUMING
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph

from graph.inputs import NOT_SERVED, Checked, Served, check
from graph.saving import TurnSaver
from memory.business.attachments import add_photo, check_owner
from memory.db.fence import Fence
from memory.db.locks import Lease, ThreadLocks
from memory.offload import offload
from memory.session.sessions import Arrival, admit
from nodes.services import Services
from nodes.state import Input, State
from nodes.turn import Incoming, Turn

# A turn is atomic, so breakpoints inside it are ignored.
_FORCED: dict[str, Any] = {"durability": "exit", "interrupt_before": (), "interrupt_after": ()}
_END = object()


def saver_of(config: RunnableConfig) -> TurnSaver:
    """The turn rides on its saver, since any key of our own would be shown in debug streams."""
    return cast(TurnSaver, config["configurable"][CONFIG_KEY_CHECKPOINTER])


class TurnGraph(CompiledStateGraph[State, None, Input, State]):
    """`invoke`, `batch` and the event streams all go through `stream` or `astream`.

    A turn that has begun is finished and stored, even if its stream is closed or its caller cancelled.
    """

    def __init__(self, *, services: Services, locks: ThreadLocks, served: Served = NOT_SERVED, **graph: Any) -> None:
        super().__init__(**graph)
        self.services = services
        self.locks = locks
        self.served = served

    @classmethod
    def around(cls, graph: CompiledStateGraph[Any, Any, Any, Any], services: Services, locks: ThreadLocks) -> Self:
        parts = {name: part for name, part in vars(graph).items() if name != "__orig_class__"}
        return cls(services=services, locks=locks, **parts)

    def copy(self, update: dict[str, Any] | None = None) -> Self:
        """Servers put their own saver into a copy, and that one would know of no lock, erasure or pruning."""
        return super().copy({**(update or {}), "checkpointer": self.checkpointer})

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        run = self._check(input, config)
        arrival = self._admit(run)
        if run.has_photos:
            run = self._with_photos(run, arrival)
        with self.locks.hold(run.thread_id) as lease:
            chunks = super().stream(run.graph_input, self._for_turn(config, run, arrival, lease), **options | _FORCED)
            try:
                # `yield from` would pass a close on to the run.
                for chunk in chunks:  # noqa: UP028
                    yield chunk
            finally:
                deque(chunks, maxlen=0)

    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        run = self._check(input, config)
        arrival = await offload(self._admit, run)
        if run.has_photos:
            run = await offload(self._with_photos, run, arrival)
        run_graph = super().astream
        chunks: asyncio.Queue[Any] = asyncio.Queue()
        begun = False

        async def take_turn() -> None:
            nonlocal begun
            async with self.locks.ahold(run.thread_id) as lease:
                begun = True
                for_turn = self._for_turn(config, run, arrival, lease)
                async for chunk in run_graph(run.graph_input, for_turn, **options | _FORCED):
                    chunks.put_nowait(chunk)

        # In a task of its own, the turn and its lock do not depend on how, or whether, the stream is read.
        turn = asyncio.create_task(take_turn())
        turn.add_done_callback(lambda _: chunks.put_nowait(_END))
        try:
            while (chunk := await chunks.get()) is not _END:
                yield chunk
        except BaseException:
            if not begun:
                turn.cancel()
            await asyncio.shield(asyncio.gather(turn, return_exceptions=True))
            raise
        turn.result()

    def _check(self, given: Any, config: RunnableConfig | None) -> Checked:
        """The call's settings count over any that `with_config` bound."""
        bound, own = (self.config or {}).get("configurable", {}), (config or {}).get("configurable", {})
        return check(given, {"configurable": {**bound, **own}}, self.served)

    def _admit(self, run: Checked) -> Arrival:
        with self.services.database.connection() as conn:
            arrival = admit(conn, run.thread_id, run.user_id, self.services.clock.now())
        # The run may have waited in a server's queue, while replies were written or the customer was erased.
        earlier = self.served.arrival
        return earlier if earlier and earlier.user_id == arrival.user_id else arrival

    def _with_photos(self, run: Checked, arrival: Arrival) -> Checked:
        """Returns the run with its image blocks stored, and every attachment known to be the customer's."""
        incoming, database, now = cast(Incoming, run.incoming), self.services.database, self.services.clock.now()
        with database.connection() as conn:
            check_owner(conn, arrival.user_id, incoming.attachments)
        added = [add_photo(database, arrival.user_id, BytesIO(photo), now, epoch=arrival.epoch) for photo in run.photos]
        return replace(run, incoming=replace(incoming, attachments=(*incoming.attachments, *added)), photos=())

    def _for_turn(self, config: RunnableConfig | None, run: Checked, arrival: Arrival, lease: Lease) -> RunnableConfig:
        fence = Fence(lease.guard, arrival.user_id, arrival.epoch)
        turn = Turn(self.services, run.thread_id, fence, arrival.turns, run.incoming, run.on_text)
        ours = {
            "thread_id": run.thread_id,
            CONFIG_KEY_CHECKPOINTER: TurnSaver(cast(BaseCheckpointSaver[str], self.checkpointer), turn),
            # LangGraph would drop a message that comes under the last run's id.
            CONFIG_KEY_RESUMING: run.incoming is None,
        }
        return {**(config or {}), "configurable": {**(config or {}).get("configurable", {}), **ours}}
