"""The kinds of value that routes take."""

import json
from decimal import Decimal
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import BeforeValidator

from memory.errors import InvalidInput
from memory.text.limits import checked_id

LARGEST_INTEGER = 2**63 - 1

Id = Annotated[str, BeforeValidator(lambda value: checked_id(value, "it"))]
Limit = Annotated[int, Query(ge=0, le=100_000)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_INTEGER)]
PAGE = 200


async def _body(request: Request) -> bytes:
    return await request.body()


# For a large body, which is parsed off the event loop.
RawBody = Annotated[bytes, Depends(_body)]


def parse_json(body: bytes) -> Any:
    """Numbers are read as decimals, since they may be money."""
    try:
        return json.loads(body, parse_float=Decimal)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"the body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}") from None
    except (ValueError, ArithmeticError, RecursionError):
        raise InvalidInput("the body is not UTF-8, is too deeply nested, or has too long a number") from None
