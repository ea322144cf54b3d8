import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory.db.database import connect
from memory.errors import DatabaseUnavailable

TEXTS = [f"第{number}次问：运费多少" for number in range(20)]
ANSWER = "订单金额达到68元就免运费。"
PATIENCE = 60

OTHER_PROCESS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from changke import open_agent

with open_agent(database_url=sys.argv[1], embeddings="off", background=False) as agent, ThreadPoolExecutor(10) as pool:
    agent.wait_until_ready()
    print("ready", flush=True)
    sys.stdin.readline()
    config = {"configurable": {"thread_id": "t1"}}
    list(pool.map(lambda text: agent.graph.invoke({"user_id": "c1", "messages": [text]}, config), sys.argv[2:]))
"""


class Gate:
    """Holds the scripted model's answers back until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.opened.wait(PATIENCE)
        return ANSWER


@pytest.fixture
def gate(scripted_model):
    scripted_model.default = gate = Gate()
    yield gate
    gate.opened.set()


def assert_all_kept(thread):
    assert sorted(thread.questions) == sorted(TEXTS)
    window = [message.content for message in thread.state.values["messages"] if message.type == "human"]
    assert len(window) > 3
    assert window == thread.questions[-len(window) :]


def test_twenty_turns_from_threads_are_all_kept(thread):
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(thread.say, TEXTS))
    assert_all_kept(thread)


def test_twenty_turns_from_tasks_are_all_kept(thread):
    async def run():
        await asyncio.gather(*(thread.graph.ainvoke(thread.input(text), thread.config) for text in TEXTS))

    asyncio.run(run())
    assert_all_kept(thread)


def test_twenty_turns_from_two_processes_are_all_kept(thread, urls):
    command = [sys.executable, "-c", OTHER_PROCESS, urls.service, *TEXTS[10:]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"ready\n"
        other.stdin.close()
        with ThreadPoolExecutor(10) as pool:
            list(pool.map(thread.say, TEXTS[:10]))
    assert other.returncode == 0
    assert_all_kept(thread)


def test_ten_approvals_at_once_refund_once(thread, customer, proposed):
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(thread.decide, ["approve"] * 10))
    assert len(customer.outcomes) == 1


def test_a_cancelled_turn_is_finished_once_begun_and_dropped_while_it_waits(modelled, gate):
    async def run():
        def start(text):
            return asyncio.create_task(modelled.graph.ainvoke(modelled.input(text), modelled.config))

        begun = start(TEXTS[0])
        assert await asyncio.to_thread(gate.reached.wait, PATIENCE)
        waiting = start(TEXTS[1])
        await asyncio.sleep(0.1)
        for task in (waiting, begun, begun):
            task.cancel()
            await asyncio.sleep(0)
        gate.opened.set()
        await start(TEXTS[2])
        assert begun.cancelled()
        assert waiting.cancelled()

    asyncio.run(run())
    assert modelled.questions == [TEXTS[0], TEXTS[2]]
    assert len(modelled.state.values["messages"]) == 4


def test_a_turn_that_lost_its_lock_writes_nothing(modelled, gate, urls):
    with ThreadPoolExecutor(1) as pool, connect(urls.admin) as conn:
        turn = pool.submit(modelled.say, TEXTS[0])
        assert gate.reached.wait(PATIENCE)
        conn.execute(
            """SELECT pg_terminate_backend(pid, 10000) FROM (
                   SELECT DISTINCT pid FROM pg_locks JOIN pg_database ON oid = database
                   WHERE locktype = 'advisory' AND datname = current_database()) AS holders"""
        )
        gate.opened.set()
        with pytest.raises(DatabaseUnavailable, match="lock"):
            turn.result()
    assert (modelled.questions, modelled.state.values) == ([], {})
    modelled.say(TEXTS[1])
    assert modelled.questions == [TEXTS[1]]


def test_a_turn_under_way_does_not_outlive_an_erasure(modelled, gate):
    with ThreadPoolExecutor(1) as pool:
        turn = pool.submit(modelled.say, TEXTS[0])
        assert gate.reached.wait(PATIENCE)
        modelled.shop.agent.forget("c1")
        gate.opened.set()
        turn.result()
    assert (modelled.questions, modelled.rows("SELECT FROM checkpoint_blobs")) == ([], [])


def test_two_hundred_turns_wait_on_the_model_at_once(modelled, thread_on, scripted_model):
    everyone = threading.Barrier(200, timeout=PATIENCE)

    def answer_once_all_wait(request):
        everyone.wait()
        return {"commands": [{"do": "ask", "name": "policy"}]} if "response_format" in request.body else ANSWER

    scripted_model.default = answer_once_all_wait
    threads = [thread_on(modelled.shop, f"t{number}", f"c{number}") for number in range(200)]

    async def run():
        return await asyncio.gather(*(each.graph.ainvoke(each.input("运费多少"), each.config) for each in threads))

    assert {state["messages"][-1].content for state in asyncio.run(run())} == {ANSWER}
