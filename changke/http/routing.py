"""Declaring routes, and the guard that each of them stands behind."""

import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar
from urllib.parse import unquote

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.routing import Match
from starlette.types import Receive, Scope, Send

from changke.http.access import Access, admit
from changke.http.bodies import lingering, with_limit
from changke.http.errors import error_response
from changke.http.service import Service
from memory.errors import Busy
from memory.offload import offload

log = logging.getLogger("changke.http")

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

_MOST_WORKING = 512
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Declared:
    method: str
    path: str
    access: Access
    megabytes: int
    endpoint: Callable[..., Any]


@dataclass(frozen=True)
class Routes:
    """A decorator that declares a route, which cannot be done without saying who may call it."""

    declared: list[Declared] = field(default_factory=list)

    def __call__(self, method: str, path: str, access: Access, *, megabytes: int = 1) -> Callable[[Endpoint], Endpoint]:
        def declare(endpoint: Endpoint) -> Endpoint:
            self.declared.append(Declared(method, path, access, megabytes, endpoint))
            return endpoint

        return declare


class GuardedRoute(APIRoute):
    """Checks the caller before any of the body is read, and answers every fault in one shape."""

    def __init__(self, declared: Declared, service: Service) -> None:
        self.declared, self.service = declared, service
        endpoint = declared.endpoint
        if not inspect.iscoroutinefunction(endpoint):
            endpoint = _on_our_threads(endpoint, service)
        self._methods = ["GET", "HEAD"] if declared.method == "GET" else [declared.method]
        super().__init__(declared.path, endpoint, methods=self._methods)
        self._cors = CORSMiddleware(
            self._handle,
            allow_origins=service.settings.allowed_origins,
            allow_methods=("GET", "POST", "PUT", "DELETE"),
            allow_headers=("Authorization",),
            expose_headers=("Retry-After",),
        )

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        # An id may hold an escaped slash, which the server has already turned into a real one.
        raw_path = scope.get("raw_path") or b""
        if b"%2f" not in raw_path.lower():
            return super().matches(scope)
        match, found = super().matches({**scope, "path": raw_path.decode(errors="replace")})
        if match != Match.NONE:
            found["path_params"] = {name: unquote(value) for name, value in found["path_params"].items()}
        return match, found

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_listed = Request(scope).headers.get("origin") in self.service.settings.allowed_origins
        await (self._cors if is_listed else self._handle)(scope, receive, send)

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in self._methods:
            await lingering(super().handle, scope, receive, send)
        else:
            routes = (route for route in scope["app"].routes if isinstance(route, GuardedRoute))
            allowed = ", ".join(route.declared.method for route in routes if route.path == self.path)
            await error_response(HTTPException(405, f"use {allowed}", {"Allow": allowed}))(scope, receive, send)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            started = time.perf_counter()
            try:
                self._admit(request)
                response = await answer(with_limit(request, self.declared.megabytes))
            except ClientDisconnect:
                response = error_response(HTTPException(400, "the body was cut short"))
            except Exception as error:
                response = error_response(error)
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            self._account(response.status_code, time.perf_counter() - started)
            return response

        return guarded

    def _admit(self, request: Request) -> None:
        caller = request.state.caller = admit(request, self.declared.access, self.service.settings)
        if caller and caller.role == "customer":
            self.service.request_rate.spend(caller.id)

    def _account(self, status: int, seconds: float) -> None:
        """Under the route's pattern: a real path or query may hold a customer's id or words."""
        method, metrics = self.declared.method, self.service.metrics
        metrics.requests.labels(method, self.path_format, status).inc()
        metrics.request_seconds.labels(self.path_format).observe(seconds)
        # Pages and probes poll, which would drown everything else.
        level = logging.DEBUG if method == "GET" and status < 400 else logging.INFO
        fields = {"method": method, "route": self.path_format, "status": status, "ms": round(seconds * 1000, 1)}
        log.log(logging.WARNING if status >= 500 else level, "request", extra=fields)


def _on_our_threads(endpoint: Callable[..., Any], service: Service) -> Callable[..., Awaitable[Any]]:
    @wraps(endpoint)
    async def run(**arguments: Any) -> Any:
        if service.working >= _MOST_WORKING:
            raise Busy("the service is at its limit; try again shortly")
        service.working += 1
        try:
            return await offload(endpoint, **arguments)
        finally:
            service.working -= 1

    return run
