"""Keeps the window of messages bounded, and folds older turns into the rolling summary."""

from langchain_core.messages import AnyMessage, RemoveMessage

from memory.context.summary import extract_summary, summary_due
from memory.session.sessions import save_summary
from memory.session.transcript import session_messages
from nodes.state import State
from nodes.turn import Turn


def compression_due(state: State, turn: Turn) -> bool:
    """Most turns have nothing to compress, and a step of the graph costs more than most nodes do."""
    session = turn.rows.session
    due = summary_due(session.turns, session.summarised_through, turn.services.context)
    return bool(due or _outside_the_window(state["messages"], turn))


def compress_history(state: State, turn: Turn) -> State:
    services, session = turn.services, turn.rows.session
    options = services.context
    # The extracted summary is cheap and cannot fail. A model, if there is one, rewrites it off the reply's path.
    if through := summary_due(session.turns, session.summarised_through, options):
        with services.database.connection() as conn:
            messages = session_messages(conn, session.id, session.summarised_through)
        older = [message for message in messages if message.turn <= through]
        summary = extract_summary(session.summary, older, options, services.counter)
        session.summary, session.summarised_through = summary, through
        turn.writes.append(lambda conn: save_summary(conn, session.id, summary, through))

    update = State(summary=session.summary)
    if dropped := _outside_the_window(state["messages"], turn):
        update["messages"] = [RemoveMessage(message.id) for message in dropped if message.id]  # type: ignore[misc]
    return update


def _outside_the_window(messages: list[AnyMessage], turn: Turn) -> list[AnyMessage]:
    session, options = turn.rows.session, turn.services.context
    # The turns that no summary holds yet, and this one.
    turns = min(session.turns - session.summarised_through, options.keep_turns + options.summary_every) + 1
    starts = [position for position, message in enumerate(messages) if message.type == "human"]
    return messages[: starts[-turns]] if len(starts) > turns else []
