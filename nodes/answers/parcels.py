"""Where an order is, and what is done when it is late or missing."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from memory.business.cases import Case, open_case
from memory.business.records import Order
from memory.text.masking import mask_address, mask_phone
from nodes.answers.knowledge import quote_knowledge
from nodes.dialogue.choosing import MOST_LISTED, order_for
from nodes.dialogue.records import Task
from nodes.dialogue.reporting import heard, report, report_case
from nodes.language.slots import OrderAspect, order_aspects
from nodes.language.topics import Topic
from nodes.replies.orders import order_choice, order_list, order_status
from nodes.turn import Turn

LONGEST_NOTE = 500


@dataclass(frozen=True)
class Wait:
    """How long an undelivered order has stood still, against the shop's own limit."""

    subject: Literal["late_dispatch", "stalled"]
    hours: float | None
    limit: int

    @property
    def is_late(self) -> bool:
        return self.hours is not None and self.hours > self.limit


def parcel(turn: Turn, task: Task) -> None:
    aspects = {aspect for text in task.words for aspect in order_aspects(text)}
    if "all_orders" in aspects and turn.rows.orders and task.order_id is None:
        _list_orders(turn)
        return
    # Before buying, "when do you ship?" is a question about the rules.
    before_buying = not turn.rows.orders and not task.not_found and task.topic != Topic.ORDER_DETAILS
    if before_buying and not turn.reading.has("names_own_order") and quote_knowledge(turn, task.text):
        return
    if (order := order_for(turn, task)) is None:
        return
    if task.topic == Topic.ORDER_DETAILS and not aspects & {"tracking_number", "carrier", "arrival", "dispatch"}:
        _details(turn, order, aspects)
        return
    asks_who_will_carry_it = aspects == {"carrier"} and not order.carrier and order.status in ("unpaid", "paid")
    if asks_who_will_carry_it and quote_knowledge(turn, task.text):
        return
    turn.say_text(order_status(turn.voice, order))
    wait = _wait(turn, order)
    if task.topic in (Topic.CHASE, Topic.NOT_RECEIVED):
        _chase(turn, task, order, wait)
        return
    if task.topic == Topic.DELIVERY_WISH and wait:
        turn.say("status.wish")
    elif case := _open_case(turn, order):
        report_case(turn, case)
    elif wait and wait.is_late:
        turn.say_text(turn.voice.sentences(_lateness(turn, wait), turn.voice("parcel.can_chase")))
    elif wait and order.status == "paid":
        turn.say("status.dispatch_rule", hours=wait.limit)
    elif wait and "arrival" in aspects:
        turn.say("status.no_date")
    elif under_way := [a for a in turn.rows.actions if a.order_id == order.order_id and a.is_live and not a.address]:
        report(turn, under_way[0])


def _chase(turn: Turn, task: Task, order: Order, wait: Wait | None) -> None:
    case = _open_case(turn, order)
    if order.status == "delivered" and (task.topic == Topic.NOT_RECEIVED or turn.reading.has("not_arrived")):
        subject, said = "not_received", turn.voice("parcel.not_received")
    elif wait is None:
        return
    elif wait.is_late or wait.hours is None or case:
        subject, said = wait.subject, _lateness(turn, wait) if wait.is_late else ""
    else:
        turn.say("parcel.dispatch_on_time" if order.status == "paid" else "parcel.on_time", hours=wait.limit)
        return
    chased = Case(
        user_id=turn.user_id,
        session_id=turn.session_id,
        kind="parcel",
        order_id=order.order_id,
        subject=subject,
        note="\n".join(task.words)[:LONGEST_NOTE],
        due_at=turn.now + timedelta(hours=turn.services.policy.parcels.due_hours),
        created_at=turn.now,
        updated_at=turn.now,
    )
    turn.writes.append(lambda conn: open_case(conn, chased))
    if case is None:
        turn.say_text(turn.voice.sentences(said, turn.voice("parcel.passed_on")))
        return
    turn.say("parcel.passed_on_again")
    if case.due_at and case.is_overdue(turn.now):
        turn.say("news.overdue", day=turn.voice.day(case.due_at))
    heard(turn, case)


def _wait(turn: Turn, order: Order) -> Wait | None:
    rules, event = turn.services.policy.parcels, order.latest_event
    since = order.placed_at if order.status == "paid" or event is None else event.at
    hours = (turn.now - since) / timedelta(hours=1) if since else None
    if order.status == "paid":
        return Wait("late_dispatch", hours, rules.dispatch_hours)
    return Wait("stalled", hours, rules.stalled_hours) if order.status == "shipped" else None


def _lateness(turn: Turn, wait: Wait) -> str:
    return turn.voice(f"parcel.{wait.subject}", span=turn.voice.span(wait.hours or 0), hours=wait.limit)


def _open_case(turn: Turn, order: Order) -> Case | None:
    return next((c for c in turn.rows.cases if c.kind == "parcel" and c.is_open and c.order_id == order.order_id), None)


def _details(turn: Turn, order: Order, aspects: set[OrderAspect]) -> None:
    voice = turn.voice
    amount = voice.money(order.total_paid, order.currency)
    goods, state = voice.goods(order.lines), voice(f"state.{order.status}")
    turn.say("order.contents", order=order.order_id, state=state, goods=goods, amount=amount)
    if "address" in aspects and order.address:
        turn.say("order.address", address=mask_address(order.address))
    if "phone" in aspects and order.phone:
        turn.say("order.phone", phone=mask_phone(order.phone))
    if ("address" in aspects and not order.address) or ("phone" in aspects and not order.phone):
        turn.say("order.not_recorded")
    if order.status == "shipped" and not aspects:
        turn.say_text(order_status(voice, order))


def _list_orders(turn: Turn) -> None:
    turn.draft.choices = [order_choice(turn.voice, order) for order in turn.rows.orders[: 2 * MOST_LISTED]]
    turn.say("order.all")
    turn.say_text(order_list(turn.voice, turn.draft.choices))
    turn.dialogue.listed = [choice.message for choice in turn.draft.choices]
