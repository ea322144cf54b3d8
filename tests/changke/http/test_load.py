"""Overload, slow and failing models, and clients that go away."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from changke.http.limits import RateLimit, RateLimited, TurnQueue
from memory.db.database import connect
from memory.errors import Busy
from tests.support.scripted_model import Reply
from tests.support.service import PATIENCE, SECRET, eventually

QUESTION = "运费怎么算？"
FIRST, SECOND = "满68元就免运费哦。", "不满的话运费是5元。"
FROM_THE_DOCUMENT = "订单金额达到68元免运费"


@pytest.fixture
def with_model(serve, open_shop, scripted_model):
    """Serves a shop whose model writes its answers by `answer`, and fails to read messages."""

    def start(answer, **settings):
        scripted_model.default = lambda request: answer() if request.body.get("stream") else Reply(status=400)
        return serve(open_shop(secret=SECRET, openai_api_key="test", openai_base_url=scripted_model.url, **settings))

    return start


def once_set(event):
    return lambda: Reply(FIRST + SECOND if event.wait(PATIENCE) else "")


def in_flight(api, count):
    return f"changke_turns_in_flight {count}.0" in api.get("/metrics").text


def test_a_models_answer_is_streamed(with_model):
    customer = with_model(lambda: Reply(FIRST + SECOND)).as_customer("c1")
    *tokens, (last, reply) = customer.chat_stream(QUESTION)
    assert tokens == [("token", {"text": FIRST}), ("token", {"text": SECOND})]
    assert (last, reply["answer"], reply["sources"][0]["title"]) == ("reply", FIRST + SECOND, "运费")


@pytest.mark.parametrize(
    "fault",
    [Reply(hang=True), Reply(status=429), Reply(status=500), Reply(FIRST + SECOND, break_after=2)],
    ids=["hangs", "429", "500", "breaks off"],
)
def test_a_failing_model_ends_on_the_local_path(with_model, scripted_model, fault):
    api = with_model(lambda: fault, model_timeout=0.5 if fault.hang else 20)
    last, streamed = api.chat_stream(QUESTION, user_id="c1")[-1]
    assert last == "reply"
    for reply in (streamed, api.chat(QUESTION, user_id="c2")):
        assert reply["answer"].startswith(FROM_THE_DOCUMENT)
        assert api.read(f"/sessions/{reply['session_id']}/messages")[-1]["text"] == reply["answer"]
    assert fault.hang or scripted_model.requests


def test_a_fault_after_the_first_token_is_an_error_event(with_model, urls):
    api = with_model(lambda: Reply(FIRST + SECOND))
    with connect(urls.admin) as conn:
        conn.execute("ALTER TABLE messages ADD CHECK (role <> 'assistant')")
    events = api.chat_stream(QUESTION, user_id="c1")
    assert [name for name, _ in events] == ["token", "token", "error"]
    assert events[-1][1]["error"]["code"] == "internal_error" and "68" not in str(events[-1])


def test_a_client_that_leaves_mid_stream_gets_its_reply_on_a_retry(with_model, scripted_model, urls):
    api = with_model(lambda: Reply(FIRST + SECOND))
    body = {"user_id": "c1", "message": QUESTION, "message_id": "m1"}
    with connect(urls.admin) as conn, conn.transaction():
        conn.execute("LOCK replies IN SHARE MODE")
        with api.stream("POST", "/chat/stream", json=body) as response:
            assert next(response.iter_lines()) == "event: token"
        assert in_flight(api, 1)
    [session] = eventually(lambda: api.read("/users/c1/sessions"))
    asked = len(scripted_model.requests)
    assert api.call("POST", "/chat", body)["answer"] == FIRST + SECOND
    assert len(scripted_model.requests) == asked
    assert len(api.read(f"/sessions/{session['session_id']}/messages")) == 2


def test_a_client_that_gives_up_waiting_still_has_its_turn_stored(with_model):
    go = threading.Event()
    api = with_model(once_set(go))
    with pytest.raises(httpx.ReadTimeout):
        api.post("/chat", json={"user_id": "c1", "message": QUESTION}, timeout=httpx.Timeout(PATIENCE, read=0.2))
    go.set()
    eventually(lambda: api.read("/users/c1/sessions"))


def test_two_hundred_customers_wait_on_the_model_together(with_model):
    everybody = threading.Barrier(200, timeout=PATIENCE / 2)
    api = with_model(lambda: Reply(FIRST if everybody.wait() >= 0 else ""), model_timeout=PATIENCE)
    with ThreadPoolExecutor(200) as pool:
        answers = set(pool.map(lambda number: api.chat(QUESTION, user_id=f"c{number}")["answer"], range(200)))
    assert answers == {FIRST}


def test_past_the_queue_turns_are_refused_and_the_rest_are_stored(with_model):
    go = threading.Event()
    api = with_model(once_set(go), max_turns=2, max_queue=1)
    with ThreadPoolExecutor(3) as pool:
        admitted = [pool.submit(api.chat, QUESTION, user_id="c1") for _ in range(3)]
        eventually(lambda: in_flight(api, 3))
        for path in ("/chat", "/chat/stream"):
            refused = api.post(path, json={"user_id": "c1", "message": QUESTION})
            assert (refused.status_code, refused.json()["error"]["code"]) == (503, "busy")
            assert int(refused.headers["Retry-After"]) > 0
        assert api.get("/healthz").status_code == 200
        go.set()
    stored = {session["session_id"] for session in api.read("/users/c1/sessions")}
    assert stored == {turn.result()["session_id"] for turn in admitted}
    assert 'changke_http_requests_total{method="POST",route="/chat",status="503"} 1.0' in api.get("/metrics").text


def test_one_customers_flood_limits_nobody_else(serve, open_shop):
    api = serve(open_shop(secret=SECRET, rate_limit=2))
    flooder = api.as_customer("c1")
    responses = [flooder.post("/chat", json={"message": "你好"}) for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 0 < int(responses[-1].headers["Retry-After"]) <= 30
    assert 429 in {flooder.get("/me").status_code for _ in range(40)}
    assert api.as_customer("c2").chat("你好")["answer"] and api.chat("你好", user_id="c1")["answer"]


def test_an_allowance_comes_back_with_time():
    now = 0
    limit = RateLimit(7, lambda: now)
    for now in (0, 60, 1000):  # noqa: B007
        for _ in range(7):
            limit.spend("c1")
        with pytest.raises(RateLimited) as refusal:
            limit.spend("c1")
    now += refusal.value.retry_seconds
    limit.spend("c1")


def test_a_sessions_turns_share_one_place_and_a_long_wait_is_refused():
    async def scenario():
        queue, go, together = TurnQueue(2, 10, wait_seconds=0.05), threading.Event(), threading.Barrier(3)
        flood = [queue.submit("busy", lambda: (together.wait(PATIENCE), go.wait(PATIENCE))) for _ in range(3)]
        assert await queue.submit("other", lambda: "served") == "served"
        queue.submit(None, lambda: go.wait(PATIENCE))
        with pytest.raises(Busy):
            await queue.submit("late", lambda: "served")
        go.set()
        await queue.drain()
        assert all(turn.result()[1] for turn in flood)
        assert await queue.submit("late", lambda: "served") == "served"

    asyncio.run(scenario())
