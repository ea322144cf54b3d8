"""Reads the rows that the turn rests on, and lapses a task that was left idle."""

from langchain_core.messages import AIMessage

from memory.session.transcript import Message
from memory.snapshot import load_snapshot
from memory.text.normalize import Language
from nodes.dialogue.records import ACTION_KINDS, Asked, Dialogue
from nodes.language.detect import language_of
from nodes.replies.facts import masked_value
from nodes.state import State
from nodes.turn import Turn

# About eight Chinese characters, or four English words.
LONGEST_NAME_BYTES = 24


def load_profile(state: State, turn: Turn) -> State:
    services = turn.services
    turn.orders_are_current = turn.is_guest or services.shop.refresh_customer(turn.user_id)
    with services.database.connection() as conn:
        rows = turn.loaded = load_snapshot(conn, turn.session_id, turn.message.message_id)
    if turn.is_guest:
        rows.orders.clear()
    session = rows.session
    turn.now = services.clock.now()
    turn.dialogue = Dialogue.model_validate(session.dialogue)
    turn.last = turn.dialogue.asked
    turn.pins = session.pins
    turn.proposal = next((action for action in rows.actions if action.status == "proposed"), None)
    turn.language = _language(turn)

    idle = turn.now - session.updated_at > services.task_lifetime
    turn.returning = idle or session.turns == 0
    _catch_up(turn, idle=idle)
    seen = {message.id for message in state.get("messages", [])}
    profile = {fact.label: masked_value(fact) for fact in rows.facts}
    update = State(user_id=turn.user_id, summary=session.summary)
    # Whatever is written is stored again, even if it is the same.
    if profile != state.get("profile"):
        update["profile"] = profile
    if unseen := [_interjection(message) for message in rows.interjections if message.public_id not in seen]:
        update["messages"] = [*unseen]
    return update


def _catch_up(turn: Turn, *, idle: bool) -> None:
    """Bring the dialogue in line with what happened between turns."""
    dialogue = turn.dialogue
    proposed = turn.action(dialogue.task.action_id) if dialogue.task and dialogue.task.topic in ACTION_KINDS else None
    if proposed and proposed.was_agreed:
        # Agreed in a turn that crashed before it could say so.
        dialogue.tasks.pop(0)
    if idle or turn.is_held:
        turn.close_proposal()
        dialogue.set_aside()
        turn.last = Asked(proposal_id=turn.last.proposal_id)
    if turn.order(dialogue.selected_order) is None:
        dialogue.selected_order = None
    for case in turn.rows.cases:
        if case.kind == "promise" and case.is_open and case.note:
            turn.pin("promise", case.note)


def _language(turn: Turn) -> Language:
    session = turn.rows.session
    shown = language_of(turn.message.text)
    # An address or a product name in the other language does not change the conversation's.
    is_short = len(turn.message.text.encode()) <= LONGEST_NAME_BYTES
    awaiting = turn.last.awaiting
    answers_with_a_name = awaiting in ("address", "detail") or (is_short and awaiting in ("order", "item", "variant"))
    if session.language and (shown is None or answers_with_a_name):
        return session.language
    return shown or turn.services.policy.shop.language


def _interjection(message: Message) -> AIMessage:
    return AIMessage(message.text, id=message.public_id, name="staff" if message.role == "staff" else None)
