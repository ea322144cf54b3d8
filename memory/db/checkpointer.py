"""LangGraph's Postgres saver, for sync and async callers: one statement a call, no mutex, and a bounded history.

Rows keep the stock layout, so a stock saver (Aegra runs one) can carry on a thread that this one wrote, and the other
way round. Since old checkpoints go, it does not suit channels that are rebuilt from them, such as DeltaChannel.
"""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_serializable_checkpoint_metadata,
)
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.base import BasePostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from psycopg import Cursor
from psycopg.rows import DictRow
from psycopg.types.json import Json, Jsonb

from memory.db.database import Connection, Database
from memory.db.fence import FENCE_KEY, Fence
from memory.offload import offload

KEPT_CHECKPOINTS = 3

_LATEST = f"{PostgresSaver.SELECT_SQL} WHERE thread_id = %s AND checkpoint_ns = %s ORDER BY checkpoint_id DESC LIMIT 1"
_PUT = "SELECT save_checkpoint(%s, %s, %s, %s, %s, %s, %s, %b, %s) WHERE pass_fence(%s, %s, %s)"

# As in the stock saver, a task's first writes stand, and its interrupts, errors and resumes (idx < 0) are replaced.
_PUT_WRITES = """
    INSERT INTO checkpoint_writes
        (thread_id, checkpoint_ns, checkpoint_id, task_id, task_path, idx, channel, type, blob)
    SELECT %s, %s, %s, %s, %s, idx, channel, type, substr(%b::bytea, start + 1, size)
    FROM json_to_recordset(%s) AS part (idx integer, channel text, type text, start integer, size integer)
    WHERE (SELECT pass_fence(%s, %s, %s))
    ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id, task_id, idx) DO UPDATE
    SET channel = excluded.channel, type = excluded.type, blob = excluded.blob WHERE excluded.idx < 0
"""

_DELETE_THREADS = """
    WITH blobs AS (DELETE FROM checkpoint_blobs WHERE thread_id = ANY(%(ids)s)),
         writes AS (DELETE FROM checkpoint_writes WHERE thread_id = ANY(%(ids)s))
    DELETE FROM checkpoints WHERE thread_id = ANY(%(ids)s)
"""

# Their blobs go when the thread is next pruned or deleted.
_DELETE_RUNS = """
    WITH gone AS (
        DELETE FROM checkpoints WHERE metadata ->> 'run_id' = ANY(%s) RETURNING thread_id, checkpoint_ns, checkpoint_id
    )
    DELETE FROM checkpoint_writes WHERE (thread_id, checkpoint_ns, checkpoint_id) IN (SELECT * FROM gone)
"""


class Statement(NamedTuple):
    sql: str
    params: tuple[object, ...]

    def run(self, conn: Connection) -> None:
        """Reads no result, so that in a pipeline it needs no round trip of its own."""
        conn.cursor_for(self.sql).execute(self.sql, self.params, prepare=True)


def delete_checkpoints(conn: Connection, thread_ids: Iterable[str]) -> None:
    conn.execute(_DELETE_THREADS, {"ids": [str(thread_id) for thread_id in thread_ids]}, prepare=False)


