"""What the customer has already said, in this session or an earlier one, so that it is not asked for again."""

from collections.abc import Iterator

from memory.business.records import Order
from nodes.dialogue.picking import take_items
from nodes.dialogue.records import ABOUT_GOODS, ACTION_KINDS, Dialogue, Grievance, Pick, Task
from nodes.language.topics import Topic
from nodes.turn import Turn

GRIEVANCES_KEPT = 10


def unfinished_task(turn: Turn, order_id: str | None = None, *, despite_other_matters: bool = False) -> Task | None:
    """The task that was left open last, unless the customer has turned to another matter since."""
    for dialogue in _latest_first(turn):
        task = dialogue.task or dialogue.unfinished
        if task and task.topic in ACTION_KINDS and order_id in (None, task.order_id) and not _overtaken(turn, task):
            return task
        if order_id is None and dialogue.selected_order and not despite_other_matters:
            return None
    return None


def pick_up(turn: Turn, task: Task) -> None:
    """Fill a new task from the one it replaces or takes up again, and from the message before it."""
    if task.topic not in ACTION_KINDS:
        return
    if task.topic == Topic.CHANGE_ADDRESS:
        task.address = task.address or turn.dialogue.loose_address
    if task.not_found or (before := _predecessor(turn, task)) is None:
        return
    if task.order_id is None and (not task.candidates or before.order_id in task.candidates):
        task.order_id, task.candidates = before.order_id, []
    if task.order_id != before.order_id:
        return
    task.address = task.address or before.address
    task.arrived = task.arrived or before.arrived
    if task.topic in ABOUT_GOODS and (order := turn.order(task.order_id)):
        if task.picks and before is not turn.dialogue.task and not _same_lines(task, before):
            return
        # What was said just now wins over what was said before.
        same = task.topic == before.topic
        earlier_picks = [pick if same else Pick(line=pick.line, quantity=pick.quantity) for pick in before.picks]
        task.picks = [pick.model_copy() for pick in earlier_picks]
        take_items(turn, task, order, task.text, None)
        if _same_lines(task, before):
            task.reason = task.reason or before.reason
    turn.dialogue.unfinished = None


def _same_lines(task: Task, other: Task) -> bool:
    return {pick.line for pick in task.picks} <= {pick.line for pick in other.picks} or not other.picks


def _predecessor(turn: Turn, task: Task) -> Task | None:
    dialogue = turn.dialogue
    current = dialogue.task or dialogue.parked
    if current and (task.is_like(current.topic) or {task.topic, current.topic} <= ABOUT_GOODS):
        return current
    left = unfinished_task(turn, task.order_id)
    return left if left and task.is_like(left.topic) else None


def note_grievance(turn: Turn, task: Task) -> None:
    if task.reason is None:
        return
    lines = task.reason.lines or [pick.line for pick in task.picks]
    grievance = task.reason.model_copy(update={"order_id": task.order_id, "lines": lines})
    others = [old for old in turn.dialogue.grievances if old.order_id is not None and old.text != grievance.text]
    turn.dialogue.grievances = [*others, grievance][-GRIEVANCES_KEPT:]
    turn.pin("reason", grievance.text)


def known_grievance(turn: Turn, order: Order, lines: list[str]) -> Grievance | None:
    """A reason that was given for these very goods: a broken kettle is no reason to return the towel."""
    for dialogue in _latest_first(turn):
        for grievance in reversed(dialogue.grievances):
            unplaced = grievance.order_id is None and dialogue is turn.dialogue
            if unplaced or (grievance.order_id == order.order_id and set(lines) <= set(grievance.lines or lines)):
                return grievance
    return None


def _latest_first(turn: Turn) -> Iterator[Dialogue]:
    yield turn.dialogue
    yield from turn.earlier


def _overtaken(turn: Turn, task: Task) -> bool:
    return any(
        action.was_agreed and action.created_at >= task.started_at and task.order_id in (None, action.order_id)
        for action in turn.rows.actions
    )
