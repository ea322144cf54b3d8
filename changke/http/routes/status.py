"""How the service stands, and who the caller is."""

from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import uuid4

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from changke.demo import demo_customers
from changke.http.access import Access
from changke.http.routing import Routes
from changke.http.service import TheAgent, TheService, TheVisit
from changke.tokens import mint
from memory.business.audit import Actor
from memory.business.overview import backlog
from memory.customer.facts import Key
from memory.errors import Forbidden, Unavailable
from nodes.books import GUEST_PREFIX

GUEST_LIFETIME = timedelta(days=1)

routes = Routes()


@routes("GET", "/healthz", Access.PUBLIC)
def health(agent: TheAgent) -> dict[str, str]:
    with agent.services.database.connection() as conn:
        conn.execute("SELECT")
    return {"embeddings": agent.embeddings}


@routes("GET", "/metrics", Access.STAFF)
def metrics(visit: TheVisit) -> Response:
    waiting = None
    with suppress(Unavailable), visit.connection() as conn:
        waiting = backlog(conn, visit.now)
    return Response(visit.service.metrics.text(waiting), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@routes("GET", "/config", Access.PUBLIC)
def config(service: TheService, agent: TheAgent) -> dict[str, Any]:
    settings, shop = service.settings, agent.services.policy.shop
    return {
        "shop": shop.name,
        "language": shop.language,
        "auth": settings.secret is not None,
        "guests": settings.guests,
        "demo": settings.demo,
        "customers": _demo_customers() if settings.demo and settings.secret is None else [],
    }


@routes("GET", "/me", Access.OWNER)
async def me(visit: TheVisit) -> Actor:
    return visit.caller


@routes("POST", "/guests", Access.PUBLIC)
async def new_guest(request: Request, service: TheService) -> dict[str, str]:
    secret = service.settings.secret
    if not service.settings.guests or secret is None:
        raise Forbidden("this shop does not let guests in")
    service.guest_rate.spend(request.client.host if request.client else "")
    user_id = f"{GUEST_PREFIX}{uuid4()}"
    return {"token": mint(secret.get_secret_value(), "customer", user_id, GUEST_LIFETIME), "user_id": user_id}


@cache
def _demo_customers() -> list[dict[str, Any]]:
    return [
        customer.model_dump(exclude={"facts"}) | {"name": customer.facts[Key.NAME]} for customer in demo_customers()
    ]
