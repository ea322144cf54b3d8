"""Carrying out the step that a task asks for: saying it, and queueing what must be stored."""

from datetime import timedelta

from memory.business.cases import Case, amend_case, open_case, withdraw_case
from memory.business.records import Order
from memory.text.masking import redact
from nodes.answers.documents import quote_documents
from nodes.answers.reports import report_case
from nodes.dialogue.records import FLEETING, Matter
from nodes.dialogue.slots import Grievance
from nodes.replies.progress import case_text, request_text
from nodes.replies.proposals import task_name
from nodes.tasks.goods import order_of
from nodes.tasks.proposing import propose, propose_own, refuse, tell_terms
from nodes.tasks.staff_request import WISH
from nodes.tasks.steps import Become, End, File, Need, Propose, ProposeOwn, Refuse, Step, Withdraw
from nodes.turn import Turn


def advance(turn: Turn, task: Matter) -> None:
    """Take the task's next step."""
    if turn.plan.reminds and task.topic not in FLEETING and turn.proposal is None:
        turn.say("task.back_to", kind=task_name(turn.voice, turn.scene, task.topic))
    if (
        task.topic in turn.scene.policy.requests
        and not turn.scene.orders
        and turn.services.tasks[task.topic].needs_order
    ):
        quote_documents(turn, task.text)
    while isinstance(step := _next_step(turn, task), Become):
        turn.say_text(step.lead)
        task.topic = step.topic
    turn.note_grievance(task)
    match step:
        case Need() | End():
            tell(turn, task, step)
        case Refuse():
            refuse(turn, task, step)
        case Propose():
            propose(turn, task, step)
        case ProposeOwn():
            propose_own(turn, task, step)
        case File():
            _file(turn, task, step)
        case Withdraw(case=case):
            turn.writes.append(lambda conn: withdraw_case(conn, case.id, turn.now))
            turn.say_text(case_text(turn.voice, turn.scene.policy, case.model_copy(update={"stage": "withdrawn"})))
            turn.told.add(case.id)


def estimate(turn: Turn, task: Matter) -> None:
    """Say what the task would come to, and store nothing. The customer can take it up with their next message."""
    supposed = task.model_copy(deep=True, update={"reason": task.reason or Grievance(text="")})
    step = _next_step(turn, supposed)
    if isinstance(step, Propose | Refuse):
        tell_terms(turn, step)
    elif not turn.draft.parts:
        turn.say("estimate.later")
    if turn.dialogue.task is None:
        turn.dialogue.parked = task
        turn.draft.asked.offered = task if len(turn.plan.estimates) == 1 else None


def tell(turn: Turn, matter: Matter, step: Need | End) -> None:
    """Put a question to the customer, or say why the matter ends."""
    if isinstance(step, End):
        turn.say_text(step.text)
        turn.dialogue.parked = matter if step.is_open_to_correction else turn.dialogue.parked
        if step.offers_staff:
            turn.offer_staff()
        return
    turn.say_text(step.lead)
    turn.ask(step.awaiting, step.key, **step.values)
    turn.say_text(step.listing)
    turn.draft.choices = step.choices


def _next_step(turn: Turn, task: Matter) -> Step:
    kind = turn.services.tasks[task.topic]
    if kind.needs_order and not isinstance(found := order_of(task, turn.scene, turn.books), Order):
        return found
    step = kind.next_step(task, turn.scene, turn.books)
    if (order := turn.books.order(task.order_id)) and not (turn.plan.reminds and task is turn.dialogue.task):
        turn.select(order, task.lines)
        turn.dialogue.matter = task.topic
    turn.told.update(case.id for case in turn.rows.cases if task.action_id and case.action_id == task.action_id)
    return step


def _file(turn: Turn, task: Matter, step: File) -> None:
    """A request is filed once. Asking again adds to it, or only says how it stands."""
    policy, voice = turn.scene.policy, turn.voice
    for fact in step.facts:
        turn.learn(fact)
    identity = (task.topic, task.order_id, step.details.get("sku"))
    filed = next(
        (c for c in turn.scene.open_requests() if (c.subject, c.order_id, c.details.get("sku")) == identity), None
    )
    if filed and step.details.items() <= filed.details.items():
        report_case(turn, filed)
        return
    if filed:
        case = filed.model_copy(update={"details": filed.details | step.details})
        turn.writes.append(lambda conn: amend_case(conn, case.id, step.details, task.text, turn.now))
    else:
        case = Case(
            user_id=turn.user_id,
            session_id=turn.session_id,
            kind="request",
            order_id=task.order_id,
            subject=task.topic,
            note="\n".join(task.words),
            details=step.details,
            due_at=turn.now + timedelta(hours=policy.requests[task.topic].due_hours),
            created_at=turn.now,
            updated_at=turn.now,
        )
        turn.writes.append(lambda conn: open_case(conn, case))
    if "sku" in step.details:
        turn.say("request.restock", name=step.details["title"])
    else:
        said = request_text(voice, policy, case, "request.amended" if filed else "request.filed")
        noted = voice("request.wish", wish=redact(step.details[WISH])) if task.topic == "order_note" else ""
        caveat = f"request.caveat_{task.topic}"
        turn.say_text(voice.sentences(said, noted, voice(caveat) if voice.knows(caveat) and not filed else ""))
    turn.filed, turn.draft.asked.reported_id, turn.draft.finished = case, case.id, not filed
    turn.told.add(case.id)
