"""What the auth handlers tell the graph factory: who called, and how things stood when their run was made."""

from collections.abc import Mapping
from typing import Any

from langgraph_sdk.auth.types import BaseUser, MinimalUserDict

from memory.business.audit import Actor
from memory.errors import Forbidden
from memory.session.sessions import Arrival

# In a run's `configurable`.
ARRIVAL_KEY = "__changke_arrival"
_SHOP = "shop"
# No customer's id can then pass for the shop, or for the "system" that owns a server's assistants.
_CUSTOMER = "customer:"


def user_for(caller: Actor) -> MinimalUserDict:
    if caller.role == "staff":
        raise Forbidden("the LangGraph API is not open to a staff token")
    return {"identity": _CUSTOMER + caller.id if caller.role == "customer" else _SHOP}


def customer_of(user: BaseUser | None) -> str | None:
    """None for the shop. Aegra lets everybody in when it cannot load the handlers, so any other user is refused."""
    identity = user.identity if user else ""
    if identity.startswith(_CUSTOMER):
        return identity.removeprefix(_CUSTOMER)
    if identity != _SHOP:
        raise Forbidden("the server did not authenticate this call: check `auth` in langgraph.json")
    return None


def arrival_in(configurable: Mapping[str, Any]) -> Arrival | None:
    match configurable.get(ARRIVAL_KEY):
        case {"user_id": str(user_id), "turns": int(turns), "epoch": int(epoch)}:
            return Arrival(user_id, turns, epoch)
    return None
