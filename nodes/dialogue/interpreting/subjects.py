"""Whether a message is about the customer, their own goods, the catalogue or the rules."""

from memory.business.knowledge import subjects_of
from nodes.dialogue.finding import orders_named
from nodes.dialogue.reading import has_cue, names_its_action
from nodes.dialogue.records import ACTION_KINDS
from nodes.language.reader import Request
from nodes.language.slots import (
    order_ids,
    product_aspects,
    read_reason,
)
from nodes.language.statements import asked_facts, asks_own_fact, facts_to_forget
from nodes.language.topics import Topic
from nodes.turn import Turn


def about_memory(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    if request.topic == Topic.RECALL and has_cue("names_staff", text):
        return Topic.RECALL_PROMISE
    if (
        has_cue("staff_said", text)
        and (turn.reading.is_question or has_cue("what_i_said", text))
        and request.topic not in ACTION_KINDS
    ):
        return Topic.RECALL_PROMISE
    if asks_own_fact(text):
        return Topic.RECALL
    if facts_to_forget(text):
        return Topic.FORGET
    if request.topic == Topic.RECALL and not has_cue("recalls_reason", text):
        names_a_request = any(has_cue(topic.value, text) for topic in (Topic.REFUND, Topic.EXCHANGE, Topic.CANCEL))
        names_a_request = names_a_request or has_cue("asks_the_amount", text)
        return Topic.REFUND_PROGRESS if names_a_request and turn.rows.actions and not asked_facts(text) else None
    if turn.reading.facts or not turn.rows.facts or not has_cue("names_oneself", text):
        return None
    # Naming a detail that is on record, with nothing to be done about it, is asking for it.
    idle = request.topic in (Topic.STATEMENT, Topic.UNRELATED) or not turn.reading.sure
    asks = (idle or has_cue("what_i_said", text)) and not has_cue("changes", text) and not has_cue("what_if", text)
    is_put_as_a_question = turn.reading.is_question or has_cue("tell_me", text)
    return Topic.RECALL if asks and is_put_as_a_question and any(map(turn.fact, asked_facts(text))) else None


def only_supposing(turn: Turn, request: Request) -> Topic | None:
    """A fault or a move that has not happened is a question about the rules."""
    text = request.text
    if not has_cue("what_if", text) or not (turn.reading.is_question):
        return None
    is_far_off = request.topic == Topic.CHANGE_ADDRESS and has_cue("some_day", text)
    return Topic.POLICY if is_far_off or (request.topic == Topic.COMPLAINT and subjects_of(text)) else None


def only_a_statement(turn: Turn, request: Request) -> Topic | None:
    topic, text, reading = request.topic, request.text, turn.reading
    if not reading.facts:
        if topic != Topic.STATEMENT or has_cue("asks_the_tracking_number", text):
            return None
        return Topic.UNRELATED if reading.is_question or orders_named(turn, text).orders else None
    if topic in ACTION_KINDS:
        return None if names_its_action(request) else Topic.STATEMENT
    asks = reading.is_question or (reading.sure and topic in (Topic.TRACK, Topic.CHASE, Topic.COMPLAINT))
    return Topic.POLICY if asks and topic == Topic.SERVICE_REQUEST else None if asks else Topic.STATEMENT


def a_parcel_or_the_rules(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    if request.topic == Topic.TRACK and has_cue("in_general", text) and not has_cue("names_own_order", text):
        return None if orders_named(turn, text).orders else Topic.POLICY
    if request.topic in (Topic.PRODUCT, Topic.UNRELATED) and (has_cue("is_stuck", text) or _asks_where_it_is(text)):
        named = orders_named(turn, text).orders
        return Topic.TRACK if any(order.status in ("paid", "shipped") for order in named) else None
    return None


def catalogue_or_own_goods(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    if has_cue("asks_the_range", text):
        return Topic.PRODUCT
    if request.topic == Topic.ORDER_DETAILS:
        asks_what_was_paid = has_cue("names_an_order", text) or has_cue("was_paid", text) or order_ids(text)
        return Topic.PRODUCT if "price" in product_aspects(text) and not asks_what_was_paid else None
    if request.topic != Topic.PRODUCT or turn.reading.is_question or product_aspects(text) - {"feature"}:
        return None
    if has_cue("asks_for_overview", text) or has_cue("wants_to_buy", text):
        return None
    if orders_named(turn, text).by != "product":
        return Topic.COMPLAINT if turn.rows.orders and read_reason(text) else None
    return Topic.COMPLAINT if read_reason(text) or has_cue("finds_wanting", text) else Topic.UNRELATED


def _asks_where_it_is(text: str) -> bool:
    return has_cue("asks_where", text) and not has_cue("asks_the_origin", text)
