"""Who may call a route."""

from enum import Enum
from ipaddress import ip_address

from fastapi import Request

from changke.settings import Settings
from changke.tokens import authenticate
from memory.business.audit import Actor
from memory.errors import Forbidden


class Access(Enum):
    """The roles that are let in. The shop, which holds the secret, always is."""

    PUBLIC = ()
    # A customer for their own data alone, or staff for anybody's.
    OWNER = ("customer", "staff", "shop")
    # Things said in the customer's name, which staff may not say for them.
    CUSTOMER = ("customer", "shop")
    STAFF = ("staff", "shop")
    SHOP = ("shop",)


def admit(request: Request, access: Access, settings: Settings) -> Actor | None:
    """The caller, or None on a public route. A `user_id` in the path is checked here; other ids by their routes."""
    if settings.secret is None:
        _refuse_foreigners(request, settings.allowed_origins)
    if access is Access.PUBLIC:
        return None
    caller = authenticate(settings, request.headers.get("authorization"))
    if caller.role not in access.value:
        raise Forbidden(f"this route is not open to a {caller.role} token")
    if caller.role == "customer" and request.path_params.get("user_id", caller.id) != caller.id:
        raise Forbidden("this is another customer's data")
    return caller


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]").removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _refuse_foreigners(request: Request, allowed_origins: tuple[str, ...]) -> None:
    """With no secret, any web page could otherwise reach the service through the browser of whoever runs it."""
    host, port = _split(request.headers.get("host", ""))
    if not is_loopback(host) or (request.client and not is_loopback(request.client.host)):
        raise Forbidden("with no CHANGKE_SECRET, the service answers this machine alone, and only as localhost")
    origin = request.headers.get("origin")
    if origin is not None and origin not in allowed_origins:
        origin_host, origin_port = _split(origin.partition("://")[2])
        if not is_loopback(origin_host) or origin_port != port:
            raise Forbidden("this origin is not in CHANGKE_ALLOWED_ORIGINS")


def _split(authority: str) -> tuple[str, str]:
    host, _, port = authority.rpartition(":")
    return (host, port) if port.isdigit() else (authority, "")
