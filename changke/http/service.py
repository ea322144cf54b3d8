"""What the routes share, and what one request is given."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import Depends, Request

from changke.agent import Agent
from changke.desk import Desk
from changke.http.limits import RateLimit, TurnQueue
from changke.http.metrics import Metrics
from changke.settings import Settings
from memory.business.audit import Actor
from memory.db.database import Connection
from memory.errors import Forbidden, NotFound
from memory.offload import offload

# More threads than this only contend for the interpreter, unless they are waiting on a model or on the shop.
TURNS_AT_ONCE = 48
# A chat page polls, so a customer makes many requests for each message.
REQUESTS_PER_MESSAGE = 10
GUESTS_PER_MINUTE = 30


class Service:
    def __init__(self, agent: Agent | Callable[[], Agent], settings: Settings) -> None:
        self.settings = settings
        self.metrics = Metrics()
        on_the_network = settings.model_concurrency if settings.has_model or settings.shop_url else 0
        self.turns = TurnQueue(settings.max_turns or TURNS_AT_ONCE + on_the_network, settings.max_queue)
        self.message_rate = RateLimit(settings.rate_limit)
        self.request_rate = RateLimit(settings.rate_limit * REQUESTS_PER_MESSAGE)
        self.guest_rate = RateLimit(GUESTS_PER_MINUTE)
        # Requests, other than turns, that hold a thread or wait for one.
        self.working = 0
        self._agent = agent

    async def agent(self) -> Agent:
        if not isinstance(self._agent, Agent):
            self._agent = await offload(self._agent)
        return self._agent


@dataclass(frozen=True)
class Visit:
    """A request from a known caller."""

    service: Service
    agent: Agent
    caller: Actor

    @property
    def desk(self) -> Desk:
        return Desk(self.agent, self.caller)

    @property
    def now(self) -> datetime:
        return self.agent.services.clock.now()

    def connection(self) -> AbstractContextManager[Connection]:
        return self.agent.services.database.connection()

    def check_owner(self, owner: str | None, what: str) -> None:
        """A customer gets one answer for a stranger's and for one that does not exist."""
        if self.caller.role == "customer" and owner != self.caller.id:
            raise Forbidden(f"this is not your {what}")

    def missing(self, what: str) -> NotFound:
        self.check_owner(None, what)
        return NotFound(f"no such {what}")


async def _service(request: Request) -> Service:
    service: Service = request.scope["route"].service
    return service


async def _visit(request: Request) -> Visit:
    service = await _service(request)
    return Visit(service, await service.agent(), request.state.caller)


async def _agent(request: Request) -> Agent:
    return await (await _service(request)).agent()


TheService = Annotated[Service, Depends(_service)]
TheAgent = Annotated[Agent, Depends(_agent)]
TheVisit = Annotated[Visit, Depends(_visit)]
