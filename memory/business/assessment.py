"""Whether the policy allows a request, and for how much. Pure: it runs for the proposal and again for the yes."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from memory.business.actions import Action, ActionItem, ActionKind, Approval, Request
from memory.business.catalogue import Variants, product_of
from memory.business.policy import LineRules, Policy
from memory.business.records import ZERO, Item, Order, Product, to_cents
from memory.clock import Clock

Cause = Literal[
    "cancelled",
    "refunded",
    "being_cancelled",
    "shipped",
    "delivered",
    "not_shipped",
    "in_transit",
    "same_address",
    "no_items",
    "already_claimed",
    "too_many",
    "window",
    "faulty_window",
    "exchange_window",
    "not_returnable",
    "no_variant",
    "out_of_stock",
]


@dataclass(frozen=True)
class Refusal:
    cause: Cause
    item: ActionItem | None = None
    # The window in days, or the units that are left.
    limit: int = 0


@dataclass(frozen=True)
class Terms:
    amount: Decimal
    approval: Approval | None = None
    needs_return: bool = False


@dataclass(frozen=True)
class Ledger:
    """An order, with what has already been agreed on it."""

    order: Order
    live_actions: list[Action]
    variants: Variants
    policy: Policy
    clock: Clock

    @cached_property
    def lines(self) -> dict[str, Item]:
        return {line.key: line for line in self.order.lines}

    @cached_property
    def free_units(self) -> dict[str, int]:
        claimed = self._units("refund") + self._units("exchange")
        return {key: max(0, line.quantity - claimed[key]) for key, line in self.lines.items()}

    @cached_property
    def refunded_elsewhere(self) -> Decimal:
        """What the shop says has gone back, unless that is only the echo of refunds that we handed to it.

        Any other figure counts in full: it cannot be told apart, and a refund must not come out too high.
        """
        refunded = self.order.refunded
        # Money that had gone back before one of our actions was agreed may equal its amount by chance.
        if not refunded or any(action.approval == "unclear_history" for action in self.live_actions):
            return refunded
        echoes = {ZERO}
        for action in self.live_actions:
            if action.status != "needs_approval" and action.amount > 0:
                echoes |= {echo + action.amount for echo in echoes if echo + action.amount <= refunded}
        return ZERO if refunded in echoes else refunded

    @property
    def paid_back(self) -> Decimal:
        return self.refunded_elsewhere + sum((max(action.amount, ZERO) for action in self.live_actions), ZERO)

    @property
    def goods_paid(self) -> Decimal:
        return max(self.order.total_paid - self.order.shipping_fee, ZERO)

    @property
    def still_refundable(self) -> Decimal:
        return max(self.goods_paid - self.paid_back, ZERO)

    @property
    def days_since_delivery(self) -> int | None:
        if self.order.status != "delivered" or self.order.delivered_at is None:
            return None
        return (self.clock.today() - self.clock.day_of(self.order.delivered_at)).days

    def rules(self, key: str) -> LineRules:
        line = self.lines[key]
        return self.policy.rules_for(line, self.bought(key))

    def bought(self, key: str) -> Product | None:
        return product_of(self.lines[key], self.variants.get(key, []))

    def refunds_everything_with(self, items: list[ActionItem]) -> bool:
        refunded = self._units("refund") + _count(items)
        return all(refunded[key] >= line.quantity for key, line in self.lines.items())

    def _units(self, kind: ActionKind) -> Counter[str]:
        return _count([item for action in self.live_actions if action.kind == kind for item in action.items])


def bar_to(kind: ActionKind, ledger: Ledger, *, arrived: bool = False) -> Refusal | None:
    """What rules out this kind of action on the order, whichever items are meant."""
    order = ledger.order
    if order.status in ("cancelled", "refunded"):
        return Refusal(order.status)
    if any(action.kind == "cancel_order" for action in ledger.live_actions):
        return Refusal("being_cancelled")
    if kind in ("cancel_order", "change_address"):
        return Refusal(order.status) if order.status in ("shipped", "delivered") else None
    if order.status in ("unpaid", "paid"):
        return Refusal("not_shipped")
    if order.status == "shipped" and (order.tracking or not arrived):
        return Refusal("in_transit")
    if not order.lines:
        return Refusal("no_items")
    return None if any(ledger.free_units.values()) else Refusal("already_claimed")


def assess(request: Request, ledger: Ledger) -> Terms | Refusal:
    outcome = bar_to(request.kind, ledger, arrived=request.arrived) or _BY_KIND[request.kind](request, ledger)
    if isinstance(outcome, Terms) and ledger.policy.approval.everything:
        return Terms(outcome.amount, outcome.approval or "always", outcome.needs_return)
    return outcome


def is_covered(action: Action, ledger: Ledger) -> bool:
    """Whether an amount that was agreed earlier still fits what has been paid. The ledger leaves the action out."""
    if action.kind == "cancel_order":
        return _cancellation(action, ledger) == Terms(action.amount)
    return action.amount <= ledger.still_refundable


def _cancellation(request: Request, ledger: Ledger) -> Terms | Refusal:
    return Terms(max(ledger.order.total_paid - ledger.paid_back, ZERO))


def _address_change(request: Request, ledger: Ledger) -> Terms | Refusal:
    # While a change is under way, asking for the order's present address is asking to change it back.
    moving = any(action.kind == "change_address" and action.status != "done" for action in ledger.live_actions)
    return Refusal("same_address") if request.address == ledger.order.address and not moving else Terms(ZERO)


def _refund(request: Request, ledger: Ledger) -> Terms | Refusal:
    if refusal := _short_of_units(request, ledger):
        return refusal
    age, policy = ledger.days_since_delivery or 0, ledger.policy
    rules = [ledger.rules(item.line) for item in request.items]
    for item, rule in zip(request.items, rules, strict=True):
        if request.faulty and not item.faultless:
            if age > (days := max(rule.faulty_days, rule.refund_days)):
                return Refusal("faulty_window", item, days)
        elif not rule.returnable:
            return Refusal("not_returnable", item)
        elif age > rule.refund_days:
            return Refusal("window", item, rule.refund_days)

    everything = ledger.refunds_everything_with(request.items)
    # The last refund takes what rounding left over, so the parts add up to the whole.
    amount = ledger.still_refundable if everything else min(_share(request.items, ledger), ledger.still_refundable)
    paid_back = ledger.paid_back + amount
    approval = _doubt(request, ledger, uses_prices=not everything)
    if approval is None and paid_back > policy.refund.limit_in(ledger.order.currency):
        approval = "over_limit"
    waived = (
        all(rule.waive_return for rule in rules)
        or (request.spoiled and policy.returns.waive_spoiled and not any(item.faultless for item in request.items))
        # Measured over the whole order, or a dear order could be kept one cheap unit at a time.
        or paid_back <= policy.returns.waive_up_to.get(ledger.order.currency, -1)
    )
    return Terms(amount, approval, needs_return=not waived)


def _exchange(request: Request, ledger: Ledger) -> Terms | Refusal:
    if refusal := _short_of_units(request, ledger):
        return refusal
    approval, difference = _doubt(request, ledger, uses_prices=True), ZERO
    for item in request.items:
        if (ledger.days_since_delivery or 0) > (days := ledger.rules(item.line).exchange_days):
            return Refusal("exchange_window", item, days)
        new = next((variant for variant in ledger.variants.get(item.line, []) if variant.sku == item.new_sku), None)
        if new is None:
            return Refusal("no_variant", item)
        wanted = sum(other.quantity for other in request.items if other.new_sku == new.sku)
        if new.stock is not None and new.stock < wanted:
            return Refusal("out_of_stock", item)
        if new == ledger.bought(item.line):
            continue
        if new.price is None or new.currency != ledger.order.currency:
            approval = approval or "unknown_price"
        else:
            difference += (ledger.lines[item.line].price - new.price) * item.quantity
    return Terms(min(to_cents(difference), _share(request.items, ledger), ledger.still_refundable), approval, True)


def _short_of_units(request: Request, ledger: Ledger) -> Refusal | None:
    if not request.items:
        return Refusal("no_items")
    wanted = _count(request.items)
    for item in request.items:
        free = ledger.free_units.get(item.line, 0)
        if not 0 < wanted[item.line] <= free:
            return Refusal("too_many", item, free) if free else Refusal("already_claimed", item)
    return None


def _share(items: list[ActionItem], ledger: Ledger) -> Decimal:
    listed = sum(ledger.lines[item.line].price * item.quantity for item in items)
    return to_cents(ledger.goods_paid * listed / ledger.order.list_price) if listed else ZERO


def _doubt(request: Request, ledger: Ledger, *, uses_prices: bool) -> Approval | None:
    """Why a person should look before goods or money move."""
    claimed_lines = {item.line for action in ledger.live_actions for item in action.items}
    if ledger.refunded_elsewhere or not claimed_lines <= ledger.lines.keys():
        return "unclear_history"
    if ledger.days_since_delivery is None:
        return "unknown_delivery"
    if uses_prices and any(line.price_guessed for line in ledger.order.lines):
        return "unknown_price"
    if request.faulty and ledger.policy.refund.staff_approve_faults:
        return "claimed_fault"
    return None


def _count(items: list[ActionItem]) -> Counter[str]:
    units: Counter[str] = Counter()
    for item in items:
        units[item.line] += item.quantity
    return units


_BY_KIND = {"cancel_order": _cancellation, "change_address": _address_change, "refund": _refund, "exchange": _exchange}
