"""Turning what a message asks for into tasks, with what is already known filled in."""

from dataclasses import replace

from memory.customer.facts import Key
from nodes.dialogue.details import request_named
from nodes.dialogue.filling import fill
from nodes.dialogue.finding import orders_named
from nodes.dialogue.reading import has_cue
from nodes.dialogue.recalling import pick_up, unfinished_task
from nodes.dialogue.records import ABOUT_A_PARCEL, ABOUT_A_REQUEST, ACTION_KINDS, CHANGES, SOCIAL, Task
from nodes.language.reader import Request
from nodes.language.slots import (
    match_items,
    order_ids,
    product_aspects,
    read_reason,
    refers_back,
    return_tracking_number,
)
from nodes.language.statements import asks_own_fact, facts_to_forget
from nodes.language.topics import Topic
from nodes.turn import Plan, Turn

MOST_TASKS = 5


def start(turn: Turn, topic: Topic | None = None) -> Plan:
    dialogue, reading = turn.dialogue, turn.reading
    if topic is None and not reading.sure:
        _ask_the_model(turn)
    asked = [(topic, reading.text)] if topic else [(topic_of(turn, r), r.text) for r in reading.requests]
    tasks = [each for topic, text in asked for each in one_task_an_order(turn, new_task(turn, topic, text))]
    tasks = [_resumed(turn, task) or task for task in tasks[:MOST_TASKS]]
    reading.taken_as = tasks[0].topic

    questions = [task for task in tasks if task.topic not in CHANGES]
    if changes := [task for task in tasks if task.topic in CHANGES]:
        for task in changes:
            pick_up(turn, task)
        turn.close_proposal()
        dialogue.tasks = changes
        return Plan(questions, advance=True)
    # After a real question the task comes back; after chat only once, and never as a nag.
    chat = all(task.topic in SOCIAL for task in questions)
    reminds = not chat or (turn.last.awaiting is not None and not turn.last.in_passing)
    return Plan(questions, advance=dialogue.task is not None and reminds, reminds=True)


def new_task(turn: Turn, topic: Topic, text: str) -> Task:
    task = Task(topic=topic, started_at=turn.now)
    fill(turn, task, text)
    return task


def topic_of(turn: Turn, request: Request) -> Topic:
    """The classifier's topic, unless the customer's rows or an exact rule know better."""
    topic, text, reading = request.topic, request.text, turn.reading
    names_its_action = topic in ACTION_KINDS and has_cue(topic.value, text)
    if asks_own_fact(text):
        return Topic.RECALL
    if facts_to_forget(text):
        return Topic.FORGET
    if _gives_return_number(turn, text) and not (names_its_action and reading.sure):
        return Topic.RETURN_SENT
    if not (names_its_action and reading.sure) and _is_service_request(turn, request):
        return Topic.SERVICE_REQUEST
    if reading.facts and _only_states(turn, request):
        return Topic.STATEMENT
    if topic == Topic.SERVICE_REQUEST:
        return Topic.POLICY
    if topic == Topic.ORDER_DETAILS and _asks_a_price(text):
        return Topic.PRODUCT
    if topic == Topic.STATEMENT and not reading.facts and orders_named(turn, text).orders:
        return Topic.UNRELATED
    if topic == Topic.PRODUCT and _is_about_own_goods(turn, text):
        return Topic.COMPLAINT if read_reason(text) or has_cue("finds_wanting", text) else Topic.UNRELATED
    if topic in CHANGES and not reading.sure and not has_cue(topic.value, text):
        return Topic.COMPLAINT if read_reason(text) else Topic.UNRELATED
    return Topic.UNRELATED if topic == Topic.HUMAN else topic


def one_task_an_order(turn: Turn, task: Task) -> list[Task]:
    """ "The lamp and the kettle" or "both" is several tasks, where "the phone case" is a choice to make."""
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
        if not (by_id or (has_cue("joined", task.text) and _are_different_goods(titles, task.text))):
            return [task]
    tasks = [task.model_copy(deep=True, update={"candidates": [order.order_id], "listed": []}) for order in orders]
    return tasks[:MOST_TASKS]


def _are_different_goods(titles: list[str], text: str) -> bool:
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
    if task.topic != Topic.RESUME and not asks_after_it:
        return None
    left = unfinished_task(turn, task.order_id)
    if left is not None and (task.topic == Topic.RESUME or left.topic.intent == task.topic.intent):
        newer = [action for action in turn.rows.actions if action.was_agreed and action.created_at > left.started_at]
        return None if asks_after_it and newer else left.model_copy(deep=True, update={"stalls": 0})
    return None


def _gives_return_number(turn: Turn, text: str) -> bool:
    if not any(case.stage == "awaiting_parcel" for case in turn.rows.cases):
        return False
    ours = [code for order in turn.rows.orders for code in (order.order_id, order.tracking_number) if code]
    return return_tracking_number(text, ours) is not None and not turn.reading.is_question


def _asks_a_price(text: str) -> bool:
    """What something costs, as opposed to what was paid for it."""
    paid = has_cue("names_an_order", text) or has_cue("was_paid", text) or order_ids(text)
    return "price" in product_aspects(text) and not paid


def _is_about_own_goods(turn: Turn, text: str) -> bool:
    """A remark on something that the customer has bought is no question about the catalogue."""
    if turn.reading.is_question or product_aspects(text) - {"feature"} or has_cue("asks_for_overview", text):
        return False
    return orders_named(turn, text).by == "product" and not has_cue("wants_to_buy", text)


def _is_service_request(turn: Turn, request: Request) -> bool:
    text, classified = request.text, request.topic == Topic.SERVICE_REQUEST
    if request_named(turn.services.policy, text) is None or (
        turn.reading.facts and not has_cue("service_request", text)
    ):
        return False
    if has_cue("service_request", text):
        return not has_cue("asks_about_rules", text) or (classified and not turn.reading.is_question)
    return classified and not turn.reading.is_question


def _only_states(turn: Turn, request: Request) -> bool:
    topic, text, reading = request.topic, request.text, turn.reading
    if topic == Topic.CHANGE_ADDRESS:
        states_address = any(fact.key == Key.ADDRESS for fact in reading.facts)
        return states_address and not has_cue("names_an_order", text) and not orders_named(turn, text).orders
    if topic in ACTION_KINDS:
        return not has_cue(topic.value, text)
    return not reading.is_question and (not reading.sure or topic not in (Topic.TRACK, Topic.CHASE, Topic.COMPLAINT))
