"""Messages whose sense turns on what has been proposed or agreed: the same words ask for a refund, or after one."""

import re

from memory.business.actions import Action
from memory.business.records import Item, Order
from nodes.dialogue.details import request_named
from nodes.dialogue.finding import orders_named
from nodes.dialogue.reading import asks_for, has_cue, phrases_of
from nodes.dialogue.records import ABOUT_A_PARCEL, ABOUT_A_REQUEST, ACTION_KINDS, CHANGES
from nodes.language.reader import Request, is_a_question
from nodes.language.slots import match_variants, says_arrived
from nodes.language.topics import Topic
from nodes.turn import Turn

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def another_remedy(turn: Turn, request: Request) -> Topic | None:
    """While a refund is on the table, "just send a medium" is an exchange; and the other way round."""
    task, text = turn.dialogue.task or turn.dialogue.parked, request.text
    if task is None or has_cue("what_if", text) or (order := turn.order(task.order_id)) is None:
        return None
    if task.topic == Topic.EXCHANGE:
        return Topic.REFUND if has_cue("prefers_money", text) and not has_cue("no_refund", text) else None
    if task.topic != Topic.REFUND or order.status != "delivered" or has_cue("asks_about_goods", text):
        return None
    offers = [phrase for phrase in phrases_of(text) if has_cue("send_me", phrase)]
    if any(has_cue("points_at_it", phrase) and has_cue("no_refund", phrase) for phrase in offers):
        offers.append(text)
    lines = [line for line in order.lines if not task.picks or any(pick.line == line.key for pick in task.picks)]
    names_a_variant = any(_names_another_variant(turn, order, lines, phrase) for phrase in offers)
    return Topic.EXCHANGE if names_a_variant or has_cue("wants_a_replacement", text) else None


def a_swap_of_own_goods(turn: Turn, request: Request) -> Topic | None:
    """Talk of models and prices sounds like shopping, unless it says to exchange what one has for another."""
    text = request.text
    if turn.reading.sure and request.topic in (*ACTION_KINDS, *ABOUT_A_REQUEST):
        return None
    if not (asks_for("exchange", text) or asks_for("in_its_place", text)):
        return None
    if any(has_cue(cue, text) for cue in ("what_if", "asks_about_goods", "asks_progress")):
        return None
    in_hand = ("delivered", "shipped") if says_arrived(text) else ("delivered",)
    delivered = (order for order in orders_named(turn, text).orders if order.status in in_hand)
    return Topic.EXCHANGE if any(_names_another_variant(turn, o, o.lines, text) for o in delivered) else None


def the_money_to_come(turn: Turn, request: Request) -> Topic | None:
    """While a refund is being arranged, "when is it on my card?" is not about a parcel."""
    task, text = turn.dialogue.task, request.text
    if task is None or task.topic not in (Topic.REFUND, Topic.CANCEL):
        return None
    return Topic.REFUND_PROGRESS if has_cue("awaits_money", text) and has_cue("asks_when", text) else None


def a_replacement(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    if not has_cue("wants_a_replacement", text) or has_cue("what_if", text) or has_cue("asks_progress", text):
        return None
    if request.topic in (Topic.CHANGE_ADDRESS, Topic.NOT_RECEIVED) or request_named(turn.services.policy, text):
        return None
    meant = orders_named(turn, text).orders or filter(None, [turn.order(turn.dialogue.selected_order)])
    return Topic.EXCHANGE if any(order.status == "delivered" for order in meant) else None


def taking_it_back(turn: Turn, request: Request) -> Topic | None:
    text = request.text
    if not has_cue("takes_it_back", text) or has_cue("what_if", text) or has_cue("asks_about_rules", text):
        return None
    is_under_way = any(action.is_live and action.kind in ("refund", "exchange") for action in _agreed(turn, text))
    return Topic.WITHDRAW if is_under_way and turn.dialogue.task is None else None


def the_money_or_the_return(turn: Turn, request: Request) -> Topic | None:
    """Once goods are going back, waiting for money is no parcel's delay, and the courier may be taking them."""
    text = request.text
    if request.topic in ABOUT_A_REQUEST or (request.topic in CHANGES and turn.reading.sure) or turn.dialogue.task:
        return None
    is_impatient = request.topic in ABOUT_A_PARCEL or has_cue("asks_progress", text) or has_cue("asks_when", text)
    if not (has_cue("handed_over", text) or (is_impatient and (has_cue("awaits_money", text) or _NUMBER.search(text)))):
        return None
    if not (live := [action for action in _agreed(turn, text) if action.is_live and not action.address]):
        return None
    waits_for_goods = any((case := turn.return_of(action)) and case.stage == "awaiting_parcel" for action in live)
    if waits_for_goods and has_cue("handed_over", text):
        return Topic.RETURN_SENT
    figures = set(_NUMBER.findall(text))
    names_the_amount = any(figures & {f"{a.amount:.2f}", f"{a.amount.normalize():f}"} for a in live if a.amount > 0)
    return Topic.REFUND_PROGRESS if is_impatient and (names_the_amount or has_cue("awaits_money", text)) else None


def nothing_to_ask_after(turn: Turn, request: Request) -> Topic | None:
    """With no request on record, "I want my money back" makes one."""
    text = request.text
    if request.topic != Topic.REFUND_PROGRESS or not turn.rows.orders or _agreed(turn, text):
        return None
    demands = [phrase for phrase in phrases_of(text) if has_cue("refund", phrase)]
    # An order to pay stands, whatever else the message wonders about.
    rest = "".join(demands) if any(has_cue("orders_it", phrase) for phrase in demands) else text
    if any(has_cue(cue, rest) for cue in ("asks_progress", "asks_when", "what_if", "negates")):
        return None
    is_demanded = not all(map(is_a_question, demands))
    is_refunded = any(order.status in ("refunded", "cancelled") for order in orders_named(turn, text).orders)
    return Topic.REFUND if is_demanded and not is_refunded else None


def whether_one_was_made(turn: Turn, request: Request) -> Topic | None:
    if request.topic in ABOUT_A_REQUEST or turn.dialogue.task:
        return None
    if not has_cue("asks_if_made", request.text) or has_cue("what_if", request.text):
        return None
    return Topic.EXCHANGE_PROGRESS if has_cue("exchange", request.text) else Topic.REFUND_PROGRESS


def _names_another_variant(turn: Turn, order: Order, lines: list[Item], text: str) -> bool:
    return any(
        variant.options != line.options
        for line in lines
        for variant in match_variants(text, turn.variants(order).get(line.key, []), line.options)
    )


def _agreed(turn: Turn, text: str) -> list[Action]:
    """On the orders that the text names, or on any."""
    agreed = [action for action in turn.rows.actions if action.was_agreed]
    named = {order.order_id for order in orders_named(turn, text).orders} if agreed else set()
    return [action for action in agreed if not named or action.order_id in named]
