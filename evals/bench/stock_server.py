"""The stock graph behind FastAPI and uvicorn, as Changke is, with one route and no checks."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from langchain_core.messages import HumanMessage
from pydantic import BaseModel

from changke.http.server import spare_the_collector
from changke.postgres.embedded import Urls
from evals.bench.contenders import empty_graph

DATABASE_VARIABLE = "STOCK_DATABASE_URL"


class Message(BaseModel):
    session_id: str
    message: str


def make_app() -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        url = os.environ[DATABASE_VARIABLE]
        with empty_graph(Urls(admin=url, service=url)) as stock:
            app.state.graph = stock.graph
            # The same setting as ours, so that it gives neither side an edge.
            spare_the_collector()
            yield

    app = FastAPI(lifespan=lifespan)

    @app.get("/healthz")
    def health() -> dict[str, str]:
        return {}

    @app.post("/chat")
    def chat(said: Message, request: Request) -> dict[str, str]:
        config = {"configurable": {"thread_id": said.session_id}}
        state = request.app.state.graph.invoke({"messages": [HumanMessage(said.message)]}, config)
        return {"answer": state["messages"][-1].text}

    return app
