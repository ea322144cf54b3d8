"""Telling our own refunds from others, in the one total that a shop reports for an order.

This is decided when the total changes: a refund of ours that is paid later cannot have been part of it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from memory.business.money import ZERO
from memory.business.records import Bookkeeping, Order


@dataclass(frozen=True)
class OurRefunds:
    """The amounts that we have handed to the shop for one order, by how far each has got."""

    paid: list[Decimal] = field(default_factory=list)
    due: list[Decimal] = field(default_factory=list)
    awaiting_goods: list[Decimal] = field(default_factory=list)


def bookkeeping_after(order: Order, refunded: Decimal, ours: OurRefunds) -> Bookkeeping:
    """The order's notes once its total is `refunded`."""
    notes = order.bookkeeping
    elsewhere, handed_over = (
        order.refunded - notes.echoed,
        _sums([*ours.paid, *ours.due, *ours.awaiting_goods], refunded),
    )
    if refunded - elsewhere in handed_over:
        echoed = refunded - elsewhere
        is_sure = echoed in _sums(ours.paid, refunded)
    else:
        echoed = refunded if refunded in handed_over else ZERO
        # A lower total may be a correction, or only an older export.
        is_sure = refunded - echoed >= elsewhere
    is_early = echoed not in _sums([*ours.paid, *ours.due], refunded)
    in_doubt = notes.refunded_in_doubt or not is_sure
    return notes.model_copy(update={"echoed": echoed, "echoed_early": is_early, "refunded_in_doubt": in_doubt})


def _sums(amounts: Iterable[Decimal], most: Decimal) -> set[Decimal]:
    """Every total up to `most` that some of the amounts make."""
    sums = {ZERO}
    for amount in amounts:
        sums |= {total + amount for total in sums if total + amount <= most}
    return sums
