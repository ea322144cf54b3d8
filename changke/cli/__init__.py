"""The `changke` command."""

import sys

import typer

from changke.cli import chat, database, doctor, exports, imports, memory, orders, serve, sessions, token, upkeep
from memory.errors import ChangkeError

app = typer.Typer(
    help="Changke (常客): a customer-service agent that never asks twice.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serve.serve)
app.command()(chat.chat)
app.add_typer(token.app, name="token")
app.add_typer(imports.app, name="import")
app.add_typer(exports.app, name="export")
app.add_typer(orders.app, name="orders")
app.add_typer(memory.app, name="memory")
app.add_typer(sessions.app, name="sessions")
app.add_typer(database.app, name="db")
app.add_typer(upkeep.demo_app, name="demo")
app.command()(upkeep.sweep)
app.command()(doctor.doctor)


def main() -> None:
    try:
        app()
    except ChangkeError as error:
        typer.echo(f"changke: {error}", err=True)
        sys.exit(1)
