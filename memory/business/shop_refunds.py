"""Telling our own refunds from others, in the one total that a shop reports for an order.

This is decided when the total changes: a refund of ours that is paid later cannot have been part of it.
"""

from collections.abc import Iterable
from decimal import Decimal

from memory.business.money import ZERO
from memory.business.records import Bookkeeping, Order


def bookkeeping_after(order: Order, refunded: Decimal, paid: list[Decimal], unpaid: list[Decimal]) -> Bookkeeping:
    """The order's notes once its total is `refunded`.

    `paid` and `unpaid` are the amounts that we have handed to the shop, by whether they are known to have gone out.
    """
    notes = order.bookkeeping
    elsewhere, handed_over = order.refunded - notes.echoed, _sums([*paid, *unpaid], refunded)
    if refunded - elsewhere in handed_over:
        echoed = refunded - elsewhere
        is_sure = echoed in _sums(paid, refunded)
    else:
        echoed = refunded if refunded in handed_over else ZERO
        # A lower total may be a correction, or only an older export.
        is_sure = refunded - echoed >= elsewhere
    return notes.model_copy(update={"echoed": echoed, "refunded_in_doubt": notes.refunded_in_doubt or not is_sure})


def _sums(amounts: Iterable[Decimal], most: Decimal) -> set[Decimal]:
    """Every total up to `most` that some of the amounts make."""
    sums = {ZERO}
    for amount in amounts:
        sums |= {total + amount for total in sums if total + amount <= most}
    return sums
