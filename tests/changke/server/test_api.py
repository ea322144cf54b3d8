"""The LangGraph API with a secret set. On Aegra, the two ends of a test are two processes."""

from uuid import uuid4

import httpx
import pytest

pytestmark = pytest.mark.xdist_group("langgraph server")

REFUND = "炒锅有质量问题，我要退款"
APPROVE = {"resume": {"decisions": [{"type": "approve"}]}}


@pytest.fixture(scope="module", params=["dev", pytest.param("aegra", marks=pytest.mark.servers)])
def site(request, deploy):
    with deploy(request.param, CHANGKE_EXTENSIONS="own_task:EXTENSIONS") as site:
        yield site


@pytest.fixture
def customer(site):
    return site.new_customer()


@pytest.fixture
def sdk(site, customer):
    return site.sdk(customer)


@pytest.fixture
def thread(sdk):
    return sdk.threads.create()["thread_id"]


def said(text, **more):
    return {"messages": [{"role": "user", "content": text}], **more}


def status_of(call, *arguments, **options):
    with pytest.raises(httpx.HTTPStatusError) as refusal:
        call(*arguments, **options)
    return refusal.value.response.status_code


def test_a_refund_is_proposed_and_approved(site, customer, sdk, thread):
    order_id = customer.has("PAN-1")
    proposed = sdk.runs.wait(thread, "changke", input=said(REFUND))
    assert (proposed["user_id"], proposed["pending_action"]["amount"]) == (customer.user_id, "150.00")
    [interrupt] = sdk.threads.get_state(thread)["interrupts"]
    assert interrupt["value"]["action_requests"][0]["args"] == proposed["pending_action"]
    assert (sdk.threads.get(thread)["status"], customer.outcomes) == ("interrupted", [])

    modes = ["messages-tuple", "debug"]
    events = list(site.sdk(customer, on=-1).runs.stream(thread, "changke", command=APPROVE, stream_mode=modes))
    answers = [event.data[0] for event in events if event.event == "messages" and event.data[0]["type"] != "human"]
    assert [answer["content"] for answer in answers] == [sdk.threads.get_state(thread)["values"]["reply"]["answer"]]
    assert customer.outcomes == [("refund", order_id, "150.00", "done")]
    assert len(sdk.threads.get_history(thread)) == 2


def test_a_task_of_ones_own_comes_from_the_extensions(site):
    customer = site.shop.customer("u_20001")
    sdk = site.sdk(customer)
    thread = sdk.threads.create()["thread_id"]
    assert sdk.runs.wait(thread, "changke", input=said("pause my tea subscription"))["reply"]["awaiting"] == "detail"
    sdk.runs.wait(thread, "changke", input=said("three weeks"))
    [request] = sdk.threads.get_state(thread)["interrupts"][0]["value"]["action_requests"]
    assert (request["name"], request["args"]["details"]) == ("pause_plan", {"plan": "tea", "weeks": 3})
    done = site.sdk(customer, on=-1).runs.wait(thread, "changke", command=APPROVE)
    assert done["reply"]["answer"] == "Your tea plan is paused for 3 weeks."
    assert [(action.kind, action.status) for action in customer.actions] == [("pause_plan", "done")]


def test_a_yes_sent_twice_does_not_approve_the_next_proposal(site, customer, sdk, thread):
    delivered, unsent = customer.has("PAN-1"), customer.has("PEN-1", status="paid")
    sdk.runs.wait(thread, "changke", input=said(f"订单{delivered}的{REFUND}。另外帮我取消订单{unsent}"))
    with site.shop.agent.graph.locks.hold(thread):
        runs = [sdk.runs.create(thread, "changke", input=said("确认")) for _ in range(2)]
    for run in runs:
        sdk.runs.join(thread, run["run_id"])
    assert len(customer.outcomes) == 1
    assert sdk.threads.get_state(thread)["values"]["pending_action"]


def test_threads_and_chat_share_sessions(site, customer, sdk):
    customer.has("PAN-1")
    reply = site.http("POST", "/chat", customer, json={"user_id": customer.user_id, "message": REFUND}).json()
    thread = sdk.threads.create(thread_id=reply["session_id"])["thread_id"]
    assert sdk.threads.get_state(thread)["values"]["pending_action"] == reply["pending_action"]
    sdk.runs.wait(thread, "changke", input=said("确认"))
    assert len(customer.outcomes) == 1
    assert len(site.http("GET", f"/sessions/{thread}/messages", customer).json()) == 4


