"""What a customer's page and a shop's back end do."""

import csv
import io

ORDER = {
    "order_id": "#1001",
    "user_id": "c1",
    "status": "paid",
    "items": [{"title": "竹纤维毛巾", "quantity": 2, "price": 19.9}],
}


def test_a_refund_by_buttons_is_followed_from_another_device(api):
    order_id, customer = api.shop.customer("c1").has("PAN-1"), api.as_customer("c1")
    proposed = customer.chat("炒锅不想要了，退款")
    session_id, action_id = proposed["session_id"], proposed["pending_action"]["id"]
    view = customer.read(f"/sessions/{session_id}")
    assert (view["pending_action"], view["selected_order"]) == (proposed["pending_action"], order_id)

    yes = {"session_id": session_id, "action_id": action_id, "message_id": "m2"}
    *tokens, (last, reply) = customer.chat_stream("确认", **yes)
    assert last == "reply" and "".join(data["text"] for _, data in tokens) == reply["answer"]
    assert customer.chat("确认", **yes) == reply

    assert [entry["session_id"] for entry in customer.read("/users/c1/sessions")] == [session_id]
    [action] = customer.read("/users/c1/actions")
    assert (action["id"], action["status"], action["amount"]) == (action_id, "done", "150.00")
    [case] = customer.read("/users/c1/cases")
    assert (case["kind"], case["stage"], case["overdue"]) == ("return", "awaiting_parcel", False)
    [row] = csv.DictReader(io.StringIO(api.get("/exports/actions.csv").content.decode("utf-8-sig")))
    assert (row["order_id"], row["amount"]) == (order_id, "150.00")
    assert api.get("/exports/cases.xlsx").content.startswith(b"PK")


def test_an_idle_proposal_is_no_longer_shown(api):
    customer = api.shop.customer()
    customer.has("PAN-1")
    assert customer.say("炒锅不想要了，退款").pending_action
    api.shop.clock.advance(hours=1)
    assert api.read(f"/sessions/{customer.session_id}")["pending_action"] is None


def test_a_transcript_is_read_in_pieces(api):
    session_id = api.shop.customer().say("你好", "谢谢", "再见").session_id
    path = f"/sessions/{session_id}/messages"
    whole = api.read(path)
    assert [line["role"] for line in whole] == ["user", "assistant"] * 3
    assert api.read(f"{path}?after={whole[3]['id']}") == api.read(f"{path}?last=2") == whole[4:]
    assert api.read(f"{path}?limit=2&offset=1") == whole[1:3]


def test_an_unknown_customers_lists_are_empty(api):
    for name in ("sessions", "actions", "cases", "orders", "memory/search?q=hello"):
        assert api.read(f"/users/nobody/{name}") == []
    assert api.read("/users/nobody/memory") == {"facts": [], "history": []}


def test_memory_is_imported_shown_exported_and_erased(api):
    customer = api.as_customer("c1")
    said = [{"id": "old-1", "role": "user", "text": "我家的猫叫团子"}, {"role": "assistant", "text": "好的"}]
    api.call("POST", "/users/c1/conversations", {"started_at": "2026-01-05T10:00:00", "messages": said})
    assert [hit["id"] for hit in customer.read("/users/c1/memory/search?q=猫叫什么&k=1")] == ["old-1"]
    customer.chat("我的手机号是13912345678")
    [fact] = customer.read("/users/c1/memory")["facts"]
    assert (fact["key"], fact["value"], fact["source"]) == ("phone", "13912345678", "stated") and fact["evidence"]
    assert "团子" in customer.get("/users/c1/export").text

    customer.call("DELETE", "/users/c1/memory")
    left = customer.read("/users/c1/export")
    assert left["facts"] == left["sessions"] == []
    assert [(entry["role"], entry["event"]) for entry in api.read("/audit?user_id=c1")] == [
        ("customer", "export"),
        ("customer", "erase"),
        ("customer", "export"),
    ]


def test_a_customer_leaves_the_queue(api):
    customer = api.as_customer("c1")
    session_id = customer.chat("转人工")["session_id"]
    waiting = customer.read(f"/sessions/{session_id}")
    assert (waiting["handoff"], waiting["ticket_status"]) == (True, "waiting")
    assert customer.call("POST", f"/sessions/{session_id}/leave-queue")["handoff"] is False
    assert api.read("/tickets?status=open") == []
    assert customer.chat("运费怎么算？", session_id=session_id)["answer"]


def test_pushed_records_are_served_at_once(api):
    assert api.call("POST", "/orders", [ORDER])["added"] == 1
    assert api.call("POST", "/orders", [ORDER])["unchanged"] == 1
    assert api.call("POST", "/products", [{"sku": "T1", "title": "竹纤维毛巾", "price": "19.90"}])["added"] == 1
    assert api.call("POST", "/customers", [{"user_id": "c1", "name": "周舟"}])["added"] == 1
    assert api.read("/orders/%231001")["items"][0]["price"] == "19.90"
    assert api.read("/users/c1/memory")["facts"][0]["value"] == "周舟"
    assert api.chat("我的毛巾发货了吗", user_id="c1")["selected_order"] == "#1001"


def test_a_push_with_a_bad_record_stores_nothing(api):
    response = api.post("/orders", json=[ORDER, ORDER | {"order_id": "2", "status": "lost in space"}])
    assert response.status_code == 422 and 'row 2, column "status"' in response.json()["error"]["message"]
    assert api.post("/orders", json=ORDER).status_code == 422
    assert api.read("/users/c1/orders") == []


def test_a_document_is_put_replaced_and_removed(api):
    path = "/knowledge/faq/礼品.md"
    for price in (6, 9):
        api.put(path, content=f"# 礼品包装\n\n可以提供礼品包装，每件收费{price}元。".encode()).raise_for_status()
        reply = api.chat("礼品包装怎么收费？", user_id="c1")
        assert f"{price}元" in reply["answer"] and reply["sources"][0]["source"] == "faq/礼品.md"
    assert api.put(path, content="# 礼品".encode("gbk")).status_code == api.put(path, content=" ").status_code == 422
    assert [api.delete(path).status_code for _ in range(2)] == [200, 404]
    assert "9元" not in api.chat("礼品包装怎么收费？", user_id="c1")["answer"]
