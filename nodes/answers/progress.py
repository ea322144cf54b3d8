"""Asking after something that was already agreed or filed, and sending a return's goods back."""

from decimal import Decimal
from functools import partial

from memory.business.actions import Action
from memory.business.cases import record_parcel_sent
from nodes.answers.documents import admit_not_knowing, quote_documents
from nodes.answers.kinds import AnswerKind
from nodes.answers.parcels import parcel
from nodes.answers.problems import complaint
from nodes.answers.recall import recall_promise
from nodes.answers.reports import heard, report, report_case
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Intent
from nodes.tasks.goods import which_order
from nodes.tasks.running import tell
from nodes.turn import Turn

MOST_REPORTED = 3


def progress(turn: Turn, question: Matter) -> None:
    actions, task = _asked_after(turn, question), turn.dialogue.task
    # During a task, "when will I get the money?" is about that task, so the rules answer it.
    if task and question.order_id in (None, task.order_id) and all(a.order_id != task.order_id for a in actions):
        if quote_documents(turn, question.text) or _quote_refund_time(turn, question):
            return
        if not actions:
            admit_not_knowing(turn, question)
            return
    for action in reversed(actions[:MOST_REPORTED]):
        report(turn, action)
    if (
        len(told := [a for a in actions[:MOST_REPORTED] if a.is_live and a.amount > 0]) > 1
        and len({a.currency for a in told}) == 1
    ):
        turn.say("action.total", amount=turn.voice.money(sum((a.amount for a in told), Decimal()), told[0].currency))
    if actions:
        if actions[0].kind in ("refund", "cancel_order") and actions[0].is_live and actions[0].amount > 0:
            _quote_refund_time(turn, question)
        turn.dialogue.matter = question.topic
    elif not _other_matters(turn, question):
        _nothing_under_way(turn, question)


def request_progress(turn: Turn, question: Matter) -> None:
    if turn.scene.skill(question.subject or "").form or not _other_matters(turn, question):
        progress(turn, question)


def return_sent(turn: Turn, message: Matter) -> None:
    named = message.order_ids
    returns = [case for case in turn.rows.cases if case.kind == "return" and (not named or case.order_id in named)]
    sent = [case for case in returns if case.stage == "in_transit" and message.tracking_number]
    just_sent = [case for case in sent if case.action_id == turn.scene.asked.reported_id]
    # A number for a parcel already on its way corrects the one on record.
    waiting = (just_sent if "follow_up" in message.aspects else []) or (
        [case for case in returns if case.stage == "awaiting_parcel"] or sent
    )
    orders = [order for order in map(turn.books.order, dict.fromkeys(case.order_id for case in waiting)) if order]
    if not orders:
        if any(action.is_live for action in _asked_after(turn, message)):
            progress(turn, message)
        else:
            turn.say("return.none")
            turn.offer_staff()
        return
    if len(orders) > 1:
        tell(turn, message, which_order(message, orders, turn.books))
    elif (number := message.tracking_number) is None:
        turn.select(orders[0])
        turn.ask("detail", "ask.tracking_number")
    else:
        turn.select(orders[0])
        turn.dialogue.matter, turn.draft.asked.reported_id = "refund_progress", waiting[0].action_id
        for case in waiting:
            heard(turn, case.model_copy(update={"stage": "in_transit", "due_at": None}))
            turn.writes.append(partial(record_parcel_sent, case_id=case.id, tracking_number=number, now=turn.now))
        turn.say("return.recorded", order=orders[0].order_id, number=number)
    turn.told.update(case.id for case in waiting)


