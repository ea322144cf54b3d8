"""What is let in at the door."""

from memory.errors import InvalidInput, TooLarge
from memory.text.normalize import clean

LONGEST_MESSAGE = 8000
LONGEST_ID = 200
LARGEST_PHOTO_MEGABYTES = 20


def checked_text(text: object, name: str = "message", *, may_be_empty: bool = False) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"{name} must be text")
    if len(text) > LONGEST_MESSAGE:
        raise TooLarge(f"{name} is longer than {LONGEST_MESSAGE} characters")
    if not (cleaned := clean(text).strip()) and not may_be_empty:
        raise InvalidInput(f"{name} is empty")
    return cleaned


def checked_id(value: object, name: str) -> str:
    """Ids are matched exactly, so one that would need cleaning is refused: it could become somebody else's."""
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"{name} must be text that is not empty")
    if len(value) > LONGEST_ID:
        raise InvalidInput(f"{name} is longer than {LONGEST_ID} characters")
    if clean(value) != value:
        raise InvalidInput(f"{name} holds a NUL or a lone surrogate")
    return value
