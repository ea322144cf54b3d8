"""Reads the rows that the turn rests on, lapses a task that was left idle, and sets the scene."""

from langchain_core.messages import AIMessage

from memory.session.sessions import Session
from memory.session.transcript import Message
from memory.snapshot import load_snapshot
from memory.text.normalize import Language
from nodes.books import GUEST_PREFIX, Books
from nodes.dialogue.records import FLEETING, Asked, Dialogue
from nodes.dialogue.scene import Arrival, Scene
from nodes.language.detect import language_of
from nodes.language.own_tasks.matching import language_of_a_task
from nodes.replies.facts import masked_value
from nodes.state import State
from nodes.turn import Turn

# About eight Chinese characters, or four English words.
LONGEST_NAME_BYTES = 24


def load_profile(state: State, turn: Turn) -> State:
    services, is_guest = turn.services, turn.user_id.startswith(GUEST_PREFIX)
    are_current = is_guest or services.shop.refresh_customer(turn.user_id)
    with services.database.connection() as conn:
        rows = load_snapshot(conn, turn.session_id, turn.message.message_id)
    if is_guest:
        rows.orders.clear()
    session = rows.session
    turn.now, turn.pins = services.clock.now(), session.pins
    turn.dialogue = Dialogue.model_validate(session.dialogue)
    text = turn.message.text
    language = _language(text, session, turn.dialogue.asked) or language_of_a_task(text, services.tasks.values())
    language = language or services.policy.shop.language
    turn.loaded = Books(services, rows, services.replies.voice(language, services.clock, session.turns), are_current)
    turn.proposal = next((action for action in rows.actions if action.status == "proposed"), None)
    idle = turn.now - session.updated_at > services.task_lifetime
    turn.returning = idle or session.turns == 0
    is_held = rows.ticket is not None and rows.ticket.holds_session(turn.now)
    _catch_up(turn, set_aside=idle or is_held)
    turn.scene = _scene(turn, is_held=is_held)

    seen = {message.id for message in state.get("messages", [])}
    profile = {fact.label: masked_value(fact) for fact in rows.facts}
    update = State(user_id=turn.user_id, summary=session.summary)
    # Whatever is written is stored again, even if it is the same.
    if profile != state.get("profile"):
        update["profile"] = profile
    if unseen := [_interjection(message) for message in rows.interjections if message.public_id not in seen]:
        update["messages"] = [*unseen]
    return update


def _catch_up(turn: Turn, *, set_aside: bool) -> None:
    """Bring the dialogue in line with what happened between turns."""
    dialogue, books = turn.dialogue, turn.books
    proposed = books.action(dialogue.task.action_id) if dialogue.task and dialogue.task.topic not in FLEETING else None
    if proposed and proposed.was_agreed:
        # Agreed in a turn that crashed before it could say so.
        dialogue.tasks.pop(0)
    _drop_the_unregistered(turn)
    if set_aside:
        turn.close_proposal()
        dialogue.set_aside()
        dialogue.asked = Asked(proposal_id=dialogue.asked.proposal_id)
    if books.order(dialogue.selected_order) is None:
        dialogue.selected_order = None
    for matter in filter(None, (*dialogue.tasks, dialogue.question, dialogue.parked, dialogue.unfinished)):
        books.order(matter.order_id)
    for case in turn.rows.cases:
        if case.kind == "promise" and case.is_open and case.note:
            turn.pin("promise", case.note)


def _drop_the_unregistered(turn: Turn) -> None:
    """A task or a tool may have been taken out of the shop's program or policy since the last turn."""
    dialogue, tasks, asked = turn.dialogue, turn.services.tasks, turn.dialogue.asked
    if dialogue.task and dialogue.task.topic not in tasks:
        turn.close_proposal()
    dialogue.tasks = [task for task in dialogue.tasks if task.topic in tasks]
    if dialogue.parked and dialogue.parked.topic not in tasks and dialogue.parked.topic not in turn.services.answers:
        dialogue.parked = None
    if asked.unclear and set(asked.unclear.guesses) - {*tasks, *turn.services.answers, "human"}:
        asked.unclear = None


def _scene(turn: Turn, *, is_held: bool) -> Scene:
    rows, message, services = turn.rows, turn.message, turn.services
    own = (turn.session_id, message.id)
    arrival = Arrival(
        action_id=message.action_id,
        names_action=message.names_action,
        crossed=rows.session.turns != turn.arrived_after,
        forked=turn.forked,
        interrupted=any(said.turn == rows.session.turns for said in rows.interjections),
        agreed_id=next((action.id for action in rows.actions if (action.session_id, action.agreed_by) == own), None),
        photos=len(message.attachments),
    )
    return Scene(
        now=turn.now,
        clock=services.clock,
        language=turn.voice.language,
        policy=services.policy,
        tasks=services.tasks,
        questions=services.answers,
        dialogue=turn.dialogue,
        earlier=tuple(map(Dialogue.model_validate, rows.earlier)),
        proposal=turn.proposal,
        orders=tuple(rows.orders),
        actions=tuple(rows.actions),
        cases=tuple(rows.cases),
        facts=tuple(rows.facts),
        pins=tuple(turn.pins),
        arrival=arrival,
        is_held=is_held,
        is_queued=bool(rows.ticket and rows.ticket.status == "waiting" and rows.ticket.holds_until),
        catalogue=turn.books,
    )


def _language(text: str, session: Session, asked: Asked) -> Language | None:
    shown = language_of(text, is_first=session.language is None)
    # An address or a product name in the other language does not change the conversation's.
    is_short = len(text.encode()) <= LONGEST_NAME_BYTES
    is_a_name = asked.awaiting in ("address", "detail") or (is_short and asked.awaiting in ("order", "item", "variant"))
    return session.language if session.language and (shown is None or is_a_name) else shown


def _interjection(message: Message) -> AIMessage:
    return AIMessage(message.text, id=message.public_id, name="staff" if message.role == "staff" else None)
