"""Cancelling an order that has not shipped."""

from memory.business.actions import Request
from memory.business.records import Order
from nodes.books import Books
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.tasks.goods import action_item, allows, picked_item
from nodes.tasks.steps import Become, Propose, Step, TaskKind


def next_step(task: Matter, scene: Scene, books: Books) -> Step:
    ledger, voice = books.ledger_of(task.order_id), books.voice
    order = ledger.order
    if task.topic == "cancel" and task.arrived and order.status in ("shipped", "delivered"):
        return Become("refund")
    items = [action_item(line, line.quantity) for line in order.lines]
    named = {(pick.line, picked_item(pick, ledger).quantity) for pick in task.picks if pick.line in ledger.lines}
    lead = ""
    if named and named != {(item.line, item.quantity) for item in items}:
        lead = voice("proposal.whole_order")
    elif task.topic == "refund" and order.status == "paid":
        lead = voice("proposal.instead_of_refund")
    reason = task.reason.text if task.reason else None
    return Propose(Request(kind="cancel_order", order_id=order.order_id, items=items, reason=reason), ledger, lead)


def suits(task: Matter, order: Order, scene: Scene) -> bool:
    return allows("cancel_order", task, order, scene)


CANCEL = TaskKind(
    name="cancel",
    description="cancel an unshipped order",
    intent="cancel_order",
    slots=("order", "items", "reason"),
    suits=suits,
    needs_order=True,
    next_step=next_step,
)
