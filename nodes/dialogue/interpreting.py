"""The classifier sees a message alone. These rules read its topic again, knowing the conversation and the rows."""

from collections.abc import Callable

from memory.customer.facts import Key
from memory.text.addresses import find_address
from nodes.dialogue.details import request_named
from nodes.dialogue.finding import known_codes, orders_named
from nodes.dialogue.reading import clauses_of, has_cue
from nodes.dialogue.recalling import unfinished_task
from nodes.dialogue.records import ABOUT_A_PARCEL, ABOUT_A_REQUEST, ACTION_KINDS, CHANGES
from nodes.language.reader import Request
from nodes.language.slots import (
    order_aspects,
    order_ids,
    product_aspects,
    read_reason,
    refers_back,
    return_tracking_number,
)
from nodes.language.statements import address_reference, asked_facts, asks_own_fact, facts_to_forget
from nodes.language.topics import Topic
from nodes.turn import Turn

MOST_CLAUSES = 8
_SAYS_LITTLE = (Topic.PRODUCT, Topic.UNRELATED, Topic.ACKNOWLEDGE, Topic.RECALL)
_EASILY_MISREAD = (Topic.WITHDRAW, Topic.PRODUCT, Topic.COMPLAINT, Topic.POLICY, *ABOUT_A_REQUEST)


def topic_of(turn: Turn, request: Request) -> Topic:
    """The first rule with an opinion decides."""
    topics = turn.reading.topics
    if request not in topics:
        topics[request] = next(filter(None, (rule(turn, request) for rule in _RULES)), request.topic)
    return topics[request]


