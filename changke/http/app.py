"""The application: every route, around one agent."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI

from changke.agent import Agent
from changke.http.errors import error_response
from changke.http.routes import (
    answers,
    attachments,
    chat,
    conversations,
    customers,
    pages,
    sessions,
    shop,
    staff,
    status,
)
from changke.http.routing import GuardedRoute
from changke.http.service import Service
from changke.settings import Settings, load_settings
from memory.errors import NotFound


def create_app(agent: Agent | Callable[[], Agent], settings: Settings | None = None) -> FastAPI:
    """The service for an agent, or for the one that a function gives when it is first needed. It is never closed here.

    Each route guards itself and there is no middleware, so another server can add its own routes to this app.
    """
    service = Service(agent, settings or (agent.settings if isinstance(agent, Agent) else load_settings()))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await service.turns.drain()

    app = FastAPI(title="Changke", openapi_url=None, redirect_slashes=False, lifespan=lifespan)
    for module in (chat, attachments, sessions, customers, staff, conversations, answers, shop, status, pages):
        app.router.routes.extend(GuardedRoute(declared, service) for declared in module.routes.declared)
    app.router.default = error_response(NotFound("there is no such route"))
    return app
