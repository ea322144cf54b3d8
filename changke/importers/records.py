"""Importing orders, products and customers, from files or from objects that a shop pushes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from changke.importers.currencies import in_shop_currency
from changke.importers.customer_sheets import read_customers
from changke.importers.files import check_file
from changke.importers.objects import JSON_SUFFIXES, Customer, read_json, validate
from changke.importers.order_sheets import lacks_status, read_orders
from changke.importers.product_sheets import read_products
from changke.importers.report import BadRecords, BadValue, ImportOptions, ImportReport, Kind
from changke.importers.rows import Model, Reading
from changke.importers.run import Run, importing
from changke.importers.saving import count_ownerless, merge_customers, merge_products
from changke.importers.sheets import TEXT_SUFFIXES, WORKBOOK_SUFFIXES
from changke.importers.vocabulary import header_key
from memory.business.catalogue import get_products
from memory.business.order_updates import Counts, outlines, save_orders
from memory.business.records import Order, Product
from memory.clock import Clock
from memory.db.database import Database
from memory.errors import InvalidInput

Paths = Iterable[Path | str]

_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, *JSON_SUFFIXES)


def import_orders(database: Database, clock: Clock, paths: Paths, options: ImportOptions | None = None) -> ImportReport:
    """Like every import, this raises `BadRecords` and stores nothing if a row is bad and `skip_bad` is off."""
    files = _checked(paths)
    unnamed: set[str] = set()

    def noting_owners(orders: Iterable[Order]) -> Iterator[Order]:
        for order in orders:
            if order.user_id is None:
                unnamed.add(order.order_id)
            yield order

    with importing(database, clock, options) as run:
        if len(files) > 1:
            files.sort(key=lambda path: _only_adds_to_orders(path, run))
        read_sheet = partial(read_orders, outlines=partial(outlines, run.conn))
        _load(run, files, Order, read_sheet, lambda orders: save_orders(run.conn, noting_owners(orders), clock.now()))
        if ownerless := count_ownerless(run.conn, unnamed):
            run.report.warnings.append(
                f"no buyer is named for {ownerless:,} of these orders, so no customer can see them; "
                "name the buyer's column with --user-column, or import a file that names the buyers"
            )
    return run.report


def import_products(
    database: Database, clock: Clock, paths: Paths, options: ImportOptions | None = None
) -> ImportReport:
    files = _checked(paths)
    with importing(database, clock, options) as run:
        read_sheet = partial(read_products, stored_products=partial(get_products, run.conn))
        _load(run, files, Product, read_sheet, partial(merge_products, run.conn))
    return run.report


def import_customers(
    database: Database, clock: Clock, paths: Paths, options: ImportOptions | None = None
) -> ImportReport:
    files = _checked(paths)
    with importing(database, clock, options) as run:
        _load(run, files, Customer, read_customers, lambda customers: merge_customers(run.conn, customers, clock.now()))
    return run.report


def push_records(
    database: Database, clock: Clock, kind: Kind, objects: Iterable[object], options: ImportOptions | None = None
) -> ImportReport:
    """Import parsed JSON objects, as if they were the lines of a `.jsonl` file."""
    with importing(database, clock, options) as run:
        reading, numbered = run.reading(kind), enumerate(objects, 1)
        if kind == "orders":
            counts = save_orders(run.conn, in_shop_currency(validate(Order, numbered, reading), reading), clock.now())
        elif kind == "products":
            counts = merge_products(run.conn, in_shop_currency(validate(Product, numbered, reading), reading))
        else:
            counts = merge_customers(run.conn, validate(Customer, numbered, reading), clock.now())
        reading.report.counts = counts
    return run.report


def _checked(paths: Paths) -> list[Path]:
    files = [Path(path) for path in paths]
    for path in files:
        check_file(path)
        if path.suffix.lower() not in _SUFFIXES:
            raise InvalidInput(f"{path.name}: the name must end in one of {', '.join(_SUFFIXES)}.")
    return files


def _is_json(path: Path) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES


def _only_adds_to_orders(path: Path, run: Run) -> bool:
    try:
        return not _is_json(path) and lacks_status(path, run.vocabulary)
    except BadValue:
        return False  # Reported when the file is read.


def _load(
    run: Run,
    files: Sequence[Path],
    model: type[Model],
    read_sheet: Callable[[Path, Reading], Iterator[Model]],
    save: Callable[[Iterator[Model]], Counts],
) -> None:
    for path in files:
        reading = run.reading(path.name)
        try:
            records = validate(model, read_json(path), reading) if _is_json(path) else read_sheet(path, reading)
            reading.report.counts = save(in_shop_currency(records, reading))
        except BadValue as fault:
            # The fault is the file's and not a row's, so there is no rest to import.
            reading.report.skip(fault)
            raise BadRecords(run.report) from None
        if reading.report.counts == Counts() and not reading.report.skipped:
            reading.warn("the file holds no records")
    # Of several files, only one need have the column.
    headers = {header_key(header) for file in run.report.files for header in file.columns}
    if (wanted := run.options.user_column) and header_key(wanted) not in headers:
        raise InvalidInput(f'There is no column "{wanted}" for --user-column. Nothing was imported.')
