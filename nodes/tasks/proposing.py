"""The two ways in which a request to change an order ends: a proposal, or a refusal with the next best thing."""

from uuid import uuid4

from memory.business.actions import Action, Request, save_proposal
from memory.business.assessment import Ledger, Refusal, Terms, assess, assess_own_task
from nodes.answers.reports import report
from nodes.dialogue.records import Matter
from nodes.replies.proposals import estimate_text, kind_name, proposal_text, refusal_text
from nodes.tasks.steps import Propose, ProposeOwn, Refuse
from nodes.turn import Turn

# ISO 4217's code for it. A shop's own task moves no money of ours.
_NO_CURRENCY = "XXX"


def propose(turn: Turn, task: Matter, step: Propose) -> None:
    request, ledger, voice = step.request, step.ledger, turn.voice
    terms = assess(request, ledger)
    # One item that cannot go back does not hold up the others.
    while isinstance(terms, Refusal) and terms.item and terms.cause != "too_many" and len(request.items) > 1:
        turn.say_text(refusal_text(voice, terms, request.kind, ledger))
        _note_refusal(turn, terms, ledger)
        task.picks = [pick for pick in task.picks if pick.line != terms.item.line]
        request = request.model_copy(update={"items": [i for i in request.items if i.line != terms.item.line]})
        terms = assess(request, ledger)
    if isinstance(terms, Refusal):
        refuse(turn, task, Refuse(request.kind, terms, ledger))
        return
    unchanged = turn.proposal if turn.proposal and _is_the_same(turn.proposal, request, terms) else None
    action = unchanged or _store(turn, request, terms, ledger.order.currency)
    task.action_id = turn.draft.asked.proposal_id = action.id
    if unchanged and turn.plan.reminds:
        turn.ask("confirmation", "proposal.reminder", kind=kind_name(voice, action.kind), order=action.order_id)
    else:
        turn.say_text(voice.sentences(step.lead, proposal_text(voice, action, ledger.order)))
        turn.ask("confirmation", "proposal.confirm")


def propose_own(turn: Turn, task: Matter, step: ProposeOwn) -> None:
    voice, terms = turn.voice, assess_own_task(turn.scene.policy)
    unchanged = turn.proposal if turn.proposal and _is_the_same(turn.proposal, step.request, terms) else None
    action = unchanged or _store(turn, step.request, terms, _NO_CURRENCY)
    task.action_id = turn.draft.asked.proposal_id = action.id
    if unchanged and turn.plan.reminds:
        turn.ask("confirmation", "own.reminder", kind=kind_name(voice, action.kind))
    else:
        turn.say_text(voice.sentences(step.text, voice("proposal.needs_approval") if action.approval else ""))
        turn.ask("confirmation", "proposal.confirm")


def refuse(turn: Turn, task: Matter, step: Refuse) -> None:
    refusal, ledger = step.refusal, step.ledger
    turn.say_text(refusal_text(turn.voice, refusal, step.kind, ledger))
    turn.dialogue.parked = task
    _note_refusal(turn, refusal, ledger)
    if under_way := _in_the_way(refusal, ledger):
        report(turn, under_way)
    if refusal.cause == "out_of_stock" and refusal.item:
        turn.dialogue.product_sku = turn.dialogue.variant_sku = refusal.item.new_sku
    next_best = _next_best(task, step)
    if not (next_best and turn.offer(next_best, task)) and refusal.cause not in ("same_address", "same_variant"):
        turn.offer_staff()


def tell_terms(turn: Turn, step: Propose | Refuse) -> None:
    """Say what a request would come to, or why it would be refused."""
    kind = step.kind if isinstance(step, Refuse) else step.request.kind
    terms = step.refusal if isinstance(step, Refuse) else assess(step.request, step.ledger)
    if isinstance(terms, Refusal):
        turn.say_text(refusal_text(turn.voice, terms, kind, step.ledger))
        _note_refusal(turn, terms, step.ledger)
    elif isinstance(step, Propose):
        turn.say_text(estimate_text(turn.voice, _action(turn, step.request, terms, step.ledger.order.currency)))


def _next_best(task: Matter, step: Refuse) -> str | None:
    """The request for staff that may still help."""
    cause = step.refusal.cause
    if cause in ("faulty_window", "exchange_window") and task.reason and task.reason.faulty:
        return "repair"
    is_unwanted = step.kind in ("cancel_order", "change_address") or not (task.reason and task.reason.missing)
    is_on_its_way = cause in ("shipped", "in_transit") and step.kind != "exchange" and not task.arrived
    return "intercept" if is_on_its_way and is_unwanted and step.kind != "change_items" else None


def _note_refusal(turn: Turn, refusal: Refusal, ledger: Ledger) -> None:
    if refusal.cause in ("window", "not_returnable") and ledger.order.order_id not in turn.dialogue.refused:
        turn.dialogue.refused.append(ledger.order.order_id)


def _in_the_way(refusal: Refusal, ledger: Ledger) -> Action | None:
    if refusal.cause not in ("already_claimed", "being_cancelled", "cancelled"):
        return None
    line = refusal.item and refusal.item.line
    return next((a for a in ledger.live_actions if any(line in (None, item.line) for item in a.items)), None)


def _is_the_same(proposal: Action, request: Request, terms: Terms) -> bool:
    same_terms = Terms(proposal.amount, proposal.approval, proposal.needs_return) == terms
    return same_terms and all(getattr(proposal, name) == value for name, value in request)


def _store(turn: Turn, request: Request, terms: Terms, currency: str) -> Action:
    action = turn.proposal = _action(turn, request, terms, currency)
    turn.writes.append(lambda conn: save_proposal(conn, action))
    if action.amount:
        turn.pin("amount", f"{turn.voice.money(action.amount, action.currency)} ({action.order_id})")
    if action.address:
        turn.pin("address", action.address)
    return action


def _action(turn: Turn, request: Request, terms: Terms, currency: str) -> Action:
    return Action(
        **dict(request),
        id=str(uuid4()),
        user_id=turn.user_id,
        session_id=turn.session_id,
        status="proposed",
        amount=terms.amount,
        currency=currency,
        approval=terms.approval,
        needs_return=terms.needs_return,
        created_at=turn.now,
        updated_at=turn.now,
    )
