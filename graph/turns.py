"""A compiled graph whose every run is one turn: checked, owned, alone on its thread, and checkpointed once."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any, Self, cast

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph

from graph.context import Context, checked_context
from graph.inputs import NOT_SERVED, Checked, Served, check
from graph.internals import ParentTask, parent_task, run_saver, run_settings
from graph.outlet import Outlet
from graph.saving import TurnSaver
from graph.subgraph import SUBGRAPH, Visit
from memory.business.attachments import add_photo, check_owner
from memory.db.checkpointer import Checkpointer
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
_NO_CHOICES = Context()


def saver_of(config: RunnableConfig) -> TurnSaver:
    """The turn rides on its saver, since any key of our own would be shown in debug streams."""
    return cast(TurnSaver, run_saver(config))


class TurnGraph(CompiledStateGraph[State, Context, Input, State]):
    """`invoke`, `batch` and the event streams all go through `stream` or `astream`.

    A turn that has begun is finished and stored, even if its stream is closed or its caller cancelled.
    """

    def __init__(
        self,
        *,
        services_for: Callable[[Context], Services],
        locks: ThreadLocks,
        served: Served = NOT_SERVED,
        **graph: Any,
    ) -> None:
        super().__init__(**graph)
        self.services_for = services_for
        self.locks = locks
        self.served = served

    @property
    def services(self) -> Services:
        return self.services_for(_NO_CHOICES)

    def copy(self, update: dict[str, Any] | None = None) -> Self:
        """Servers put their own saver into a copy, and that one would know of no lock, erasure or pruning."""
        return super().copy({**(update or {}), "checkpointer": self.checkpointer})

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        settings = self._settings(config)
        if (parent := parent_task(settings)) and parent.nests:
            yield from SUBGRAPH.stream(*self._visit(input, parent, options).arguments(settings, config), **options)
            return
        run, arrival, services = self._admit(check(input, settings, self.served, parent), options)
        with self.locks.hold(run.thread_id) as lease:
            saver, outlet = self._begin(run, arrival, services, lease)
            chunks = super().stream(run.graph_input, _for_turn(config, saver), **options | _FORCED)
            passed = (chunk for chunk in chunks if outlet.passes(chunk))
            try:
                # `yield from` would pass a close on to the run.
                for chunk in passed:  # noqa: UP028
                    yield chunk
            except GeneratorExit:
                deque(passed, maxlen=0)
                saver.commit()
                raise
            saver.commit()
        yield from outlet.held

    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        settings = self._settings(config)
        if (parent := parent_task(settings)) and parent.nests:
            arguments = self._visit(input, parent, options).arguments(settings, config)
            async for chunk in SUBGRAPH.astream(*arguments, **options):
                yield chunk
            return
        run, arrival, services = await offload(self._admit, check(input, settings, self.served, parent), options)
        run_graph = super().astream
        chunks: asyncio.Queue[Any] = asyncio.Queue()
        begun = False

        async def take_turn() -> None:
            nonlocal begun
            async with self.locks.ahold(run.thread_id) as lease:
                begun = True
                saver, outlet = self._begin(run, arrival, services, lease)
                async for chunk in run_graph(run.graph_input, _for_turn(config, saver), **options | _FORCED):
                    if outlet.passes(chunk):
                        chunks.put_nowait(chunk)
                await offload(saver.commit)
                for chunk in outlet.held:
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

    def _settings(self, config: RunnableConfig | None) -> dict[str, Any]:
        """The call's settings count over any that `with_config` bound."""
        return {**(self.config or {}).get("configurable", {}), **(config or {}).get("configurable", {})}

    def _visit(self, given: Any, parent: ParentTask, options: dict[str, Any]) -> Visit:
        return Visit(self, self.services, given, options.pop("context", None), parent.id)

    def _admit(self, run: Checked, options: dict[str, Any]) -> tuple[Checked, Arrival, Services]:
        # Only a context that is passed counts. A parent's has its own meaning for a field such as `model`.
        context = options.pop("context", None)
        services = self.services_for(checked_context(context) if context else _NO_CHOICES)
        with services.database.connection() as conn:
            arrival = admit(conn, run.thread_id, run.user_id, services.clock.now())
        # The run may have waited in a server's queue, while replies were written or the customer was erased.
        if (earlier := self.served.arrival) and earlier.user_id == arrival.user_id:
            arrival = earlier
        return self._with_photos(run, arrival) if run.has_photos else run, arrival, services

    def _with_photos(self, run: Checked, arrival: Arrival) -> Checked:
        """Returns the run with its image blocks stored, and every attachment known to be the customer's."""
        incoming, database, now = cast(Incoming, run.incoming), self.services.database, self.services.clock.now()
        with database.connection() as conn:
            check_owner(conn, arrival.user_id, incoming.attachments)
        added = [add_photo(database, arrival.user_id, BytesIO(photo), now, epoch=arrival.epoch) for photo in run.photos]
        return replace(run, incoming=replace(incoming, attachments=(*incoming.attachments, *added)), photos=())

    def _begin(self, run: Checked, arrival: Arrival, services: Services, lease: Lease) -> tuple[TurnSaver, Outlet]:
        fence = Fence(lease.guard, arrival.user_id, arrival.epoch)
        turn = Turn(services, run.thread_id, fence, arrival.turns, run.incoming, retry_id=run.retry_id)
        return TurnSaver(cast(Checkpointer, self.checkpointer), turn, run.call.subgraph), Outlet(turn)


def _for_turn(config: RunnableConfig | None, saver: TurnSaver) -> RunnableConfig:
    ours = {"thread_id": saver.turn.session_id, **run_settings(saver, resuming=saver.turn.incoming is None)}
    return {**(config or {}), "configurable": {**(config or {}).get("configurable", {}), **ours}}
