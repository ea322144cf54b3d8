"""Every use of LangGraph's private parts. Read this file against a new minor version before raising the pin."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_RESUMING,
    CONFIG_KEY_SCRATCHPAD,
    CONFIG_KEY_TASK_ID,
    NULL_TASK_ID,
    RESUME,
)
from langgraph._internal._runnable import RunnableCallable
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Interrupt

from memory.offload import offload

Result = TypeVar("Result")


@dataclass(frozen=True)
class ParentTask:
    """The node or tool of another graph that a run is called from."""

    configurable: Mapping[str, Any]
    # LangGraph takes the run for a subgraph, whose interrupts pause the parent. Otherwise it stands alone.
    nests: bool

    @property
    def id(self) -> str:
        return str(self.configurable[CONFIG_KEY_TASK_ID])

    def number_call(self) -> int:
        """Returns how many graphs the task has called so far. The count starts again when the task runs again."""
        return int(self.configurable[CONFIG_KEY_SCRATCHPAD].subgraph_counter())


def parent_task(configurable: Mapping[str, Any]) -> ParentTask | None:
    """Returns the task that a run with these settings is called from, which the context knows if they do not."""
    if CONFIG_KEY_TASK_ID in configurable:
        return ParentTask(configurable, nests=True)
    ambient = (var_child_runnable_config.get() or {}).get("configurable", {})
    return ParentTask(ambient, nests="thread_id" not in configurable) if CONFIG_KEY_TASK_ID in ambient else None


def run_settings(saver: BaseCheckpointSaver[str], *, resuming: bool) -> dict[str, Any]:
    """Returns the `configurable` keys that give one run a saver of its own, and say whether it resumes.

    Left to guess, LangGraph would drop a message that comes under the last run's id.
    """
    return {CONFIG_KEY_CHECKPOINTER: saver, CONFIG_KEY_RESUMING: resuming}


def run_saver(config: RunnableConfig) -> Any:
    return config["configurable"][CONFIG_KEY_CHECKPOINTER]


def parts_of(graph: CompiledStateGraph[Any, Any, Any, Any]) -> dict[str, Any]:
    """Returns the keywords that make the same graph as an instance of a subclass."""
    return {name: part for name, part in vars(graph).items() if name != "__orig_class__"}


def pause(value: object) -> NoReturn:
    """`interrupt`, but deaf to any answer that the run already holds."""
    raise GraphInterrupt((Interrupt.from_ns(value, get_config()["configurable"]["checkpoint_ns"]),))


def spend_resume(configurable: Mapping[str, Any]) -> None:
    """Blank the answer that a subgraph was resumed with.

    LangGraph keeps it on the outermost graph's checkpoint. If that graph is then run with no input, the old answer is
    given to the subgraph's next interrupt.
    """
    outermost = {"thread_id": configurable["thread_id"], "checkpoint_id": configurable["checkpoint_map"][""]}
    where: RunnableConfig = {"configurable": {**outermost, "checkpoint_ns": ""}}
    configurable[CONFIG_KEY_CHECKPOINTER].put_writes(where, [(RESUME, None)], NULL_TASK_ID)


def untraced(name: str, function: Callable[..., Result]) -> Runnable[Any, Result]:
    """Returns a runnable that makes no span of its own, for a function that never blocks."""
    return RunnableCallable(function, name=name, trace=False)


def blocking_node(name: str, run: Callable[[Any, RunnableConfig], Any]) -> Runnable[Any, Any]:
    """Returns a node with one body for all callers. Async ones run it on our threads, and so starve nobody."""

    async def run_async(state: Any, config: RunnableConfig) -> Any:
        work = asyncio.ensure_future(offload(run, state, config))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            # A thread cannot be stopped, and the turn must keep its lock for as long as it may still write.
            await asyncio.wait([work])
            raise

    return RunnableCallable(run, run_async, name=name, trace=False)
