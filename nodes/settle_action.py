"""Acts on a yes. This is the only node that changes an order."""

from dataclasses import replace

from memory.business.actions import Action
from memory.business.settlement import TermsChanged
from memory.business.shop import ShopUnavailable
from nodes.answers.reports import report
from nodes.dialogue.records import Asked
from nodes.state import State
from nodes.turn import Turn


def settle_action(state: State, turn: Turn) -> State:
    if turn.proposal is not None:
        _agree(turn, turn.proposal)
    else:
        task = turn.dialogue.tasks.pop(0)
        if carry_out := turn.services.tasks[task.topic].on_yes:
            carry_out(turn, task)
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
    turn.books.reload()
    rows = turn.rows
    turn.scene = replace(turn.scene, orders=tuple(rows.orders), actions=tuple(rows.actions), cases=tuple(rows.cases))