def _about_memory(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    if request.topic == Topic.RECALL and has_cue("names_staff", text):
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


def _same_question_again(turn: Turn, request: Request) -> Topic | None:
    """After one parcel's status, "and the mat?" asks for the mat's."""
    before = turn.dialogue.last_topic
    if not has_cue("elliptical", request.text) or _names_its_action(request) or has_cue("inquiry", request.text):
        return None
    if before in ABOUT_A_PARCEL or before in ABOUT_A_REQUEST - {Topic.RETURN_SENT}:
        if orders_named(turn, request.text).orders:
            return Topic.TRACK if before in (Topic.CHASE, Topic.NOT_RECEIVED) else before
        return None
    return Topic.PRODUCT if before == Topic.PRODUCT and request.topic != Topic.POLICY else None


def _carrying_on(turn: Turn, request: Request) -> Topic | None:
    if not has_cue("carry_on", request.text) or (left := unfinished_task(turn)) is None:
        return None
    is_its_own_request = _names_its_action(request) or (turn.reading.sure and request.topic not in ACTION_KINDS)
    return Topic.RESUME if not is_its_own_request and not left.is_like(request.topic) else None


def _about_a_request(turn: Turn, request: Request) -> Topic | None:
    text, reading = request.text, turn.reading
    if not any(action.is_live for action in turn.rows.actions):
        return None
    if has_cue("asks_progress", text) and (reading.is_question or not _names_its_action(request)):
        names_it = has_cue("names_a_request", text) and not _names_a_service(turn, text)
        if request.topic == Topic.EXCHANGE:
            return Topic.EXCHANGE_PROGRESS
        if (request.topic in ACTION_KINDS and reading.is_question) or names_it:
            return Topic.REFUND_PROGRESS
        if request.topic in (*_SAYS_LITTLE, Topic.RESUME) and refers_back(text):
            return Topic.REFUND_PROGRESS
    if reading.is_question or (reading.sure and _names_its_action(request) and not has_cue("names_a_waybill", text)):
        return None
    awaits_a_parcel = any(case.stage == "awaiting_parcel" for case in turn.rows.cases)
    return Topic.RETURN_SENT if awaits_a_parcel and return_tracking_number(text, known_codes(turn)) else None


def _for_staff_to_do(turn: Turn, request: Request) -> Topic | None:
    """The shop's policy names the kinds, so the classifier cannot know them all."""
    text, reading = request.text, turn.reading
    classified = request.topic == Topic.SERVICE_REQUEST
    if (reading.sure and _names_its_action(request)) or not _names_a_service(turn, text):
        return Topic.POLICY if classified and not reading.facts else None
    wishes = classified and not reading.is_question
    if has_cue("service_request", text):
        wishes = wishes or not has_cue("asks_about_rules", text)
    elif reading.facts:
        return None
    return Topic.SERVICE_REQUEST if wishes else Topic.POLICY if classified else None


def _only_a_statement(turn: Turn, request: Request) -> Topic | None:
    topic, text, reading = request.topic, request.text, turn.reading
    if not reading.facts:
        return Topic.UNRELATED if topic == Topic.STATEMENT and orders_named(turn, text).orders else None
    if topic in ACTION_KINDS:
        return None if _names_its_action(request) else Topic.STATEMENT
    asks = reading.is_question or (reading.sure and topic in (Topic.TRACK, Topic.CHASE, Topic.COMPLAINT))
    return Topic.POLICY if asks and topic == Topic.SERVICE_REQUEST else None if asks else Topic.STATEMENT


def _a_new_destination(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    has_an_address = has_cue("sends_somewhere", text) and (find_address(text) or address_reference(text))
    if request.topic == Topic.CHANGE_ADDRESS:
        if _states_contact_details(turn) and not _redirects_an_order(turn, text):
            return Topic.STATEMENT
        if has_cue("tell_me", text) and not has_an_address and not has_cue("changes", text):
            return Topic.ORDER_DETAILS
        only_asks_where = has_cue("asks_where", text) and not has_an_address and not has_cue("changes", text)
        return Topic.TRACK if only_asks_where and not has_cue("names_the_address", text) else None
    if not has_an_address or _names_its_action(request) or request.topic in ABOUT_A_REQUEST:
        return None
    checks_where_it_goes = (
        turn.reading.is_question and not has_cue("service_request", text) and not has_cue("changes", text)
    )
    return Topic.CHANGE_ADDRESS if not checks_where_it_goes and _redirects_an_order(turn, text) else None


def _a_request_in_one_clause(turn: Turn, request: Request) -> Topic | None:
    """A long or roundabout message can bury its request. One clause that plainly asks, of one's own goods, wins."""
    text, reading = request.text, turn.reading
    asks_leave = request.topic == Topic.PRODUCT and has_cue("may_i", text) and has_cue("names_oneself", text)
    if not turn.rows.orders or (reading.sure and request.topic not in _EASILY_MISREAD) or request.topic in ACTION_KINDS:
        return None
    if (reading.is_question and not asks_leave) or has_cue("what_if", text) or has_cue("asks_progress", text):
        return None
    wanted = [
        topic
        for clause in clauses_of(text)[-MOST_CLAUSES:]
        for topic in (Topic.CANCEL, Topic.REFUND, Topic.EXCHANGE)
        if has_cue(topic.value, clause)
        and not has_cue("negates", clause)
        and (asks_leave or _demands(turn, clause, topic))
    ]
    if not wanted:
        return None
    match, orders = orders_named(turn, text), turn.rows.orders
    meant = {order.order_id for order in match.orders or (orders if len(orders) == 1 else [])}
    meant = meant or ({turn.dialogue.task.order_id} if turn.dialogue.task and turn.dialogue.task.order_id else set())
    # Where a request is already under way, "cancel it" and "the refund" are about that request.
    under_way = {action.order_id for action in turn.rows.actions if action.is_live}
    about_that = request.topic in (Topic.WITHDRAW, *ABOUT_A_REQUEST) and not meant.isdisjoint(under_way)
    return wanted[-1] if meant and not match.missed and not about_that else None


def _demands(turn: Turn, clause: str, topic: Topic) -> bool:
    return has_cue("orders_it", clause) or turn.services.reader.read(clause).requests[0].topic == topic


def _about_the_order_in_hand(turn: Turn, request: Request) -> Topic | None:
    text, dialogue = request.text, turn.dialogue
    says_little = request.topic in _SAYS_LITTLE or (not turn.reading.sure and request.topic not in CHANGES)
    if not says_little or not turn.rows.orders or request.topic.intent == "order_status":
        return None
    if turn.last.reported_id and has_cue("asks_the_amount", text) and not orders_named(turn, text).orders:
        return None if dialogue.product_sku else Topic.REFUND_PROGRESS
    if has_cue("asks_the_tracking_number", text):
        return Topic.TRACK
    if order_ids(text) and orders_named(turn, text).by == "id":
        return None if read_reason(text) or product_aspects(text) - {"feature"} else Topic.TRACK
    follows_a_status = dialogue.selected_order and dialogue.last_topic in ABOUT_A_PARCEL
    asks_for = order_aspects(text) & {"carrier", "items"} or has_cue("asks_the_contents", text)
    return Topic.ORDER_DETAILS if follows_a_status and asks_for else None


def _that_one_too(turn: Turn, request: Request) -> Topic | None:
    """After one request, "the mug too" is the same request for the mug."""
    before, reading = turn.dialogue.last_topic, turn.reading
    says_little = request.topic in (*_SAYS_LITTLE, Topic.RESUME, Topic.COMPLAINT) or not reading.sure
    if before not in ACTION_KINDS or not says_little or _names_its_action(request) or reading.is_question:
        return None
    adds = has_cue("also", request.text) and not has_cue("negates", request.text)
    return before if adds and orders_named(turn, request.text).by in ("product", "id", "digits") else None


def _catalogue_or_own_goods(turn: Turn, request: Request) -> Topic | None:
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


def _a_parcel_or_the_rules(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    if request.topic == Topic.TRACK and has_cue("in_general", text) and not has_cue("names_own_order", text):
        return None if orders_named(turn, text).orders else Topic.POLICY
    if request.topic in (Topic.PRODUCT, Topic.UNRELATED) and has_cue("is_stuck", text):
        named = orders_named(turn, text).orders
        return Topic.TRACK if any(order.status in ("paid", "shipped") for order in named) else None
    return None


def _a_polite_request(turn: Turn, request: Request) -> Topic | None:
    """With one's own goods and a reason or a number, "can I return it?" is no longer a question about the rules."""
    text = request.text
    if request.topic != Topic.POLICY or has_cue("what_if", text) or not has_cue("may_i", text):
        return None
    wanted = [topic for topic in (Topic.REFUND, Topic.EXCHANGE) if has_cue(topic.value, text)]
    is_specific = read_reason(text) or has_cue("some_units", text)
    return wanted[0] if len(wanted) == 1 and is_specific and orders_named(turn, text).orders else None


def _too_unsure_to_act(turn: Turn, request: Request) -> Topic | None:
    topic, text = request.topic, request.text
    if topic == Topic.FORGET and not has_cue("forget", text):
        return Topic.UNRELATED
    if topic not in CHANGES or turn.reading.sure or has_cue(topic.value, text):
        return None
    if topic == Topic.CHANGE_ADDRESS and has_cue("changes", text) and find_address(text):
        return None
    if topic in (Topic.CANCEL, Topic.CHANGE_ADDRESS):
        named = orders_named(turn, text).orders
        if named and all(order.status in ("unpaid", "paid") for order in named):
            return None
    return Topic.COMPLAINT if read_reason(text) else Topic.UNRELATED


def _names_its_action(request: Request) -> bool:
    return request.topic in ACTION_KINDS and has_cue(request.topic.value, request.text)


def _names_a_service(turn: Turn, text: str) -> bool:
    return request_named(turn.services.policy, text) is not None


def _states_contact_details(turn: Turn) -> bool:
    return any(fact.key in (Key.ADDRESS, Key.PHONE) for fact in turn.reading.facts)


def _redirects_an_order(turn: Turn, text: str) -> bool:
    without_address = text.replace(find_address(text) or "\0", " ")
    names_one = has_cue("names_an_order", without_address) or bool(orders_named(turn, without_address).orders)
    return names_one and not has_cue("what_if", text) and not has_cue("from_now_on", text)


_RULES: tuple[Callable[[Turn, Request], Topic | None], ...] = (
    _about_memory,
    _same_question_again,
    _that_one_too,
    _carrying_on,
    _about_a_request,
    _for_staff_to_do,
    _a_new_destination,
    _only_a_statement,
    _a_request_in_one_clause,
    _about_the_order_in_hand,
    _a_parcel_or_the_rules,
    _catalogue_or_own_goods,
    _a_polite_request,
    _too_unsure_to_act,
)
