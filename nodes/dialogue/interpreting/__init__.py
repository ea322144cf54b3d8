"""The classifier sees a message alone. These rules read its topic again, knowing the conversation and the rows."""

from collections.abc import Callable

from nodes.dialogue.interpreting import follow_ups, remedies, requests, subjects
from nodes.language.reader import Request
from nodes.language.topics import Topic
from nodes.turn import Turn

_RULES: tuple[Callable[[Turn, Request], Topic | None], ...] = (
    subjects.about_memory,
    subjects.only_supposing,
    follow_ups.same_question_again,
    follow_ups.more_on_that_rule,
    follow_ups.that_one_too,
    follow_ups.carrying_on,
    follow_ups.the_address_that_was_asked_for,
    remedies.another_remedy,
    remedies.the_money_to_come,
    remedies.taking_it_back,
    remedies.whether_one_was_made,
    follow_ups.about_a_request,
    remedies.the_money_or_the_return,
    remedies.nothing_to_ask_after,
    remedies.a_replacement,
    remedies.a_swap_of_own_goods,
    requests.only_mentioned,
    requests.for_staff_to_do,
    requests.a_new_destination,
    subjects.only_a_statement,
    requests.a_request_in_one_clause,
    follow_ups.about_the_order_in_hand,
    subjects.a_parcel_or_the_rules,
    subjects.catalogue_or_own_goods,
    requests.a_polite_request,
    requests.too_unsure_to_act,
)


def topic_of(turn: Turn, request: Request) -> Topic:
    """The first rule with an opinion decides."""
    topics = turn.reading.topics
    if request not in topics:
        topics[request] = next(filter(None, (rule(turn, request) for rule in _RULES)), request.topic)
    return topics[request]
