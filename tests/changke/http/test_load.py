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
READING = {"commands": [{"do": "ask", "name": "policy", "query": QUESTION}]}
ANSWER = "满68元就免运费哦。不满的话运费是5元。"
FROM_THE_DOCUMENT = "订单金额达到68元免运费"


@pytest.fixture
def with_model(serve, open_shop, scripted_model):
    """Serves a shop whose model reads every message as the question, and writes its answers by `answer`."""

    def start(answer, **settings):
        scripted_model.default = lambda request: READING if request.wants_json else answer()
        return serve(open_shop(secret=SECRET, openai_api_key="test", openai_base_url=scripted_model.url, **settings))

    return start


def once_set(event):
    return lambda: Reply(ANSWER if event.wait(PATIENCE) else "")


def in_flight(api, count):
    return f"changke_turns_in_flight {count}.0" in api.get("/metrics").text


def test_a_models_answer_is_one_token_event(with_model):
    customer = with_model(lambda: Reply(ANSWER)).as_customer("c1")
    *tokens, (last, reply) = customer.chat_stream(QUESTION)
    assert tokens == [("token", {"text": ANSWER})]
    assert (last, reply["answer"], reply["sources"][0]["title"]) == ("reply", ANSWER, "运费")


@pytest.mark.parametrize(
    "fault",
    [Reply(hang=True), Reply(status=429), Reply(status=500), Reply(ANSWER, broken=True)],
    ids=["hangs", "429", "500", "breaks off"],
)
def test_a_failing_model_ends_on_the_local_path(with_model, scripted_model, fault):
    api = with_model(lambda: fault, model_timeout=0.5 if fault.hang else 20)
    last, streamed = api.chat_stream(QUESTION, user_id="c1")[-1]
    assert last == "reply"
    for reply in (streamed, api.chat(QUESTION, user_id="c2")):
        assert reply["answer"].startswith(FROM_THE_DOCUMENT)
        assert api.read(f"/sessions/{reply['session_id']}/messages")[-1]["text"] == reply["answer"]
    assert fault.hang or [request.wants_json for request in scripted_model.requests] == [True, False] * 2


def test_a_turn_that_cannot_be_stored_streams_nothing(with_model, urls):
    api = with_model(lambda: Reply(ANSWER))
    with connect(urls.admin) as conn:
        conn.execute("ALTER TABLE messages ADD CHECK (role <> 'assistant')")
    response = api.post("/chat/stream", json={"user_id": "c1", "message": QUESTION})
    assert (response.status_code, response.json()["error"]["code"]) == (500, "internal_error")
    assert "68" not in response.text


@pytest.mark.parametrize("path", ["/chat", "/chat/stream"])
def test_a_client_that_gives_up_waiting_has_its_turn_stored_and_gets_it_on_a_retry(with_model, scripted_model, path):
    go = threading.Event()
    api = with_model(once_set(go))
    body = {"user_id": "c1", "message": QUESTION, "message_id": "m1"}
    with pytest.raises(httpx.ReadTimeout):
        api.post(path, json=body, timeout=httpx.Timeout(PATIENCE, read=0.2))
    eventually(lambda: len(scripted_model.requests) == 2)
    assert in_flight(api, 1)
    go.set()
    [session] = eventually(lambda: api.read("/users/c1/sessions"))
    assert api.call("POST", "/chat", body)["answer"] == ANSWER
    assert len(scripted_model.requests) == 2
    assert len(api.read(f"/sessions/{session['session_id']}/messages")) == 2


def test_two_hundred_customers_wait_on_the_model_together(with_model):
    everybody = threading.Barrier(200, timeout=PATIENCE / 2)
    api = with_model(lambda: Reply(ANSWER if everybody.wait() >= 0 else ""), model_timeout=PATIENCE)
    with ThreadPoolExecutor(200) as pool:
        answers = set(pool.map(lambda number: api.chat(QUESTION, user_id=f"c{number}")["answer"], range(200)))
    assert answers == {ANSWER}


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
