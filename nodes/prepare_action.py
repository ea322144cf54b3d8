"""Takes the task under way as far as it can go without the customer: to a question, a refusal or a proposal."""

from collections.abc import Callable

from nodes.dialogue.records import ACTION_KINDS, Task
from nodes.language.topics import Topic
from nodes.state import State
from nodes.tasks.address import change_address
from nodes.tasks.exchange import exchange
from nodes.tasks.forget import ask_to_forget
from nodes.tasks.refund import cancel, refund
from nodes.tasks.service_request import service_request
from nodes.tasks.withdraw import ask_to_withdraw
from nodes.turn import Turn

_TASKS: dict[Topic, Callable[[Turn, Task], None]] = {
    Topic.REFUND: refund,
    Topic.CANCEL: cancel,
    Topic.EXCHANGE: exchange,
    Topic.CHANGE_ADDRESS: change_address,
    Topic.SERVICE_REQUEST: service_request,
    Topic.WITHDRAW: ask_to_withdraw,
    Topic.FORGET: ask_to_forget,
}


def prepare_action(state: State, turn: Turn) -> State:
    dialogue, asked = turn.dialogue, turn.draft.asked
    asked.awaiting, asked.in_passing = None, turn.plan.reminds
    while (task := dialogue.task) and asked.awaiting is None:
        if turn.plan.reminds and task.topic in ACTION_KINDS and turn.proposal is None:
            turn.say("task.back_to", kind=turn.voice(f"kind.{ACTION_KINDS[task.topic]}"))
        _TASKS[task.topic](turn, task)
        task.awaiting = asked.awaiting
        if asked.proposal_id is None:
            turn.close_proposal()
        if asked.awaiting is None:
            dialogue.tasks.pop(0)
    return State(pending_action=turn.proposal.public() if turn.proposal else None)
