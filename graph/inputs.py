"""Checking a run's input before the graph sees it, since even a refused run would be checkpointed."""

from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any
from uuid import NAMESPACE_OID, uuid4, uuid5

from langchain_core.messages import HumanMessage, convert_to_messages
from langgraph.types import Command
from pydantic import BaseModel

from graph.blocks import blocks_of, text_of
from graph.internals import ParentTask
from memory.business.attachments import check_count
from memory.errors import Forbidden, InvalidInput
from memory.session.sessions import Arrival
from memory.text.limits import checked_id, checked_text
from nodes.turn import Incoming

# LangGraph keeps keys that start with "__" out of checkpoints and traces.
CALL_KEY = "__changke_call"
# LangChain starts an id with this when it makes one up, which it does anew each time the caller's code runs.
_MADE_UP = "lc_"


@dataclass(frozen=True)
class SubgraphCall:
    """Where in a parent graph a turn was asked for. All of it is the same when the parent's node runs again."""

    task: str
    caller: str
    step: str


@dataclass(frozen=True)
class Call:
    """What `Agent.chat`, or the subgraph, adds to a run."""

    message_id: str | None = None
    action_id: str | None = None
    attachments: tuple[str, ...] = ()
    subgraph: SubgraphCall | None = None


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
    call: Call
    # Stands in for the id of a message that has none, when the same run may come again.
    retry_id: str | None
    # What the graph is given: one user message, or a bare resume.
    graph_input: Any
    # The files in the message's image blocks, which are stored as attachments once the customer is known.
    photos: tuple[bytes, ...] = ()

    @property
    def has_photos(self) -> bool:
        return self.incoming is not None and bool(self.photos or self.incoming.attachments)


def check(given: Any, configurable: Mapping[str, Any], served: Served, parent: ParentTask | None = None) -> Checked:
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
        retry_id = _retry_id(given and given.resume, call, served, parent)
        return Checked(thread_id, served.customer, None, call, retry_id, given)
    if (fields := fields_of(given)) is None:
        raise InvalidInput("the input must have `messages`, and on a thread's first turn `user_id`")

    named = fields.get("user_id")
    if named in (None, ""):
        # A parent graph whose state has no such key names the customer in its config. A server puts its caller there.
        named = (configurable.get("user_id") or None) if served is NOT_SERVED else served.customer
    user_id = None if named is None else checked_id(named, "user_id")
    if served.customer not in (None, user_id):
        raise Forbidden("this token is for another customer")
    message = _last_user_message(fields.get("messages"))
    retry_id = _retry_id(message.content, call, served, parent)
    if message.id is None or (parent and message.id.startswith(_MADE_UP)):
        own_id = None if call.message_id else retry_id
    else:
        own_id = checked_id(message.id, "the message's id")
    # A message's own id is unique only within its thread; a message_id is unique for the customer.
    message_id = call.message_id or (own_id and f"{thread_id}:{own_id}")
    photos, unread = blocks_of(message)
    check_count(len(photos))
    text = checked_text(text_of(message), may_be_empty=bool(call.attachments or photos or unread))
    incoming = Incoming(
        text,
        own_id or call.message_id or str(uuid4()),
        message_id,
        call.action_id,
        bool(call.action_id),
        call.attachments,
        unread,
    )
    graph_input = {"messages": [HumanMessage(text, id=incoming.id)]}
    return Checked(thread_id, user_id, incoming, call, retry_id, graph_input, photos)


def fields_of(given: Any) -> Mapping[str, Any] | None:
    """Returns an input's fields. A parent graph's state may be a model or a dataclass."""
    if isinstance(given, Mapping):
        return given
    return vars(given) if isinstance(given, BaseModel) or (is_dataclass(given) and hasattr(given, "__dict__")) else None


def _retry_id(said: object, call: Call, served: Served, parent: ParentTask | None) -> str | None:
    """Returns an id that is the same when a server tries this run again, or a parent's node runs again."""
    if call.subgraph:
        return call.subgraph.step
    if parent:
        return str(uuid5(NAMESPACE_OID, ascii((parent.id, parent.number_call(), said))))
    return served.run_id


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
