"""Every error that Changke raises on purpose. Messages name the cause and hold no customer text."""

from typing import ClassVar


class ChangkeError(Exception):
    code: ClassVar[str] = "error"


class CallerError(ChangkeError):
    """The caller asked for something that cannot be done; nothing was stored."""


class InvalidInput(CallerError, ValueError):
    code = "invalid_input"


class TooLarge(InvalidInput):
    code = "too_large"


class BadSetting(CallerError):
    code = "bad_setting"


class Forbidden(CallerError):
    code = "forbidden"


class NotFound(CallerError):
    code = "not_found"


class Conflict(CallerError):
    code = "conflict"

    def __init__(self, message: str, cause: str | None = None) -> None:
        """`cause` is a fixed word for the message, by which a page says it in its own language."""
        super().__init__(message)
        self.cause = cause


class Unavailable(ChangkeError):
    """A passing fault: the same call may work later."""

    code = "unavailable"


class DatabaseUnavailable(Unavailable):
    code = "database_unavailable"


class Busy(Unavailable):
    code = "busy"


class Refused(ChangkeError):
    """Raised by a shop's own task: it has not acted, and will not. The customer is told the message."""

    code = "refused"


class ModelFault(ChangkeError):
    """The model failed or gave something unusable. Turns catch this and take the local path."""

    code = "model_fault"
