"""Acts on a yes. This is the only node that changes an order."""

from memory.business.actions import Action
from memory.business.settlement import TermsChanged
from memory.business.shop import ShopUnavailable
from memory.snapshot import load_snapshot
from nodes.dialogue.records import Asked
from nodes.dialogue.reporting import report
from nodes.language.topics import Topic
from nodes.state import State
from nodes.tasks.forget import forget
from nodes.tasks.withdraw import withdraw
from nodes.turn import Turn


def settle_action(state: State, turn: Turn) -> State:
    if turn.proposal is not None:
        _agree(turn, turn.proposal)
    else:
        task = turn.dialogue.tasks.pop(0)
        (forget if task.topic == Topic.FORGET else withdraw)(turn, task)
    turn.plan.advance = turn.dialogue.task is not None and turn.draft.asked.awaiting is None and not turn.erased
    return State(pending_action=turn.proposal.public() if turn.proposal else None)


def _agree(turn: Turn, proposal: Action) -> None:
    services, dialogue = turn.services, turn.dialogue
    try:
        action = services.settlement.agree(proposal, turn.message.id, turn.fence.guard)
    except ShopUnavailable:
        turn.say("proposal.shop_down")
        turn.draft.asked = Asked(awaiting="confirmation", proposal_id=proposal.id)
        return
    except TermsChanged:
        # The task stays, so that it is proposed anew or refused with the true reason.
        turn.say("proposal.changed")
        turn.close_proposal()
        _reload(turn)
        return
    turn.proposal = None
    dialogue.tasks.pop(0)
    dialogue.grievances = [grievance for grievance in dialogue.grievances if grievance.text != action.reason]
    report(turn, services.outbox.send(action))
    turn.draft.finished = dialogue.task is None
    if dialogue.task:
        turn.say("task.next")
        _reload(turn)


def _reload(turn: Turn) -> None:
    with turn.services.database.connection() as conn:
        fresh = load_snapshot(conn, turn.session_id, None)
    turn.rows.orders, turn.rows.actions, turn.rows.cases = fresh.orders, fresh.actions, fresh.cases
    turn.variants_by_order.clear()
