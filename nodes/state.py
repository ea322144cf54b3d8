"""The graph's state: JSON values only. Its keys are a stored format.

Everything but `messages` is a view of rows, written anew each turn. A checkpoint that is lost, forked or forged
therefore changes nothing that matters.
"""

from typing import Annotated, Any, NotRequired

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages

# Before Python 3.12, pydantic makes the schema for Studio's form only from this TypedDict.
from typing_extensions import TypedDict

Json = dict[str, Any]


class Input(TypedDict):
    user_id: NotRequired[str]
    messages: Annotated[list[AnyMessage], add_messages]


class State(TypedDict, total=False):
    user_id: str
    messages: Annotated[list[AnyMessage], add_messages]
    # What is remembered about the customer, with personal details masked.
    profile: dict[str, str]
    summary: str
    pins: list[dict[str, str]]
    # The last message's commands, and what the policy made of them.
    reading: Json
    plan: Json
    task: Json | None
    selected_order: str | None
    pending_action: Json | None
    # The fields of POST /chat for the last turn.
    reply: Json
    # How many of the session's turns this branch has seen. A fork from an earlier checkpoint has seen fewer.
    turns: int
