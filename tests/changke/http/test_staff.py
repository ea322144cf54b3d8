from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest

from changke.desk import Desk
from changke.tokens import BACK_END, TRUSTED
from memory.business.shop import OwnTables
from memory.business.tickets import open_ticket
from memory.db.database import connect


def trail(api):
    return [(entry["actor"], entry["event"]) for entry in reversed(api.read("/audit"))]


def agreed_refund(shop, sku, name, user_id="c1"):
    customer = shop.customer(user_id)
    customer.has(sku)
    customer.say(f"{name}不想要了，退款", "确认")
    return customer


def test_a_handoff_from_queue_to_hand_back(api):
    customer, mei, lin = api.shop.customer(), api.as_staff("mei"), api.as_staff("lin")
    customer.say("转人工")
    [ticket] = mei.read("/tickets?status=waiting&user_id=c1")
    path = f"/tickets/{ticket['id']}"
    assert mei.call("POST", f"{path}/reply", {"text": "您好，我是小梅"})["holder"] == "mei"
    for step in ("claim", "reply", "resolve"):
        assert lin.post(f"{path}/{step}", json={"text": "我来"}).status_code == 409
    assert customer.say("在吗").answer == ""

    mei.call("POST", f"{path}/resolve")
    mei.call("POST", f"{path}/resolve")
    assert mei.post(f"{path}/reply", json={"text": "还有"}).status_code == 409
    assert customer.say("运费怎么算？").answer
    said = [(line["name"], line["text"]) for line in api.read(f"/sessions/{customer.session_id}/messages")]
    assert said[2] == ("mei", "您好，我是小梅")
    assert (mei.read("/tickets?status=open"), len(mei.read("/tickets"))) == ([], 1)
    assert trail(api) == [("mei", "reply"), ("mei", "resolve")]
    assert "小梅" not in api.get("/audit").text


def test_of_many_claims_at_once_one_holds(api):
    customer = api.shop.customer()
    customer.say("转人工")
    path, staff = f"/tickets/{customer.tickets[0].id}/claim", [api.as_staff(f"s{number}") for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(lambda member: member.post(path).status_code, staff)) == [200] + [409] * 5


def test_a_ticket_is_released_taken_over_and_reopened(api):
    customer, mei, lin = api.shop.customer(), api.as_staff("mei"), api.as_staff("lin")
    customer.say("转人工")
    path = f"/tickets/{customer.tickets[0].id}"

    def step(staff, verb, body=None):
        answer = staff.post(f"{path}/{verb}", json=body).json()
        return answer["error"]["cause"] if "error" in answer else (answer["status"], answer["holder"])

    assert step(mei, "claim") == ("claimed", "mei")
    assert (step(lin, "release"), step(mei, "release")) == ("held", ("waiting", None))
    assert (step(mei, "claim"), step(lin, "take", {"holder": "mei"})) == (("claimed", "mei"), ("claimed", "lin"))
    assert step(api.as_staff("wu"), "take", {"holder": "mei"}) == "held"
    assert (step(lin, "resolve"), step(mei, "resolve"), step(mei, "take")) == (
        ("resolved", "lin"),
        "resolved",
        "resolved",
    )
    assert (step(mei, "reopen"), step(lin, "reopen")) == (("claimed", "mei"), "held")
    assert customer.say("在吗").answer == ""
    step(mei, "resolve")
    customer.say("转人工")
    assert step(mei, "reopen") == "newer_ticket"
    assert [event for _, event in trail(api)] == ["claim", "release", "claim", "take", "resolve", "reopen", "resolve"]


def test_a_ticket_is_unread_until_its_holder_has_seen_it(api):
    customer, mei, lin = api.shop.customer(), api.as_staff("mei"), api.as_staff("lin")
    customer.say("转人工")
    path = f"/tickets/{customer.tickets[0].id}"
    assert mei.read("/tickets")[0]["unread"]
    assert not mei.call("POST", f"{path}/reply", {"text": "您好"})["unread"]
    customer.say("在吗")
    everything = {"through": 2**62}
    assert lin.call("POST", f"{path}/read", everything)["unread"]
    assert not mei.call("POST", f"{path}/read", everything)["unread"]
    customer.say("还在吗")
    assert mei.read("/tickets?status=open&holder=mei")[0]["unread"]