def test_our_routes_are_served_behind_their_own_guards(site, customer):
    assert site.http("GET", "/", headers={}).headers["content-type"].startswith("text/html")
    assert site.http("GET", "/tickets", headers={}).json()["error"]["code"] == "unauthenticated"
    assert site.http("GET", "/metrics", customer).status_code == 403
    assert "changke_" in site.http("GET", "/metrics").text


def test_the_api_needs_a_customers_token_or_the_secret(site, customer, thread):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"x-auth-scheme": "langsmith"}):
        assert status_of(site.sdk(headers=headers).threads.search) == 401
    assert status_of(site.sdk(headers=site.headers(customer, "staff")).threads.search) in (401, 403)
    assert site.http("GET", f"/internal/debug/thread/{thread}", customer).status_code == 403

    shop = site.sdk()
    state = shop.runs.wait(shop.threads.create()["thread_id"], "changke", input=said("你好", user_id=customer.user_id))
    assert state["user_id"] == customer.user_id


def test_the_identity_comes_from_the_token(site, customer, sdk, thread):
    other = site.new_customer().user_id
    assert status_of(sdk.runs.create, thread, "changke", input=said("你好", user_id=other)) == 403
    claims = {"user_id": other, "owner": f"customer:{other}", "langgraph_auth_user": {"identity": "shop"}}
    state = sdk.runs.wait(
        thread, "changke", input=said("你好"), config={"configurable": claims}, metadata={"owner": other}
    )
    assert state["user_id"] == customer.user_id
    sdk.threads.update(thread, metadata={"owner": f"customer:{other}"})
    assert sdk.threads.get(thread)["metadata"]["owner"] == f"customer:{customer.user_id}"


def test_a_customer_reaches_only_their_own_threads(site, sdk, thread):
    stranger = site.sdk(site.new_customer(), on=-1)
    run = sdk.runs.create(thread, "changke", input=said("你好"))
    sdk.runs.join(thread, run["run_id"])
    threads, runs = stranger.threads, stranger.runs
    for call in (threads.get, threads.get_state, threads.get_history, threads.delete, runs.list):
        assert status_of(call, thread) in (403, 404)
    assert status_of(runs.get, thread, run["run_id"]) in (403, 404)
    assert status_of(runs.create, thread, "changke", input=said("你好")) in (403, 404)
    assert threads.search() == []
    assert [found["thread_id"] for found in sdk.threads.search()] == [thread]


def test_a_session_that_the_server_never_saw_is_still_its_owners(site, sdk):
    owner = site.new_customer()
    session = owner.say("你好").session_id
    assert status_of(sdk.threads.create, thread_id=session) == 403
    assert status_of(sdk.runs.create, session, "changke", input=said("你好"), if_not_exists="create") == 403
    assert status_of(sdk.threads.delete, session) == 403
    assert site.shop.agent.graph.get_state({"configurable": {"thread_id": session}}).values["user_id"] == owner.user_id

    # `langgraph dev` takes two spellings of a UUID for one thread, and they are two sessions.
    owner.session_id = str(uuid4()).upper()
    owner.say("你好")
    sdk.threads.create(thread_id=owner.session_id.lower())
    assert status_of(sdk.threads.get_state, owner.session_id) == 403


def test_a_customer_can_do_nothing_but_talk(site, customer, sdk, thread):
    customer.has("PAN-1")
    run = sdk.runs.create(thread, "changke", input=said(REFUND))
    sdk.runs.join(thread, run["run_id"])
    before = sdk.threads.get_state(thread)
    [assistant] = sdk.assistants.search()
    refused = [
        lambda: sdk.threads.update_state(thread, {"summary": "forged"}),
        lambda: sdk.runs.create(thread, "changke", command={"goto": "settle_action"}),
        lambda: sdk.runs.create(thread, "changke", command={"update": {"user_id": "c2"}} | APPROVE),
        lambda: sdk.runs.delete(thread, run["run_id"]),
        lambda: sdk.store.put_item(["notes"], "key", {"a": 1}),
        lambda: sdk.store.search_items(["notes"]),
        lambda: sdk.crons.create("changke", schedule="0 0 * * *", input=said("你好")),
        lambda: sdk.assistants.create("changke"),
        lambda: sdk.assistants.update(assistant["assistant_id"], name="mine"),
        lambda: sdk.assistants.delete(assistant["assistant_id"]),
    ]
    assert [status_of(call) for call in refused] == [403] * len(refused)
    assert status_of(sdk.threads.copy, thread) in (403, 404)
    assert (sdk.threads.get_state(thread), customer.outcomes) == (before, [])