def resume(turn: Turn, message: Matter) -> None:
    """Back to an earlier matter that left no task unfinished."""
    before = next((d for d in (turn.dialogue, *turn.scene.earlier) if d.selected_order), None)
    message.order_id = message.order_id or (before.selected_order if before else None)
    matter = before.matter if before and before.selected_order == message.order_id else None
    is_agreed = any(a.was_agreed and not a.address and a.order_id == message.order_id for a in turn.rows.actions)
    if (message.order_id is None or matter in turn.scene.policy.requests) and _other_matters(turn, message):
        return
    if message.order_id is None:
        turn.ask("intent", "resume.nothing")
    elif is_agreed and turn.scene.skill(matter or "").intent != "order_status":
        progress(turn, message)
    elif matter == "complaint":
        complaint(turn, message.model_copy(update={"topic": "complaint"}))
    else:
        parcel(turn, message.model_copy(update={"topic": "track"}))


def _other_matters(turn: Turn, question: Matter) -> bool:
    """Report the requests for staff that are meant, or else what staff promised. False if there is neither."""
    named, subject = question.order_ids, question.subject if question.subject in turn.scene.policy.requests else None
    requests = [
        case
        for case in turn.rows.cases
        if case.kind == "request" and subject in (None, case.subject) and (not named or case.order_id in named)
    ]
    for case in ([case for case in requests if case.is_open] or requests[:1])[:MOST_REPORTED]:
        report_case(turn, case)
    if requests and "when" in question.aspects:
        quote_documents(turn, question.text)
    if not requests and (is_promised := any(fact.key.startswith("promise:") for fact in turn.rows.facts)):
        recall_promise(turn, question)
        return is_promised
    return bool(requests)


def _nothing_under_way(turn: Turn, question: Matter) -> None:
    is_about_the_rules = "in_general" in question.aspects or question.topic in ("return_how", "request_progress")
    if question.not_found == "id":
        turn.say("order.unknown_id")
    elif is_about_the_rules and quote_documents(turn, question.text):
        return
    elif order := turn.books.order(question.order_id):
        turn.select(order)
        key = "refusal.refunded" if order.status == "refunded" else "action.none_on_order"
        turn.say(key, order=order.order_id, kind=turn.voice("kind.refund"))
    else:
        turn.say("order.sign_in" if turn.books.is_guest else "action.none")
        quote_documents(turn, question.text)


def _quote_refund_time(turn: Turn, question: Matter) -> bool:
    return "when" in question.aspects and quote_documents(turn, turn.voice("lookup.refund_time"))


def _asked_after(turn: Turn, question: Matter) -> list[Action]:
    """Newest first."""
    if named := question.order_ids:
        turn.books.load_actions_on(named)
    agreed = [action for action in turn.rows.actions if action.was_agreed and (not named or action.order_id in named)]
    if question.not_found == "id":
        return []
    if question.topic == "request_progress" or question.subject == "change_address":
        agreed = [action for action in agreed if action.kind == question.subject] or agreed
    else:
        agreed = [action for action in agreed if not action.address and not action.is_own_task]
        wants_exchange = question.topic == "exchange_progress"
        agreed = [a for a in agreed if (a.kind in ("exchange", "change_items")) == wants_exchange] or agreed
    if not named and "everything" not in question.aspects:
        agreed = [action for action in agreed if action.order_id == turn.dialogue.selected_order] or agreed
    under_way = [a for a in agreed if a.is_live and ((case := turn.books.return_of(a)) is None or case.is_open)]
    return under_way or agreed[:1]


_PROGRESS: tuple[tuple[str, str, Intent], ...] = (
    ("refund_progress", "a refund or cancellation already submitted", "refund"),
    ("exchange_progress", "an exchange already submitted", "exchange"),
    ("return_how", "where to send an agreed return", "refund"),
)
KINDS = [
    *(
        AnswerKind(name=name, description=description, intent=intent, slots=("order", "subject"), reply=progress)
        for name, description, intent in _PROGRESS
    ),
    AnswerKind(
        name="request_progress",
        description="any other request already made",
        intent="policy_question",
        slots=("order", "subject"),
        reply=request_progress,
    ),
    AnswerKind(
        name="return_sent",
        description="has posted a return, or gives or corrects its tracking_number",
        intent="refund",
        slots=("order", "tracking_number"),
        reply=return_sent,
    ),
    AnswerKind(name="resume", slots=("order",), reply=resume),
]
