"""Turning what a message asks for into tasks, with what is already known filled in."""

from dataclasses import replace

from memory.text.addresses import find_address
from nodes.dialogue.filling import fill
from nodes.dialogue.finding import orders_named
from nodes.dialogue.interpreting import topic_of
from nodes.dialogue.reading import has_cue
from nodes.dialogue.recalling import pick_up, unfinished_task
from nodes.dialogue.records import ABOUT_A_PARCEL, ABOUT_A_REQUEST, ACTION_KINDS, CHANGES, SOCIAL, Task
from nodes.dialogue.separating import requests_by_goods
from nodes.language.reader import Request
from nodes.language.slots import match_items, read_reason, refers_back
from nodes.language.topics import Topic
from nodes.turn import Plan, Turn

MOST_TASKS = 5
# What an unsure reading falls back to when no rule knows better.
_UNSETTLED = (Topic.UNRELATED, Topic.COMPLAINT)


def start(turn: Turn, topic: Topic | None = None) -> Plan:
    dialogue, reading = turn.dialogue, turn.reading
    if topic is None and len(several := requests_by_goods(turn)) > len(reading.requests):
        reading.understanding = replace(reading.understanding, requests=several, sure=True)
    if topic is None and not reading.sure and topic_of(turn, reading.requests[0]) in (reading.topic, *_UNSETTLED):
        _ask_the_model(turn)
    asked = [(topic, reading.text)] if topic else [(topic_of(turn, r), r.text) for r in reading.requests]
    tasks = [each for topic, text in asked for each in one_task_an_order(turn, new_task(turn, topic, text))]
    tasks = [_resumed(turn, task) or task for task in tasks[:MOST_TASKS]]
    reading.taken_as = tasks[0].topic

    questions = [task for task in tasks if task.topic not in CHANGES]
    if changes := [task for task in tasks if task.topic in CHANGES]:
        if _comes_on_top(turn, changes):
            dialogue.tasks += changes[: MOST_TASKS - len(dialogue.tasks)]
            turn.say("task.queued")
            return Plan(questions, advance=True)
        for task in changes:
            pick_up(turn, task)
        turn.close_proposal()
        dialogue.tasks = [*changes, *_put_off(turn, changes)][:MOST_TASKS]
        return Plan(questions, advance=True)
    if dialogue.task and dialogue.task.not_found and not all(task.topic in SOCIAL for task in questions):
        # It never found its order, and the customer has moved on.
        dialogue.tasks.pop(0)
    # After a real question the task comes back; after chat only once, and never as a nag.
    chat = all(task.topic in SOCIAL or task.topic == Topic.STATEMENT for task in questions)
    reminds = not chat or (turn.last.awaiting is not None and not turn.last.in_passing)
    return Plan(questions, advance=dialogue.task is not None and reminds, reminds=True)


def new_task(turn: Turn, topic: Topic, text: str) -> Task:
    task = Task(topic=topic, started_at=turn.now)
    fill(turn, task, text)
    return task


def one_task_an_order(turn: Turn, task: Task) -> list[Task]:
    """Several tasks for "the lamp and the kettle" or "both", where "the phone case" is a choice to make."""
    pool = task.candidates or task.listed
    if task.order_id or len(pool) < 2 or not (task.topic in ACTION_KINDS or task.topic in ABOUT_A_PARCEL):
        return [task]
    orders = [order for order in map(turn.order, pool) if order]
    if not has_cue("every_order", task.text):
        titles = [
            line.title
            for order in orders
            for line in order.lines
            if line.key in {pick.key for pick in match_items(task.text, order.lines).picks}
        ]
        by_id = orders_named(turn, task.text).by == "id"
        if not (by_id or (has_cue("joined", task.text) and _are_different_goods(titles))):
            return [task]
    tasks = [task.model_copy(deep=True, update={"candidates": [order.order_id], "listed": []}) for order in orders]
    return tasks[:MOST_TASKS]


def _comes_on_top(turn: Turn, changes: list[Task]) -> bool:
    """A request for another order that says "also" waits its turn, where any other replaces the task."""
    current = turn.dialogue.task
    if current is None or current.order_id is None or turn.last.awaiting is None or not turn.reading.has("also"):
        return False
    return all(task.order_id not in (None, current.order_id) for task in changes) and not turn.reading.has("give_up")


def _put_off(turn: Turn, changes: list[Task]) -> list[Task]:
    """After "first cancel the socks", the task that it interrupted comes back."""
    if not turn.reading.has("first_of_all") or turn.reading.has("give_up"):
        return []
    taken = {task.order_id for task in changes}
    return [task for task in turn.dialogue.tasks if task.order_id and task.order_id not in taken and None not in taken]


def _are_different_goods(titles: list[str]) -> bool:
    """Two titles that end alike, such as two kinds of phone case, may both answer to one name."""
    return len(titles) > 1 and len({title.lower()[-2:] for title in titles}) == len(titles)


def _ask_the_model(turn: Turn) -> None:
    reading = turn.reading
    if not turn.services.assistant.has_model or not (read := turn.model.understand(reading.text, turn.last.awaiting)):
        return
    request, reading.reason = Request(read.topic, reading.text, 1.0), read.reason
    reading.understanding = replace(reading.understanding, requests=(request,), sure=True)


def _resumed(turn: Turn, task: Task) -> Task | None:
    """The task that "that refund" or "the same problem" goes back to."""
    asks_after_it = task.topic in ABOUT_A_REQUEST and refers_back(task.text)
    left_it_open = has_cue("carry_on", task.text) and task.topic in ABOUT_A_REQUEST | ACTION_KINDS.keys()
    if task.topic != Topic.RESUME and not asks_after_it and not (left_it_open and task.order_id is None):
        return None
    left = unfinished_task(turn, task.order_id, despite_other_matters=left_it_open)
    if left is not None and (task.topic == Topic.RESUME or left.topic.intent == task.topic.intent):
        newer = [action for action in turn.rows.actions if action.was_agreed and action.created_at > left.started_at]
        if not (asks_after_it and newer):
            resumed = left.model_copy(deep=True, update={"stalls": 0})
            if read_reason(task.text) or has_cue("gives_a_reason", task.text) or find_address(task.text):
                fill(turn, resumed, task.text)
            return resumed
    return None
