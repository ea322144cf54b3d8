"""The database's upkeep."""

from pathlib import Path
from typing import Annotated

import typer

from changke.cli.common import Demo, settings_for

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
    demo: Demo = False,
) -> None:
    """Load a backup, and migrate it if it is from an older release."""
    from changke.postgres.backup import restore
    from changke.store import database_urls

    urls = database_urls(settings_for(demo))
    restore(urls.admin, file, service_url=urls.service, replace=replace)
    typer.echo(f"Restored {file}.")
