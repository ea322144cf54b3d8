"""Commits the turn: the transcript, the dialogue, new facts, proposals, cases and the reply, all or nothing."""

from typing import Any

from langchain_core.messages import AIMessage, RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from memory.customer.facts import Key, NewFact
from memory.session.transcript import FinishedTurn, save_reply, save_turn
from nodes.answers.finishing import finish_reply
from nodes.dialogue.records import Dialogue
from nodes.dialogue.scene import Intent
from nodes.reply import Reply
from nodes.services import Services
from nodes.state import State
from nodes.turn import Turn

_ERASED_IN = "erased_in"


def writeback(state: State, turn: Turn) -> State:
    if turn.rows.reply is not None:
        reply = first_reply(turn.services, turn.rows.reply)
    elif turn.erased:
        turn.dialogue, turn.pins, turn.proposal = Dialogue(), [], None
        reply = _reply(turn)
        _keep_only_the_message_id(turn, reply)
    else:
        finish_reply(turn)
        reply = _reply(turn)
        _commit(turn, reply)
    return _view(state, turn, reply)


def first_reply(services: Services, stored: dict[str, Any]) -> Reply:
    """The reply that a message_id had."""
    if language := stored.get(_ERASED_IN):
        stored = stored | {"answer": services.replies.voice(language, services.clock)("forget.done")}
    return Reply.model_validate(stored)


def _keep_only_the_message_id(turn: Turn, reply: Reply) -> None:
    """So that a retry of the yes starts no new history. Not even the answer's words are stored."""
    if turn.message.message_id:
        stored = reply.model_dump(mode="json", exclude={"answer"}) | {_ERASED_IN: turn.voice.language}
        with turn.services.database.connection() as conn:
            save_reply(conn, turn.session_id, turn.message.message_id, stored, turn.now)


def _reply(turn: Turn) -> Reply:
    draft = turn.draft
    return Reply(
        session_id=turn.session_id,
        answer=draft.text,
        intent=_intent(turn),
        awaiting=draft.asked.awaiting,
        pending_action=turn.proposal.public() if turn.proposal else None,
        selected_order=turn.dialogue.selected_order,
        handoff=draft.handoff,
        sources=draft.sources,
        choices=draft.choices,
        products=draft.products,
        finished=draft.finished,
    )


def _intent(turn: Turn) -> Intent:
    """What was asked for: a reading too unsure to act on is still the best guess at that."""
    guesses = [guess for question in turn.plan.questions[:1] for guess in question.guesses]
    return turn.scene.skill(guesses[0] if guesses else turn.plan.topic).intent


def _commit(turn: Turn, reply: Reply) -> None:
    dialogue, draft = turn.dialogue, turn.draft
    dialogue.asked = draft.asked.model_copy(update={"choices": [choice.message for choice in draft.choices]})
    if order := turn.books.order(dialogue.selected_order):
        value = " ".join([order.order_id, *(line.title for line in order.lines[:3])])
        turn.learn(NewFact(key=Key.LAST_ORDER, value=value, memory_type="order", source="derived"))
    calls = turn.model.calls if turn.services.assistant.has_model else []
    finished = FinishedTurn(
        session_id=turn.session_id,
        question_id=turn.message.id,
        question=turn.message.text,
        topic=turn.plan.topic,
        unanswered=draft.unanswered,
        answer_id=turn.answer_id,
        answer=reply.answer,
        language=turn.voice.language,
        dialogue=dialogue.model_dump(mode="json", exclude_defaults=True),
        pins=None if turn.pins == turn.rows.session.pins else [pin.model_dump() for pin in turn.pins],
        facts=turn.books.learnt,
        trace={"path": turn.path, "reading": turn.reading.view(), "calls": [call.model_dump() for call in calls]},
        tokens=sum(call.tokens for call in calls),
        message_id=turn.message.message_id,
        reply=reply.model_dump(mode="json"),
        at=turn.now,
        attachments=list(turn.message.attachments),
    )
    turn.store = lambda conn: save_turn(conn, turn.fence, finished, turn.writes)


def _view(state: State, turn: Turn, reply: Reply) -> State:
    task = turn.dialogue.task
    view = State(
        selected_order=turn.dialogue.selected_order,
        pending_action=turn.proposal.public() if turn.proposal else None,
        task=task.model_dump(mode="json", exclude_defaults=True) if task else None,
        reply=reply.model_dump(mode="json"),
    )
    if (pins := [pin.model_dump() for pin in turn.pins]) != state.get("pins"):
        view["pins"] = pins
    view["messages"] = [AIMessage(reply.answer, id=turn.answer_id)]
    if turn.erased:
        view["messages"].insert(0, RemoveMessage(REMOVE_ALL_MESSAGES))  # type: ignore[arg-type]
        view |= State(profile={}, summary="", reading={}, plan={})
    return view
