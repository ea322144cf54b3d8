"""Reads the message into commands, and has the policy decide what the turn will do about them."""

from dataclasses import replace
from typing import Any

from memory.business.tickets import leave_queue
from memory.text.addresses import one_line
from memory.text.entities import find_entities
from memory.text.masking import mask
from nodes.answers.reports import report
from nodes.dialogue.policy import decide
from nodes.language.reader import mood_of, typed_order_ids
from nodes.state import State
from nodes.turn import Turn


def route_intent(state: State, turn: Turn) -> State:
    # A message_id that was answered before plans nothing, and writeback gives the first reply again.
    if turn.rows.reply is not None:
        return State()
    text, services = turn.message.text, turn.services
    strangers = _fetch_named_orders(turn)
    model = turn.model if services.assistant.has_model else None
    turn.reading = services.reader.reading(text, turn.scene, model)
    turn.dialogue, turn.plan = decide(turn.scene, turn.reading.commands)
    _remember(turn, strangers)
    _open_the_reply(turn)
    plan = turn.plan.model_dump(mode="json", exclude_defaults=True)
    return State(reading=_masked(turn.reading.view()), plan=_masked(plan))


def _fetch_named_orders(turn: Turn) -> list[str]:
    """Add to the scene any older order whose id is typed. Returns the ids that are not the customer's."""
    unknown = [typed for typed in typed_order_ids(turn.message.text, turn.scene) if not turn.books.look_up(typed)]
    if len(turn.rows.orders) != len(turn.scene.orders):
        turn.scene = replace(turn.scene, orders=tuple(turn.rows.orders))
    return unknown


def _remember(turn: Turn, unknown_ids: list[str]) -> None:
    turn.books.learnt += turn.plan.facts
    if mood := mood_of(turn.message.text):
        turn.learn(mood)
    for entity in find_entities(turn.message.text):
        if entity.kind == "address" or entity.kind == "phone":
            turn.pin(entity.kind, one_line(entity.text))
    if not any(question.tracking_number for question in turn.plan.questions):
        for typed in unknown_ids:
            turn.pin("unknown_order_id", typed)


def _open_the_reply(turn: Turn) -> None:
    plan = turn.plan
    turn.draft.handoff = plan.silent
    if plan.leave_queue:
        turn.writes.append(lambda conn: leave_queue(conn, turn.session_id, turn.now))
    if plan.close_proposal:
        turn.close_proposal(plan.close_proposal)
    if turn.message.unread_blocks and not plan.silent:
        turn.say("photo.unread")
    for key in plan.notes:
        turn.say(key)
    if action := turn.books.action(plan.report):
        report(turn, turn.services.outbox.send(action))


def _masked(value: Any) -> Any:
    """The state is checkpointed and traced, so it holds no more of a personal detail than a reply would."""
    if isinstance(value, dict):
        return {key: item if key in _PLAIN else _masked(item) for key, item in value.items() if key not in _UNSHOWN}
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return mask(value) if isinstance(value, str) else value


_UNSHOWN = frozenset({"words", "evidence", "started_at", "recipient"})
_PLAIN = frozenset({"by", "type", "task", "topic", "about", "kind", "order_id", "candidates", "line", "skus", "notes"})
