"""Changing where an order goes."""

from memory.business.actions import Request
from memory.business.assessment import bar_to
from memory.customer.facts import Key
from nodes.dialogue.choosing import order_for
from nodes.dialogue.records import Task
from nodes.language.statements import means_work_address
from nodes.tasks.proposing import propose, refuse
from nodes.turn import Turn


def change_address(turn: Turn, task: Task) -> None:
    if (order := order_for(turn, task)) is None:
        return
    ledger = turn.ledger(order, with_catalogue=False)
    if refusal := bar_to("change_address", ledger):
        refuse(turn, task, refusal, "change_address", ledger)
        return
    own = None if any(map(means_work_address, task.words)) else turn.fact(Key.ADDRESS)
    if task.address is None and own and own.source == "stated" and own.value != order.address:
        task.address = own.value
    if task.address is None:
        turn.ask("address", "ask.address", order=order.order_id)
        return
    turn.pin("address", task.address)
    propose(turn, task, Request(kind="change_address", order_id=order.order_id, address=task.address), ledger)
