"""The one agent of a server's process. A server loads each part's file on its own, so they meet here."""

import threading
from functools import cache

from changke.agent import Agent
from changke.extensions import extended_settings, open_extended
from changke.server.copies import Copies
from changke.settings import Settings
from memory.offload import offload

_opening = threading.Lock()


class HostedAgent(Agent):
    """Its erasure also reaches what the server has kept."""

    copies: Copies | None = None

    def forget(self, user_id: str) -> None:
        super().forget(user_id)
        if self.copies:
            self.copies.sweep(at_once=user_id)


@cache
def hosted_settings() -> Settings:
    return extended_settings()


@cache
def _open() -> HostedAgent:
    return open_extended(HostedAgent, hosted_settings())


def open_hosted_agent() -> HostedAgent:
    with _opening:
        return _open()


async def hosted_agent() -> HostedAgent:
    return await offload(open_hosted_agent)
