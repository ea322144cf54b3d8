"""Repair, once for all tasks: answers, corrections, additions, giving up and getting stuck."""

from nodes.dialogue.digressing import NO_REQUEST, changes_the_subject
from nodes.dialogue.filling import fill
from nodes.dialogue.interpreting import topic_of
from nodes.dialogue.records import ABOUT_A_PARCEL, ACTION_KINDS, CHANGES, SOCIAL, Awaiting, Task
from nodes.dialogue.starting import new_task, one_task_an_order
from nodes.language.consent import read_consent
from nodes.language.slots import read_reason
from nodes.language.topics import Topic
from nodes.turn import Plan, Turn

STALLS_BEFORE_STAFF = 3
# Below this confidence, a message that reads as chat is more likely to be noise.
LEAST_FOR_CHAT = 0.3


def carry_on(turn: Turn) -> Plan | None:
    """Claims a message that goes on with what is under way."""
    dialogue = turn.dialogue
    task = dialogue.question or dialogue.task or dialogue.parked
    if task is None:
        return None
    awaiting = _awaited(turn, task)
    gives_up = _gives_up(turn, task, awaiting)
    if turn.proposal and task is dialogue.task and not gives_up and turn.reading.has("asks_the_terms"):
        turn.reading.taken_as = task.topic
        return Plan(advance=True)
    if task is dialogue.task and not gives_up and _steps_away(turn, task):
        turn.reading.taken_as = Topic.ACKNOWLEDGE
        turn.say("task.no_rush")
        return Plan(advance=True)
    if changes_the_subject(turn, task, awaiting, gives_up):
        return None

    filled = task.model_copy(deep=True)
    no_answer = gives_up or (awaiting == "reason" and _does_not_say_why(turn))
    fill(turn, filled, _own_part(turn, task), None if no_answer else awaiting)
    if task is dialogue.parked and _is_a_new_request(turn, task, filled):
        return None
    # "No, I changed my mind" is a no, although it holds a reason.
    learnt = filled.slots() != task.slots() or (not gives_up and filled.grounds() != task.grounds())
    names_the_product = task.topic == Topic.PRODUCT and not gives_up and not turn.reading.has("bare_ok")
    if learnt or names_the_product:
        return _go_on(turn, task, filled)
    if task is dialogue.parked:
        return None
    if gives_up:
        return _drop(turn, task)
    return _without_progress(turn, task)


def _awaited(turn: Turn, task: Task) -> Awaiting | None:
    if task is turn.dialogue.task and turn.proposal:
        return "confirmation"
    if task is turn.dialogue.parked:
        return None
    if turn.last.awaiting or task is turn.dialogue.question:
        return turn.last.awaiting
    # Later on, a message is taken for the answer only if it is plainly about the task.
    topic = turn.reading.topic
    if task.awaiting in ("reason", "detail"):
        return task.awaiting if topic == Topic.COMPLAINT or turn.reading.has("gives_a_reason") else None
    return None if topic in SOCIAL - {Topic.ACKNOWLEDGE} or task.awaiting == "confirmation" else task.awaiting


def _gives_up(turn: Turn, task: Task, awaiting: Awaiting | None) -> bool:
    reading = turn.reading
    if reading.consent == "no" or reading.has("give_up"):
        return True
    if awaiting == "reason" and read_reason(reading.text):
        return False
    return reading.sure and reading.topic == Topic.WITHDRAW and task.topic != Topic.WITHDRAW


def _does_not_say_why(turn: Turn) -> bool:
    """A fact, a shrug or a go-ahead is no answer to an open question such as "why?"."""
    reading = turn.reading
    return bool(reading.facts) or reading.has("vague") or read_consent(reading.text, "refund") == "yes"


def _steps_away(turn: Turn, task: Task) -> bool:
    """Such as "one sec, the doorbell", which is neither an answer nor a failure to give one."""
    reading = turn.reading
    if not reading.has("steps_away") or reading.is_question or reading.has("correction") or reading.has("inquiry"):
        return False
    if any(reading.has(topic.value) for topic in ACTION_KINDS):
        return False
    filled = task.model_copy(deep=True)
    fill(turn, filled, reading.text)
    return (filled.slots(), filled.grounds()) == (task.slots(), task.grounds())


def _is_a_new_request(turn: Turn, refused: Task, filled: Task) -> bool:
    """Asking outright for other goods starts afresh, and does not drag the refused ones along."""
    topic = topic_of(turn, turn.reading.requests[0])
    other_goods = filled.order_id != refused.order_id or {p.line for p in filled.picks} != {
        p.line for p in refused.picks
    }
    asks_outright = topic in ACTION_KINDS and turn.reading.has(topic.value) and not turn.reading.has("correction")
    return asks_outright and (other_goods or topic != refused.topic)


