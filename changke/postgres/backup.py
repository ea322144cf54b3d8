"""The whole database to one file, and back."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL, Identifier

from changke.postgres.binaries import client_program
from changke.postgres.dumps import fitted
from memory.business.restores import Loss, holding_script, read_loss, read_replaced
from memory.db.database import connect, parse_url
from memory.db.migrate import LOCK, migrate, missing_from, script_of
from memory.errors import Conflict, DatabaseUnavailable, InvalidInput

_ARCHIVE_MARK = b"PGDMP"
# Tables that have rows in a database that was only migrated.
_BOOKKEEPING = ["changke_migrations", "checkpoint_migrations", "knowledge_revision"]

# The schema and the extension stay, since only a superuser could make them again.
_DROP_OURS = """
SET client_min_messages = warning;
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s IF EXISTS %s CASCADE', object.type, object.identity)
        FROM pg_depend AS placed, pg_identify_object(classid, objid, 0) AS object
        WHERE refclassid = 'pg_namespace'::regclass
          AND refobjid = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
          AND object.type IN ('table', 'view', 'sequence', 'function', 'type')
          AND NOT EXISTS (
              SELECT FROM pg_depend
              WHERE (classid, objid) = (placed.classid, placed.objid) AND deptype IN ('e', 'i')
          )
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
"""


def backup(admin_url: str, path: Path | str) -> None:
    """Write one consistent snapshot, readable by its owner alone. It replaces an earlier backup only once whole."""
    path = Path(path)
    connect(admin_url).close()
    try:
        if path.exists() and not (path.is_file() and _head(path) in (b"", _ARCHIVE_MARK)):
            raise Conflict(f"{path} exists and is not a backup.")
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / "backup"
            draft.touch(0o600)
            _run_on(admin_url, "pg_dump", "--format=custom", f"--file={draft}")
            draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from None


def restore(
    admin_url: str,
    path: Path | str,
    *,
    service_url: str | None = None,
    replace: bool = False,
    nothing_lost: bool = False,
) -> Loss:
    """Load a backup and migrate it, in one transaction: a failure leaves the database as it was.

    Orders on which it may lack actions are held for staff, unless the caller vouches with `nothing_lost`.
    """
    archive = Path(path).absolute()
    upgrade = "".join(map(script_of, missing_from(_migrations_in(archive))))
    if not replace and _holds_data(admin_url):
        raise Conflict("The database already holds data. Restore with --replace to overwrite it.")
    with connect(admin_url) as conn:
        replaced = read_replaced(conn)
    with tempfile.TemporaryDirectory() as folder:
        dump, script = Path(folder) / "dump.sql", Path(folder) / "restore.sql"
        _read(archive, "--no-owner", "--no-privileges", "--no-comments", f"--file={dump}")
        with dump.open("rb") as source, script.open("wb") as target:
            target.write(f"SELECT pg_advisory_xact_lock{LOCK};{_DROP_OURS}".encode())
            target.writelines(fitted(source, admin_url))
            target.write(f"RESET search_path; RESET check_function_bodies;\n{upgrade}".encode())
            target.write(holding_script(replaced, nothing_lost=nothing_lost).encode())
        strictly = ("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse")
        _run_on(admin_url, "psql", *strictly, f"--file={script}")
    migrate(admin_url, service_url=service_url)
    with connect(admin_url) as conn:
        conn.execute("ANALYZE")
        return read_loss(conn, replaced)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_ARCHIVE_MARK))


def _migrations_in(archive: Path) -> set[str]:
    rows = _read(archive, "--data-only", "--table=changke_migrations", "--file=-")
    if names := set(re.findall(r"^(\d{4}_\w+)\t", rows, re.MULTILINE)):
        return names
    raise InvalidInput(f"{archive} is not a backup of a Changke database.")


def _holds_data(url: str) -> bool:
    with connect(url) as conn:
        tables = conn.execute(
            "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename <> ALL(%s)",
            [_BOOKKEEPING],
        )
        return any(
            conn.execute(SQL("SELECT 1 FROM {} LIMIT 1").format(Identifier(row["tablename"]))).fetchone()
            for row in tables
        )


def _read(archive: Path, *options: str) -> str:
    result = _run("pg_restore", *options, str(archive))
    if result.returncode:
        raise InvalidInput(f"Cannot read the backup {archive}: {result.stderr.strip()}")
    return result.stdout


def _run_on(url: str, program: str, *options: str) -> None:
    parts = parse_url(url)
    # Every local user can read a command line.
    secret = {"PGPASSWORD": parts.pop("password")} if "password" in parts else {}
    result = _run(program, "--no-password", f"--dbname={make_conninfo(**parts)}", *options, env=os.environ | secret)
    if result.returncode:
        raise DatabaseUnavailable(f"{program} failed, and nothing was changed: {result.stderr.strip()}")


def _run(program: str, *arguments: str, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [client_program(program), *arguments],
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
