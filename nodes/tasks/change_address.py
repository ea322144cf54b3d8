"""Changing where an order goes, and who receives it."""

from memory.business.actions import Request
from memory.business.assessment import bar_to
from memory.business.records import Order
from nodes.books import Books
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.tasks.goods import allows
from nodes.tasks.staff_request import pass_to_staff
from nodes.tasks.steps import Need, Propose, Refuse, Step, TaskKind


def next_step(task: Matter, scene: Scene, books: Books) -> Step:
    ledger = books.ledger_of(task.order_id)
    order = ledger.order
    if refusal := bar_to("change_address", ledger):
        return Refuse("change_address", refusal, ledger)
    if task.lacks_saved_address:
        task.address, task.lacks_saved_address = None, False
        return Need("address", "ask.address", {"order": order.order_id}, lead=books.voice("ask.no_saved_address"))
    if _was_declined(task, scene):
        task.address = task.recipient = task.phone = task.action_id = None
    recipient = task.recipient if task.recipient != order.recipient else None
    phone = task.phone if task.phone != order.phone else None
    address = task.address or (order.address if recipient or phone else None)
    if address is None:
        return Need("address", "ask.address", {"order": order.order_id})
    request = Request(kind="change_address", order_id=order.order_id, address=address, recipient=recipient, phone=phone)
    if (recipient or phone) and not books.shop_takes("recipient"):
        return pass_to_staff(task, scene, books, books.voice("kind.change_address"), request)
    return Propose(request, ledger)


def _was_declined(task: Matter, scene: Scene) -> bool:
    """Whether the task holds just what the customer turned down, which they have not typed again."""
    declined = scene.dialogue.parked
    if declined is None or declined.action_id is None:
        return False
    if task.words != declined.words and task.address and task.address in task.text:
        return False
    return all(getattr(task, name) == getattr(declined, name) for name in ("order_id", "address", "recipient", "phone"))


def suits(task: Matter, order: Order, scene: Scene) -> bool:
    return allows("change_address", task, order, scene)


CHANGE_ADDRESS = TaskKind(
    name="change_address",
    description="change an order's address, recipient or phone",
    intent="change_address",
    slots=("order", "address"),
    suits=suits,
    needs_order=True,
    next_step=next_step,
)
