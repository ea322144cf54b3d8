"""Our routes and pages, in front of the server's own."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

from fastapi import FastAPI, Request
from starlette.requests import HTTPConnection
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from changke.background import Job
from changke.http import create_app
from changke.http.access import Access, admit
from changke.http.bodies import MEGABYTE
from changke.http.errors import error_response
from changke.server.copies import SWEEP_SECONDS, Copies
from changke.server.hosted import HostedAgent, hosted_agent, hosted_settings, open_hosted_agent
from memory.errors import CallerError, TooLarge
from memory.offload import offload

log = logging.getLogger("changke.server")

STUDIO_ORIGINS = ("https://smith.langchain.com", "https://eu.smith.langchain.com")
# Where agent-chat-ui runs on the developer's own machine. It may reach the demo shop's LangGraph API, and no more.
CHAT_UI_ORIGINS = ("http://localhost:3000", "http://127.0.0.1:3000")
# `langgraph dev` serves these to anybody: they dump a thread, empty the server, and deploy the project.
UNGUARDED = ("/internal/", "/deploy")

ours = create_app(open_hosted_agent, hosted_settings())


class Front:
    """Hands our routes to our own app, so that the server can shadow none, and guards the way to the rest."""

    def __init__(self, app: ASGIApp) -> None:
        self._server = app
        settings = hosted_settings()
        origins = (*settings.allowed_origins, *STUDIO_ORIGINS)
        self._strict = settings.model_copy(update={"allowed_origins": origins})
        self._api = settings.model_copy(
            update={"allowed_origins": origins + (CHAT_UI_ORIGINS if settings.demo else ())}
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app_for(scope)(scope, receive, send)

    def _app_for(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self._server
        if any(route.matches(scope)[0] != Match.NONE for route in ours.routes):
            return ours
        request = cast(Request, HTTPConnection(scope))
        try:
            if scope["path"].startswith(UNGUARDED):
                admit(request, Access.SHOP, self._strict)
            else:
                admit(request, Access.PUBLIC, self._api)
            if int(request.headers.get("content-length", 0)) > MEGABYTE:
                raise TooLarge("the body is larger than 1 MB")
        except CallerError as error:
            return error_response(error)
        return self._server


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    agent = await hosted_agent()
    try:
        agent.copies = await offload(_copies_of_this_server, agent, asyncio.get_running_loop())
        if agent.copies:
            agent.background.add(Job("server copies", agent.copies.sweep, SWEEP_SECONDS))
        async with ours.router.lifespan_context(ours):
            yield
    finally:
        await offload(agent.background.stop)


def _copies_of_this_server(agent: HostedAgent, loop: asyncio.AbstractEventLoop) -> Copies | None:
    if "aegra_api" in sys.modules:
        from changke.server.aegra_copies import AegraCopies

        return AegraCopies(agent)
    if "langgraph_runtime_inmem" in sys.modules:
        from changke.server.dev_copies import DevCopies

        return DevCopies(agent, loop)
    log.warning("erasure and expiry cannot reach this server's own copies of threads: set a thread TTL on it")
    return None


# The agent is left open at the end: a server drains its runs only after this lifespan is over.
app = FastAPI(title="Changke", openapi_url=None, lifespan=lifespan)
app.add_middleware(Front)
