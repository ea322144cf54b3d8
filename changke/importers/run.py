"""One import: everything that it was given, or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from changke.importers.currencies import adopt_shop_currency, shop_currencies
from changke.importers.report import BadRecords, BadValue, FileReport, ImportOptions, ImportReport
from changke.importers.rows import Reading
from changke.importers.vocabulary import Vocabulary, load_vocabulary, read_currency
from memory.business.restock import settle_restocked
from memory.clock import Clock
from memory.db.database import Connection, Database
from memory.errors import InvalidInput

# Imports take turns, since two that lock the same rows in different orders would deadlock.
_LOCK = (5, 0)


@dataclass(frozen=True)
class Run:
    conn: Connection
    clock: Clock
    options: ImportOptions
    vocabulary: Vocabulary
    report: ImportReport

    def reading(self, name: str) -> Reading:
        self.report.files.append(FileReport(name))
        shop = (self.clock.zone, self.clock.now(), shop_currencies(self.conn))
        return Reading(self.options, self.vocabulary, *shop, self.report.files[-1], self.report.warnings)


@contextmanager
def importing(database: Database, clock: Clock, options: ImportOptions | None) -> Iterator[Run]:
    """A dry run does all the work and then rolls it back, so that its counts are true."""
    options = options or ImportOptions()
    if options.currency:
        try:
            options = replace(options, currency=read_currency(options.currency))
        except BadValue as fault:
            raise InvalidInput(f"{fault}.") from None
    vocabulary = load_vocabulary(options.columns, options.user_column)
    with database.connection() as conn, conn.transaction(force_rollback=options.dry_run):
        conn.execute("SELECT pg_advisory_xact_lock(%s, %s)", _LOCK)
        run = Run(conn, clock, options, vocabulary, ImportReport())
        yield run
        adopt_shop_currency(conn)
        settle_restocked(conn, clock.now())
        if run.report.skipped and not options.skip_bad:
            raise BadRecords(run.report)
