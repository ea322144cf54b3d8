"""What `langgraph dev` keeps: runs, threads and replayable streams in memory, the first two pickled every 10 s."""

import asyncio
from datetime import datetime
from typing import Any

from langgraph_runtime_inmem.database import GLOBAL_STORE
from langgraph_runtime_inmem.inmem_stream import get_stream_manager

from changke.agent import Agent
from changke.server.callers import arrival_in
from changke.server.copies import KEPT_METADATA, UNFINISHED, Copies

_LOOP_SECONDS = 30
_ERASURES = "SELECT id, user_id, epoch FROM sessions JOIN erasures USING (user_id) WHERE id = ANY(%s)"


class DevCopies(Copies):
    def __init__(self, agent: Agent, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(agent)
        self._loop = loop

    def _drop_runs(self, *, expired_before: datetime, erased_before: datetime, at_once: str | None) -> None:
        runs = [run for run in list(GLOBAL_STORE["runs"]) if run["status"] not in UNFINISHED]
        with self._database.connection() as conn:
            erasures = {row["id"]: row for row in conn.execute(_ERASURES, [[str(run["thread_id"]) for run in runs]])}

        def is_stale(run: dict[str, Any]) -> bool:
            arrival, erasure = arrival_in(run["kwargs"]["config"]["configurable"]), erasures.get(str(run["thread_id"]))
            if erasure and (arrival is None or arrival.epoch != erasure["epoch"]):
                return bool(run["updated_at"] < erased_before or erasure["user_id"] == at_once)
            return bool(run["updated_at"] < expired_before)

        # The server changes its lists on its loop, with no lock.
        asyncio.run_coroutine_threadsafe(_drop(list(filter(is_stale, runs))), self._loop).result(_LOOP_SECONDS)


async def _drop(stale: list[dict[str, Any]]) -> None:
    run_ids, thread_ids = {run["run_id"] for run in stale}, {run["thread_id"] for run in stale}
    runs = GLOBAL_STORE["runs"] = [run for run in GLOBAL_STORE["runs"] if run["run_id"] not in run_ids]
    carried_on = {run["thread_id"] for run in runs if run["status"] == "success"}
    for thread in GLOBAL_STORE["threads"]:
        if thread["thread_id"] in thread_ids:
            thread["metadata"] = {key: value for key, value in thread["metadata"].items() if key in KEPT_METADATA}
            thread["config"] = {}
            if thread["thread_id"] not in carried_on:
                thread.update(values=None, interrupts={}, error=None)
                thread["status"] = "busy" if thread["status"] == "busy" else "idle"

    # This also finds the streams of deleted threads, which the server would keep for good.
    kept = {run["run_id"] for run in runs}
    for streams in get_stream_manager().message_stores.values():
        for run_id in streams.keys() - kept:
            del streams[run_id]
