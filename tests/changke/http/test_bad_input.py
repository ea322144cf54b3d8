import json
import re
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

from changke.http import create_app
from memory.db.database import connect

JSON = {"Content-Type": "application/json"}
MEGABYTE = 2**20


def fault(response):
    assert response.json().keys() == {"error"} and response.json()["error"].keys() == {"code", "message"}
    return response.status_code, response.json()["error"]["message"]


def test_a_bad_turn_names_its_cause_and_stores_nothing(api):
    good = {"user_id": "c1", "message": "你好"}
    for body, status, cause in (
        (json.dumps(good | {"message": " \0"}), 422, "message is empty"),
        (json.dumps(good | {"message": "啊" * 8001}), 413, "8000"),
        (json.dumps(good | {"message": ["你好"]}), 422, "message must be text"),
        (json.dumps({"user_id": "c1"}), 422, "message"),
        (json.dumps({"message": "你好"}), 422, "user_id"),
        (json.dumps(good | {"user_id": "c1\0"}), 422, "user_id"),
        (json.dumps(good | {"session_id": "s" * 201}), 422, "session_id"),
        (json.dumps(good | {"message_id": "\udc00"}), 422, "message_id"),
        (json.dumps(good | {"padding": " " * MEGABYTE}), 413, "1 MB"),
        ('{"user_id": "c1", ', 422, "not JSON"),
        ("[]", 422, "body"),
        ("", 422, "body"),
        ("[" * 100_000, 400, "body"),
        (b'{"message": "\xff"}', 400, "body"),
    ):
        for path in ("/chat", "/chat/stream"):
            got, message = fault(api.post(path, content=body, headers=JSON))
            assert got == status and cause in message, message
    assert "Content-Type" in fault(api.post("/chat", data=good))[1]
    assert api.read("/users/c1/sessions") == []


def test_a_body_with_no_declared_length_is_counted_as_it_comes(api):
    def megabytes(count):
        yield b"["
        yield from [b" " * MEGABYTE] * count
        yield b"]"

    assert fault(api.post("/chat", content=megabytes(2), headers=JSON)) == (413, "the body is larger than 1 MB")
    assert api.post("/orders", content=megabytes(2), headers=JSON).status_code == 200
    assert fault(api.post("/users/c1/conversations", content=megabytes(21), headers=JSON))[0] == 413


def test_a_client_that_sends_everything_before_reading_still_hears_the_refusal(api):
    with closing(HTTPConnection(api.base_url.host, api.base_url.port)) as client:
        headers = JSON | {"Authorization": f"Bearer {api.token}", "Connection": "close"}
        client.request("POST", "/chat", b" " * 30 * MEGABYTE, headers)
        assert client.getresponse().status == 413


def test_unstorable_characters_are_cleaned_from_a_message(api):
    body = json.dumps({"user_id": "c1", "message": "你\0好\ud83d"})
    session_id = api.post("/chat", content=body, headers=JSON).json()["session_id"]
    assert api.read(f"/sessions/{session_id}/messages")[0]["text"] == "你好"


def test_no_route_is_broken_by_odd_input(api):
    customer = api.shop.customer("c1")
    real = {"user_id": "c1", "session_id": customer.say("转人工").session_id, "ticket_id": customer.tickets[0].id}
    fields = ("user_id", "message", "session_id", "text", "value", "stage", "rating", "due_at", "started_at")
    queries = ("user_id", "status", "q", "k", "limit", "offset", "after", "last", "days", "since")
    for route in create_app(api.shop.agent).routes:
        method = route.declared.method
        whole = re.sub(r"{(\w+)}", lambda name: real.get(name[1], "x"), route.path_format)
        requests = [(re.sub(r"{\w+}", odd, route.path_format), "{}") for odd in ("%00", "%ED%A0%80", "%2F%FF")]
        if method == "GET":
            takes = [name for name in queries if name in {field.name for field in route.dependant.query_params}]
            requests += [(f"{whole}?q=x&{name}={odd}", "") for name in takes for odd in ("%00", "-1", "9" * 30)]
        else:
            for odd in ("a\0\ud800", 10**30, None):
                record = dict.fromkeys(("order_id", "sku", "title", "name", *fields), odd)
                history = {"started_at": "2026-01-01T00:00", "messages": [{"role": "user", "text": odd, "id": odd}]}
                bodies = (record, [record], history, *({name: odd} for name in ("text", "value")))
                requests += [(whole, json.dumps(body)) for body in bodies]
        for path, body in requests:
            assert api.request(method, path, content=body, headers=JSON).status_code < 500, (method, path, body)


def test_ids_may_be_any_text(api):
    user_id, session_id, order_id = "王/memory 100%", "a/messages #1?\n%2F", "#10/01 甲"
    api.shop.customer(user_id).has("PAN-1", order_id=order_id)
    caller = api.as_customer(user_id)
    caller.chat("你好", session_id=session_id)
    assert caller.read(f"/sessions/{quote(session_id, safe='')}")["session_id"] == session_id
    assert len(caller.read(f"/sessions/{quote(session_id, safe='')}/messages")) == 2
    assert caller.read(f"/users/{quote(user_id, safe='')}/sessions")[0]["session_id"] == session_id
    for safe in ("", "/"):
        assert caller.read(f"/orders/{quote(order_id, safe=safe)}")["order_id"] == order_id


def test_unknown_routes_methods_and_faults_have_the_same_shape(api, urls):
    assert fault(api.get("/absent"))[0] == fault(api.get("/orders/absent"))[0] == 404
    assert fault(api.patch("/users/c1/memory")) == (405, "use GET, DELETE")
    with connect(urls.admin) as conn:
        conn.execute("ALTER TABLE facts RENAME TO hidden")
    status, message = fault(api.get("/users/c1/memory"))
    assert status == 500 and "facts" not in message
