"""Stopping or redirecting a parcel that has shipped, which staff must ask of the carrier."""

from memory.business.records import Order
from nodes.books import Books
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.tasks.staff_request import LONGEST_WISH, WISH
from nodes.tasks.steps import Become, End, File, Step, TaskKind


def next_step(task: Matter, scene: Scene, books: Books) -> Step:
    order, voice = books.ledger_of(task.order_id).order, books.voice
    if order.status in ("unpaid", "paid"):
        return Become("change_address" if task.address else "cancel", voice("request.not_shipped"))
    if order.status != "shipped":
        return End(voice(f"refusal.{order.status}", order=order.order_id, kind=voice("kind.intercept")), True)
    destination = {"address": task.address, "recipient": task.recipient, "phone": task.phone}
    return File({WISH: task.text[:LONGEST_WISH]} | {name: value for name, value in destination.items() if value})


def suits(task: Matter, order: Order, scene: Scene) -> bool:
    return order.status == "shipped"


INTERCEPT = TaskKind(
    name="intercept",
    description="ask the carrier to stop or redirect a shipped parcel",
    intent="order_status",
    slots=("order", "address"),
    suits=suits,
    needs_order=True,
    next_step=next_step,
)
