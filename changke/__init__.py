"""Changke: a customer-service agent that never asks twice, and changes an order only after a clear yes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from changke.agent import Agent, open_agent
    from memory.errors import CallerError, ChangkeError, Unavailable
    from nodes.reply import Reply

__all__ = ["Agent", "CallerError", "ChangkeError", "Reply", "Unavailable", "open_agent"]

_HOMES = {"Agent": "changke.agent", "open_agent": "changke.agent", "Reply": "nodes.reply"}


def __getattr__(name: str) -> Any:
    # Importing LangGraph takes a second, which `changke --help` should not have to wait for.
    if name not in __all__:
        raise AttributeError(f"module 'changke' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "memory.errors")), name)
