import asyncio
import contextvars
import socket
import threading
import traceback
from contextlib import closing

import psycopg
import pytest
from psycopg.types.json import Jsonb

from memory.db.database import Database, connect
from memory.errors import BadSetting, Busy, DatabaseUnavailable
from memory.offload import offload

INSERT = "INSERT INTO erasures (user_id, epoch) VALUES (%s, 1)"


def test_json_goes_both_ways(database):
    value = {"地址": ["杭州", 1.5, None]}
    with database.connection() as conn:
        assert conn.execute("SELECT %s AS value", [Jsonb(value)]).fetchone() == {"value": value}


def test_a_failed_transaction_stores_nothing_and_keeps_its_own_error(database):
    with pytest.raises(psycopg.errors.UniqueViolation), database.transaction() as conn:
        conn.execute(INSERT, ["u"])
        conn.execute(INSERT, ["u"])
    with database.connection() as conn:
        assert not conn.execute("SELECT * FROM erasures").fetchall()


def test_a_connection_lost_in_a_transaction_is_unavailable_and_the_next_works(database, urls):
    with pytest.raises(DatabaseUnavailable), database.transaction() as conn, connect(urls.admin) as admin:
        conn.execute(INSERT, ["u"])
        admin.execute("SELECT pg_terminate_backend(%s, 10000)", [conn.info.backend_pid])
    with database.connection() as conn:
        assert not conn.execute("SELECT * FROM erasures").fetchall()


def test_a_full_pool_is_busy(urls):
    with closing(Database(urls.service, max_connections=1, wait_seconds=0.6)) as database, database.connection():  # noqa: SIM117
        with pytest.raises(Busy), database.connection():
            pass


def test_a_closed_pool_says_so(database):
    database.close()
    with pytest.raises(DatabaseUnavailable, match="closed"), database.connection():
        pass


def test_an_unreachable_database_names_the_cause_and_not_the_password(caplog):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        database = Database(f"postgresql://shop:hunter2@127.0.0.1:{deaf.getsockname()[1]}/shop")
        with closing(database), pytest.raises(DatabaseUnavailable, match="refused") as raised, database.connection():
            pass
    assert "hunter2" not in "".join(traceback.format_exception(raised.value)) + caplog.text


@pytest.mark.parametrize(
    "url",
    [
        "mysql://shop:hunter2@db/shop",
        "postgresql://shop:hunter2%zz@db/shop",
        "postgresql://shop:x@hunter2@db/shop",
        "postgresql://shop:hunter2/x@db/shop",
    ],
)
def test_a_malformed_url_is_not_quoted(url):
    with pytest.raises(BadSetting) as raised:
        Database(url)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_offloaded_work_runs_side_by_side_with_the_callers_context():
    caller = contextvars.ContextVar("caller")
    everyone = threading.Barrier(200)

    def meet(*, timeout):
        everyone.wait(timeout)
        return caller.get()

    async def call(number):
        caller.set(number)
        return await offload(meet, timeout=30)

    async def main():
        return await asyncio.gather(*map(call, range(200)))

    assert asyncio.run(main()) == list(range(200))
