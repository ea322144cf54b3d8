"""Checking a run's input before the graph sees it, since even a refused run would be checkpointed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from langchain_core.messages import HumanMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from graph.blocks import blocks_of
from memory.business.attachments import check_count
from memory.errors import Forbidden, InvalidInput
from memory.session.sessions import Arrival
from memory.text.limits import checked_id, checked_text
from nodes.turn import Incoming

# LangGraph keeps keys that start with "__" out of checkpoints and traces.
CALL_KEY = "__changke_call"


@dataclass(frozen=True)
class Call:
    """What `Agent.chat` adds to a run."""

    message_id: str | None = None
    action_id: str | None = None
    on_text: Callable[[str], None] | None = None
    attachments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Served:
    """What a LangGraph server knows of a run. It is bound to the graph, since a client writes the run's config."""

    # The customer whose token made the run.
    customer: str | None = None
    # Stands in for a message's id, so that a run which the server tries again does nothing twice.
    run_id: str | None = None
    arrival: Arrival | None = None


NOT_SERVED = Served()


@dataclass(frozen=True)
class Checked:
    thread_id: str
    user_id: str | None
    incoming: Incoming | None
    on_text: Callable[[str], None] | None
    # What the graph is given: one user message, or a bare resume.
    graph_input: Any
    # The files in the message's image blocks, which are stored as attachments once the customer is known.
    photos: tuple[bytes, ...] = ()

    @property
    def has_photos(self) -> bool:
        return self.incoming is not None and bool(self.photos or self.incoming.attachments)


def check(given: Any, config: RunnableConfig, served: Served) -> Checked:
    configurable = config.get("configurable", {})
    if configurable.get("thread_id") is None:
        raise InvalidInput('a thread_id is required: pass {"configurable": {"thread_id": ...}}')
    thread_id = checked_id(str(configurable["thread_id"]), "thread_id")
    call = passed if isinstance(passed := configurable.get(CALL_KEY), Call) else Call()
    if isinstance(given, Command):
        if given.update or given.goto:
            raise Forbidden("a Command may only resume: the state is a view of the rows, and cannot be set")
        if given.resume is None:
            raise InvalidInput("a Command must hold a decision to resume with")
    if given is None or isinstance(given, Command):
        return Checked(thread_id, served.customer, None, call.on_text, given)
    if not isinstance(given, Mapping):
        raise InvalidInput("the input must have `messages`, and on a thread's first turn `user_id`")

    user_id = served.customer if given.get("user_id") in (None, "") else checked_id(given["user_id"], "user_id")
    if served.customer not in (None, user_id):
        raise Forbidden("this token is for another customer")
    message = _last_user_message(given.get("messages"))
    own_id = served.run_id if message.id is None else checked_id(message.id, "the message's id")
    # A message's own id is unique only within its thread; a message_id is unique for the customer.
    message_id = call.message_id or (own_id and f"{thread_id}:{own_id}")
    photos, unread = blocks_of(message)
    check_count(len(photos))
    text = checked_text(message.text, may_be_empty=bool(call.attachments or photos or unread))
    incoming = Incoming(
        text,
        own_id or call.message_id or str(uuid4()),
        message_id,
        call.action_id,
        bool(call.action_id),
        call.attachments,
        unread,
    )
    return Checked(
        thread_id, user_id, incoming, call.on_text, {"messages": [HumanMessage(text, id=incoming.id)]}, photos
    )


def _last_user_message(messages: Any) -> HumanMessage:
    """System and assistant messages from a client are never taken in."""
    try:
        converted = convert_to_messages(messages if isinstance(messages, list) else [messages])
    except (ValueError, TypeError, KeyError, NotImplementedError):
        raise InvalidInput("`messages` must be a list of messages") from None
    for message in reversed(converted):
        if isinstance(message, HumanMessage):
            return message
    raise InvalidInput("`messages` holds no user message")