class Checkpointer(PostgresSaver):
    def __init__(self, database: Database) -> None:
        # No pickle, and only LangGraph's list of safe types is rebuilt from a row.
        serde = JsonPlusSerializer(pickle_fallback=False, allowed_msgpack_modules=None)
        # PostgresSaver's own constructor only keeps a connection and a mutex, which _cursor() replaces.
        BasePostgresSaver.__init__(self, serde=serde)
        self.pipe = None
        self._database = database

    def setup(self) -> None:
        """The tables come from the migrations."""

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        where = config["configurable"]
        if get_checkpoint_id(config):
            return super().get_tuple(_with_text_id(config))
        with self._database.connection() as conn:
            rows = conn.repeat(_LATEST, (str(where["thread_id"]), where.get("checkpoint_ns", "")), binary=True)
        return self._load_checkpoint_tuple(rows[0]) if rows else None

    def list(self, config: RunnableConfig | None, **filters: Any) -> Iterator[CheckpointTuple]:
        # Read whole, so that a slow reader holds no connection.
        return iter(tuple(super().list(config and _with_text_id(config), **filters)))

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        with self._database.connection() as conn:
            self.storing(config, checkpoint, metadata).run(conn)
        where = config["configurable"]
        thread = {"thread_id": str(where["thread_id"]), "checkpoint_ns": where.get("checkpoint_ns", "")}
        return {"configurable": {**thread, "checkpoint_id": checkpoint["id"]}}

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        with self._database.connection() as conn:
            self.storing_writes(config, writes, task_id, task_path).run(conn)

    def storing(self, config: RunnableConfig, checkpoint: Checkpoint, metadata: CheckpointMetadata) -> Statement:
        """Returns what `put` would run, for a caller that commits it with rows of its own."""
        where = config["configurable"]
        thread_id, namespace = str(where["thread_id"]), where.get("checkpoint_ns", "")
        values = checkpoint["channel_values"]
        inline = {name: value for name, value in values.items() if isinstance(value, str | int | float | None)}
        # Unchanged blobs are offered too: a sweep may have deleted them since the turn read them.
        parts, blobs = self._pack(
            (name, value)
            for name, value in values.items()
            if name not in inline and name in checkpoint["channel_versions"]
        )
        ids = (thread_id, namespace, checkpoint["id"], where.get("checkpoint_id"))
        body = Jsonb({**checkpoint, "channel_values": inline})
        meta = Jsonb(get_serializable_checkpoint_metadata(config, metadata))
        return Statement(_PUT, (*ids, body, meta, Json(parts), blobs, KEPT_CHECKPOINTS, *_fence(config)))

    def storing_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str
    ) -> Statement:
        where = config["configurable"]
        ids = (str(where["thread_id"]), where.get("checkpoint_ns", ""), where["checkpoint_id"], task_id, task_path)
        # One statement cannot update a row twice, so of two writes to a special channel the last is kept.
        by_index = {WRITES_IDX_MAP.get(write[0], index): write for index, write in enumerate(writes)}
        parts, blobs = self._pack(by_index.values())
        indexed = [part | {"idx": index} for index, part in zip(by_index, parts, strict=True)]
        return Statement(_PUT_WRITES, (*ids, blobs, Json(indexed), *_fence(config)))

    def delete_thread(self, thread_id: str) -> None:
        with self._database.connection() as conn:
            delete_checkpoints(conn, [thread_id])

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        with self._database.connection() as conn:
            conn.execute(_DELETE_RUNS, [[str(run_id) for run_id in run_ids]])

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        # The LangGraph server has its own name for this strategy.
        super().prune(thread_ids, strategy="delete" if strategy == "delete_all" else strategy)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await offload(self.get_tuple, config)

    async def alist(self, config: RunnableConfig | None, **filters: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await offload(self.list, config, **filters):
            yield found

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await offload(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await offload(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await offload(self.delete_thread, thread_id)

    async def adelete_for_runs(self, run_ids: Sequence[str]) -> None:
        await offload(self.delete_for_runs, run_ids)

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        await offload(self.prune, thread_ids, strategy=strategy)

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[Cursor[DictRow]]:
        with self._database.connection() as conn, conn.cursor(binary=True) as cursor:
            yield cursor

    def _pack(self, values: Iterable[tuple[str, Any]]) -> tuple[Sequence[dict[str, str | int]], bytearray]:
        """All values as one run of bytes, and where each lies in it: cheaper to send than arrays."""
        parts = []
        blobs = bytearray()
        for channel, value in values:
            kind, blob = self.serde.dumps_typed(value)
            part: dict[str, str | int] = {"channel": channel, "type": kind, "start": len(blobs), "size": len(blob)}
            parts.append(part)
            blobs += blob
        return parts, blobs


def _fence(config: RunnableConfig) -> tuple[int, str, int] | tuple[None, None, None]:
    fence = config["configurable"].get(FENCE_KEY)
    return (fence.guard, fence.user_id, fence.epoch) if isinstance(fence, Fence) else (None, None, None)


def _with_text_id(config: RunnableConfig) -> RunnableConfig:
    """The LangGraph server passes thread ids as UUIDs."""
    where = config["configurable"]
    return {"configurable": {**where, "thread_id": str(where["thread_id"])}}
