"""Answers the message's questions: by the model from what was fetched for them, or else from the catalogues."""

from nodes.answers.by_model import answer_by_model
from nodes.state import State
from nodes.tasks.running import estimate
from nodes.turn import Turn


def answer(state: State, turn: Turn) -> State:
    kinds = turn.services.answers
    answered = answer_by_model(turn, [(question, kinds[question.topic]) for question in turn.plan.questions])
    for question in turn.plan.questions:
        if not any(question is other for other in answered):
            kinds[question.topic].reply(turn, question)
        # A reply asks one thing at a time.
        if turn.draft.asked.awaiting in ("order", "item", "detail"):
            turn.dialogue.question, turn.plan.advance = question, False
            break
    for task in turn.plan.estimates:
        estimate(turn, task)
    return State(selected_order=turn.dialogue.selected_order)
