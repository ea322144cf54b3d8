"""Questions about the shop's rules."""

from nodes.answers.knowledge import admit_not_knowing, answer_from_knowledge
from nodes.answers.products import product_if_named
from nodes.dialogue.details import request_named
from nodes.dialogue.records import Task
from nodes.dialogue.reporting import report_case
from nodes.turn import Turn


def policy(turn: Turn, task: Task) -> None:
    subject = request_named(turn.services.policy, task.text)
    filed = [case for case in turn.rows.cases if case.kind == "request" and case.subject == subject]
    if filed and (turn.reading.has("asks_progress") or turn.reading.has("elliptical")):
        report_case(turn, filed[0])
    elif not answer_from_knowledge(turn, task.text) and not product_if_named(turn, task, only_if_described=True):
        admit_not_knowing(turn)
