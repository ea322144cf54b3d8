"""Brings a database up to this release's schema, from the numbered SQL files in migrations/."""

from importlib.resources import files
from importlib.resources.abc import Traversable

import psycopg
from psycopg.sql import SQL, Identifier

from memory.db.database import Connection, connect, parse_url, raise_if_unavailable
from memory.errors import BadSetting

LOCK = (2, 0)  # In the two-integer advisory key space; first key 1 is hold_customer's.
_LEDGER = "changke_migrations"
_ROW_RIGHTS = SQL("SELECT, INSERT, UPDATE, DELETE")
_NARROWER_RIGHTS = {
    "audit": SQL("SELECT, INSERT"),
    "checkpoint_migrations": SQL("SELECT"),
    _LEDGER: SQL("SELECT"),
}


def migrate(admin_url: str, *, service_url: str | None = None) -> list[str]:
    """Apply what is pending, and return its names. With nothing pending, it only reads."""
    role = _role_of(service_url) if service_url and service_url != admin_url else None
    with connect(admin_url) as conn:
        try:
            _check_pgvector(conn)
            if not pending(conn) and _has_rights(conn, role):
                return []
            conn.execute("SELECT pg_advisory_lock(%s, %s)", LOCK)
            return _apply(conn, role)
        except psycopg.errors.InsufficientPrivilege as error:
            raise BadSetting(
                f"The database needs migrating, and this role may not do it: {error.diag.message_primary}. "
                "Set CHANGKE_ADMIN_DATABASE_URL to the owner's URL."
            ) from None
        except psycopg.Error as error:
            raise_if_unavailable(conn, error)
            raise BadSetting(f"The database could not be migrated: {error.diag.message_primary}.") from None


def pending(conn: Connection) -> list[str]:
    """The migrations that the database lacks, in order. Refuses a database from a newer release."""
    applied: set[str] = set()
    if conn.execute("SELECT 1 WHERE to_regclass(%s) IS NOT NULL", [_LEDGER]).fetchone():
        applied = {row["name"] for row in conn.execute("SELECT name FROM changke_migrations")}
    return missing_from(applied)


def missing_from(applied: set[str]) -> list[str]:
    known = _scripts().keys()
    if unknown := applied - known:
        raise BadSetting(f"The data comes from a newer release of Changke (migration {max(unknown)}). Upgrade Changke.")
    return sorted(known - applied)


def script_of(name: str) -> str:
    """A migration's SQL, and the statement that records it."""
    record = SQL("INSERT INTO changke_migrations (name) VALUES ({});").format(name)
    return f"{_scripts()[name].read_text(encoding='utf-8')}\n;{record.as_string()}\n"


def _role_of(url: str) -> str:
    if user := parse_url(url).get("user"):
        return str(user)
    with connect(url) as conn:
        return conn.info.user


def _scripts() -> dict[str, Traversable]:
    folder = files("memory.db") / "migrations"
    return {file.name.removesuffix(".sql"): file for file in folder.iterdir() if file.name.endswith(".sql")}


def _apply(conn: Connection, role: str | None) -> list[str]:
    names = pending(conn)
    if names:
        _require_pgvector(conn)
    for name in names:
        with conn.transaction():
            conn.execute(
                "CREATE TABLE IF NOT EXISTS changke_migrations"
                " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
            )
            conn.execute(script_of(name))
            # In the same transaction, so that whoever finds nothing pending finds the rights too.
            _grant(conn, role)
    if not _has_rights(conn, role):
        with conn.transaction():
            _grant(conn, role)
    return names


def _require_pgvector(conn: Connection) -> None:
    if not conn.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").fetchone():
        raise BadSetting("This Postgres server lacks the pgvector extension. Install pgvector on it.")
    try:
        conn.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.errors.InsufficientPrivilege:
        raise BadSetting(
            "This role may not enable pgvector. Run CREATE EXTENSION vector in the database as a superuser, "
            "or set CHANGKE_ADMIN_DATABASE_URL to a role that may."
        ) from None
    _check_pgvector(conn)


def _check_pgvector(conn: Connection) -> None:
    """Refuses an enabled pgvector whose `halfvec` type, which holds every vector, cannot be used."""
    found = conn.execute(
        """SELECT extversion AS version, extnamespace::regnamespace::text AS schema, to_regtype('halfvec') AS halfvec
           FROM pg_extension WHERE extname = 'vector'"""
    ).fetchone()
    if found is None:
        return
    if tuple(map(int, found["version"].split(".")[:2])) < (0, 7):
        raise BadSetting(
            f"Changke needs pgvector 0.7 or later, and this database has {found['version']}. "
            "Install a newer one, and run ALTER EXTENSION vector UPDATE."
        )
    if found["halfvec"] is None:
        raise BadSetting(
            f"pgvector is in the schema {found['schema']}, which this role does not see. "
            "Add it to the database's search_path, and grant USAGE on it."
        )


def _has_rights(conn: Connection, role: str | None) -> bool:
    return role is None or not _tables_closed_to(conn, role)


def _tables_closed_to(conn: Connection, role: str) -> list[str]:
    query = """
        SELECT relname FROM pg_class
        WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
          AND relowner = (SELECT relowner FROM pg_class WHERE oid = 'changke_migrations'::regclass)
          AND relkind IN ('r', 'p', 'v') AND NOT has_table_privilege(%s, oid, 'SELECT')
    """
    return [row["relname"] for row in conn.execute(query, [role])]


def _grant(conn: Connection, role: str | None) -> None:
    if role is None:
        return
    for table in _tables_closed_to(conn, role):
        rights = _NARROWER_RIGHTS.get(table, _ROW_RIGHTS)
        conn.execute(SQL("GRANT {} ON {} TO {}").format(rights, Identifier(table), Identifier(role)))
    sequences = "SELECT sequencename FROM pg_sequences WHERE schemaname = current_schema() AND sequenceowner = user"
    for row in conn.execute(sequences):
        # SELECT lets the role run pg_dump.
        conn.execute(
            SQL("GRANT USAGE, SELECT ON SEQUENCE {} TO {}").format(Identifier(row["sequencename"]), Identifier(role))
        )
