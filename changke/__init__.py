"""Changke: a customer-service agent that never asks twice, and changes an order only after a clear yes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from changke.shadowing import refuse_shadows

refuse_shadows()

if TYPE_CHECKING:
    from changke.agent import Agent as Agent
    from changke.agent import open_agent as open_agent
    from changke.agent_memory import Memory as Memory
    from changke.agent_memory import MemoryContext as MemoryContext
    from changke.desk import Desk as Desk
    from changke.http.app import create_app as create_app
    from changke.tasks import Call as Call
    from changke.tasks import Task as Task
    from changke.tokens import mint as mint
    from graph.context import Context as Context
    from memory.business.audit import Actor as Actor
    from memory.customer.facts import Fact as Fact
    from memory.customer.search import Hit as Hit
    from memory.errors import BadSetting as BadSetting
    from memory.errors import Busy as Busy
    from memory.errors import CallerError as CallerError
    from memory.errors import ChangkeError as ChangkeError
    from memory.errors import Conflict as Conflict
    from memory.errors import Forbidden as Forbidden
    from memory.errors import InvalidInput as InvalidInput
    from memory.errors import NotFound as NotFound
    from memory.errors import Refused as Refused
    from memory.errors import TooLarge as TooLarge
    from memory.errors import Unavailable as Unavailable
    from nodes.reply import Choice as Choice
    from nodes.reply import ProductCard as ProductCard
    from nodes.reply import Reply as Reply
    from nodes.reply import Source as Source
    from nodes.state import State as State

_EXPORTS = {
    "changke.agent": "Agent open_agent",
    "changke.agent_memory": "Memory MemoryContext",
    "changke.desk": "Desk",
    "changke.http.app": "create_app",
    "changke.tasks": "Call Task",
    "changke.tokens": "mint",
    "graph.context": "Context",
    "memory.business.audit": "Actor",
    "memory.customer.facts": "Fact",
    "memory.customer.search": "Hit",
    "memory.errors": (
        "BadSetting Busy CallerError ChangkeError Conflict Forbidden InvalidInput NotFound Refused TooLarge Unavailable"
    ),
    "nodes.reply": "Choice ProductCard Reply Source",
    "nodes.state": "State",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        # Importing LangGraph takes a second, which `changke --help` should not have to wait for.
        if name not in _HOMES:
            raise AttributeError(f"module 'changke' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
