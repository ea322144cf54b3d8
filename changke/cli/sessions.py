"""Looking into sessions."""

from typing import TYPE_CHECKING, Annotated

import typer

from changke.cli.common import Demo, opened_store
from changke.cli.printing import Json, as_text, print_json, print_table
from memory.errors import NotFound

if TYPE_CHECKING:
    from memory.db.database import Connection
    from memory.session.sessions import Session

app = typer.Typer(help="See a session's state, and the prompt that it would be given next.", no_args_is_help=True)

SessionId = Annotated[str, typer.Argument(metavar="SESSION", help="The session's id, which is its thread_id.")]
EMBEDDER_SECONDS = 30


@app.command("list")
def list_(
    user: Annotated[str | None, typer.Option(help="Only this customer's.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 200,
    demo: Demo = False,
    as_json: Json = False,
) -> None:
    """Sessions, newest first."""
    from memory.session.sessions import list_sessions

    with opened_store(demo) as store, store.database.connection() as conn:
        sessions = list_sessions(conn, user, limit)
    columns = ("session_id", "user_id", "turns", "updated_at")
    rows = [
        (s.id, s.user_id, s.turns, s.updated_at.astimezone(store.clock.zone).replace(microsecond=0)) for s in sessions
    ]
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    else:
        print_table("Sessions", columns, rows)


@app.command()
def show(session_id: SessionId, demo: Demo = False, as_json: Json = False) -> None:
    """A session's state and transcript."""
    from memory.session.transcript import session_messages
    from memory.snapshot import load_snapshot
    from nodes.dialogue.records import Dialogue

    with opened_store(demo) as store, store.database.connection() as conn:
        session, messages = _session(conn, session_id), session_messages(conn, session_id)
        proposal = next((a for a in load_snapshot(conn, session_id, None).actions if a.status == "proposed"), None)
    dialogue = Dialogue.model_validate(session.dialogue)
    state = {
        "user_id": session.user_id,
        "selected_order": dialogue.selected_order,
        "task": dialogue.task and dialogue.task.topic,
        "awaiting": dialogue.asked.awaiting,
        "pending_action": proposal and proposal.public(),
        "summary": session.summary,
    }
    if as_json:
        print_json(state | {"pins": session.pins, "messages": messages})
        return
    print_table("State", ("key", "value"), state.items())
    print_table("Pins", ("kind", "value"), [(pin.kind, pin.value) for pin in session.pins])
    print_table("Transcript", ("turn", "role", "text"), [(m.turn, m.role, m.text) for m in messages])


@app.command()
def context(
    session_id: SessionId,
    message: Annotated[str | None, typer.Option(help="The next message. By default, the last one again.")] = None,
    demo: Demo = False,
    as_json: Json = False,
) -> None:
    """The next prompt, part by part, with token counts and what was dropped."""
    from changke.assembly import assemble
    from memory.customer.facts import current_facts
    from memory.session.transcript import session_messages

    with opened_store(demo) as store:
        with store.database.connection() as conn:
            session = _session(conn, session_id)
            facts, last_turn = (
                current_facts(conn, session.user_id),
                session_messages(conn, session_id, session.turns - 1),
            )
        services = assemble(store)
        services.embedder.start()
        services.embedder.wait(EMBEDDER_SECONDS)
        if services.assistant.has_model:
            services.counter.load()
        question = message or next((m.text for m in last_turn if m.role == "user"), "")
        report = services.assistant.preview(session, facts, question).report(texts=True)
    if as_json:
        print_json(report)
        return
    for part in report.parts:
        dropped = f"; dropped: {part.dropped}" if part.dropped else ""
        typer.secho(f"── {part.name}: {part.tokens} tokens{dropped}", bold=True)
        typer.echo(as_text(part.text))
    typer.secho(
        f"{report.total} of {report.budget} tokens (window {report.window}, {services.counter.name})", bold=True
    )


def _session(conn: "Connection", session_id: str) -> "Session":
    from memory.session.sessions import get_session

    if (session := get_session(conn, session_id)) is None:
        raise NotFound(f"there is no session {session_id}; `changke sessions list` shows them")
    return session
