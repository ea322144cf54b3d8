"""Whether the policy allows a request, and for how much. Pure: it runs for the proposal and again for the yes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from memory.business.actions import Action, ActionItem, Approval, Request
from memory.business.ledger import Ledger, count_units
from memory.business.money import TOO_MUCH, WITH_THOUSANDTHS, ZERO, payable
from memory.business.policy import Policy
from memory.business.swaps import difference_of, replacement_for

__all__ = ["Cause", "Ledger", "Refusal", "Terms", "assess", "assess_own_task", "bar_to", "is_covered"]

Cause = Literal[
    "cancelled",
    "refunded",
    "being_cancelled",
    "shipped",
    "delivered",
    "not_shipped",
    "in_transit",
    "same_address",
    "same_variant",
    "no_items",
    "already_claimed",
    "too_many",
    "window",
    "faulty_window",
    "exchange_window",
    "not_returnable",
    "no_variant",
    "out_of_stock",
    "too_large",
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


def bar_to(kind: str, ledger: Ledger, *, arrived: bool = False, never_came: bool = False) -> Refusal | None:
    """What rules out this kind of action on the order, whichever items are meant."""
    order = ledger.order
    if order.status in ("cancelled", "refunded"):
        return Refusal(order.status)
    if any(action.kind == "cancel_order" for action in ledger.live_actions):
        return Refusal("being_cancelled")
    if kind in ("cancel_order", "change_address", "change_items"):
        if order.status in ("shipped", "delivered"):
            return Refusal(order.status)
        if kind != "change_items":
            return None
    elif order.status in ("unpaid", "paid"):
        return Refusal("not_shipped")
    elif order.status == "shipped" and not (ledger.is_stalled if never_came else arrived and not order.tracking):
        return Refusal("in_transit")
    if not order.lines:
        return Refusal("no_items")
    return None if any(ledger.free_units.values()) else Refusal("already_claimed")


def assess(request: Request, ledger: Ledger) -> Terms | Refusal:
    never_came = request.never_came and request.kind == "refund"
    bar = bar_to(request.kind, ledger, arrived=request.arrived, never_came=never_came)
    outcome = bar or _BY_KIND[request.kind](request, ledger)
    if isinstance(outcome, Refusal):
        return outcome
    if ledger.order.is_absurd or abs(outcome.amount) >= TOO_MUCH:
        return Refusal("too_large")
    return replace(outcome, approval=outcome.approval or _standing_approval(ledger.policy))


def assess_own_task(policy: Policy) -> Terms:
    """The terms of a shop's own task, which has no order and moves no money."""
    return Terms(ZERO, _standing_approval(policy))


def is_covered(action: Action, ledger: Ledger) -> bool:
    """Whether an amount that was agreed earlier still fits what has been paid. The ledger leaves the action out."""
    if action.kind == "cancel_order":
        return _cancellation(action, ledger).amount == action.amount
    return action.amount <= ledger.still_refundable


def _cancellation(request: Request, ledger: Ledger) -> Terms:
    # A change that awaits approval can no longer get it, so nothing is kept back for it.
    standing = replace(ledger, actions=[action for action in ledger.actions if action.status != "needs_approval"])
    amount = max(ledger.order.total_paid - standing.paid_back, ZERO)
    may_yet_fail = any(action.amount and action.status == "sending" for action in ledger.live_actions)
    return Terms(amount, _doubt_about_order(ledger) or ("unclear_history" if may_yet_fail else None))


def _address_change(request: Request, ledger: Ledger) -> Terms | Refusal:
    # While a change is under way, asking for the order's present address is asking to change it back.
    moving = any(action.kind == "change_address" and action.status != "done" for action in ledger.live_actions)
    is_same = all(value == getattr(ledger.order, name) for name, value in request.destination.items())
    return Refusal("same_address") if is_same and not moving else Terms(ZERO)


def _refund(request: Request, ledger: Ledger) -> Terms | Refusal:
    if refusal := _short_of_units(request, ledger):
        return refusal
    age, policy = ledger.days_since_delivery or 0, ledger.policy
    # Windows and returns concern only goods that the customer has.
    in_hand = [] if request.never_came else [item for item in request.items if ledger.units_in_hand(item.line)]
    for item in in_hand:
        rule = ledger.rules(item.line)
        if request.faulty and not item.faultless:
            if age > (days := max(rule.faulty_days, rule.refund_days)):
                return Refusal("faulty_window", item, days)
        elif not rule.returnable:
            return Refusal("not_returnable", item)
        elif age > rule.refund_days:
            return Refusal("window", item, rule.refund_days)

    everything = ledger.refunds_everything_with(request.items)
    # The last refund takes what rounding left over, so the parts add up to the whole.
    amount = ledger.still_refundable if everything else min(ledger.share(request.items), ledger.still_refundable)
    waived = (
        all(ledger.rules(item.line).waive_return for item in in_hand)
        or (request.spoiled and policy.returns.waive_spoiled and not any(item.faultless for item in request.items))
        # Measured over the whole order, or a dear order could be kept one cheap unit at a time.
        or ledger.paid_back + amount <= policy.returns.waive_up_to.get(ledger.order.currency, -1)
    )
    approval = (
        _doubt_about_order(ledger)
        or _doubt_about_return(request, ledger)
        or _doubt_about_amount(amount, ledger, is_guessed=not everything and _lacks_prices(ledger))
    )
    return Terms(amount, approval, needs_return=not waived)


