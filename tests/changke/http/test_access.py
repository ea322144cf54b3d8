import re
import time
from datetime import timedelta

import jwt
import pytest
from typer.testing import CliRunner

from changke.cli import app as command
from changke.http import create_app
from changke.http.routing import GuardedRoute
from changke.settings import load_settings
from changke.tokens import mint, verify
from memory.business.audit import Actor
from memory.errors import BadSetting, InvalidInput
from tests.support.photos import photo
from tests.support.service import SECRET, Api, running

ANYONE = {"nobody", "stranger", "owner", "staff", "shop"}
OWNER, CUSTOMER, STAFF, SHOP = {"owner", "staff", "shop"}, {"owner", "shop"}, {"staff", "shop"}, {"shop"}
# Written out apart from the routes' own declarations. A new route fails the walk until it is here.
LET_IN = {
    "GET /": ANYONE,
    "GET /staff": ANYONE,
    "GET /embed.js": ANYONE,
    "GET /static/{file}": ANYONE,
    "GET /healthz": ANYONE,
    "GET /config": ANYONE,
    "POST /guests": ANYONE,
    "GET /me": ANYONE - {"nobody"},
    "POST /chat": CUSTOMER,
    "POST /chat/stream": CUSTOMER,
    "GET /sessions/{session_id}": OWNER,
    "GET /sessions/{session_id}/messages": OWNER,
    "GET /users/{user_id}/unread": OWNER,
    "POST /sessions/{session_id}/seen": CUSTOMER,
    "POST /sessions/{session_id}/rating": CUSTOMER,
    "POST /sessions/{session_id}/leave-queue": CUSTOMER,
    "GET /sessions/{session_id}/inspection": STAFF,
    "POST /users/{user_id}/attachments": OWNER,
    "GET /attachments/{photo_id}": OWNER,
    "GET /users/{user_id}/sessions": OWNER,
    "GET /users/{user_id}/memory": OWNER,
    "DELETE /users/{user_id}/memory": OWNER,
    "GET /users/{user_id}/memory/search": OWNER,
    "PUT /users/{user_id}/memory/{key}": STAFF,
    "DELETE /users/{user_id}/memory/{key}": OWNER,
    "POST /users/{user_id}/conversations": STAFF,
    "GET /users/{user_id}/export": OWNER,
    "GET /users/{user_id}/actions": OWNER,
    "GET /users/{user_id}/cases": OWNER,
    "GET /users/{user_id}/orders": OWNER,
    "GET /orders/{order_id}": OWNER,
    "GET /tickets": STAFF,
    "POST /tickets/{ticket_id}/claim": STAFF,
    "POST /tickets/{ticket_id}/reply": STAFF,
    "POST /tickets/{ticket_id}/resolve": STAFF,
    "GET /actions": STAFF,
    "POST /actions/{action_id}/approve": STAFF,
    "POST /actions/{action_id}/reject": STAFF,
    "GET /cases": STAFF,
    "POST /cases/{case_id}/stage": STAFF,
    "GET /queues": STAFF,
    "POST /tickets/{ticket_id}/release": STAFF,
    "POST /tickets/{ticket_id}/take": STAFF,
    "POST /tickets/{ticket_id}/reopen": STAFF,
    "POST /tickets/{ticket_id}/read": STAFF,
    "POST /cases/{case_id}/reply": STAFF,
    "POST /cases/{case_id}/undo": STAFF,
    "PUT /cases/{case_id}/promise": STAFF,
    "POST /refunds/quote": STAFF,
    "POST /refunds": STAFF,
    "GET /payouts": STAFF,
    "POST /actions/{action_id}/paid": STAFF,
    "GET /conversations": STAFF,
    "GET /customers": STAFF,
    "GET /overview": STAFF,
    "GET /audit": STAFF,
    "GET /exports/{subject}.{suffix}": STAFF,
    "GET /metrics": STAFF,
    "GET /answers": STAFF,
    "POST /answers": STAFF,
    "PUT /answers/{answer_id}": STAFF,
    "DELETE /answers/{answer_id}": STAFF,
    "GET /unanswered": STAFF,
    "POST /orders": SHOP,
    "POST /products": SHOP,
    "POST /customers": SHOP,
    "PUT /knowledge/{source}": SHOP,
    "DELETE /knowledge/{source}": SHOP,
}
BODY = {"user_id": "c1", "message": "你好", "rating": 5, "through": 1, "value": "x", "text": "x", "stage": "settled"}


def signed(claims, key=SECRET, algorithm="HS256"):
    return jwt.encode({"sub": "c1", "exp": time.time() + 600} | claims, key, algorithm)


