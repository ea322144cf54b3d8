"""Minting bearer tokens, and telling who holds one."""

import hmac
import time
from datetime import timedelta
from typing import Literal

import jwt

from changke.settings import Settings
from memory.business.audit import Actor
from memory.errors import CallerError, InvalidInput
from memory.text.limits import checked_id

# The holder of the secret itself: the shop's back end.
BACK_END = Actor("shop", "back end")
# Whoever calls a service that has no secret.
TRUSTED = Actor("shop", "local")


class Unauthenticated(CallerError):
    code = "unauthenticated"


class TokenExpired(Unauthenticated):
    code = "token_expired"


def mint(secret: str, role: Literal["customer", "staff"], subject: str, lifetime: timedelta) -> str:
    claims = {"sub": checked_id(subject, "the id"), "exp": int(time.time() + lifetime.total_seconds())}
    return jwt.encode(claims | ({"role": "staff"} if role == "staff" else {}), secret, "HS256")


def verify(secret: str, token: str) -> Actor:
    """Who holds this token, which is the secret or a JWT signed with it."""
    given = token.encode(errors="replace")
    if hmac.compare_digest(given, secret.encode()):
        return BACK_END
    try:
        # A back end whose clock runs a little ahead issues tokens "in the future".
        claims = jwt.decode(given, secret, ["HS256"], options={"require": ["exp", "sub"], "verify_iat": False})
        return Actor("staff" if claims.get("role") == "staff" else "customer", checked_id(claims["sub"], "sub"))
    except jwt.ExpiredSignatureError:
        raise TokenExpired("the token has expired") from None
    except (jwt.InvalidTokenError, InvalidInput, OverflowError, TypeError):
        raise Unauthenticated("the token is not valid: it must be an HS256 JWT with `exp` and a text `sub`") from None


def authenticate(settings: Settings, authorization: str | None) -> Actor:
    """Who sent a request with this Authorization header. With no secret set, everybody is trusted."""
    if settings.secret is None:
        return TRUSTED
    scheme, _, token = (authorization or "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("send a token, as `Authorization: Bearer TOKEN`")
    return verify(settings.secret.get_secret_value(), token.strip())
