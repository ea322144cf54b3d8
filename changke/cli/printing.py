"""Tables for people, JSON for programs."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_json(value: object) -> None:
    from pydantic_core import to_json

    typer.echo(to_json(value, indent=2))


def as_text(value: object) -> str:
    """Customers' words must not drive the terminal."""
    return "" if value is None else _CONTROL.sub("\N{REPLACEMENT CHARACTER}", str(value))


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD, title_justify="left")
    table.title = Text(as_text(title), style="bold")
    for row in rows:
        table.add_row(*(Text(as_text(cell)) for cell in row))
    console = Console()
    # A pipe has no width to wrap at, and an id should stay on one line.
    (console if console.is_terminal else Console(width=200)).print(table if table.rows else Text(f"{title}: none"))
