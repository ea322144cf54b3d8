"""What the commands share. Only Typer is imported up here, so that `--help` is instant."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from changke.settings import Settings
    from changke.store import Store

Demo = Annotated[bool, typer.Option("--demo", help="Use the demo shop, which has a database of its own.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def confirm(question: str, yes: bool) -> None:
    """A person at a terminal is asked. A script meant what it ran."""
    if not yes and sys.stdin.isatty():
        typer.confirm(question, abort=True)


def settings_for(demo: bool) -> "Settings":
    from changke.extensions import extended_settings

    return extended_settings(demo=True) if demo else extended_settings()


@contextmanager
def opened_store(demo: bool) -> Iterator["Store"]:
    from changke.store import open_store

    with closing(open_store(settings_for(demo))) as store:
        yield store
