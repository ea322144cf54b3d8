"""One shape for every error: {"error": {"code", "message"}}."""

import logging
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from changke.http.limits import RateLimited
from changke.tokens import Unauthenticated
from memory.business.shop import ShopRefused
from memory.errors import ChangkeError, Conflict, Forbidden, InvalidInput, NotFound, TooLarge, Unavailable
from memory.text.normalize import clean

log = logging.getLogger("changke.http")

RETRY_SECONDS = 2
_FAULTS_SHOWN = 5
_STATUSES: dict[type[ChangkeError], int] = {
    Unauthenticated: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    ShopRefused: 409,
    TooLarge: 413,
    InvalidInput: 422,
    RateLimited: 429,
    Unavailable: 503,
}


@dataclass(frozen=True)
class Failure:
    status: int
    code: str
    message: str
    headers: dict[str, str] = field(default_factory=dict)
    cause: str | None = None

    @property
    def body(self) -> dict[str, Any]:
        return {
            "error": {"code": self.code, "message": clean(self.message)} | ({"cause": self.cause} if self.cause else {})
        }


def error_response(error: Exception) -> JSONResponse:
    failure = failure_of(error)
    return JSONResponse(failure.body, failure.status, failure.headers)


def failure_of(error: Exception) -> Failure:
    """What the caller is told. An error that nobody raised on purpose is logged, and told to nobody."""
    if isinstance(error, RequestValidationError):
        return Failure(422, InvalidInput.code, "; ".join(map(_described, error.errors()[:_FAULTS_SHOWN])))
    if isinstance(error, HTTPException):
        # FastAPI wraps whatever goes wrong while it reads a body.
        if isinstance(error.__cause__, TooLarge):
            return failure_of(error.__cause__)
        return Failure(
            error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, {**(error.headers or {})}
        )
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return Failure(
                status,
                error.code,
                _message(error),
                _headers(error),
                error.cause if isinstance(error, Conflict) else None,
            )
    log.error("unexpected error", exc_info=error)
    return Failure(500, "internal_error", "something went wrong on our side; the service's log says where")


def _message(error: ChangkeError) -> str:
    # The driver's own words name the database's host or socket, which is no customer's business.
    return "the database cannot be reached" if error.code == "database_unavailable" else str(error)


def _headers(error: ChangkeError) -> dict[str, str]:
    if isinstance(error, RateLimited):
        return {"Retry-After": str(error.retry_seconds)}
    if isinstance(error, Unavailable):
        return {"Retry-After": str(RETRY_SECONDS)}
    return {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthenticated) else {}


def _described(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not JSON: {fault['ctx']['error']}"
    if isinstance(fault.get("input"), bytes):
        return "send the body as JSON, with Content-Type: application/json"
    place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"
