"""What an action does to its order and to the order's cases, once the shop has it."""

from datetime import datetime, time, timedelta

from memory.business import cases
from memory.business.actions import Action
from memory.business.cases import Case
from memory.business.claims import free_units
from memory.business.ledger import Ledger, count_units
from memory.business.orders import amend_order
from memory.business.policy import Policy
from memory.business.swaps import changed_order
from memory.db.database import Connection
from memory.text.terms import terms

# The details of a return for which the policy has no address. Staff answer on the case itself.
WAITING_FOR_ADDRESS = {"waiting_for": "return_address"}


def take_effect(conn: Connection, action: Action, ledger: Ledger, now: datetime) -> None:
    """The ledger leaves the action out."""
    order_id = ledger.order.order_id
    if action.kind == "cancel_order":
        amend_order(conn, order_id, status="cancelled")
    elif action.kind == "change_address":
        amend_order(conn, order_id, **action.destination)
    elif action.kind == "change_items":
        changed = changed_order(action, ledger).model_dump(mode="json", include={"items", "paid"})
        amend_order(conn, order_id, **changed)
        free_units(conn, action)
    elif action.needs_return:
        cases.open_case(conn, _return_for(action, ledger.policy, now))
    else:
        close_if_all_refunded(conn, action, ledger)
    if action.never_came:
        _settle_cases_about(conn, action, ledger, now)


def close_if_all_refunded(conn: Connection, action: Action, ledger: Ledger) -> None:
    """An order reads `refunded` only once no return of it is still under way."""
    if action.kind != "refund" or not ledger.refunds_everything_with(action.items):
        return
    returns = (cases.return_of(conn, other.id) for other in ledger.live_actions)
    if all(other.status == "done" for other in ledger.live_actions) and not any(c and c.is_open for c in returns):
        amend_order(conn, ledger.order.order_id, status="refunded")


def last_day_to_send(policy: Policy, now: datetime) -> datetime:
    """The end of the day by which a return that starts now must be on its way."""
    last_day = now.date() + timedelta(days=policy.returns.days_to_send)
    return datetime.combine(last_day, time(23, 59, 59), now.tzinfo)


def _return_for(action: Action, policy: Policy, now: datetime) -> Case:
    return Case(
        user_id=action.user_id,
        session_id=action.session_id,
        kind="return",
        stage="awaiting_parcel",
        order_id=action.order_id,
        action_id=action.id,
        details={} if policy.returns.address else WAITING_FOR_ADDRESS,
        due_at=last_day_to_send(policy, now),
        created_at=now,
        updated_at=now,
    )


def _settle_cases_about(conn: Connection, refund: Action, ledger: Ledger, now: datetime) -> None:
    """Staff need no longer find or send goods that have been refunded. A case that covers other goods stays open."""
    refunded = count_units(refund.items)
    left = [line for key, line in ledger.lines.items() if ledger.free_units[key] > refunded[key]]
    other_goods = {term for line in left if line.key not in refunded for term in terms(line.title)}
    other_goods -= {term for item in refund.items for term in terms(item.title)}
    rows = conn.execute(
        """SELECT * FROM cases WHERE user_id = %s AND order_id = %s AND stage = 'open'
           AND (kind = 'parcel' OR (kind = 'request' AND subject = 'missing_part')) FOR UPDATE""",
        [refund.user_id, refund.order_id],
    )
    for case in map(Case.model_validate, rows.fetchall()):
        if case.kind == "parcel":
            covers_more = bool(left) and (ledger.order.status == "shipped" or case.subject == "not_received")
        else:
            covers_more = not other_goods.isdisjoint(terms(" ".join(case.details.values()) or case.note or ""))
        if not covers_more:
            cases.set_stage(conn, case.id, "settled", case.due_at, now)
