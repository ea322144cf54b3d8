"""Empty, migrated databases. Emptying one is far quicker than copying the template again."""

import uuid
from contextlib import contextmanager

from psycopg.sql import SQL, Identifier

from memory.db.database import connect

# Changes with any DDL, grant or migration.
_SCHEMA = """
    SELECT (SELECT array_agg(xmin::text ORDER BY oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace),
           (SELECT array_agg(xmin::text ORDER BY oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace) AS procs
"""
_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
_DISCONNECT = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s AND pid <> pg_backend_pid()"


class SpareDatabases:
    def __init__(self, server, template):
        self._server, self._template = server, template
        self._spare = None

    @contextmanager
    def lend(self):
        """Each loan has a new name, so that nothing left over from an earlier test can reach it."""
        name, self._spare = self._spare or _new_name(), None
        urls = self._server.ensure(name, template=self._template)
        with connect(urls.admin) as conn:
            tables = [row["tablename"] for row in conn.execute(_TABLES)]
            seeded = [table for table in tables if conn.execute(_on("SELECT FROM {} LIMIT 1", table)).rowcount]
            before = _state(conn, seeded)
        try:
            yield urls
        finally:
            self._take_back(name, urls, [table for table in tables if table not in seeded], seeded, before)

    def _take_back(self, name, urls, tables, seeded, before):
        spare = _new_name()
        with connect(self._server.ensure("postgres").admin) as conn:
            conn.execute(_DISCONNECT, [name])
            conn.execute(SQL("ALTER DATABASE {} RENAME TO {}").format(Identifier(name), Identifier(spare)))
        with connect(urls.admin.replace(name, spare)) as conn:
            if intact := _state(conn, seeded) == before:
                # As a replica, so that foreign keys and triggers do not mind the order.
                conn.execute("SET session_replication_role = replica")
                conn.execute(SQL(";").join(_on("DELETE FROM {}", table) for table in tables))
        if intact:
            self._spare = spare
        else:
            self._server.drop(spare)


def _state(conn, seeded):
    return [conn.execute(_SCHEMA).fetchone(), *(conn.execute(_on("TABLE {}", table)).rowcount for table in seeded)]


def _on(statement, table):
    return SQL(statement).format(Identifier(table))


def _new_name():
    return f"test_{uuid.uuid4().hex}"