def test_a_reply_is_sent_once_and_follows_the_customer(api):
    customer, mei = api.shop.customer(), api.as_staff("mei")
    first = customer.say("转人工").session_id
    second = customer.comes_back().say("你好").session_id
    path = f"/tickets/{customer.tickets[0].id}"
    for verb in ("reply", "reply", "resolve", "reply"):
        mei.call("POST", f"{path}/{verb}", {"text": "我来看看", "message_id": "m1"})
    for session_id in (first, second):
        lines = api.read(f"/sessions/{session_id}/messages")
        assert [line["text"] for line in lines if line["role"] == "staff"] == ["我来看看"]


def test_counts_are_true_and_pages_cover_a_long_queue(api):
    for number in range(205):
        api.shop.read(open_ticket, "c1", f"s{number}", "person", {}, None, api.shop.clock())
    pages = [api.read(f"/tickets?status=open&offset={offset}") for offset in (0, 200)]
    assert len({ticket["id"] for page in pages for ticket in page}) == 205
    mei = api.as_staff("mei")
    mei.call("POST", f"/tickets/{pages[1][0]['id']}/claim")
    counts = {"tickets": 205, "tickets_waiting": 204, "tickets_mine": 1, "approvals": 0, "cases": 0, "payouts": 0}
    assert mei.read("/queues") == counts


def test_a_briefing_holds_the_conversation_in_which_the_matter_began(api):
    def earlier(customer, *messages):
        customer.comes_back().say(*messages)
        [ticket] = [ticket for ticket in customer.tickets if ticket.session_id == customer.session_id]
        return str(ticket.briefing.get("earlier", ""))

    customer = api.shop.customer()
    customer.has("PAN-1"), customer.has("FAN-白色")
    customer.say("炒锅的手柄断了，退货", "你好")
    assert earlier(customer, "我的风扇到哪了", "转人工") == ""
    assert "手柄断了" in earlier(customer, "炒锅的事，转人工")
    other = api.shop.customer("c2")
    other.say("你们的会员积分政策是什么？")
    assert "会员积分" in earlier(other, "你好", "转人工")
    api.shop.clock.advance(days=8)
    assert earlier(other, "转人工") == ""


def test_a_claim_lapses_the_open_proposal(api):
    customer = api.shop.customer()
    customer.has("PAN-1")
    customer.say("转人工")
    api.shop.clock.advance(minutes=11)
    assert customer.say("炒锅不想要了，退款").pending_action
    api.call("POST", f"/tickets/{customer.tickets[0].id}/claim")
    view = api.read(f"/sessions/{customer.session_id}")
    assert (view["pending_action"], view["handoff"], view["ticket_status"]) == (None, True, "claimed")


def test_a_reply_with_a_due_time_is_a_promise_in_the_shops_zone(api):
    customer = api.shop.customer()
    customer.say("转人工")
    path = f"/tickets/{customer.tickets[0].id}/reply"
    assert api.post(path, json={"text": "稍等", "due_at": "0001-01-01T00:00:00+14:00"}).status_code == 422
    api.call("POST", path, {"text": "周五前给您补发", "due_at": "2099-01-02T18:00"})
    [case] = api.read("/cases")
    assert (case["kind"], datetime.fromisoformat(case["due_at"])) == ("promise", datetime(2099, 1, 2, 10, tzinfo=UTC))


@pytest.mark.parametrize(("decision", "status"), [("approve", "done"), ("reject", "rejected")])
def test_a_decision_is_made_once_and_the_customer_is_told(api, decision, status):
    customer, mei = agreed_refund(api.shop, "TV-1", "电视"), api.as_staff("mei")
    [action] = mei.read("/actions?status=needs_approval")
    assert (action["user_id"], action["session_id"], action["approval"]) == ("c1", customer.session_id, "over_limit")
    assert mei.call("POST", f"/actions/{action['id']}/{decision}")["status"] == status
    for again in ("approve", "reject"):
        assert mei.post(f"/actions/{action['id']}/{again}").status_code == 409
    notices = [line for line in api.read(f"/sessions/{customer.session_id}/messages") if line["name"] == "notice"]
    assert len(notices) == 1 and action["order_id"] in notices[0]["text"]
    assert trail(api) == [("mei", decision)]


def test_a_case_moves_only_in_order(api):
    path = f"/cases/{agreed_refund(api.shop, 'PAN-1', '炒锅').cases[0].id}/stage"
    early = api.post(path, json={"stage": "settled"})
    assert early.status_code == 409 and "in_transit, received" in early.json()["error"]["message"]
    for stage in ("received", "received", "settled"):
        assert api.call("POST", path, {"stage": stage})["stage"] == stage
    assert api.read("/cases") == []
    assert trail(api) == [("back end", "move_case")] * 2
    assert api.post("/cases/absent/stage", json={"stage": "settled"}).status_code == 404


