"""`changke export`: agreed actions, cases and payouts as spreadsheets."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from changke.cli.common import Demo, opened_store

if TYPE_CHECKING:
    from changke.exports import Format, Subject

app = typer.Typer(help="Write agreed actions, cases or what is due to be paid to a spreadsheet.", no_args_is_help=True)

_FORMATS: "dict[str, Format]" = {".csv": "csv", ".xlsx": "xlsx"}

File = Annotated[Path, typer.Argument(help="The file to write; its name ends in .csv or .xlsx.")]
Since = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Only what changed from this day on."),
]


@app.command()
def actions(file: File, since: Since = None, demo: Demo = False) -> None:
    """What customers agreed to, with each return's stage and tracking number."""
    _write("actions", file, since, demo)


@app.command()
def cases(file: File, since: Since = None, demo: Demo = False) -> None:
    """Returns, parcel chases, promises and requests."""
    _write("cases", file, since, demo)


@app.command()
def payouts(file: File, demo: Demo = False) -> None:
    """Exactly what is due to be paid by hand now."""
    _write("payouts", file, None, demo)


def _write(subject: "Subject", file: Path, since: datetime | None, demo: bool) -> None:
    from changke.exports import export
    from memory.business.audit import COMMAND_LINE, record
    from memory.errors import InvalidInput

    if (file_format := _FORMATS.get(file.suffix.lower())) is None:
        raise InvalidInput(f"{file.name}: the name must end in .csv or .xlsx.")
    with opened_store(demo) as store, store.database.connection() as conn:
        has_back_end = store.settings.shop_url is not None and not store.settings.demo
        made = export(
            conn, store.clock, subject, file_format, since.date() if since else None, has_back_end=has_back_end
        )
        record(conn, COMMAND_LINE, "export", None, store.clock.now(), subject=subject)
    try:
        file.write_bytes(made.content)
    except OSError as error:
        raise InvalidInput(f"{file} cannot be written: {error.strerror}.") from None
    typer.echo(f"{subject.capitalize()} written to {file}: {made.rows:,}")
