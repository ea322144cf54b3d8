"""Where an order is, and what is done when it is late or missing."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from memory.business.cases import Case, open_case
from memory.business.records import Order
from nodes.answers.documents import quote_documents
from nodes.answers.kinds import AnswerKind
from nodes.answers.reports import heard, report, report_case
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.replies.orders import order_status, tracking_text
from nodes.tasks.goods import order_of
from nodes.tasks.running import tell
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


def parcel(turn: Turn, question: Matter) -> None:
    """Give the order's status, and pass it to staff if the customer says that it is late or lost."""
    # Before buying, "when do you ship?" is a question about the rules.
    if not turn.scene.orders and not question.not_found and quote_documents(turn, question.text):
        return
    if not isinstance(order := order_of(question, turn.scene, turn.books), Order):
        tell(turn, question, order)
        return
    turn.select(order, question.lines)
    turn.dialogue.matter = question.topic
    asks_who_will_carry_it = (
        question.aspects == ["carrier"] and not order.carrier and order.status in ("unpaid", "paid")
    )
    if asks_who_will_carry_it and quote_documents(turn, question.text):
        return
    is_repeat = _give_status(turn, question, order)
    wait = _wait(turn, order)
    if question.topic in ("chase", "not_received"):
        _pass_on(turn, question, order, wait)
    elif question.topic == "delivery_wish" and wait:
        if not turn.offer("order_note", question):
            turn.say("status.wish")
    else:
        _add_what_is_known(turn, question, order, wait)
    if is_repeat and not turn.draft.parts:
        turn.say("status.unchanged", order=order.order_id)
        turn.offer_staff()


def _give_status(turn: Turn, question: Matter, order: Order) -> bool:
    """A status that was given a moment ago is not given again. Returns whether that is so."""
    status = order_status(turn.voice, order)
    is_repeat = turn.scene.asked.status == status
    turn.draft.asked.status = status
    if not is_repeat:
        turn.say_text(status)
    elif {"tracking_number", "carrier"} & set(question.aspects):
        turn.say_text(tracking_text(turn.voice, order) or turn.voice("order.not_recorded"))
    return is_repeat


def _add_what_is_known(turn: Turn, question: Matter, order: Order, wait: Wait | None) -> None:
    if case := _open_case(turn, order):
        report_case(turn, case)
    elif wait and wait.is_late:
        turn.say_text(turn.voice.sentences(_lateness(turn, wait), turn.voice("parcel.can_chase")))
    elif wait and order.status == "paid":
        turn.say("status.dispatch_rule", hours=wait.limit)
    elif wait and "arrival" in question.aspects:
        turn.say("status.no_date")
    elif under_way := [a for a in turn.rows.actions if a.order_id == order.order_id and a.is_live and not a.address]:
        report(turn, under_way[0])


def _pass_on(turn: Turn, question: Matter, order: Order, wait: Wait | None) -> None:
    case = _open_case(turn, order)
    if order.status == "delivered" and question.topic == "not_received":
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
        note="\n".join(question.words)[:LONGEST_NOTE],
        due_at=turn.now + timedelta(hours=turn.services.policy.parcels.due_hours),
        created_at=turn.now,
        updated_at=turn.now,
    )
    turn.writes.append(lambda conn: open_case(conn, chased))
    turn.filed = case or chased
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


def _is_awaited(question: Matter, order: Order, scene: Scene) -> bool:
    """Asking when it ships points at an unshipped order, and asking after a parcel at one that has left."""
    if "dispatch" in question.aspects:
        return order.status == "paid"
    has_left = {"parcel", "tracking_number", "carrier"} & set(question.aspects)
    if has_left and any(other.status == "shipped" for other in scene.orders):
        return order.status == "shipped"
    return order.status in ("paid", "shipped")


def _has_left(question: Matter, order: Order, scene: Scene) -> bool:
    return order.status in ("shipped", "delivered")


KINDS = [
    AnswerKind(name=name, description=about, intent="order_status", slots=("order", "items"), suits=suits, reply=parcel)
    for name, about, suits in (
        ("track", "where or when", _is_awaited),
        ("chase", "it is late, hurry it", _is_awaited),
        ("not_received", "shown as delivered, or lost", _has_left),
        ("delivery_wish", "", _is_awaited),
    )
]