@pytest.mark.parametrize(("actor", "times_told"), [(BACK_END, 0), (TRUSTED, 1)])
def test_the_back_end_is_not_told_of_its_own_withdrawal(shop, monkeypatch, actor, times_told):
    told = []
    monkeypatch.setattr(OwnTables, "withdraw", lambda _, action: told.append(action))
    customer = agreed_refund(shop, "PAN-1", "炒锅")
    Desk(shop.agent, actor).move_case(customer.cases[0].id, "withdrawn")
    assert (customer.actions[0].status, len(told)) == ("withdrawn", times_told)


def test_staff_correct_and_retract_a_fact(api):
    api.shop.customer().say("我的手机号是13912345678")
    mei = api.as_staff("mei")
    memory = mei.call("PUT", "/users/c1/memory/phone", {"value": "13987654321"})
    [fact] = memory["facts"]
    assert (fact["value"], fact["source"], memory["history"][0]["value"]) == ("13987654321", "stated", "13912345678")
    assert "mei" in fact["evidence"]
    assert mei.call("PUT", "/users/c1/memory/phone", {"value": ""})["facts"] == []
    assert trail(api) == [("mei", "correct_fact")] * 2
    assert "13987654321" not in api.get("/audit").text


def test_a_correction_replaces_a_list_and_can_be_about_somebody_else(api):
    for key, value in (("allergy", "花生"), ("allergy", "芒果"), ("height@son", "120cm")):
        memory = api.call("PUT", f"/users/c1/memory/{key}", {"value": value})
    facts = [(fact["key"], fact["about"], fact["value"]) for fact in memory["facts"]]
    assert facts == [("allergy", None, "芒果"), ("height", "son", "120cm")]
    api.call("PUT", "/users/c1/memory/height", {"value": "122cm", "about": "son"})
    memory = api.call("DELETE", "/users/c1/memory/height?about=son")
    assert {fact["key"] for fact in memory["facts"] + memory["history"]} == {"allergy"}


def test_nobody_changes_the_audit_trail(api, urls):
    api.call("DELETE", "/users/c1/memory")
    for url in (urls.service, urls.admin):
        for statement in ("UPDATE audit SET actor = 'x'", "DELETE FROM audit", "TRUNCATE audit"):
            with connect(url) as conn, pytest.raises(psycopg.errors.InsufficientPrivilege):
                conn.execute(statement)
    assert trail(api) == [("back end", "erase")]


def test_the_overview_counts_recent_conversations(api):
    assert api.read("/overview")["settled_without_staff"] is None
    api.shop.customer("long ago").say("你好")
    api.shop.clock.advance(days=8)
    asker, handed_over = api.shop.customer("c1"), api.shop.customer("c2")
    asker.say("你们的会员积分政策是什么？回我13912345678")
    handed_over.say("转人工")
    for customer, rating in ((asker, 5), (handed_over, 2)):
        assert api.call("POST", f"/sessions/{customer.session_id}/rating", {"rating": rating})["rating"] == rating
    assert api.post(f"/sessions/{asker.session_id}/rating", json={"rating": 6}).status_code == 422

    overview = api.read("/overview")
    assert (overview["conversations"], overview["settled_without_staff"]) == (2, 0)
    assert overview["ratings"] == {"count": 2, "mean": 3.5}
    [question] = overview["unanswered"]
    assert "积分" in question["text"] and "13912345678" not in question["text"]
    assert api.read("/overview?days=30")["conversations"] == 3


def test_the_inspection_shows_the_last_turn_and_nothing_once_erased(api):
    customer = api.shop.customer()
    order_id = customer.has("PAN-1")
    customer.say("炒锅不想要了，退款")
    path = f"/sessions/{customer.session_id}/inspection"
    seen = api.as_staff().read(path)
    assert "prepare_action" in seen["path"] and seen["session"]["turns"] == 1
    assert (seen["state"]["awaiting"], seen["state"]["task"]["order_id"]) == ("confirmation", order_id)
    assert {"kind": "order_id", "value": order_id} in seen["pins"]
    assert 0 < seen["prompt"]["total"] <= seen["prompt"]["budget"]
    api.call("DELETE", "/users/c1/memory")
    assert api.read(path)["path"] == [] and "炒锅" not in api.get(path).text
