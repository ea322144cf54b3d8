"""Empty, migrated databases. Emptying one is far quicker than copying the template again."""

import uuid
from contextlib import contextmanager
from typing import NamedTuple

from psycopg.sql import SQL, Identifier

from changke.postgres.embedded import Urls
from memory.db.database import connect

# Changes with any DDL, grant or migration.
_SCHEMA = """
    SELECT (SELECT array_agg(xmin::text ORDER BY oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace),
           (SELECT array_agg(xmin::text ORDER BY oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace) AS procs
"""
_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
_DISCONNECT = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s AND pid <> pg_backend_pid()"


class _Copy(NamedTuple):
    name: str
    urls: Urls
    empty: list[str]
    seeded: list[str]
    state: list


class SpareDatabases:
    def __init__(self, server, template):
        self._server, self._template = server, template
        self._maintenance = server.ensure("postgres").admin
        self._spare = None

    @contextmanager
    def lend(self):
        """Each loan has a new name, so that nothing left over from an earlier test can reach it."""
        copy, self._spare = self._spare or self._new_copy(), None
        try:
            yield copy.urls
        finally:
            self._take_back(copy)

    def _new_copy(self):
        name = _new_name()
        urls = self._server.ensure(name, template=self._template)
        with connect(urls.admin) as conn:
            tables = [row["tablename"] for row in conn.execute(_TABLES)]
            seeded = [table for table in tables if conn.execute(_on("SELECT FROM {} LIMIT 1", table)).rowcount]
            return _Copy(name, urls, [table for table in tables if table not in seeded], seeded, _state(conn, seeded))

    def _take_back(self, copy):
        name = _new_name()
        urls = Urls(service=copy.urls.service.replace(copy.name, name), admin=copy.urls.admin.replace(copy.name, name))
        with connect(self._maintenance) as conn:
            conn.execute(_DISCONNECT, [copy.name])
            conn.execute(SQL("ALTER DATABASE {} RENAME TO {}").format(Identifier(copy.name), Identifier(name)))
        with connect(urls.admin) as conn:
            if intact := _state(conn, copy.seeded) == copy.state:
                # As a replica, so that foreign keys and triggers do not mind the order.
                conn.execute("SET session_replication_role = replica")
                conn.execute(SQL(";").join(_on("DELETE FROM {}", table) for table in copy.empty))
        if intact:
            self._spare = copy._replace(name=name, urls=urls)
        else:
            self._server.drop(name)


def _state(conn, seeded):
    return [conn.execute(_SCHEMA).fetchone(), *(conn.execute(_on("TABLE {}", table)).rowcount for table in seeded)]


def _on(statement, table):
    return SQL(statement).format(Identifier(table))


def _new_name():
    return f"test_{uuid.uuid4().hex}"