def test_every_route_lets_in_only_whom_it_should(serve, open_shop):
    api = serve(open_shop(secret=SECRET, guests=True))
    owner = api.shop.customer("c1")
    ids = {"user_id": "c1", "order_id": owner.has("PAN-1"), "session_id": owner.say("你好").session_id}
    ids["photo_id"] = api.shop.agent.add_photo("c1", photo())
    callers = {
        "nobody": api.holding(None),
        "stranger": api.as_customer("c2"),
        "owner": api.as_customer("c1"),
        "staff": api.as_staff(),
        "shop": api,
    }
    routes = create_app(api.shop.agent).routes
    assert all(isinstance(route, GuardedRoute) for route in routes)
    assert {f"{route.declared.method} {route.path_format}" for route in routes} == LET_IN.keys()

    for route, allowed in LET_IN.items():
        method, path = re.sub(r"{(\w+)}", lambda name: ids.get(name[1], "x"), route).split()
        for name, caller in callers.items():
            response = caller.request(method, path, json=None if method == "GET" else BODY)
            if name in allowed:
                assert response.status_code in (200, 404, 422), (route, name, response.text)
            else:
                assert response.status_code == (401 if name == "nobody" else 403), (route, name)
                assert response.json().keys() == {"error"}


def test_bad_tokens_are_refused(api):
    assert api.holding(signed({})).read("/me") == {"role": "customer", "id": "c1"}
    for token in (
        "nonsense",
        SECRET[:-1],
        signed({"exp": time.time() - 1}),
        signed({"exp": None}),
        signed({"exp": float("inf")}),
        jwt.encode({"sub": "c1"}, SECRET),
        jwt.encode({"exp": time.time() + 600}, SECRET),
        signed({"sub": ""}),
        signed({"sub": 7}),
        signed({"sub": "c1\0"}),
        signed({"sub": "c1\ud800"}),
        signed({}, key=SECRET[::-1]),
        signed({}, key=None, algorithm="none"),
    ):
        response = api.holding(token).get("/users/c1/memory")
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer"), token
    assert api.get("/me", headers={"Authorization": "Bearer 口令".encode()}).status_code == 401
    assert api.holding(None).get("/me", params={"token": SECRET}).status_code == 401


def test_no_claim_makes_a_token_the_shop(api):
    assert api.holding(signed({"role": "shop"})).read("/me")["role"] == "customer"
    assert api.holding(signed({"role": "staff", "sub": "mei"})).read("/me") == {"role": "staff", "id": "mei"}


def test_a_strangers_things_look_like_things_that_do_not_exist(api):
    owner, stranger = api.shop.customer("c1"), api.as_customer("c2")
    order_id, session_id = owner.has("PAN-1"), owner.say("你好").session_id
    unowned = owner.has("PAN-1", user_id=None)
    for path, real in (
        ("/orders/{}", order_id),
        ("/orders/{}", unowned),
        ("/sessions/{}", session_id),
        ("/sessions/{}/messages", session_id),
        ("/users/{}/memory", "c1"),
    ):
        theirs, absent = stranger.get(path.format(real)), stranger.get(path.format("absent"))
        assert (theirs.status_code, theirs.text) == (403, absent.text)
    for path in ("/chat", "/chat/stream"):
        assert stranger.post(path, json={"message": "你好", "session_id": session_id}).status_code == 403
    assert len(api.read(f"/sessions/{session_id}/messages")) == 2


