"""Pooled connections to Postgres, and the errors that stand for its faults."""

import logging
import select
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import orjson
import psycopg
from psycopg.abc import Params
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import set_json_dumps, set_json_loads
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from memory.errors import BadSetting, Busy, DatabaseUnavailable

# Without these, a host that vanishes is noticed only after minutes or hours. The URL may override them.
_NETWORK_LIMITS = {
    "connect_timeout": 3,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
# Connection faults, exhausted resources, shutdowns, and assert_lock_held().
_UNAVAILABLE_STATES = ("08", "53", "57P", "CK001")
# Plans are cached, and one made while a table was small would go on scanning it after an import or through a peak.
# A scan that no index can spare is then costed so high that Postgres before 18 would compile it.
# Starting a parallel worker takes longer than any query here.
_PLANNING = "SET enable_seqscan = off; SET jit = off; SET max_parallel_workers_per_gather = 0"
# When a caller that waits for the pool first looks whether connecting has failed. Looking costs its place in line.
_LOOK_SECONDS = 0.5

# The pool's warnings repeat what we raise; keep them off a terminal that has set up no logging.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


class Connection(psycopg.Connection[DictRow]):
    def repeat(self, statement: str, params: Params, *, binary: bool = False) -> list[DictRow]:
        """Run one of the constant statements of every turn, on a cursor that keeps its adapters for the next time."""
        return self.cursor_for(statement, binary=binary).execute(statement, params, prepare=True).fetchall()

    def cursor_for(self, statement: str, *, binary: bool = False) -> psycopg.Cursor[DictRow]:
        if statement not in self._cursors:
            self._cursors[statement] = self.cursor(binary=binary)
        return self._cursors[statement]

    @cached_property
    def _cursors(self) -> dict[str, psycopg.Cursor[DictRow]]:
        return {}


def parse_url(url: str) -> dict[str, Any]:
    """The URL's parts. libpq's own complaints quote the URL, so they are never passed on."""
    malformed = BadSetting(
        "The database URL is malformed. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "with special characters percent-encoded."
    )
    try:
        parts = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        raise malformed from None
    # An unescaped "@" or "/" moves a piece of the password into the host, the port or the name.
    host, port, name = (str(parts.get(key, "")) for key in ("host", "port", "dbname"))
    if ("@" in host and not host.startswith("/")) or port.strip("0123456789,") or "@" in name:
        raise malformed
    return parts


def connect(url: str) -> Connection:
    """One connection outside any pool: autocommit, dict rows."""
    options: dict[str, Any] = _NETWORK_LIMITS | parse_url(url)
    try:
        conn = Connection.connect(autocommit=True, row_factory=dict_row, **options)
    except psycopg.Error as error:
        raise DatabaseUnavailable(f"Cannot reach the database: {_first_line(error)}") from None
    set_json_dumps(orjson.dumps, conn)
    set_json_loads(orjson.loads, conn)
    return conn


def is_dead(conn: Connection) -> bool:
    """The server says nothing to an idle connection but goodbye, so this needs no round trip."""
    if conn.closed:
        return True
    poller = select.poll()
    poller.register(conn.fileno(), select.POLLIN)
    return bool(poller.poll(0))


def raise_if_unavailable(conn: Connection, error: psycopg.Error) -> None:
    if conn.broken or (error.sqlstate or "").startswith(_UNAVAILABLE_STATES):
        raise DatabaseUnavailable(f"The database failed: {_first_line(error)}") from None


def _first_line(error: psycopg.Error) -> str:
    return " ".join(str(error).partition("\n")[0].split())


class Database:
    """A pool that connects at first use, and again after a restart."""

    def __init__(self, url: str, *, max_connections: int = 10, wait_seconds: float = 15) -> None:
        parse_url(url)
        self.url = url
        self._wait_seconds = wait_seconds
        self._connect_failure: DatabaseUnavailable | None = None
        database = self

        class Connector(Connection):
            @classmethod
            def connect(cls, *args: Any, **kwargs: Any) -> Any:
                return database._connect()

        self._pool: ConnectionPool[Connection] = ConnectionPool(
            connection_class=Connector,
            min_size=0,
            max_size=max_connections,
            # Callers drive reconnection: the pool's own back-off would outlast the outage.
            reconnect_timeout=0,
            open=True,
        )

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        conn = self._take()
        try:
            yield conn
        except psycopg.Error as error:
            raise_if_unavailable(conn, error)
            raise
        finally:
            self._pool.putconn(conn)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as conn, conn.transaction():
            yield conn

    def close(self) -> None:
        self._pool.close()

    def _connect(self) -> Connection:
        try:
            conn = connect(self.url)
        except DatabaseUnavailable as error:
            self._connect_failure = error
            raise
        self._connect_failure = None
        conn.execute(_PLANNING)
        conn.prepare_threshold = 1
        conn.prepared_max = 256
        return conn

    def _take(self) -> Connection:
        deadline = time.monotonic() + self._wait_seconds
        old_failure, patience = self._connect_failure, _LOOK_SECONDS
        while True:
            try:
                conn = self._pool.getconn(min(patience, deadline - time.monotonic()))
            except PoolClosed:
                raise DatabaseUnavailable("The database has been closed.") from None
            except PoolTimeout:
                self._give_up_if_hopeless(deadline, old_failure)
                patience *= 2
                continue
            if not is_dead(conn):
                return conn
            conn.close()
            self._pool.putconn(conn)

    def _give_up_if_hopeless(self, deadline: float, old_failure: DatabaseUnavailable | None) -> None:
        failure = self._connect_failure
        # The pool's size counts one attempt in flight. A server that is merely full still serves the open connections.
        if failure and failure is not old_failure and self._pool.get_stats()["pool_size"] <= 1:
            raise DatabaseUnavailable(str(failure)) from None
        if time.monotonic() >= deadline:
            raise Busy(f"No database connection came free in {self._wait_seconds:g} s.") from None
