"""Refunds: of goods that go back, of goods that never came, and before shipping, where a refund is a cancellation."""

from memory.business.actions import ActionItem, Request
from memory.business.assessment import Ledger, Refusal, assess, bar_to
from memory.business.records import Order
from nodes.books import Books
from nodes.dialogue.matters import reason_for, was_refused
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Grievance, Pick
from nodes.tasks import cancel
from nodes.tasks.goods import action_item, allows, items_of, picked_item
from nodes.tasks.steps import Need, Propose, Refuse, Step, TaskKind


def next_step(task: Matter, scene: Scene, books: Books) -> Step:
    ledger = books.ledger_of(task.order_id)
    order = ledger.order
    if order.status in ("unpaid", "paid"):
        return cancel.next_step(task, scene, books)
    is_lost = ledger.is_stalled and not task.arrived
    if is_lost:
        task.reason = Grievance(text=task.reason.text if task.reason else books.voice("reason.stalled"), missing=True)
        task.picks = task.picks or [Pick(line=key) for key, units in ledger.free_units.items() if units]
    if refusal := bar_to("refund", ledger, arrived=task.arrived, never_came=is_lost) or _hopeless(task, ledger):
        return Refuse("refund", refusal, ledger)
    if isinstance(items := items_of(task, ledger, scene, books, "ask.verb_refund"), Need):
        return items
    task.reason = reason_for(scene, task)
    if task.reason is None:
        return Need("reason", "ask.reason", {"order": order.order_id, "goods": books.voice.goods(items)})
    request = claim("refund", task, items, scene, books)
    return Need("detail", "ask.photo") if wants_a_photo_first(request, task) else Propose(request, ledger)


def claim(kind: str, task: Matter, items: list[ActionItem], scene: Scene, books: Books) -> Request:
    """The request for these items, on the task's grounds. A fault counts only for the goods that it was claimed of."""
    reason = task.reason or Grievance(text="")
    if reason.faulty:
        reason.lines = sorted(set(reason.lines) & set(task.lines) or task.lines)
        items = [item.model_copy(update={"faultless": item.line not in reason.lines}) for item in items]
    needs_photo = reason.faulty and scene.policy.returns.photo_for_faults
    has_photo = scene.arrival.photos or (scene.proposal and scene.proposal.attachments)
    return Request(
        kind=kind,
        order_id=task.order_id,
        items=items,
        reason=reason.text or None,
        faulty=reason.faulty,
        spoiled=reason.spoiled,
        arrived=task.arrived,
        never_came=reason.missing and kind == "refund",
        after_refusal=reason.faulty and was_refused(scene, task.order_id),
        lacks_photo=needs_photo and not has_photo and not books.has_loose_photos(),
    )


def wants_a_photo_first(request: Request, task: Matter) -> bool:
    """A photo is asked for once. Without one, the request goes on, and staff approve it."""
    return request.lacks_photo and task.awaiting not in ("detail", "confirmation")


def _hopeless(task: Matter, ledger: Ledger) -> Refusal | None:
    """A refusal that no choice of item and no reason would lift, so neither is asked for."""
    if task.reason and task.reason.missing:
        return None
    items = [picked_item(pick, ledger) for pick in task.picks if pick.line in ledger.lines]
    items = items or [action_item(line, 1) for line in ledger.order.lines if ledger.free_units[line.key]]
    best_cases = [
        assess(Request(kind="refund", order_id=ledger.order.order_id, items=[item], faulty=True, arrived=True), ledger)
        for item in items
    ]
    refusals = [outcome for outcome in best_cases if isinstance(outcome, Refusal)]
    return refusals[0] if refusals and len(refusals) == len(best_cases) else None


def suits(task: Matter, order: Order, scene: Scene) -> bool:
    is_unshipped = order.status in ("unpaid", "paid") and not task.arrived
    return allows("cancel_order" if is_unshipped else "refund", task, order, scene)


REFUND = TaskKind(
    name="refund",
    description="return goods, or get money back for goods that never came",
    intent="refund",
    slots=("order", "items", "reason"),
    suits=suits,
    needs_order=True,
    next_step=next_step,
)
