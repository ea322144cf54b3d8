"""A conversation in the terminal."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from changke.cli.common import Demo, settings_for
from memory.errors import InvalidInput

if TYPE_CHECKING:
    from nodes.reply import Reply


def chat(
    demo: Demo = False,
    user: Annotated[str | None, typer.Option(help="The customer to speak as. In the demo, u_10001.")] = None,
    session: Annotated[str | None, typer.Option(help="Carry on this session.")] = None,
) -> None:
    """Talk to the agent. Piped lines are read as messages."""
    from changke.agent import Agent
    from changke.demo import DEMO_CUSTOMER
    from changke.extensions import open_extended
    from memory.text.limits import checked_id

    settings = settings_for(demo)
    user_id = checked_id(user or (DEMO_CUSTOMER if settings.demo else "terminal"), "--user")
    with open_extended(Agent, settings) as agent:
        if sys.stdin.isatty():
            typer.secho(f"You are {user_id}. Ctrl-D ends the conversation.", dim=True)
        for message in _messages():
            try:
                reply = agent.chat(user_id, message, session)
            except InvalidInput as error:
                typer.echo(f"changke: {error}", err=True)
                continue
            session = reply.session_id
            _show(reply)


def _messages() -> Iterator[str]:
    if not sys.stdin.isatty():
        lines = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
        yield from filter(str.strip, lines)
        return
    import readline  # noqa: F401  Importing it gives input() line editing that knows wide characters.

    while True:
        try:
            if line := input("> ").strip():
                yield line
        except (EOFError, KeyboardInterrupt):
            typer.echo()
            return


def _show(reply: "Reply") -> None:
    typer.echo(reply.answer or typer.style("(staff have this conversation)", dim=True))
    for source in reply.sources:
        typer.secho(f"  [{source.source}] {source.title}", dim=True)
