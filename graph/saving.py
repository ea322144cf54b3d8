"""One turn's view of the checkpointer: it writes behind the turn's fence, and never half a turn."""

from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointTuple

from memory.db.fence import FENCE_KEY
from memory.errors import Conflict
from memory.offload import offload
from nodes.turn import Turn


class TurnSaver(BaseCheckpointSaver[str]):
    """A run that fails leaves the last checkpoint standing, so that its proposal can still be answered."""

    def __init__(self, saver: BaseCheckpointSaver[str], turn: Turn) -> None:
        # The base constructor would only check this serde again, which is slow for every turn.
        self.serde = saver.serde
        self._saver = saver
        self.turn = turn
        self.is_whole = False

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        found = self._saver.get_tuple(config)
        if found is None and self.turn.incoming is None:
            raise Conflict("this thread has nothing to resume: send a message")
        return found

    def put(self, config: RunnableConfig, checkpoint: Checkpoint, metadata: Any, new_versions: Any) -> RunnableConfig:
        return self._saver.put(self._fenced(config), checkpoint, metadata, new_versions) if self.is_whole else config

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if self.is_whole:
            self._saver.put_writes(self._fenced(config), writes, task_id, task_path)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await offload(self.get_tuple, config)

    async def aput(self, *arguments: Any, **keywords: Any) -> RunnableConfig:
        return await offload(self.put, *arguments, **keywords)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await offload(self.put_writes, config, writes, task_id, task_path)

    def get_next_version(self, current: str | None, channel: None) -> str:
        return self._saver.get_next_version(current, channel)

    def _fenced(self, config: RunnableConfig) -> RunnableConfig:
        return {**config, "configurable": {**config["configurable"], FENCE_KEY: self.turn.fence}}
