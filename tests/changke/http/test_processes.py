"""`changke serve` as a process: beside another, stopped, killed, and losing its database."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import psutil
import pytest

from changke import open_agent
from changke.background import send_next_action
from memory.db.database import connect
from tests.support.scripted_model import Reply
from tests.support.service import PATIENCE, SECRET, Api, eventually
from tests.support.shop import MovingClock, Shop

REFUND = "炒锅不想要了，退款"
WAITING_FOR_LOCKS = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


def at_once(calls):
    start = threading.Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: (start.wait(), call())[1], calls))


def test_two_servers_keep_every_turn_and_refund_once(start_server, serve, open_shop):
    other = start_server()
    shop = open_shop()
    servers = [serve(shop), other.api]

    def saying(number, message, session_id):
        return lambda: servers[number % 2].chat(message, user_id="c1", session_id=session_id)

    at_once([saying(number, f"你好 {number}", "crowded") for number in range(20)])
    lines = other.api.read("/sessions/crowded/messages")
    assert [line["role"] for line in lines] == ["user", "assistant"] * 20
    assert {line["text"] for line in lines[::2]} == {f"你好 {number}" for number in range(20)}

    customer = shop.customer("c1")
    order_id = customer.has("PAN-1")
    assert all(saying(number, REFUND, f"s{number}")()["pending_action"] for number in range(2))
    at_once([saying(number, "确认", f"s{number // 5}") for number in range(10)])
    assert customer.outcomes == [("refund", order_id, "150.00", "done")]


def test_a_kill_at_any_point_of_a_confirmation_refunds_once_and_says_so(start_server, serve, open_shop, urls):
    # Each holds one customer's yes at one point. The last would hold the others too, if they got so far.
    holds = {
        "before the settlement commits": """
            INSERT INTO claimed_units SELECT order_id, items -> 0 ->> 'line', 1, id FROM actions WHERE user_id = %s""",
        "before the outbox completes": """
            INSERT INTO cases (id, user_id, session_id, kind, stage, action_id, created_at, updated_at)
            SELECT id, user_id, session_id, 'return', 'open', id, now(), now() FROM actions WHERE user_id = %s""",
        "before writeback": "SELECT FROM sessions WHERE user_id = %s FOR NO KEY UPDATE",
        "before the checkpoint": "LOCK checkpoints IN SHARE MODE",
    }
    victim = start_server()
    shop = open_shop()
    customers = {point: shop.customer(point) for point in holds}
    orders = {point: customer.has("PAN-1") for point, customer in customers.items()}
    yeses = {point: {"user_id": point, "session_id": point, "message_id": "yes"} for point in holds}
    for point in holds:
        assert victim.api.chat(REFUND, user_id=point, session_id=point)["pending_action"]

    with connect(urls.admin) as holder, connect(urls.admin) as watcher, ThreadPoolExecutor(4) as pool:
        with holder.transaction(force_rollback=True):
            for point, hold in holds.items():
                holder.execute(hold, [point] if "%s" in hold else None)
            cut_off = [pool.submit(victim.api.chat, "确认", **yes) for yes in yeses.values()]
            eventually(lambda: watcher.execute(f"SELECT {WAITING_FOR_LOCKS}").rowcount == len(holds))
            victim.kill()
            # Postgres would otherwise finish a dead client's last statement once the lock came free.
            watcher.execute(f"SELECT pg_terminate_backend(pid, 10000) {WAITING_FOR_LOCKS}")
        assert all(isinstance(call.exception(), httpx.TransportError) for call in cut_off)

    survivor = serve(shop)
    reached = [
        (survivor.read(f"/users/{point}/actions")[0]["status"], len(survivor.read(f"/sessions/{point}/messages")))
        for point in holds
    ]
    # A turn's messages commit with its checkpoint, so the last point has stored none either.
    assert reached == [("proposed", 2), ("sending", 2), ("done", 2), ("done", 2)]

    for point in holds:
        reply = survivor.chat("确认", **yeses[point])
        assert orders[point] in reply["answer"] and "150.00" in reply["answer"], point
        assert (reply["pending_action"], reply["awaiting"]) == (None, None), point
        assert survivor.chat("确认", **yeses[point]) == reply
        assert len(survivor.read(f"/sessions/{point}/messages")) == 4
        assert survivor.chat("谢谢", user_id=point, session_id=point)["pending_action"] is None

    # The attempt that the killed process had booked must run out before another worker takes it up.
    shop.clock.advance(minutes=5)
    send_next_action(shop.agent.services)
    for point, customer in customers.items():
        assert customer.outcomes == [("refund", orders[point], "150.00", "done")]
        assert len(customer.cases) == 1


def test_sigterm_finishes_turns_in_flight_and_a_paused_refund_resumes_elsewhere(
    start_server, serve, open_shop, scripted_model
):
    go, waiting = threading.Event(), threading.Semaphore(0)

    def answer_late(request):
        if request.wants_json:
            # The refund is left to the local reader.
            is_refund = "炒锅不想要了" in request.messages[-1]["content"]
            return Reply(status=400) if is_refund else {"commands": [{"do": "ask", "name": "policy"}]}
        waiting.release()
        go.wait(PATIENCE)
        return "满68元就免运费哦。"

    scripted_model.default = answer_late
    server = start_server(secret=SECRET, openai_api_key="test", openai_base_url=scripted_model.url, log_level="debug")
    shop = open_shop()
    customer = shop.customer("customer-one")
    order_id, api = customer.has("PAN-1"), server.api.as_customer("customer-one")
    paused = api.chat(f"{REFUND}，我的电话是13912345678")
    api.read("/users/customer-one/memory/search?q=private-words")

    def refuses_connections():
        with Api(api.url) as fresh, suppress(httpx.TransportError):
            return not fresh.get("/healthz")
        return True

    with ThreadPoolExecutor(1) as pool:
        patient = pool.submit(api.chat, "运费怎么算？", session_id="patient")
        with pytest.raises(httpx.ReadTimeout):
            api.post("/chat/stream", json={"message": "运费怎么算？", "session_id": "gone"}, timeout=0.5)
        assert waiting.acquire(timeout=PATIENCE) and waiting.acquire(timeout=PATIENCE)
        server.process.terminate()
        eventually(refuses_connections)
        go.set()
        assert patient.result()["answer"] == "满68元就免运费哦。"
    assert server.process.wait(PATIENCE) == 0

    successor = serve(shop)
    assert [len(successor.read(f"/sessions/{name}/messages")) for name in ("patient", "gone")] == [2, 2]
    successor.chat("确认", user_id="customer-one", session_id=paused["session_id"])
    assert customer.outcomes == [("refund", order_id, "150.00", "done")]

    entries = [json.loads(line) for line in server.log.splitlines()]
    assert any(entry.get("route") == "/chat" and entry["status"] == 200 for entry in entries)
    for private in ("炒锅", "13912345678", "private-words", api.token, SECRET):
        assert private not in server.log


def test_any_worker_reports_the_metrics_of_all(start_server):
    server = start_server("--workers", "2")
    server.api.chat("你好", user_id="c1")
    [first] = [psutil.Process(json.loads(line)["pid"]) for line in server.log.splitlines() if '"/chat"' in line]
    first.suspend()
    with Api(server.api.url) as second:
        second.chat("你好", user_id="c2")
        assert "changke_turn_seconds_count 2.0" in second.get("/metrics").text
    first.resume()
    server.process.terminate()
    assert server.process.wait(PATIENCE) == 0


def test_nothing_acknowledged_is_lost_when_postgres_restarts(own_postgres, serve):
    acknowledged, refusals, stop = {f"c{number}": [] for number in range(4)}, [], threading.Event()

    def keep_talking(user_id):
        for number in count():
            body = {"user_id": user_id, "session_id": user_id, "message": f"你好 {number}", "message_id": str(number)}
            while (response := api.post("/chat", json=body)).status_code != 200:
                refusals.append(response)
                if stop.wait(0.05):
                    return
            acknowledged[user_id].append(body["message"])
            if stop.is_set():
                return

    def all_go_on():
        before = {user_id: len(said) for user_id, said in acknowledged.items()}
        eventually(lambda: all(len(said) >= before[user_id] + 3 for user_id, said in acknowledged.items()))

    with open_agent(home=own_postgres.home, embeddings="off") as agent, ThreadPoolExecutor(4) as pool:
        api = serve(Shop(agent, MovingClock()))
        talkers = [pool.submit(keep_talking, user_id) for user_id in acknowledged]
        try:
            all_go_on()
            own_postgres.stop()
            eventually(lambda: refusals)
            assert api.get("/healthz").status_code == 503
            assert "changke_database_up 0.0" in api.get("/metrics").text
            own_postgres.ensure("changke")
            all_go_on()
        finally:
            stop.set()
        assert [talker.exception() for talker in talkers] == [None] * 4
        assert {(refusal.status_code, "Retry-After" in refusal.headers) for refusal in refusals} == {(503, True)}
        for user_id, said in acknowledged.items():
            lines = api.read(f"/sessions/{user_id}/messages?limit=100000")
            assert [line["text"] for line in lines if line["role"] == "user"] == said
