"""The two ways in which a complete request ends: a proposal, or a refusal."""

from uuid import uuid4

from memory.business.actions import Action, Request, save_proposal
from memory.business.assessment import Ledger, Refusal, Terms, assess
from nodes.dialogue.records import Task
from nodes.dialogue.reporting import report
from nodes.replies.proposals import proposal_text, refusal_text
from nodes.turn import Turn


def propose(turn: Turn, task: Task, request: Request, ledger: Ledger, *, lead: str = "") -> None:
    terms = assess(request, ledger)
    # One item that cannot go back does not hold up the others.
    while isinstance(terms, Refusal) and terms.item and terms.cause != "too_many" and len(request.items) > 1:
        turn.say_text(refusal_text(turn.voice, terms, request.kind, ledger))
        task.picks = [pick for pick in task.picks if pick.line != terms.item.line]
        request = request.model_copy(update={"items": [i for i in request.items if i.line != terms.item.line]})
        terms = assess(request, ledger)
    if isinstance(terms, Refusal):
        refuse(turn, task, terms, request.kind, ledger)
        return

    unchanged = turn.proposal if turn.proposal and _is_the_same(turn.proposal, request, terms) else None
    action = unchanged or _store(turn, request, terms, ledger)
    task.action_id = turn.draft.asked.proposal_id = action.id
    if unchanged and turn.plan.reminds:
        turn.ask("confirmation", "proposal.reminder", kind=turn.voice(f"kind.{action.kind}"), order=action.order_id)
    else:
        turn.say_text(turn.voice.sentences(lead, proposal_text(turn.voice, action, ledger.order)))
        turn.ask("confirmation", "proposal.confirm")


def refuse(turn: Turn, task: Task, refusal: Refusal, kind: str, ledger: Ledger) -> None:
    under_way = _in_the_way(refusal, ledger)
    # A question about goods that are already going back is a question about that request.
    if under_way and turn.reading.is_question:
        report(turn, under_way)
        return
    turn.say_text(refusal_text(turn.voice, refusal, kind, ledger))
    turn.parked = task
    if under_way:
        report(turn, under_way)
    if refusal.cause != "same_address":
        turn.offer_staff()


def _in_the_way(refusal: Refusal, ledger: Ledger) -> Action | None:
    if refusal.cause not in ("already_claimed", "being_cancelled", "cancelled"):
        return None
    line = refusal.item and refusal.item.line
    return next((a for a in ledger.live_actions if any(line in (None, item.line) for item in a.items)), None)


def _is_the_same(proposal: Action, request: Request, terms: Terms) -> bool:
    same_terms = Terms(proposal.amount, proposal.approval, proposal.needs_return) == terms
    return same_terms and all(getattr(proposal, name) == value for name, value in request)


def _store(turn: Turn, request: Request, terms: Terms, ledger: Ledger) -> Action:
    action = turn.proposal = Action(
        **dict(request),
        id=str(uuid4()),
        user_id=turn.user_id,
        session_id=turn.session_id,
        status="proposed",
        amount=terms.amount,
        currency=ledger.order.currency,
        approval=terms.approval,
        needs_return=terms.needs_return,
        created_at=turn.now,
        updated_at=turn.now,
    )
    turn.writes.append(lambda conn: save_proposal(conn, action))
    if action.amount:
        turn.pin("amount", f"{turn.voice.money(action.amount, action.currency)} ({action.order_id})")
    return action
