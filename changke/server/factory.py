"""The graph and its checkpointer, as a server asks for them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException
from langchain_core.runnables import RunnableConfig
from langgraph.types import Checkpointer
from langgraph_sdk.runtime import ServerRuntime

from changke.server.callers import arrival_in, customer_of
from changke.server.hosted import hosted_agent
from changke.server.threads import check_owner
from graph.context import Context
from graph.inputs import Served
from graph.turns import TurnGraph
from memory.errors import Forbidden


async def make_graph(config: RunnableConfig, runtime: ServerRuntime[Context]) -> TurnGraph:
    """Called for each run and each look at a state. What it checks holds even where a server skips a handler."""
    graph = (await hosted_agent()).graph
    if runtime.access_context == "assistants.read":
        return graph
    configurable = config.get("configurable", {})
    try:
        if customer := customer_of(runtime.user):
            if runtime.access_context == "threads.update":
                raise Forbidden("a customer may not update a thread's state")
            await check_owner(str(configurable["thread_id"]), customer)
    except Forbidden as error:
        raise HTTPException(403, str(error)) from None
    run_id = configurable.get("run_id")
    return graph.copy({"served": Served(customer, run_id and str(run_id), arrival_in(configurable))})


@asynccontextmanager
async def open_checkpointer() -> AsyncIterator[Checkpointer]:
    yield (await hosted_agent()).graph.checkpointer
