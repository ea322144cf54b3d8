"""Whether a message asks for something to be done, and for what."""

from memory.customer.facts import Key
from memory.text.addresses import find_address
from nodes.dialogue.details import request_named
from nodes.dialogue.finding import orders_named
from nodes.dialogue.reading import has_cue, names_its_action, phrases_of
from nodes.dialogue.records import ABOUT_A_REQUEST, ACTION_KINDS, CHANGES, SOCIAL
from nodes.language.reader import Request, is_a_question
from nodes.language.slots import read_reason
from nodes.language.statements import address_reference, means_work_address
from nodes.language.topics import Topic
from nodes.turn import Turn

MOST_CLAUSES = 8
_EASILY_MISREAD = (Topic.WITHDRAW, Topic.PRODUCT, Topic.COMPLAINT, Topic.POLICY, *ABOUT_A_REQUEST, *SOCIAL)


def only_mentioned(turn: Turn, request: Request) -> Topic | None:
    """An action that is forbidden, was thought better of, or is about a purchase that was never made."""
    text = request.text
    if request.topic not in ACTION_KINDS or turn.dialogue.task:
        return None
    if has_cue("asks_how_money_returns", text) and not has_cue("orders_it", text):
        return Topic.REFUND_PROGRESS if turn.rows.actions else Topic.POLICY
    phrases = phrases_of(text)
    naming = [phrase for phrase in phrases if any(has_cue(topic.value, phrase) for topic in ACTION_KINDS)]
    if naming and all(has_cue("not_wanted", phrase) for phrase in naming):
        is_content = not any(has_cue("finds_wanting", phrase) for phrase in phrases if phrase not in naming)
        return Topic.ACKNOWLEDGE if is_content and not turn.reading.is_question and not read_reason(text) else None
    was_shopping = request.topic == Topic.CANCEL and turn.dialogue.last_topic == Topic.PRODUCT
    none_to_cancel = all(order.status not in ("unpaid", "paid") for order in turn.rows.orders)
    only_walks_away = was_shopping and none_to_cancel and not has_cue("says_cancel", text)
    return Topic.ACKNOWLEDGE if only_walks_away and not orders_named(turn, text).by else None


def for_staff_to_do(turn: Turn, request: Request) -> Topic | None:
    """The shop's policy names the kinds, so the classifier cannot know them all."""
    text, reading = request.text, turn.reading
    classified = request.topic == Topic.SERVICE_REQUEST
    if (reading.sure and names_its_action(request)) or not request_named(turn.services.policy, text):
        return Topic.POLICY if classified and not reading.facts else None
    wishes = classified and not reading.is_question
    if has_cue("service_request", text):
        wishes = wishes or not has_cue("asks_about_rules", text)
    elif reading.facts:
        return None
    return Topic.SERVICE_REQUEST if wishes else Topic.POLICY if classified else None


def a_new_destination(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    if has_cue("changes_where", text) and request.topic != Topic.POLICY:
        return Topic.CHANGE_ADDRESS
    has_an_address = has_cue("sends_somewhere", text) and (
        find_address(text) or address_reference(text) or means_work_address(text)
    )
    if request.topic == Topic.CHANGE_ADDRESS:
        if _states_contact_details(turn) and not _redirects_an_order(turn, text):
            return Topic.STATEMENT
        if has_cue("tell_me", text) and not has_an_address and not has_cue("changes", text):
            return Topic.ORDER_DETAILS
        only_asks_where = has_cue("asks_where", text) and not has_an_address and not has_cue("changes", text)
        return Topic.TRACK if only_asks_where and not has_cue("names_the_address", text) else None
    if not has_an_address or names_its_action(request) or request.topic in ABOUT_A_REQUEST:
        return None
    checks_where_it_goes = turn.reading.is_question and not any(
        has_cue(cue, text) for cue in ("service_request", "changes", "may_it")
    )
    return Topic.CHANGE_ADDRESS if not checks_where_it_goes and _redirects_an_order(turn, text) else None


def a_request_in_one_clause(turn: Turn, request: Request) -> Topic | None:
    """A long or roundabout message can bury its request. One clause that plainly asks, of one's own goods, wins."""
    text, reading = request.text, turn.reading
    asks_leave = request.topic == Topic.PRODUCT and has_cue("may_i", text) and has_cue("names_oneself", text)
    current = turn.dialogue.task
    # "Never mind the swap, refund it" names the task under way only to give it up.
    gives_it_up = current is not None and request.topic == current.topic and reading.has("give_up")
    is_settled = names_its_action(request) or (reading.sure and request.topic not in _EASILY_MISREAD)
    if not turn.rows.orders or (is_settled and not gives_it_up):
        return None
    if (
        (reading.is_question and reading.sure and not asks_leave)
        or has_cue("what_if", text)
        or has_cue("asks_progress", text)
    ):
        return None
    wanted = [
        topic
        for clause in phrases_of(text)[-MOST_CLAUSES:]
        for topic in (Topic.CANCEL, Topic.REFUND, Topic.EXCHANGE)
        if has_cue(topic.value, clause)
        and not (has_cue("negates", clause) or has_cue("not_wanted", clause))
        and (asks_leave or _demands(turn, clause, topic))
        and (asks_leave or not reading.is_question or not is_a_question(clause))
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


def a_polite_request(turn: Turn, request: Request) -> Topic | None:
    """With one's own goods and a reason or a number, "can I return it?" is no longer a question about the rules."""
    text = request.text
    if request.topic != Topic.POLICY or has_cue("what_if", text) or not has_cue("may_i", text):
        return None
    wanted = [topic for topic in (Topic.REFUND, Topic.EXCHANGE) if has_cue(topic.value, text)]
    is_specific = read_reason(text) or has_cue("some_units", text)
    return wanted[0] if len(wanted) == 1 and is_specific and orders_named(turn, text).orders else None


def too_unsure_to_act(turn: Turn, request: Request) -> Topic | None:
    topic, text = request.topic, request.text
    if topic == Topic.FORGET and not has_cue("forget", text):
        return Topic.UNRELATED
    if topic not in CHANGES or turn.reading.sure or has_cue(topic.value, text):
        return None
    if topic == Topic.CHANGE_ADDRESS and has_cue("changes", text) and find_address(text):
        return None
    if has_cue("inquiry", text) and orders_named(turn, text).orders:
        return Topic.TRACK
    if topic in (Topic.CANCEL, Topic.CHANGE_ADDRESS):
        named = orders_named(turn, text).orders
        if named and all(order.status in ("unpaid", "paid") for order in named):
            return None
    return Topic.COMPLAINT if read_reason(text) else Topic.UNRELATED


def _demands(turn: Turn, clause: str, topic: Topic) -> bool:
    return (
        turn.last.awaiting == "intent"
        or has_cue("orders_it", clause)
        or turn.services.reader.read(clause).requests[0].topic == topic
    )


def _states_contact_details(turn: Turn) -> bool:
    return any(fact.key in (Key.ADDRESS, Key.WORK_ADDRESS, Key.PHONE) for fact in turn.reading.facts)


def _redirects_an_order(turn: Turn, text: str) -> bool:
    without_address = text.replace(find_address(text) or "\0", " ")
    names_one = has_cue("names_an_order", without_address) or bool(orders_named(turn, without_address).orders)
    return names_one and not has_cue("what_if", text) and not has_cue("from_now_on", text)
