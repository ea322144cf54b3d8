"""The database's upkeep."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from changke.cli.common import Demo, settings_for

if TYPE_CHECKING:
    from memory.business.restores import Loss

app = typer.Typer(help="The database: its address, migrations, backups.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(help="A backup, in pg_dump's custom format.")]


@app.command()
def url(
    admin: Annotated[bool, typer.Option("--admin", help="The owner's address, not the service's.")] = False,
    demo: Demo = False,
) -> None:
    """Print the address to give psql. Starts the embedded server if need be."""
    from changke.store import database_urls

    urls = database_urls(settings_for(demo))
    typer.echo(urls.admin if admin else urls.service)


@app.command()
def stop(demo: Demo = False) -> None:
    """Stop the embedded server, which the demo shares. The next command starts it again."""
    from changke.postgres.embedded import EmbeddedPostgres

    EmbeddedPostgres(settings_for(demo).home).stop()
    typer.echo("The embedded database is stopped.")


@app.command()
def migrate(demo: Demo = False) -> None:
    """Apply pending migrations. Every start does this too."""
    from changke.store import database_urls
    from memory.db.migrate import migrate

    urls = database_urls(settings_for(demo))
    applied = migrate(urls.admin, service_url=urls.service)
    typer.echo(f"Applied {', '.join(applied)}." if applied else "The database is up to date.")


@app.command()
def backup(file: File, demo: Demo = False) -> None:
    """Write one consistent copy of everything. The service can keep running."""
    from changke.postgres.backup import backup
    from changke.store import database_urls
    from memory.db.migrate import migrate

    urls = database_urls(settings_for(demo))
    migrate(urls.admin, service_url=urls.service)
    backup(urls.admin, file)
    typer.echo(f"Wrote {file}.")


@app.command()
def restore(
    file: File,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a database that holds data.")] = False,
    nothing_lost: Annotated[
        bool, typer.Option("--nothing-lost", help="The service has not run since the backup, so hold no orders.")
    ] = False,
    demo: Demo = False,
) -> None:
    """Load a backup, and migrate it if it is from an older release."""
    from changke.postgres.backup import restore
    from changke.store import database_urls

    urls = database_urls(settings_for(demo))
    loss = restore(urls.admin, file, service_url=urls.service, replace=replace, nothing_lost=nothing_lost)
    typer.echo(f"Restored {file}.")
    if not nothing_lost:
        _report(loss)


def _report(loss: "Loss") -> None:
    since = f"its last activity, at {loss.since.astimezone():%Y-%m-%d %H:%M:%S %z}," if loss.since else "the backup"
    typer.echo(f"Whatever happened between {since} and now is lost.")
    if loss.actions is None:
        typer.echo("Refunds may have been made in that time, so staff must approve any on an order placed before now.")
    elif loss.actions:
        typer.echo("These actions were agreed or decided in that time, so staff must approve any more on their orders:")
        for action in loss.actions:
            order = action.order_id or "no order"
            typer.echo(f"  {action.id}  {action.kind}  {order}  {action.amount} {action.currency}  {action.status}")
    else:
        typer.echo("No action was agreed in that time.")
    typer.echo("Before you pay anything that is listed as due, check that it was not paid in that time.")
