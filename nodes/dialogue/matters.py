"""How a matter comes by its slots: from commands, from the conversation so far, and from earlier sessions."""

from collections.abc import Iterator

from memory.business.records import Order
from nodes.dialogue.records import FLEETING, REMEDIES, Dialogue, Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Grievance, Pick, Slots

MESSAGES_KEPT = 3
LONGEST_REASON = 240


def begun(scene: Scene, topic: str, slots: Slots, words: str) -> Matter:
    """A new matter with these slots, and with whatever the customer need not say again."""
    matter = Matter(topic=topic, started_at=scene.now, words=[words], **slots.model_copy(deep=True).given())
    if topic in scene.tasks and not matter.not_found and (before := _predecessor(scene, matter)):
        _inherit(scene, matter, before)
    if "address" in scene.skill(topic).slots:
        matter.address = matter.address or scene.dialogue.loose_address
    return matter


def amended(matter: Matter, slots: Slots, words: str, *, adds: bool = False) -> Matter:
    """The matter after an answer or a correction."""
    new, given = matter.model_copy(deep=True), slots.model_copy(deep=True).given()
    if slots.names_an_order and (slots.order_id is None or slots.order_id != matter.order_id):
        if matter.order_id:
            new.picks, new.listed_lines, new.words = [], [], []
        new.order_id, new.candidates, new.not_found = None, [], None
    if slots.picks:
        kept = [pick for pick in new.picks if adds and pick.line not in slots.lines]
        given |= {"picks": [*kept, *given["picks"]], "listed_lines": slots.listed_lines}
        new.other_product = False
    given |= {"details": new.details | slots.details, "reason": _better_reason(new.reason, given.get("reason"))}
    return new.model_copy(update=given | {"words": [*new.words, words][-MESSAGES_KEPT:]})


def likely_orders(scene: Scene, matter: Matter) -> list[Order]:
    """The orders that the matter could be about, as few as can be told."""
    if order := scene.order(matter.order_id):
        return [order]
    if matter.not_found:
        return []
    pool = [order for order in scene.orders if not matter.candidates or order.order_id in matter.candidates]
    if matter.candidates:
        pool = suitable(scene, matter, pool)
    talked_about = None if matter.listed else scene.dialogue.selected_order
    return [order for order in pool if order.order_id == talked_about] or suitable(scene, matter, pool)


def suitable(scene: Scene, matter: Matter, orders: list[Order]) -> list[Order]:
    """Those of the orders that suit the matter, or all of them if none does."""
    if len(orders) < 2:
        return orders
    suits = scene.skill(matter.topic).suits
    return [order for order in orders if suits(matter, order, scene)] or orders


def placed(scene: Scene, matter: Matter) -> Matter:
    """The matter with its order filled in, if only one is likely."""
    if "order" in scene.skill(matter.topic).slots and len(orders := likely_orders(scene, matter)) == 1:
        return matter.model_copy(update={"order_id": orders[0].order_id, "candidates": []})
    return matter


def unfinished_task(scene: Scene, order_id: str | None = None, *, despite_other_matters: bool = False) -> Matter | None:
    """The task that was left open last, unless the customer has turned to another matter since."""
    for dialogue in _latest_first(scene):
        task = dialogue.task or dialogue.unfinished
        is_open = task and task.topic in scene.tasks.keys() - FLEETING and not _overtaken(scene, task)
        if task and is_open and order_id in (None, task.order_id):
            return task
        if order_id is None and dialogue.selected_order and not despite_other_matters:
            return None
    return None


def reason_for(scene: Scene, task: Matter) -> Grievance | None:
    """The task's reason, or a weightier one that was given before for these very goods, and for no others."""
    known = [
        grievance
        for dialogue in _latest_first(scene)
        for grievance in reversed(dialogue.grievances)
        if (grievance.order_id is None and dialogue is scene.dialogue)
        or (grievance.order_id == task.order_id and set(task.lines) <= set(grievance.lines or task.lines))
    ]
    for reason in (task.reason, *known):
        if reason and (reason.faulty or reason.missing):
            return reason.model_copy(deep=True)
    return task.reason or (known[0].model_copy(deep=True) if known else None)


def was_refused(scene: Scene, order_id: str | None) -> bool:
    return any(order_id in dialogue.refused for dialogue in _latest_first(scene))


def _predecessor(scene: Scene, matter: Matter) -> Matter | None:
    current = scene.dialogue.task or scene.dialogue.parked
    if current and (matter.is_like(current.topic) or (matter.topic in REMEDIES and _is_about_goods(scene, current))):
        return current
    if (offered := scene.asked.offered) and offered.topic == matter.topic:
        return offered
    selected = scene.order(scene.dialogue.selected_order)
    is_for_the_selected = selected is not None and scene.skill(matter.topic).suits(matter, selected, scene)
    left = unfinished_task(
        scene, matter.order_id, despite_other_matters=selected is not None and not is_for_the_selected
    )
    return left if left and matter.is_like(left.topic) else None


def _is_about_goods(scene: Scene, matter: Matter) -> bool:
    return "items" in scene.skill(matter.topic).slots


def _inherit(scene: Scene, matter: Matter, before: Matter) -> None:
    """What was said just now wins over what was said before."""
    if matter.order_id is None and (not matter.candidates or before.order_id in matter.candidates):
        matter.order_id, matter.candidates = before.order_id, []
        # Goods that were never bought do not turn into the only order at the next message.
        matter.not_found = before.not_found if before.topic not in scene.tasks else None
    if matter.order_id != before.order_id:
        return
    same = matter.topic == before.topic
    matter.arrived = matter.arrived or before.arrived
    matter.picks = matter.picks or [
        pick.model_copy() if same else Pick(line=pick.line, quantity=pick.quantity) for pick in before.picks
    ]
    if not before.picks or set(matter.lines) <= set(before.lines):
        matter.reason = _better_reason(before.reason, matter.reason)
    if same:
        matter.address, matter.details = matter.address or before.address, before.details | matter.details
        matter.recipient, matter.phone = matter.recipient or before.recipient, matter.phone or before.phone
        matter.skus = matter.skus or before.skus


def _better_reason(old: Grievance | None, new: Grievance | None) -> Grievance | None:
    """A later remark changes the reason only if it changes what the policy allows."""
    if old is None or new is None:
        return old or new
    if new.faulty and old.faulty and new.text not in old.text:
        lines = sorted({*old.lines, *new.lines})
        return old.model_copy(update={"text": f"{old.text}; {new.text}"[-LONGEST_REASON:], "lines": lines})
    return new if (new.faulty and not old.faulty) or (new.missing and not old.missing) else old


def _latest_first(scene: Scene) -> Iterator[Dialogue]:
    yield scene.dialogue
    yield from scene.earlier


def _overtaken(scene: Scene, task: Matter) -> bool:
    done = [(a.order_id, a.created_at) for a in scene.actions if a.was_agreed]
    done += [(case.order_id, case.created_at) for case in scene.cases if case.subject == task.topic]
    return any(at >= task.started_at and task.order_id in (None, order_id) for order_id, at in done)
