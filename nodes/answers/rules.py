"""Questions about the shop's rules."""

from nodes.answers.knowledge import admit_not_knowing, answer_follow_up, answer_from_knowledge
from nodes.answers.products import product_if_named
from nodes.dialogue.details import request_named
from nodes.dialogue.finding import orders_named
from nodes.dialogue.interpreting.follow_ups import leans_on_the_last_rule
from nodes.dialogue.records import Task
from nodes.dialogue.reporting import report_case
from nodes.language.slots import match_items
from nodes.turn import Turn

LONGEST_QUESTION = 200


def policy(turn: Turn, task: Task) -> None:
    subject = request_named(turn.services.policy, task.text)
    filed = [case for case in turn.rows.cases if case.kind == "request" and case.subject == subject]
    if filed and (turn.reading.has("asks_progress") or turn.reading.has("elliptical")):
        report_case(turn, filed[0])
    elif _follows_up(turn, task.text):
        return
    elif answer_from_knowledge(turn, task.text):
        turn.dialogue.rule_asked = task.text[:LONGEST_QUESTION]
        _keep_the_goods_in_mind(turn, task.text)
    elif not product_if_named(turn, task, only_if_described=True):
        admit_not_knowing(turn)


def _follows_up(turn: Turn, text: str) -> bool:
    return leans_on_the_last_rule(turn, text) and answer_follow_up(turn, turn.dialogue.rule_asked or "", text)


def _keep_the_goods_in_mind(turn: Turn, text: str) -> None:
    """After "how much would I get for the lamp?", "return it" means the lamp."""
    match = orders_named(turn, text)
    if match.by == "product" and len(match.orders) == 1 and not turn.dialogue.task:
        order = match.orders[0]
        turn.select(order, [pick.key for pick in match_items(text, order.lines).picks])
