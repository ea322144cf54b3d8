"""Who may do what on the LangGraph API. Whatever is not named here is the shop's alone."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from langgraph.types import Command
from langgraph_sdk import Auth

from changke.http.errors import failure_of
from changke.http.limits import RateLimit
from changke.server.callers import ARRIVAL_KEY, customer_of, user_for
from changke.server.hosted import hosted_settings
from changke.server.threads import check_owner, claim
from changke.tokens import authenticate
from graph.context import Context
from graph.inputs import Served, check
from memory.errors import ChangkeError, Forbidden

GRAPH_ID = "changke"

Event = dict[str, Any]
Filter = dict[str, Any] | None

auth = Auth()
_run_rate = RateLimit(hosted_settings().rate_limit)


@auth.authenticate
async def identify(headers: Mapping[bytes, bytes] | Mapping[str, str]) -> Auth.types.MinimalUserDict:
    with _as_http_errors():
        return user_for(authenticate(hosted_settings(), _authorization(headers)))


@auth.on
async def authorise(ctx: Auth.types.AuthContext, value: Event) -> Filter:
    with _as_http_errors():
        customer = customer_of(ctx.user)
        if ctx.resource == "threads":
            return await _on_thread(ctx.action, value, customer, {"owner": ctx.user.identity} if customer else None)
        if customer and not (ctx.resource == "assistants" and ctx.action in ("read", "search")):
            raise Forbidden(f"a customer may not {ctx.action} {ctx.resource}")
        return None


async def _on_thread(action: str, event: Event, customer: str | None, own: Filter) -> Filter:
    thread_id = event.get("thread_id") and str(event["thread_id"])
    if customer and thread_id:
        await check_owner(thread_id, customer)
    if action == "create":
        await _on_create(event, thread_id, customer)
    elif action == "delete" and "run_id" in event:
        raise Forbidden("runs show erasure what to clear, so they go only with their thread")
    elif action == "create_run":
        # `langgraph dev` nests the request, and takes a filter. Aegra does neither: it checks the owner itself.
        await _on_run(event.get("kwargs", event), thread_id, customer)
        own = own if "kwargs" in event else None
    if own and action != "search" and isinstance(event.get("metadata"), dict):
        event["metadata"].update(own)
    return own


async def _on_create(event: Event, thread_id: str | None, customer: str | None) -> None:
    if "if_exists" not in event:
        raise Forbidden("a thread cannot be copied: the copy would belong to no session, and no erasure would find it")
    # With its graph named, a thread shows the state of a session that began at /chat.
    if event.get("metadata") is None:
        event["metadata"] = {}
    event["metadata"].setdefault("graph_id", GRAPH_ID)
    if customer and thread_id:
        await claim(thread_id, customer)


async def _on_run(run: Event, thread_id: str | None, customer: str | None) -> None:
    """Refuse now what the graph would refuse, so that the caller gets a status and the server keeps nothing."""
    if customer:
        _run_rate.spend(customer)
        if run.get("webhook"):
            raise Forbidden("a customer may not name a webhook")
        if chosen := _chosen_settings(run):
            raise Forbidden(f"a customer may not set {', '.join(chosen)}")
    if thread_id is None or "input" not in run:
        return
    command = run.get("command")
    given = Command(**{key: command.get(key) for key in ("update", "goto", "resume")}) if command else run["input"]
    checked = check(given, {"thread_id": thread_id}, Served(customer))
    arrival = await claim(thread_id, checked.user_id)
    config = run["config"] = run.get("config") or {}
    if isinstance(configurable := config.setdefault("configurable", {}), dict):
        configurable[ARRIVAL_KEY] = arrival._asdict()


def _chosen_settings(run: Event) -> list[str]:
    """Returns the fields of the context that a run sets. A server takes them from `configurable` too."""
    places = (run.get("context"), (run.get("config") or {}).get("configurable"))
    return [name for name in Context.model_fields if any(isinstance(place, dict) and name in place for place in places)]


def _authorization(headers: Mapping[Any, Any]) -> str:
    """Returns the Authorization header. agent-chat-ui can send a token only as its API key, so that stands in."""

    def header(name: str) -> str:
        # `langgraph dev` gives bytes, and Aegra text.
        return str(headers.get(name) or headers.get(name.encode(), b"").decode("latin-1"))

    return header("authorization") or f"Bearer {header('x-api-key')}"


@contextmanager
def _as_http_errors() -> Iterator[None]:
    try:
        yield
    except ChangkeError as error:
        failure = failure_of(error)
        raise Auth.exceptions.HTTPException(failure.status, failure.message, failure.headers) from None