def test_with_no_secret_only_this_machines_own_pages_are_answered(serve, shop):
    api = serve(shop)
    port = api.base_url.port
    for headers in ({}, {"Origin": api.url}, {"Host": f"localhost:{port}"}, {"Host": f"[::1]:{port}"}):
        assert api.get("/tickets", headers=headers).status_code == 200
    for headers in (
        {"Host": "shop.example"},
        {"Host": f"localhost.shop.example:{port}"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        # A proxy on this machine that passes on somebody else's request.
        {"X-Forwarded-For": "192.0.2.7"},
    ):
        response = api.post("/chat", json=BODY, headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (403, "forbidden"), headers
    assert api.read("/users/c1/sessions") == []


def test_listed_origins_may_call_and_frame_the_chat_alone(serve, open_shop):
    site = "https://shop.example"
    api = serve(open_shop(secret=SECRET, allowed_origins=f"{site}/, https://m.shop.example"))
    asking = {"Access-Control-Request-Method": "DELETE", "Access-Control-Request-Headers": "authorization"}
    for origin, allowed in ((site, site), ("https://other.example", None)):
        preflight = api.holding(None).options("/users/c1/memory", headers=asking | {"Origin": origin})
        refusal = api.holding(None).get("/me", headers={"Origin": origin})
        assert [answer.headers.get("Access-Control-Allow-Origin") for answer in (preflight, refusal)] == [allowed] * 2

    chat, console = (api.head(path).headers["Content-Security-Policy"] for path in ("/", "/staff"))
    assert chat.endswith(f"frame-ancestors 'self' {site} https://m.shop.example")
    assert console.endswith("frame-ancestors 'none'")
    assert "script-src 'self';" in chat and "unsafe" not in chat + console


def test_only_the_pages_own_files_are_served(api):
    script = api.holding(None).get("/static/embed.js")
    assert "javascript" in script.headers["Content-Type"] and script.headers["X-Content-Type-Options"] == "nosniff"
    assert api.get("/embed.js", headers={"If-None-Match": script.headers["ETag"]}).status_code == 304
    for name in ("..%2Fsettings.py", "%2E%2E/settings.py", "%00", "absent.js"):
        assert api.get(f"/static/{name}").status_code == 404


def test_guests_get_answers_but_never_an_order(serve, open_shop):
    api = serve(open_shop(secret=SECRET, guests=True))
    entry = api.holding(None).call("POST", "/guests")
    guest, order_id = api.holding(entry["token"]), api.shop.customer(entry["user_id"]).has("PAN-1")
    assert entry["user_id"].startswith("guest:")
    assert "68" in guest.chat("运费怎么算？")["answer"]
    assert guest.chat(f"订单{order_id}到哪了")["selected_order"] is None
    assert guest.get(f"/orders/{order_id}").status_code == 403
    assert guest.read(f"/users/{entry['user_id']}/orders") == []
    assert 429 in {guest.post("/guests").status_code for _ in range(60)}


def test_guests_are_off_by_default(api):
    assert api.post("/guests").status_code == 403
    assert api.read("/config") | {"shop": ""} == {
        "shop": "",
        "language": "zh",
        "auth": True,
        "guests": False,
        "demo": False,
        "customers": [],
    }


def test_a_host_server_keeps_its_own_routes_and_the_agent_is_made_when_needed(shop):
    made = []
    settings = shop.agent.settings.model_copy(update={"secret": load_settings(secret=SECRET).secret, "demo": True})
    app = create_app(lambda: made.append(1) or shop.agent, settings)
    app.add_api_route("/theirs", lambda: "open")
    with running(app) as url, Api(url, SECRET) as api:
        assert api.holding(None).read("/theirs") == "open"
        assert (api.holding(None).get("/tickets").status_code, made) == (401, [])
        customer = api.as_customer("c1")
        inspection = f"/sessions/{customer.chat('你好')['session_id']}/inspection"
        # In the demo, a customer may look inside their own session.
        assert (customer.get(inspection).status_code, made) == (200, [1])
        assert api.as_customer("c2").get(inspection).status_code == 403
        assert api.read("/config")["customers"] == []


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"secret": "short"}, "CHANGKE_SECRET: it must be at least 32"),
        ({"guests": True}, "CHANGKE_GUESTS"),
        ({"allowed_origins": "*"}, "CHANGKE_ALLOWED_ORIGINS"),
        ({"allowed_origins": "https://a.example; script-src *"}, "CHANGKE_ALLOWED_ORIGINS"),
        ({"webhook_url": "http://127.0.0.1/hook"}, "CHANGKE_WEBHOOK_SECRET"),
    ],
)
def test_unsafe_settings_are_refused(settings, named):
    with pytest.raises(BadSetting, match=named):
        load_settings(**settings)


def test_the_service_is_not_opened_to_the_network_without_a_secret():
    error = CliRunner().invoke(command, ["serve", "--host", "0.0.0.0", "--port", "0"]).exception
    assert isinstance(error, BadSetting) and "CHANGKE_SECRET" in str(error)


def test_the_token_command_mints_tokens_and_links():
    def run(*arguments, secret=SECRET):
        return CliRunner().invoke(command, ["token", *arguments], env={"CHANGKE_SECRET": secret})

    token = run("customer", "张三", "--hours", "2").stdout.strip()
    assert verify(SECRET, token) == Actor("customer", "张三")
    assert jwt.decode(token, SECRET, ["HS256"])["exp"] == pytest.approx(time.time() + 7200, abs=120)
    page, _, token = run("staff", "mei", "--link", "https://help.example/").stdout.strip().partition("#token=")
    assert (page, verify(SECRET, token)) == ("https://help.example/staff", Actor("staff", "mei"))
    assert isinstance(run("staff", "mei", secret=None).exception, BadSetting)
    assert isinstance(run("staff", "mei", "--hours", "nan").exception, InvalidInput)
    with pytest.raises(InvalidInput):
        mint(SECRET, "customer", " ", timedelta(hours=1))