@pytest.mark.servers
def test_only_the_shop_chooses_a_context(site, customer, sdk, thread):
    for choice in ({"context": {"top_k": 1}}, {"config": {"configurable": {"model": "dearer"}}}):
        assert status_of(sdk.runs.create, thread, "changke", input=said("你好"), **choice) == 403

    shop = site.sdk()
    schema = shop.assistants.get_schemas(shop.assistants.search()[0]["assistant_id"])["context_schema"]
    assert schema["properties"].keys() == {"model", "history", "top_k"}
    assistant = shop.assistants.create("changke", context={"history": "window"})["assistant_id"]
    thread = shop.threads.create()["thread_id"]
    for _ in range(9):
        state = shop.runs.wait(thread, assistant, input=said("运费多少", user_id=customer.user_id))
    assert shop.runs.wait(thread, assistant, input=said("你好"))["user_id"] == customer.user_id
    shop.assistants.delete(assistant)
    assert state["summary"] == ""


def test_agent_chat_ui_talks_with_a_token_as_its_api_key(site, customer):
    customer.has("PAN-1")
    token = site.headers(customer)["Authorization"].removeprefix("Bearer ")
    assert site.chat_ui(REFUND, {"X-Api-Key": token})["user_id"] == customer.user_id
    assert len(customer.outcomes) == 1
    assert status_of(site.sdk(headers={}).threads.search, headers={"X-Api-Key": "lsv2_wrong"}) == 401


def test_a_run_with_no_thread_is_a_session_of_one_turn(site, customer, sdk):
    assert sdk.runs.wait(None, "changke", input=said("你好"))["user_id"] == customer.user_id
    assert len(site.http("GET", f"/users/{customer.user_id}/sessions", customer).json()) == 1


def test_the_event_protocol_takes_its_identity_from_the_token_too(site, customer, sdk, thread):
    def start(**more):
        command = {"id": 1, "method": "run.start", "params": {"assistant_id": "changke", "input": said("你好", **more)}}
        site.http("POST", f"/threads/{thread}/commands", customer, json=command)
        site.eventually(lambda: sdk.threads.get(thread)["status"] != "busy")
        return sdk.threads.get_state(thread)["values"]

    assert not start(user_id="another")
    assert start()["user_id"] == customer.user_id


def test_bad_input_gets_a_status_and_makes_no_run(sdk, thread):
    for text, status in ((" ", 422), ("a" * 8001, 413), ("a" * 2**20, 413)):
        assert status_of(sdk.runs.create, thread, "changke", input=said(text)) == status
    assert sdk.runs.list(thread) == []


@pytest.mark.servers
def test_erasure_reaches_the_servers_own_copies(site):
    class Visitor:
        def __init__(self):
            self.customer, self.words = site.new_customer(), f"my kettle is called {uuid4().hex[:12]}"
            self.sdk = site.sdk(self.customer)
            self.thread = self.sdk.threads.create(metadata={"title": self.words})["thread_id"]
            list(self.sdk.runs.stream(self.thread, "changke", input=said(self.words), stream_resumable=True))

        def say(self, text):
            return self.sdk.runs.wait(self.thread, "changke", input=said(text))

        def is_shown(self):
            threads = self.sdk.threads
            return self.words in str(
                [threads.search(), threads.get_state(self.thread), self.sdk.runs.list(self.thread)]
            )

    by_route, by_chat, from_elsewhere, bystander = visitors = [Visitor() for _ in range(4)]
    assert all(visitor.is_shown() for visitor in visitors)

    assert site.http("DELETE", f"/users/{by_route.customer.user_id}/memory", by_route.customer).is_success
    assert not by_route.is_shown()
    assert by_chat.say("请删除我的所有个人信息")["reply"]["intent"] == "forget"
    assert len(by_chat.say("确认")["messages"]) == 1
    site.shop.agent.forget(from_elsewhere.customer.user_id)
    from_elsewhere.say("你好")

    site.eventually(lambda: not any(visitor.is_shown() or site.holds(visitor.words) for visitor in visitors[:3]))
    site.eventually(lambda: site.holds(bystander.words) > {"database"})
    assert bystander.is_shown()
    assert "server.log" not in site.holds(bystander.words)
    assert len(from_elsewhere.sdk.runs.list(from_elsewhere.thread)) == 1
    assert len(by_route.say("你好")["messages"]) == 2
