"""Whether a message leaves the task that is under way, or only seems to."""

from nodes.dialogue.details import missing_details
from nodes.dialogue.filling import fill
from nodes.dialogue.finding import orders_named
from nodes.dialogue.interpreting import topic_of
from nodes.dialogue.interpreting.remedies import another_remedy
from nodes.dialogue.reading import clauses_of, has_cue
from nodes.dialogue.records import ABOUT_GOODS, ACTION_KINDS, CHANGES, SOCIAL, Awaiting, Task
from nodes.language.slots import read_reason
from nodes.language.topics import Topic
from nodes.turn import Turn

# Topics that a plain answer ("the lamp", "it broke", "ending 1003") is easily read as.
NO_REQUEST = SOCIAL | {Topic.UNRELATED, Topic.STATEMENT, Topic.COMPLAINT, Topic.RESUME}


def changes_the_subject(turn: Turn, task: Task, awaiting: Awaiting | None, gives_up: bool) -> bool:
    reading = turn.reading
    topic = topic_of(turn, reading.requests[0])
    if task is turn.dialogue.parked and topic in ACTION_KINDS and not task.is_like(topic):
        return reading.has(topic.value) or another_remedy(turn, reading.requests[0]) is not None
    if task is turn.dialogue.parked and _answers_the_refusal(turn, task):
        return False
    if task.is_like(topic):
        is_its_own_request = reading.has("also") or (topic != task.topic and reading.has(topic.value))
        return is_its_own_request and _names_another_order(turn, task)
    if topic == Topic.FORGET and gives_up and not reading.has("all_that_is_known"):
        return False
    if topic == Topic.WITHDRAW or (awaiting and reading.has("vague")):
        return False
    # A yes with more words is asked about again, whatever else its words resemble.
    if awaiting == "confirmation" and reading.has("confirms") and not reading.is_question and topic not in ACTION_KINDS:
        return False
    if (topic in NO_REQUEST or topic == Topic.PRODUCT) and _names_another_variant(turn, task):
        return False
    if topic in CHANGES:
        # "Cancel it" in answer to a proposal is a no, not a new request.
        is_a_no = gives_up and topic == Topic.CANCEL and not _names_another_order(turn, task)
        is_a_no = is_a_no and not (task.topic == Topic.CHANGE_ADDRESS and reading.has("cancels_the_order"))
        is_asked_for = reading.has(topic.value) or another_remedy(turn, reading.requests[0]) is not None
        return is_asked_for and not is_a_no
    if gives_up:
        return False
    if topic in SOCIAL - {Topic.ACKNOWLEDGE} or topic == Topic.STATEMENT:
        may_correct = topic == Topic.STATEMENT or reading.has("correction")
        return reading.sure and not may_correct and not _could_be_the_answer(turn, task, awaiting)
    if topic in NO_REQUEST or topic.intent == task.topic.intent == "order_status":
        return topic == Topic.UNRELATED and reading.sure and reading.is_question and awaiting != "order"
    if task.topic == Topic.RETURN_SENT and not reading.is_question:
        return False
    if awaiting == "order" and topic.intent == "order_status":
        return reading.has("inquiry")
    asks_to_change_this = task.topic in ACTION_KINDS and reading.has(task.topic.value) and reading.has("only")
    return (reading.is_question or (reading.sure and reading.has("inquiry"))) and not asks_to_change_this


def _answers_the_refusal(turn: Turn, task: Task) -> bool:
    """Some are questions only in form: "even though it's mouldy?", "can the mug go there, then?"."""
    reading = turn.reading
    if reading.has("what_if"):
        return False
    if task.topic == Topic.CHANGE_ADDRESS:
        return reading.has("likewise") and _names_another_order(turn, task)
    return task.topic in ABOUT_GOODS and (reason := read_reason(reading.text)) is not None and reason.faulty


def _names_another_variant(turn: Turn, task: Task) -> bool:
    """During an exchange, "oh no, XL after all" is no question about the product."""
    if task.topic != Topic.EXCHANGE or turn.reading.has("plainly_asks"):
        return False
    filled = task.model_copy(deep=True)
    fill(turn, filled, turn.reading.text)
    return filled.picks != task.picks


def _names_another_order(turn: Turn, task: Task) -> bool:
    """In the clause that asks for something, if there is one: "leave the mug, cancel the mat" names both."""
    reading = turn.reading
    asking = [clause for clause in clauses_of(reading.text) if any(has_cue(t.value, clause) for t in ACTION_KINDS)]
    named = [{order.order_id for order in orders_named(turn, text).orders} for text in ("".join(asking), reading.text)]
    return task.order_id is not None and task.order_id not in (named[0] or named[1] or {task.order_id})


def _could_be_the_answer(turn: Turn, task: Task, awaiting: Awaiting | None) -> bool:
    """Whether something that reads as chat or a fact may still be what was asked for."""
    if awaiting == "reason":
        return read_reason(turn.reading.text) is not None
    if awaiting == "detail":
        # A card's message may well be a greeting; what is remembered for good must not be chat.
        kept = any(detail.remember for detail in missing_details(turn, task)[:1])
        return not turn.reading.has("bare_ok") and (
            not kept or turn.reading.topic not in SOCIAL or turn.reading.has("names_a_payer")
        )
    return awaiting in ("order", "item", "variant", "address")
