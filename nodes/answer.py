"""Answers the message's questions."""

from collections.abc import Callable

from nodes.answers import conversation, parcels, products, progress, recall, rules
from nodes.dialogue.records import ABOUT_A_PARCEL, SOCIAL, Task
from nodes.language.topics import Topic
from nodes.state import State
from nodes.turn import Turn

_ANSWERS: dict[Topic, Callable[[Turn, Task], None]] = {
    **dict.fromkeys(ABOUT_A_PARCEL, parcels.parcel),
    **dict.fromkeys(SOCIAL, conversation.chat),
    Topic.GREETING: conversation.greeting,
    Topic.COMPLAINT: conversation.complaint,
    Topic.HUMAN: conversation.perhaps_staff,
    Topic.RESUME: conversation.resume,
    Topic.UNRELATED: conversation.unrelated,
    Topic.REFUND_PROGRESS: progress.progress,
    Topic.EXCHANGE_PROGRESS: progress.progress,
    Topic.RETURN_HOW: progress.progress,
    Topic.RETURN_SENT: progress.return_sent,
    Topic.PRODUCT: products.product,
    Topic.POLICY: rules.policy,
    Topic.STATEMENT: recall.statement,
    Topic.RECALL: recall.recall,
    Topic.RECALL_PROMISE: recall.recall_promise,
}


def answer(state: State, turn: Turn) -> State:
    for task in turn.plan.questions:
        _ANSWERS[task.topic](turn, task)
        # A reply asks one thing at a time.
        if turn.draft.asked.awaiting in ("order", "item", "detail"):
            turn.question, turn.plan.advance = task, False
            break
    return State(selected_order=turn.dialogue.selected_order)
