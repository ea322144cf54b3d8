"""Refunds that staff start on a customer's behalf. Staff overrule the policy's windows, but never what was paid."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from memory.business.actions import Action, ActionItem, Request, actions_on, save_proposal, set_status
from memory.business.assessment import Refusal, Terms, assess
from memory.business.catalogue import variants_of
from memory.business.ledger import Ledger
from memory.business.orders import get_order, lock_order
from memory.business.policy import LineRules
from memory.business.records import Order
from memory.business.settlement import Sequel, Settlement, claimed
from memory.db.database import Connection
from memory.db.fence import lock_customer
from memory.errors import Conflict, InvalidInput, NotFound
from memory.session.sessions import latest_session
from memory.text.limits import checked_id, checked_text

_NO_WINDOW = 10**6


class Wish(BaseModel):
    """What staff want refunded. An order that has not shipped is cancelled as a whole."""

    order_id: Annotated[str, BeforeValidator(lambda value: checked_id(value, "it"))]
    # Units for each line, by its key, which is its SKU if it has one. None means all that is left.
    units: Annotated[dict[str, Annotated[int, Field(ge=1, strict=True)]], Field(min_length=1)] | None = None
    # None leaves it to the policy.
    needs_return: bool | None = None
    reason: Annotated[str, BeforeValidator(lambda value: checked_text(value, "it"))] | None = None


@dataclass(frozen=True)
class Quote:
    request: Request
    # Their `approval` is why the policy would have had a person look, which staff should know before they go on.
    terms: Terms
    ledger: Ledger


class _StaffLedger(Ledger):
    def rules(self, key: str) -> LineRules:
        return super().rules(key).model_copy(update={"returnable": True, "refund_days": _NO_WINDOW})

    @property
    def is_stalled(self) -> bool:
        return self.order.status == "shipped"


def quote(settlement: Settlement, wish: Wish) -> Quote:
    """What the refund would come to now. Nothing is stored."""
    with settlement.database.connection() as conn:
        return _quote(conn, settlement, wish, _owned_order(conn, wish.order_id)[0])


def grant(settlement: Settlement, wish: Wish, action_id: str, amount: Decimal | None, then: Sequel) -> Action | None:
    """The refund as an agreed action that is ready to send, or None if there already is one of this id."""
    with settlement.database.connection() as conn:
        _, user_id = _owned_order(conn, wish.order_id)
    settlement.shop.refresh_order(wish.order_id)
    now = settlement.clock.now()
    with settlement.database.transaction() as conn:
        lock_customer(conn, user_id)
        order = lock_order(conn, wish.order_id)
        if conn.execute("SELECT FROM actions WHERE id = %s", [action_id]).rowcount:
            return None
        quoted = _quote(conn, settlement, wish, order)
        if order.user_id != user_id or amount not in (None, quoted.terms.amount):
            raise Conflict("the order has changed, and the refund with it", cause="amount_changed")
        action = Action(
            **dict(quoted.request),
            id=action_id,
            user_id=user_id,
            session_id=latest_session(conn, user_id, now).id,
            status="proposed",
            amount=quoted.terms.amount,
            currency=order.currency,
            needs_return=quoted.terms.needs_return,
            created_at=now,
            updated_at=now,
        )
        save_proposal(conn, action)
        action = claimed(conn, action, quoted.ledger)
        decided = {"approval": "by_staff", "needs_return": needs_return(wish, quoted)}
        action = set_status(conn, action.model_copy(update=decided), "sending", now)
        then(conn)
        return action


def needs_return(wish: Wish, quoted: Quote) -> bool:
    """Only goods that were delivered can be asked back."""
    if wish.needs_return is None or quoted.ledger.order.status != "delivered":
        return quoted.terms.needs_return
    return wish.needs_return


def _owned_order(conn: Connection, order_id: str) -> tuple[Order, str]:
    if (order := get_order(conn, order_id)) is None:
        raise NotFound("no such order")
    if order.user_id is None:
        raise Conflict("the order belongs to no customer", cause="no_owner")
    return order, order.user_id


def _quote(conn: Connection, settlement: Settlement, wish: Wish, order: Order) -> Quote:
    earlier, variants = actions_on(conn, [order.order_id]), variants_of(conn, order)
    ledger = _StaffLedger(order, earlier, variants, settlement.policy, settlement.clock)
    request = _request(wish, ledger)
    terms = assess(request, ledger)
    if isinstance(terms, Refusal):
        raise Conflict(f"this cannot be refunded: {terms.cause.replace('_', ' ')}", cause="nothing_to_refund")
    return Quote(request, terms, ledger)


def _request(wish: Wish, ledger: Ledger) -> Request:
    order = ledger.order
    units = wish.units or {key: free for key, free in ledger.free_units.items() if free}
    if not units.keys() <= ledger.lines.keys():
        raise InvalidInput("units names a line that is not on the order")
    is_unsent = order.status in ("unpaid", "paid")
    if is_unsent and wish.units and units != ledger.free_units:
        raise Conflict("an order that has not shipped can only be cancelled as a whole", cause="whole_order")
    items = [
        ActionItem(line=key, sku=line.sku, title=line.title, options=line.options, quantity=units[key])
        for key, line in ledger.lines.items()
        if key in units
    ]
    return Request(
        kind="cancel_order" if is_unsent else "refund",
        order_id=order.order_id,
        items=items,
        reason=wish.reason,
        never_came=order.status == "shipped",
    )
