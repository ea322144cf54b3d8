"""One turn's view of the checkpointer: it commits the turn's rows and its checkpoint together, or neither."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointTuple, get_checkpoint_id

from graph.inputs import SubgraphCall
from memory.db.checkpointer import Checkpointer, Statement
from memory.db.fence import FENCE_KEY
from memory.errors import Conflict
from memory.offload import offload
from nodes.turn import Turn

# The thread is also the parent graph's, which may keep its own checkpoints in the same tables.
_UNDER_A_PARENT = {"checkpoint_ns": "changke"}


class TurnSaver(BaseCheckpointSaver[str]):
    """A run that fails leaves the last checkpoint standing, so that its proposal can still be answered."""

    def __init__(self, saver: Checkpointer, turn: Turn, subgraph: SubgraphCall | None) -> None:
        # The base constructor would only check this serde again, which is slow for every turn.
        self.serde = saver.serde
        self._saver = saver
        self._subgraph = subgraph
        self._has_started = False
        self._statements: list[Statement] = []
        self.turn = turn
        self.is_whole = False

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        found = self._saver.get_tuple(self._placed(config))
        # On a fork, LangGraph goes on to ask for the latest checkpoint too.
        if not self._has_started:
            self._has_started = True
            self._start_from(found, addressed=bool(get_checkpoint_id(config)))
        return found

    def _start_from(self, found: CheckpointTuple | None, *, addressed: bool) -> None:
        if found is None and self.turn.incoming is None:
            raise Conflict("this thread has nothing to resume: send a message")
        values = found.checkpoint["channel_values"] if found else {}
        if "turns" in values:
            self.turn.forked = values["turns"] < self.turn.arrived_after
        else:
            # The checkpoint was pruned, or is from before turns were counted.
            self.turn.forked = addressed and not values.get("pending_action")
        if found and self._subgraph and values.get("pending_action"):
            _refuse_a_rival(self._subgraph, found.metadata)

    def put(self, config: RunnableConfig, checkpoint: Checkpoint, metadata: Any, new_versions: Any) -> RunnableConfig:
        if self._subgraph:
            metadata = {**metadata, "parent_task": self._subgraph.task, "caller": self._subgraph.caller}
        if self.is_whole:
            self._statements.append(self._saver.storing(self._placed(config), checkpoint, metadata))
        return config

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if self.is_whole:
            self._statements.append(self._saver.storing_writes(self._placed(config), writes, task_id, task_path))

    def commit(self) -> None:
        turn = self.turn
        if not self.is_whole:
            return
        # A pipeline is one transaction too, with no round trips to begin and end it. Other writes may count their rows,
        # which in a pipeline are not known yet.
        with turn.services.database.connection() as conn, conn.transaction() if turn.writes else conn.pipeline():
            if turn.store:
                turn.store(conn)
            for statement in self._statements:
                statement.run(conn)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await offload(self.get_tuple, config)

    async def aput(self, *arguments: Any, **keywords: Any) -> RunnableConfig:
        return self.put(*arguments, **keywords)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self.put_writes(config, writes, task_id, task_path)

    def get_next_version(self, current: str | None, channel: None) -> str:
        return self._saver.get_next_version(current, channel)

    def _placed(self, config: RunnableConfig) -> RunnableConfig:
        place = _UNDER_A_PARENT if self._subgraph else {}
        return {**config, "configurable": {**config["configurable"], **place, FENCE_KEY: self.turn.fence}}


def _refuse_a_rival(call: SubgraphCall, paused_by: Mapping[str, Any]) -> None:
    """A parent's task shows one interrupt. A second proposal from it could take the answer meant for the first."""
    if paused_by.get("parent_task") == call.task and paused_by.get("caller") != call.caller:
        raise Conflict("another call from this node is waiting for the customer's decision: make one call at a time")
