"""Messages that lean on what came before."""

from memory.business.knowledge import subjects_of
from memory.text.addresses import find_address
from nodes.dialogue.details import request_named
from nodes.dialogue.finding import known_codes, orders_named
from nodes.dialogue.reading import has_cue, names_its_action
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
from nodes.language.topics import Topic
from nodes.turn import Turn

# Topics that a short follow-up is read as when it is read alone.
_SAYS_LITTLE = (Topic.PRODUCT, Topic.UNRELATED, Topic.ACKNOWLEDGE, Topic.RECALL)
LONGEST_FOLLOW_UP_BYTES = 72
LONGEST_NAME_BYTES = 18


def same_question_again(turn: Turn, request: Request) -> Topic | None:
    """After one parcel's status, "and the mat?" asks for the mat's."""
    before, text = turn.dialogue.last_topic, request.text
    if names_its_action(request) or has_cue("inquiry", text):
        return None
    if before in ABOUT_A_PARCEL or before in ABOUT_A_REQUEST - {Topic.RETURN_SENT}:
        corrects = has_cue("correction", text) and request.topic not in CHANGES and not read_reason(text)
        if not (corrects or has_cue("elliptical", text) or _is_a_bare_name(request)):
            return None
        if orders_named(turn, text).orders:
            return Topic.TRACK if before in (Topic.CHASE, Topic.NOT_RECEIVED) else before
        return None
    is_elliptical = before == Topic.PRODUCT and has_cue("elliptical", text) and not _only_chats(turn, text)
    return Topic.PRODUCT if is_elliptical and request.topic != Topic.POLICY else None


def more_on_that_rule(turn: Turn, request: Request) -> Topic | None:
    is_a_request = turn.reading.sure and request.topic.intent not in ("other", "product_question", "complaint")
    return Topic.POLICY if not is_a_request and leans_on_the_last_rule(turn, request.text) else None


def leans_on_the_last_rule(turn: Turn, text: str) -> bool:
    """A short question that goes on from the last one about the rules, and names no other subject."""
    dialogue = turn.dialogue
    if dialogue.last_topic != Topic.POLICY or not dialogue.rule_asked or len(text.encode()) > LONGEST_FOLLOW_UP_BYTES:
        return False
    if not has_cue("goes_on", text) or not (turn.reading.is_question or has_cue("elliptical", text)):
        return False
    if _only_chats(turn, text):
        return False
    return subjects_of(text) <= subjects_of(dialogue.rule_asked) and not has_cue("asks_about_goods", text)


def _only_chats(turn: Turn, text: str) -> bool:
    """Such as 好的呢 or 周末要去爬山呢, which end as a follow-up does."""
    reading = turn.reading
    is_small_talk = reading.sure and reading.topic in (Topic.SMALL_TALK, Topic.THANKS)
    return has_cue("remark", text) or (is_small_talk and not has_cue("what_if", text))


def _is_a_bare_name(request: Request) -> bool:
    """Such as "mug?"."""
    text = request.text
    is_short = len(text.split()) <= 2 and len(text.encode()) <= LONGEST_NAME_BYTES
    return (
        is_short
        and request.topic in _SAYS_LITTLE
        and text.rstrip().endswith(("?", "？"))
        and not product_aspects(text) - {"feature"}
        and not has_cue("asks_yes_or_no", text)
    )


def that_one_too(turn: Turn, request: Request) -> Topic | None:
    """After one request, "the mug too" is the same request for the mug."""
    before, reading = turn.dialogue.last_topic, turn.reading
    says_little = request.topic in (*_SAYS_LITTLE, Topic.RESUME, Topic.COMPLAINT) or not reading.sure
    says_little = says_little or has_cue("same_reason", request.text)
    if before not in ACTION_KINDS or not says_little or names_its_action(request) or reading.is_question:
        return None
    adds = (has_cue("also", request.text) or has_cue("likewise", request.text)) and not has_cue("negates", request.text)
    return before if adds and orders_named(turn, request.text).by in ("product", "id", "digits") else None


def carrying_on(turn: Turn, request: Request) -> Topic | None:
    if not has_cue("carry_on", request.text) or (left := unfinished_task(turn)) is None:
        return None
    is_its_own_request = names_its_action(request) or (turn.reading.sure and request.topic not in ACTION_KINDS)
    return Topic.RESUME if not is_its_own_request and not left.is_like(request.topic) else None


def the_address_that_was_asked_for(turn: Turn, request: Request) -> Topic | None:
    if not turn.returning or request.topic.intent != "other" or not find_address(request.text):
        return None
    left = unfinished_task(turn)
    return Topic.CHANGE_ADDRESS if left and left.topic == Topic.CHANGE_ADDRESS and not left.address else None


def about_a_request(turn: Turn, request: Request) -> Topic | None:
    text, reading = request.text, turn.reading
    if not any(action.is_live for action in turn.rows.actions):
        return None
    if has_cue("asks_progress", text) and (reading.is_question or not names_its_action(request)):
        names_it = has_cue("names_a_request", text) and not request_named(turn.services.policy, text)
        if request.topic == Topic.EXCHANGE:
            return Topic.EXCHANGE_PROGRESS
        if (request.topic in ACTION_KINDS and reading.is_question) or names_it:
            return Topic.REFUND_PROGRESS
        if request.topic in (*_SAYS_LITTLE, Topic.RESUME) and refers_back(text):
            return Topic.REFUND_PROGRESS
    if reading.is_question or (reading.sure and names_its_action(request) and not has_cue("names_a_waybill", text)):
        return None
    awaits_a_parcel = any(case.stage == "awaiting_parcel" for case in turn.rows.cases)
    return Topic.RETURN_SENT if awaits_a_parcel and return_tracking_number(text, known_codes(turn)) else None


def about_the_order_in_hand(turn: Turn, request: Request) -> Topic | None:
    text, dialogue = request.text, turn.dialogue
    says_little = request.topic in (*_SAYS_LITTLE, Topic.STATEMENT) or (
        not turn.reading.sure and request.topic not in CHANGES
    )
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
