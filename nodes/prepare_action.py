"""Takes the task under way as far as it can go without the customer: to a question, a refusal or a proposal."""

from nodes.dialogue.records import Asked
from nodes.state import State
from nodes.tasks.running import advance
from nodes.turn import Turn


def prepare_action(state: State, turn: Turn) -> State:
    dialogue, before = turn.dialogue, turn.draft.asked
    asked = turn.draft.asked = Asked(in_passing=turn.plan.reminds, reported_id=before.reported_id, status=before.status)
    turn.draft.choices = []
    while (task := dialogue.task) and (asked.awaiting is None or asked.offered):
        asked.awaiting = asked.offered = None
        advance(turn, task)
        task.awaiting = asked.awaiting
        if asked.proposal_id is None:
            turn.close_proposal()
        if asked.awaiting is None or asked.offered:
            dialogue.tasks.pop(0)
    return State(pending_action=turn.proposal.public() if turn.proposal else None)