def _swap(request: Request, ledger: Ledger) -> Terms | Refusal:
    """An exchange, or the same before shipping, which has no window and no return."""
    if refusal := _short_of_units(request, ledger):
        return refusal
    is_exchange, differences = request.kind == "exchange", []
    for item in request.items:
        if is_exchange and (ledger.days_since_delivery or 0) > (days := ledger.rules(item.line).exchange_days):
            return Refusal("exchange_window", item, days)
        if (new := replacement_for(item, ledger)) is None:
            return Refusal("no_variant", item)
        if not is_exchange and new == ledger.bought(item.line):
            return Refusal("same_variant", item)
        wanted = sum(other.quantity for other in request.items if other.new_sku == new.sku)
        if new.stock is not None and new.stock < wanted:
            return Refusal("out_of_stock", item)
        differences.append(difference_of(item, new, ledger))

    total = payable(sum((difference.amount for difference in differences), ZERO), ledger.order.currency)
    amount = min(total, ledger.share(request.items), ledger.still_refundable)
    is_guessed = not all(difference.is_sure for difference in differences) or (total > 0 and _lacks_prices(ledger))
    approval = (
        _doubt_about_order(ledger)
        or (_doubt_about_return(request, ledger) if is_exchange else None)
        or _doubt_about_amount(amount, ledger, is_guessed=is_guessed)
    )
    return Terms(amount, approval, is_exchange and any(ledger.units_in_hand(item.line) for item in request.items))


def _short_of_units(request: Request, ledger: Ledger) -> Refusal | None:
    if not request.items:
        return Refusal("no_items")
    wanted = count_units(request.items)
    for item in request.items:
        free = ledger.free_units.get(item.line, 0)
        if item.quantity < 1 or wanted[item.line] > free:
            return Refusal("too_many", item, free) if free else Refusal("already_claimed", item)
    return None


def _doubt_about_order(ledger: Ledger) -> Approval | None:
    """Why a person should look before any goods or money move on this order."""
    order = ledger.order
    if order.bookkeeping.restored:
        return "restored"
    if order.unsettled or order.currency in WITH_THOUSANDTHS or ledger.has_unclear_difference:
        return "unsettled"
    if ledger.has_rejection:
        return "after_rejection"
    if order.bookkeeping.refunded_in_doubt or not ledger.claimed_units.keys() <= ledger.lines.keys():
        return "unclear_history"
    return None


def _doubt_about_return(request: Request, ledger: Ledger) -> Approval | None:
    """Why a person should look at a refund or an exchange of these goods."""
    if request.never_came:
        return "never_came"
    if any(wanted > ledger.units_in_hand(key) for key, wanted in count_units(request.items).items()):
        return "unsent_goods"
    if ledger.days_since_delivery is None:
        return "unknown_delivery"
    if any(ledger.has_unclear_rules(item.line) for item in request.items):
        return "unknown_goods"
    if request.after_refusal:
        return "after_refusal"
    if request.faulty and request.lacks_photo and ledger.policy.returns.photo_for_faults:
        return "no_photo"
    if request.faulty and ledger.policy.refund.staff_approve_faults:
        return "claimed_fault"
    return None


def _doubt_about_amount(amount: Decimal, ledger: Ledger, *, is_guessed: bool) -> Approval | None:
    # The sum is known, but not which goods it was for.
    if ledger.refunded_elsewhere:
        return "unclear_history"
    if is_guessed:
        return "unknown_price"
    if amount > 0 and ledger.paid_back + amount > ledger.policy.refund.limit_in(ledger.order.currency):
        return "over_limit"
    return None


def _lacks_prices(ledger: Ledger) -> bool:
    order = ledger.order
    return any(line.price_guessed for line in order.lines) or (not order.net_price and ledger.goods_paid > 0)


def _standing_approval(policy: Policy) -> Approval | None:
    return "always" if policy.approval.everything else None


_BY_KIND: dict[str, Callable[[Request, Ledger], Terms | Refusal]] = {
    "cancel_order": _cancellation,
    "change_address": _address_change,
    "change_items": _swap,
    "refund": _refund,
    "exchange": _swap,
}
