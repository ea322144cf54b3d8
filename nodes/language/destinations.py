"""Where a message says that a parcel should go, and to whom."""

from dataclasses import dataclass

from memory.text.address_parts import amended_address
from memory.text.addresses import find_address, is_left_behind
from memory.text.entities import find_entities
from memory.text.patterns import Span, aligned, narrow
from memory.text.recipients import recipient_spans


@dataclass(frozen=True)
class Destination:
    """What is to change. A field is None where the message leaves it as it is."""

    address: str | None = None
    recipient: str | None = None
    phone: str | None = None


def read_destination(text: str, *, asked: bool) -> Destination | None:
    """The new address, recipient and phone that a message gives, or None if it gives none of them.

    With `asked`, the agent has just asked for the address, so a looser form of one will do.
    """
    entities = find_entities(text)
    phones = [Span(entity.start, entity.end) for entity in entities if entity.kind == "phone"]
    destination = Destination(
        find_address(text, asked=asked), _newest(text, recipient_spans(text, entities)), _newest(text, phones)
    )
    return destination if destination != Destination() else None


def amend_address(current: str, text: str) -> str | None:
    """The whole address after the message's change to a part of it; None if it changes none, or which is unsure."""
    return amended_address(text, current)


def _newest(text: str, spans: list[Span]) -> str | None:
    wanted = [span for span in spans if not is_left_behind(aligned(text), span)]
    return narrow(text[slice(*wanted[-1])]) if wanted else None
