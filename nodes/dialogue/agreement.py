"""Whether a yes counts. It belongs to one proposal, which the customer must have been shown."""

from nodes.dialogue.commands import Agree
from nodes.dialogue.scene import Scene


def is_for_another_proposal(scene: Scene) -> bool:
    return scene.proposal is not None and scene.arrival.action_id not in (None, scene.proposal.id)


def answers_the_proposal(scene: Scene, yes: Agree) -> bool:
    """Whether the yes can only be for what the task under way asked. If not, the question is put again."""
    arrival, asked, proposal = scene.arrival, scene.asked, scene.proposal
    if proposal and arrival.action_id:
        return arrival.action_id == proposal.id and (arrival.names_action or not arrival.crossed)
    if arrival.crossed or arrival.forked or arrival.interrupted or (proposal and asked.proposal_id != proposal.id):
        return False
    return yes.firm or not asked.in_passing
