"""`changke import`: a shop's own orders, products, customers and documents."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from changke.cli.common import Demo, opened_store

if TYPE_CHECKING:
    from changke.importers import ImportReport
    from changke.importers.report import FileReport

app = typer.Typer(help="Load or update the shop's data.", no_args_is_help=True)


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, xlsx or .jsonl files.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show how the files are read, and store nothing.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Import what can be read, and list the rest.")]
UserColumn = Annotated[str | None, typer.Option(metavar="HEADER", help="The column that holds the customer's id.")]
Columns = Annotated[Path | None, typer.Option(metavar="FILE", help="Your own column names and status words, in TOML.")]
Currency = Annotated[str | None, typer.Option(metavar="CODE", help="For files that name none.", show_default="CNY")]
Dates = Annotated[DateOrder | None, typer.Option(case_sensitive=False, help="How to read dates such as 01/02/2026.")]


@app.command()
def orders(
    files: Files,
    dry_run: DryRun = False,
    skip_bad: SkipBad = False,
    user_column: UserColumn = None,
    columns: Columns = None,
    currency: Currency = None,
    date_order: Dates = None,
    demo: Demo = False,
) -> None:
    """Orders, as Taobao, Douyin, Shopify and others export them, or in a plain sheet."""
    from changke.importers import import_orders

    chosen = {"user_column": user_column, "columns": columns, "currency": currency, "date_order": date_order}
    _run(import_orders, files, demo, dry_run=dry_run, skip_bad=skip_bad, **chosen)


@app.command()
def products(
    files: Files,
    dry_run: DryRun = False,
    skip_bad: SkipBad = False,
    columns: Columns = None,
    currency: Currency = None,
    demo: Demo = False,
) -> None:
    """The catalogue: one row for each variant."""
    from changke.importers import import_products

    _run(import_products, files, demo, dry_run=dry_run, skip_bad=skip_bad, columns=columns, currency=currency)


@app.command()
def customers(
    files: Files,
    dry_run: DryRun = False,
    skip_bad: SkipBad = False,
    user_column: UserColumn = None,
    columns: Columns = None,
    demo: Demo = False,
) -> None:
    """Customers' names, levels, addresses, phones and emails."""
    from changke.importers import import_customers

    _run(import_customers, files, demo, dry_run=dry_run, skip_bad=skip_bad, user_column=user_column, columns=columns)


@app.command()
def knowledge(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, or folders of them.")],
    dry_run: DryRun = False,
    skip_bad: SkipBad = False,
    columns: Columns = None,
    demo: Demo = False,
) -> None:
    """Policies and answers: Markdown, text, HTML, PDF, docx, and question-and-answer sheets."""
    from changke.importers import import_knowledge

    _run(import_knowledge, paths, demo, dry_run=dry_run, skip_bad=skip_bad, columns=columns)


@app.command()
def documents(demo: Demo = False) -> None:
    """List the imported documents, with their numbers of passages."""
    from memory.business.knowledge import list_documents

    with opened_store(demo) as store, store.database.connection() as conn:
        for document in list_documents(conn):
            typer.echo(f"{document.source}\t{document.passages}")


@app.command()
def remove(
    source: Annotated[str, typer.Argument(help="A name that `changke import documents` lists.")], demo: Demo = False
) -> None:
    """Remove a document, so that no answer rests on it."""
    from memory.business.knowledge import remove_document
    from memory.errors import NotFound

    with opened_store(demo) as store, store.database.transaction() as conn:
        if not remove_document(conn, source):
            raise NotFound(f'There is no document "{source}". `changke import documents` lists them.')
    typer.echo(f"Removed {source}.")


def _run(importer: Callable[..., ImportReport], paths: list[Path], demo: bool, **chosen: Any) -> None:
    from changke.importers import BadRecords, ImportOptions

    options = ImportOptions(progress=_show_progress, **chosen)
    with opened_store(demo) as store:
        try:
            report = importer(store.database, store.clock, paths, options)
        except BadRecords as refusal:
            for file in refusal.report.files if options.dry_run else []:
                _show_reading(file)
            raise
    for file in report.files:
        if options.dry_run:
            _show_reading(file)
        _show_outcome(file)
    for warning in report.warnings:
        typer.echo(f"Warning: {warning}.", err=True)
    for problem in report.skipped:
        typer.echo(f"Skipped {problem}")
    if options.dry_run:
        typer.echo("This was a dry run: nothing was stored.")


def _show_progress(name: str, step: str, count: int) -> None:
    typer.echo(f"{name}: {count:,} {step}", err=True)


def _show_reading(file: FileReport) -> None:
    lines = [f"{header} -> {field}" for header, field in file.columns.items() if field]
    if unused := [header for header, field in file.columns.items() if not field]:
        lines.append(f"not used: {', '.join(unused)}")
    if lines := [*lines, *file.passages]:
        typer.echo("\n  ".join([f"{file.name} is read as:", *lines]))


def _show_outcome(file: FileReport) -> None:
    counts = file.counts
    parts = [f"{counts.added:,} added", f"{counts.updated:,} updated", f"{counts.unchanged:,} unchanged"]
    extras = {
        "skipped": len(file.skipped),
        "in conflict and reported to staff": counts.conflicts,
        "repeated rows counted once": file.repeated_rows,
    }
    parts += [f"{count:,} {what}" for what, count in extras.items() if count]
    typer.echo(f"{file.name}: {', '.join(parts)}" + (f" ({len(file.passages):,} passages)" if file.passages else ""))
