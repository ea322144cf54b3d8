import asyncio
import gc
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from memory.db.database import Database
from memory.db.locks import ThreadLocks
from memory.db.migrate import migrate
from memory.errors import Busy, DatabaseUnavailable

# Five threads and five tasks each add one to a counter, in a way that loses updates unless they take turns.
COUNTING = """
import asyncio, sys, time
from memory.db.database import Database
from memory.db.locks import ThreadLocks
from memory.offload import offload

database, locks = Database(sys.argv[1]), ThreadLocks(sys.argv[1])

def add_one():
    with database.connection() as conn:
        seen = conn.execute("SELECT epoch FROM erasures").fetchone()["epoch"]
        time.sleep(0.005)
        conn.execute("UPDATE erasures SET epoch = %s", [seen + 1])

def in_thread():
    with locks.hold("t"):
        add_one()

async def in_task():
    async with locks.ahold("t"):
        await offload(add_one)

async def main():
    await asyncio.gather(*(work for _ in range(5) for work in (in_task(), offload(in_thread))))

print(flush=True)
input()
asyncio.run(main())
database.close()
"""


@pytest.fixture
def new_locks(urls):
    """Each has a connection of its own, as another process would."""
    with ExitStack() as stack:
        yield lambda **limits: stack.enter_context(closing(ThreadLocks(urls.service, **limits)))


def wait_for_advisory_locks(database, count):
    query = """
        SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database
        WHERE locktype = 'advisory' AND datname = current_database()
    """
    deadline = time.monotonic() + 30
    with database.connection() as conn:
        while conn.execute(query).fetchone()["count"] != count:
            assert time.monotonic() < deadline
            time.sleep(0.005)


async def note(locks, order, name):
    async with locks.ahold("t"):
        order.append(name)


def test_twenty_holders_across_processes_threads_and_tasks_take_turns(urls, database):
    with database.connection() as conn:
        conn.execute("INSERT INTO erasures (user_id, epoch) VALUES ('counter', 0)")
        command = [sys.executable, "-c", COUNTING, urls.service]
        processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
        for process in processes:
            process.stdout.readline()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda process: process.communicate(b"\n"), processes))
        assert conn.execute("SELECT epoch FROM erasures").fetchone()["epoch"] == 20


def test_waiters_go_in_arrival_order_and_take_no_thread(new_locks):
    locks, order = new_locks(), []

    async def main():
        async with locks.ahold("t"):
            threads = threading.active_count()
            tasks = [asyncio.create_task(note(locks, order, number)) for number in range(30)]
            await asyncio.sleep(0.02)
            assert not order
            assert threading.active_count() <= threads
        await asyncio.gather(*tasks)

    asyncio.run(main())
    assert order == list(range(30))


def test_a_busy_process_lets_a_waiting_one_in(new_locks, database):
    busy, other, order = new_locks(), new_locks(), []

    async def main():
        async with busy.ahold("t"):
            tasks = [asyncio.create_task(note(busy, order, "busy")) for _ in range(5)]
            tasks.append(asyncio.create_task(note(other, order, "other")))
            await asyncio.to_thread(wait_for_advisory_locks, database, 4)  # Two guards, the lock, its turnstile.
        await asyncio.gather(*tasks)

    asyncio.run(main())
    assert order == ["other"] + ["busy"] * 5


def test_waiting_has_a_time_limit_and_holds_up_no_other_thread(new_locks, database):
    holder, waiter = new_locks(), new_locks(wait_seconds=0.5)
    with holder.hold("t"):
        with pytest.raises(Busy, match="still busy"), waiter.hold("t"):
            pass
        with pytest.raises(Busy, match="still busy"):
            asyncio.run(note(waiter, [], "late"))
        with waiter.hold("another"):
            pass
    wait_for_advisory_locks(database, 2)


def test_the_queue_is_bounded(new_locks):
    locks, order = new_locks(most_waiting=2), []

    async def main():
        async with locks.ahold("t"):
            tasks = [asyncio.create_task(note(locks, order, number)) for number in range(3)]
            with pytest.raises(Busy, match="2 messages waiting"):
                await tasks.pop()
        await asyncio.gather(*tasks)

    asyncio.run(main())
    assert order == [0, 1]


def test_cancelled_holders_and_waiters_let_go(new_locks):
    locks, order = new_locks(), []

    async def main():
        holding = asyncio.Event()

        async def hold_for_ever():
            async with locks.ahold("t"):
                holding.set()
                await asyncio.Event().wait()

        tasks = [asyncio.create_task(hold_for_ever()) for _ in range(3)]
        await holding.wait()
        for task in tasks:
            task.cancel()
        await note(new_locks(), order, "elsewhere")
        await note(locks, order, "here")

    asyncio.run(main())
    assert order == ["elsewhere", "here"]


def test_nothing_is_left_of_past_threads(new_locks, database):
    locks = new_locks()

    def objects_after(numbers):
        for number in numbers:
            with locks.hold(str(number)):
                pass
        wait_for_advisory_locks(database, 1)
        gc.collect()
        return sys.getallocatedblocks()

    before = objects_after(range(50))
    assert objects_after(range(50, 550)) - before < 250


def test_closing_turns_waiters_away(new_locks, database):
    holder, waiter = new_locks(), new_locks()
    with holder.hold("t"), ThreadPoolExecutor() as pool:
        waiting = pool.submit(asyncio.run, note(waiter, [], "never"))
        wait_for_advisory_locks(database, 4)
        waiter.close()
        assert isinstance(waiting.exception(), DatabaseUnavailable)
    with pytest.raises(DatabaseUnavailable, match="closed"), waiter.hold("t"):
        pass


def test_a_restart_voids_leases_and_the_first_use_after_it_works(own_postgres):
    urls = own_postgres.ensure("shop")
    migrate(urls.admin, service_url=urls.service)

    def write(lease):
        with database.connection() as conn:
            return conn.execute("SELECT assert_lock_held(%s) AS held", [lease.guard]).fetchone()["held"]

    with closing(Database(urls.service)) as database, closing(ThreadLocks(urls.service)) as locks:
        with locks.hold("t") as old:
            with database.connection(), database.connection():
                assert write(old)
            own_postgres.stop()
            own_postgres.ensure("shop")
            with locks.hold("another") as new:
                assert write(new)
            with pytest.raises(DatabaseUnavailable, match="lock on this session was lost"):
                write(old)

        own_postgres.stop()
        with pytest.raises(DatabaseUnavailable, match="Cannot reach"), locks.hold("t"):
            pass
        with pytest.raises(DatabaseUnavailable, match="Cannot reach"):
            write(new)
        own_postgres.ensure("shop")
        with locks.hold("t") as newest:
            assert write(newest)