def _own_part(turn: Turn, task: Task) -> str:
    requests = turn.reading.requests
    return requests[0].text if _other_questions(turn, task) else turn.reading.text


def _other_questions(turn: Turn, task: Task) -> list[tuple[Topic, str]]:
    others = ((topic_of(turn, request), request.text) for request in turn.reading.requests[1:])
    return [(topic, text) for topic, text in others if topic not in NO_REQUEST | CHANGES and topic != task.topic]


def _go_on(turn: Turn, task: Task, filled: Task) -> Plan:
    dialogue, reading = turn.dialogue, turn.reading
    reading.taken_as, filled.stalls = task.topic, task.stalls + bool(filled.not_found)
    if filled.stalls >= STALLS_BEFORE_STAFF:
        return Plan(handoff="stalled")
    if task.topic in ABOUT_A_PARCEL and reading.topic in ABOUT_A_PARCEL and reading.sure and reading.has("inquiry"):
        filled.topic, filled.words = reading.topic, [reading.text]
    tasks = one_task_an_order(turn, filled)
    if task.topic not in CHANGES:
        return Plan(questions=tasks)
    if task is dialogue.parked:
        dialogue.tasks = tasks
    elif filled.order_id != task.order_id and any(t.order_id == filled.order_id for t in dialogue.tasks[1:]):
        # That order has a request of its own in the queue.
        dialogue.tasks = [waiting for waiting in dialogue.tasks[1:] if waiting.order_id == filled.order_id]
        reading.taken_as = dialogue.tasks[0].topic
    else:
        dialogue.tasks[:1] = tasks
    return Plan([new_task(turn, topic, text) for topic, text in _other_questions(turn, task)], advance=True)


def _drop(turn: Turn, task: Task) -> Plan:
    dialogue, reading = turn.dialogue, turn.reading
    reading.taken_as = Topic.WITHDRAW
    topic = topic_of(turn, reading.requests[0])
    asks_more = (
        reading.is_question and topic not in NO_REQUEST | CHANGES and (reading.sure or task is dialogue.question)
    )
    questions = [new_task(turn, topic, reading.text)] if asks_more else []
    if task is dialogue.question:
        if not questions:
            turn.say("task.dropped_question")
        return Plan(questions, advance=bool(dialogue.task))
    dialogue.tasks.pop(0)
    turn.close_proposal(declined=True)
    # A bare "that's wrong" is usually followed by what is right.
    if reading.has("correction") and not reading.has("give_up") and task.topic in ACTION_KINDS:
        turn.parked = task
        turn.say("task.dropped_to_correct")
    else:
        turn.say("task.dropped" if task.topic in ACTION_KINDS else "task.dropped_other")
    return Plan(questions, advance=bool(dialogue.task))


def _without_progress(turn: Turn, task: Task) -> Plan | None:
    reading, was_asked = turn.reading, turn.last.awaiting is not None
    topic = topic_of(turn, reading.requests[0])
    nearly_a_yes = turn.proposal is not None and reading.has("confirms") and not reading.is_question
    returns_to_it = task.is_like(topic) or topic == Topic.RESUME or nearly_a_yes
    if not returns_to_it and not (was_asked and _is_a_failed_answer(turn, topic)):
        return None
    reading.taken_as = task.topic
    # Saying the request once more at the confirmation is no sign of being stuck.
    restates = returns_to_it and turn.proposal is not None and turn.dialogue.repeats == 0
    if was_asked and not restates and not turn.crossed_last_reply:
        task.stalls += 1
    if task.stalls >= STALLS_BEFORE_STAFF:
        return Plan(handoff="stalled")
    if turn.proposal and reading.has("correction") and not returns_to_it and not reading.is_question:
        turn.say("task.change_unclear")
    return Plan(advance=True) if task.topic in CHANGES else Plan(questions=[task])


def _is_a_failed_answer(turn: Turn, topic: Topic) -> bool:
    """As opposed to chat or another question, which are no sign of being stuck."""
    reading = turn.reading
    if topic == Topic.ACKNOWLEDGE or reading.has("dont_know") or reading.has("vague"):
        return True
    if reading.facts or reading.is_question or turn.last.in_passing:
        return False
    if topic in SOCIAL:
        return reading.requests[0].confidence < LEAST_FOR_CHAT
    # A bare order id reads as a status question.
    return not reading.sure or (topic.intent == "order_status" and not reading.has("inquiry"))
