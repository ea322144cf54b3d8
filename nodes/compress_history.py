"""Keeps the window of messages bounded, and folds older turns into the rolling summary."""

from langchain_core.messages import AnyMessage, RemoveMessage

from memory.context.summary import extract_summary, summary_due
from memory.session.sessions import save_summary
from memory.session.transcript import session_messages
from nodes.state import State
from nodes.turn import Turn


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

    whole_turns = min(session.turns - session.summarised_through, options.keep_turns + options.summary_every)
    update = State(summary=session.summary)
    if dropped := _before_the_last(state["messages"], whole_turns + 1):
        update["messages"] = [RemoveMessage(message.id) for message in dropped if message.id]  # type: ignore[misc]
    return update


def _before_the_last(messages: list[AnyMessage], turns: int) -> list[AnyMessage]:
    starts = [position for position, message in enumerate(messages) if message.type == "human"]
    return messages[: starts[-turns]] if len(starts) > turns else []
