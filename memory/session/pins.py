"""Values that must never fall out of the context. They stand beside the summary, so no summariser can lose them."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict

# An `unknown_order_id` is one that the customer gave, and that is not on their account.
PinKind = Literal["order_id", "unknown_order_id", "address", "phone", "reason", "amount", "promise"]

# Bounds the state. Older pins stay in the transcript, where search finds them.
MOST_OF_A_KIND = 12
LONGEST_VALUE = 200


class Pin(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: PinKind
    value: str


def with_pins(pins: list[Pin], new: Iterable[Pin]) -> list[Pin]:
    """Oldest first; a value that is pinned again moves to the end."""
    for given in new:
        pin = Pin(kind=given.kind, value=given.value[:LONGEST_VALUE])
        pins = [*(old for old in pins if old != pin), pin]
        same_kind = [old for old in pins if old.kind == pin.kind]
        if len(same_kind) > MOST_OF_A_KIND:
            # The first one given is what "the order I started with" means, so the second goes.
            pins.remove(same_kind[1])
    return pins
