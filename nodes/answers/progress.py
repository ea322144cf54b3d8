"""Asking after a request that was already agreed, and sending its goods back."""

from functools import partial

from memory.business.actions import Action
from memory.business.cases import record_parcel_sent
from nodes.answers.knowledge import admit_not_knowing, answer_from_knowledge, quote_knowledge
from nodes.dialogue.choosing import ask_which_order
from nodes.dialogue.reading import has_cue
from nodes.dialogue.records import Task
from nodes.dialogue.reporting import heard, report
from nodes.language.slots import refers_back
from nodes.language.topics import Topic
from nodes.turn import Turn

MOST_REPORTED = 3


def progress(turn: Turn, task: Task) -> None:
    actions = _asked_after(turn, task)
    # During a task, "when will I get the money?" is about that task, so the rules answer it.
    about_the_task = turn.dialogue.task and not any(a.order_id == turn.dialogue.task.order_id for a in actions)
    if about_the_task and not task.order_id:
        if answer_from_knowledge(turn, task.text) or _quote_refund_time(turn, task):
            return
        if not actions:
            admit_not_knowing(turn)
            return
    for action in reversed(actions[:MOST_REPORTED]):
        report(turn, action)
    if actions:
        if actions[0].kind in ("refund", "cancel_order") and actions[0].is_live and actions[0].amount > 0:
            _quote_refund_time(turn, task)
        turn.dialogue.matter = task.topic
        turn.reading.taken_as = Topic.CHANGE_ADDRESS if actions[0].address else turn.reading.taken_as
    elif task.not_found == "id":
        turn.say("order.unknown_id")
    elif order := turn.order(task.order_id):
        turn.select(order)
        turn.say(
            "refusal.refunded" if order.status == "refunded" else "action.none_on_order",
            order=order.order_id,
            kind=turn.voice("kind.refund"),
        )
    elif not (has_cue("in_general", task.text) and quote_knowledge(turn, task.text)):
        turn.say("order.sign_in" if turn.is_guest else "action.none")
        quote_knowledge(turn, task.text)


def return_sent(turn: Turn, task: Task) -> None:
    named = [task.order_id] if task.order_id else task.candidates
    returns = [case for case in turn.rows.cases if case.kind == "return" and (not named or case.order_id in named)]
    # A number for a parcel already on its way corrects the one on record.
    waiting = [case for case in returns if case.stage == "awaiting_parcel"] or [
        case for case in returns if case.stage == "in_transit" and task.tracking_number
    ]
    orders = [order for order in map(turn.order, dict.fromkeys(case.order_id for case in waiting)) if order]
    if not orders:
        if any(action.is_live for action in _asked_after(turn, task)):
            progress(turn, task)
        else:
            turn.say("return.none")
            turn.offer_staff()
    elif len(orders) > 1:
        turn.told.update(case.id for case in waiting)
        ask_which_order(turn, task, orders)
    elif (number := task.tracking_number) is None:
        turn.select(orders[0])
        turn.told.update(case.id for case in waiting)
        turn.ask("detail", "ask.tracking_number")
    else:
        turn.select(orders[0])
        turn.dialogue.matter = Topic.REFUND_PROGRESS
        for case in waiting:
            heard(turn, case.model_copy(update={"stage": "in_transit", "due_at": None}))
            turn.writes.append(partial(record_parcel_sent, case_id=case.id, tracking_number=number, now=turn.now))
        turn.say("return.recorded", order=orders[0].order_id, number=number)


def _quote_refund_time(turn: Turn, task: Task) -> bool:
    return has_cue("asks_when", task.text) and quote_knowledge(turn, turn.voice("lookup.refund_time"))


def _asked_after(turn: Turn, task: Task) -> list[Action]:
    """Newest first."""
    named = [task.order_id] if task.order_id else task.candidates
    if named:
        turn.load_actions_on(named)
    agreed = [action for action in turn.rows.actions if action.was_agreed and (not named or action.order_id in named)]
    about_the_address = has_cue("changes", task.text) and not has_cue("exchange", task.text)
    if has_cue("refund", task.text) or not (about_the_address or refers_back(task.text)):
        agreed = [action for action in agreed if not action.address]
    if task.not_found == "id":
        return []
    wants_exchange = task.topic == Topic.EXCHANGE_PROGRESS
    agreed = [action for action in agreed if (action.kind == "exchange") == wants_exchange] or agreed
    if not named:
        agreed = [action for action in agreed if action.order_id == turn.dialogue.selected_order] or agreed
    if refers_back(task.text) and not named:
        return agreed[:1]
    under_way = [a for a in agreed if a.is_live and ((case := turn.return_of(a)) is None or case.is_open)]
    return under_way or agreed[:1]
