"""Requests that staff carry out later, such as an invoice. They change no order, so they need no yes."""

from datetime import timedelta

from memory.business.cases import Case, open_case
from memory.business.policy import RequestKind
from memory.customer.facts import NewFact
from nodes.answers.knowledge import quote_knowledge
from nodes.dialogue.choosing import order_for
from nodes.dialogue.details import missing_details
from nodes.dialogue.records import Task
from nodes.dialogue.reporting import report_case
from nodes.replies.progress import request_text
from nodes.turn import Turn


def service_request(turn: Turn, task: Task) -> None:
    policy = turn.services.policy
    kind = policy.requests.get(task.request or "")
    if kind is None or turn.is_guest or (kind.needs_order and not turn.rows.orders):
        quote_knowledge(turn, task.text)
        order_for(turn, task)
        return
    if kind.needs_order and order_for(turn, task) is None:
        return
    for case in turn.rows.cases:
        same = (case.kind, case.subject, case.order_id) == ("request", task.request, task.order_id)
        if same and case.is_open and task.details.items() <= case.details.items():
            report_case(turn, case)
            return
    _exchange_with_memory(turn, task, kind)
    if missing := missing_details(turn, task):
        turn.ask("detail", "ask.detail", request=kind.name_in(turn.language), detail=missing[0].name_in(turn.language))
        return
    filed = Case(
        user_id=turn.user_id,
        session_id=turn.session_id,
        kind="request",
        order_id=task.order_id,
        subject=task.request,
        note="\n".join(task.words),
        details=task.details,
        due_at=turn.now + timedelta(hours=kind.due_hours),
        created_at=turn.now,
        updated_at=turn.now,
    )
    turn.writes.append(lambda conn: open_case(conn, filed))
    turn.say_text(request_text(turn.voice, policy, filed, "request.filed"))
    turn.draft.finished = True


def _exchange_with_memory(turn: Turn, task: Task, kind: RequestKind) -> None:
    """Details that are known are filled in, and those worth keeping are remembered."""
    for detail in kind.details:
        if (value := task.details.get(detail.key)) is None:
            if fact := turn.fact(detail.key):
                task.details[detail.key] = fact.value
        elif detail.remember:
            turn.learn(NewFact(key=detail.key, value=value, memory_type="profile", source="stated", evidence=task.text))
