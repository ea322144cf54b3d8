"""`langgraph dev` with no secret, as Studio meets it."""

import pytest

pytestmark = [pytest.mark.servers, pytest.mark.xdist_group("studio")]

STUDIO = {"Origin": "https://smith.langchain.com", "x-auth-scheme": "langsmith"}


@pytest.fixture(scope="module")
def site(deploy):
    with deploy("dev", secured=False, CHANGKE_SESSION_DAYS=str(15 / 86400), CHANGKE_SESSION_TTL="15") as site:
        # A process's first turn may train the classifier, which could outlast these short lifetimes.
        site.http("POST", "/chat", json={"user_id": "first", "message": "你好"}).raise_for_status()
        yield site


def test_studio_draws_the_graph_and_asks_for_two_fields(site):
    sdk = site.sdk(headers=STUDIO)
    assistant = sdk.assistants.search()[0]["assistant_id"]
    assert sdk.assistants.get_schemas(assistant)["input_schema"]["properties"].keys() == {"user_id", "messages"}
    assert "refund_confirm" in {node["id"] for node in sdk.assistants.get_graph(assistant, xray=True)["nodes"]}
    assert site.http("GET", "/info", headers=STUDIO).is_success


def test_no_other_web_page_reaches_the_server(site):
    for headers in ({"Origin": "https://example.com"}, {"Origin": "http://localhost:3000"}, {"Host": "example.com"}):
        assert site.http("POST", "/threads/search", headers=headers, json={}).status_code == 403


def test_a_refund_goes_through_and_its_thread_expires(site):
    sdk, customer = site.sdk(headers=STUDIO), site.new_customer()
    customer.has("PAN-1")
    thread = sdk.threads.create()["thread_id"]
    given = {"user_id": customer.user_id, "messages": [{"type": "human", "content": "炒锅有质量问题，我要退款"}]}
    events = list(sdk.runs.stream(thread, "changke", input=given, stream_mode=["debug", "messages", "events"]))
    assert "error" not in {event.event for event in events}
    sdk.runs.wait(thread, "changke", command={"resume": {"decisions": [{"type": "approve"}]}})
    assert len(customer.outcomes) == 1

    site.eventually(lambda: not sdk.runs.list(thread) and not sdk.threads.get_state(thread)["values"])
    assert not sdk.threads.get(thread)["values"]
    assert sdk.runs.wait(thread, "changke", input={"messages": ["你好"]})["user_id"] == customer.user_id


def test_agent_chat_ui_talks_to_the_demo_shop(deploy, own_postgres):
    with deploy("dev", secured=False, CHANGKE_DEMO="1", CHANGKE_HOME=str(own_postgres.home)) as site:
        state = site.chat_ui("昨天买的手机壳有裂痕，我要退款", {})
        assert (state["user_id"], state["pending_action"], state["reply"]["finished"]) == ("u_10001", None, True)
        assert site.http("GET", "/info", headers={"Origin": "https://example.com"}).status_code == 403
        for path in ("/tickets", "/internal/debug/thread/1"):
            assert site.http("GET", path, headers={"Origin": "http://localhost:3000"}).status_code == 403
