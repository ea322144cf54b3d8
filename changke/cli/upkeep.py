"""Expiry by hand, and a fresh demo."""

import typer

from changke.cli.common import Demo, opened_store, settings_for

demo_app = typer.Typer(help="The demo shop.", no_args_is_help=True)


def sweep(demo: Demo = False) -> None:
    """Lapse idle proposals, and drop checkpoints and transcripts that are past their time."""
    from memory.session import expiry

    with opened_store(demo) as store:
        swept = expiry.sweep(store.database, store.settings.lifetimes, store.clock.now())
    typer.echo(
        f"Lapsed {swept.proposals} proposal(s); dropped the checkpoints of {len(swept.checkpointed_sessions)} "
        f"session(s) and {swept.transcripts} transcript(s)."
    )


@demo_app.command()
def reset() -> None:
    """Make the demo shop new. A real shop's data is not touched."""
    from changke.postgres.embedded import EmbeddedPostgres
    from changke.store import DEMO_DATABASE

    EmbeddedPostgres(settings_for(demo=True).home).drop(DEMO_DATABASE)
    with opened_store(demo=True):
        typer.echo("The demo shop is new again.")
