"""Refunds, and cancellations, which is what a refund before shipping is."""

from memory.business.actions import ActionItem, Request
from memory.business.assessment import Ledger, Refusal, assess, bar_to
from memory.business.records import Order
from nodes.dialogue.choosing import action_item, order_for, picked_item, settle_picks
from nodes.dialogue.reading import has_cue
from nodes.dialogue.recalling import known_grievance, note_grievance
from nodes.dialogue.records import Task
from nodes.language.topics import Topic
from nodes.tasks.faults import fault_in_other_words, hangs_on_a_fault, with_the_fault_placed
from nodes.tasks.proposing import propose, refuse
from nodes.turn import Turn


def refund(turn: Turn, task: Task) -> None:
    if (order := order_for(turn, task)) is None:
        return
    if order.status in ("unpaid", "paid"):
        _cancel(turn, task, order)
        return
    ledger = turn.ledger(order)
    if refusal := bar_to("refund", ledger, arrived=task.arrived) or _hopeless(task, ledger):
        refuse(turn, task, refusal, "refund", ledger)
        return
    if not settle_picks(turn, task, ledger):
        return
    items = [picked_item(pick, ledger) for pick in task.picks]
    task.reason = task.reason or known_grievance(turn, order, [item.line for item in items])
    if task.reason is None:
        turn.ask("reason", "ask.reason", order=order.order_id, goods=turn.voice.goods(items))
        return
    if not task.reason.faulty and hangs_on_a_fault(task, items, ledger):
        task.reason = fault_in_other_words(turn, task.reason, task.words, order) or task.reason
    if task.reason.faulty:
        items = with_the_fault_placed(task.reason, items, order)
    note_grievance(turn, task)
    request = Request(
        kind="refund",
        order_id=order.order_id,
        items=items,
        reason=task.reason.text,
        faulty=task.reason.faulty,
        spoiled=task.reason.spoiled,
        arrived=task.arrived,
    )
    propose(turn, task, request, ledger)


def cancel(turn: Turn, task: Task) -> None:
    if (order := order_for(turn, task)) is None:
        return
    said = " ".join(task.words)
    # "I don't want it" means a return once the goods are there.
    is_there = order.status == "delivered" or (order.status == "shipped" and task.arrived)
    if is_there and (has_cue("says_refund", said) or not has_cue("says_cancel", said)):
        task.topic = Topic.REFUND
        refund(turn, task)
    else:
        _cancel(turn, task, order)


def _cancel(turn: Turn, task: Task, order: Order) -> None:
    note_grievance(turn, task)
    items = [action_item(line, line.quantity) for line in order.lines]
    request = Request(
        kind="cancel_order", order_id=order.order_id, items=items, reason=task.reason and task.reason.text
    )
    ledger = turn.ledger(order, with_catalogue=False)
    wants_only_some = task.picks and {(pick.line, picked_item(pick, ledger).quantity) for pick in task.picks} != {
        (item.line, item.quantity) for item in items
    }
    lead = ""
    if wants_only_some:
        lead = turn.voice("proposal.whole_order")
    elif task.topic == Topic.REFUND and order.status == "paid":
        lead = turn.voice("proposal.instead_of_refund")
    propose(turn, task, request, ledger, lead=lead)


def _hopeless(task: Task, ledger: Ledger) -> Refusal | None:
    """A refusal that no choice of item and no reason would lift, so neither is asked for."""
    items: list[ActionItem] = [picked_item(pick, ledger) for pick in task.picks if pick.line in ledger.lines]
    items = items or [action_item(line, 1) for line in ledger.order.lines if ledger.free_units[line.key]]
    best_cases = [
        assess(Request(kind="refund", order_id=ledger.order.order_id, items=[item], faulty=True, arrived=True), ledger)
        for item in items
    ]
    refusals = [outcome for outcome in best_cases if isinstance(outcome, Refusal)]
    return refusals[0] if len(refusals) == len(best_cases) else None
