"""Where an order stands, from the words in its rows: how far it has got, and whether its money is settled."""

from dataclasses import dataclass
from functools import cached_property

from changke.importers.rows import Row
from changke.importers.vocabulary import Senses, mentions, stage_of, unknown_status
from memory.business.money import ZERO
from memory.business.records import OrderStatus, Unsettled

STATUS_FIELDS = ("status", "shipping_status", "payment_status")
OPEN: tuple[OrderStatus, ...] = ("unpaid", "paid", "shipped", "delivered")
_DISPATCHED = ("shipped", "delivered")
_OUTCOMES = frozenset({"no_refund", "refunded", "part_refunded"})
_UNDER_WAY = frozenset({"refund_under_way"})


@dataclass(frozen=True)
class Line:
    """A row, with what its columns say of the goods, of the payment and of a refund."""

    row: Row
    progress: Senses
    payment: Senses
    after_sales: Senses

    @cached_property
    def senses(self) -> Senses:
        return self.progress | self.payment | self.after_sales

    @cached_property
    def status(self) -> OrderStatus | None:
        row, progress, payment = self.row, stage_of(self.progress), stage_of(self.payment)
        if row.moment("cancelled_at"):
            return "cancelled"
        if "refunded" in self.after_sales and not ZERO < (row.refund() or ZERO) < (row.money(row.paid_field) or ZERO):
            return "refunded"
        if payment in ("cancelled", "refunded") or (payment and progress in (None, "paid")):
            return payment
        if progress or not self.progress | self.payment:
            return progress
        # A word such as 退款中 has taken the place of the order's progress.
        return "delivered" if row.text("delivered_at") else "shipped" if row.text("tracking_number") else "paid"

    @property
    def is_closed(self) -> bool:
        return self.status in ("cancelled", "refunded")


@dataclass(frozen=True)
class Standing:
    status: OrderStatus
    doubt: Unsettled | None
    # Whether none of the money has come in.
    is_unpaid: bool


def read_line(row: Row) -> Line:
    # A second column about the parcel often holds a carrier's own words, which need not be known.
    parcel = row.senses("shipping_status") if row.text("status") else _known_senses(row, "shipping_status")
    # A column that is just called Payment may hold the state of it, and not the means.
    payment = _known_senses(row, "payment_status") or row.table.senses("payment_status", row.text("payment_method"))
    # Any other word about a claim may mean that a refund is coming.
    after_sales = row.senses("after_sales") & _OUTCOMES or (_UNDER_WAY if row.text("after_sales") else frozenset())
    return Line(row, _known_senses(row, "status") | parcel, payment, after_sales)


def read_standing(lines: list[Line], stored_status: OrderStatus | None) -> Standing:
    head, status = lines[0].row, _status(lines)
    speaks_of_progress = head.has("status") or head.has("shipping_status")
    if status is None or (status in OPEN and stored_status in _DISPATCHED and not speaks_of_progress):
        status = stored_status
    if status is None:
        raise head.fault("status", "a value is required for an order that has not been imported before")
    if status not in OPEN:
        return Standing(status, None, is_unpaid=False)

    live = [line for line in lines if not line.is_closed]
    senses = {sense for line in live for sense in line.senses}
    is_collected = any("paid" in line.payment for line in live)
    is_owed = "unpaid" in senses and not is_collected
    pays_courier = "cash_on_delivery" in senses or mentions(head.text("payment_method"), "cash_on_delivery")
    doubts: tuple[Unsettled, ...] = ("part_paid", "refund_under_way", "part_refunded")
    doubt = next((doubt for doubt in doubts if doubt in senses), None)
    if doubt == "part_paid":
        return Standing("paid" if status == "unpaid" else status, doubt, is_unpaid=False)
    if pays_courier and not is_collected:
        is_unpaid = is_owed or status != "delivered"
        return Standing("unpaid" if status == "paid" else status, doubt or "cash_on_delivery", is_unpaid)
    if (is_owed and status != "unpaid") or ("on_hold" in senses and not is_collected):
        return Standing(status, doubt or "not_paid", is_unpaid=is_owed)
    return Standing(status, doubt, is_unpaid=status == "unpaid")


def unshipped_units(line: Line, quantity: int, lines: list[Line]) -> int:
    """How many of the line's units the shop still holds, of an order that has shipped."""
    # Shopify leaves a refunded line pending for good, so a line's word counts only in an order that is partly sent.
    if line.row.text("line_status") and any("part_shipped" in other.progress for other in lines):
        own = line.row.senses("line_status")
        return quantity - 1 if "part_shipped" in own else quantity if stage_of(own) == "paid" else 0
    is_held = line.status in ("unpaid", "paid") and any(other.status in _DISPATCHED for other in lines)
    return quantity if is_held and line.progress else 0


def _known_senses(row: Row, field: str) -> Senses:
    senses = row.senses(field)
    if not senses and row.text(field):
        raise row.fault(field, unknown_status(row.text(field)))
    return senses


def _status(lines: list[Line]) -> OrderStatus | None:
    """An order is open while any of its lines is, and shipped once any has left."""
    statuses = [line.status for line in lines if line.status]
    if not (open_ := {status for status in statuses if status in OPEN}):
        return "refunded" if "refunded" in statuses else next(iter(statuses), None)
    if len(open_) > 1 and open_.intersection(_DISPATCHED):
        return "shipped"
    return max(open_, key=OPEN.index)
