"""Staff end a matter, and the customer hears how it ended."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from changke.desk import Desk
from changke.postgres.backup import backup, restore
from memory.business.audit import Actor
from memory.business.payouts import due_payouts
from memory.db.database import connect
from tests.support.till import Till

NO_RETURN_UP_TO_20 = "[returns]\nwaive_up_to = { CNY = 20 }"


def heard(api, customer):
    """What reached the customer's present conversation between turns."""
    lines = api.read(f"/sessions/{customer.session_id}/messages")
    return [line["text"] for line in lines if line["role"] == "staff" or line["name"] == "notice"]


def events(api):
    return [entry["event"] for entry in reversed(api.read("/audit"))]


def refunded(shop, sku="PAN-1", name="炒锅", user_id="c1"):
    customer = shop.customer(user_id)
    customer.has(sku)
    customer.say(f"{name}不想要了，退款", "确认")
    return customer


def at_once(api, path, body=None):
    """The statuses of one call by each of four members of staff."""
    staff = [api.as_staff(f"s{number}") for number in range(4)]
    with ThreadPoolExecutor(len(staff)) as pool:
        return sorted(pool.map(lambda member: member.post(path, json=body).status_code, staff))


def sheet(api, name):
    return list(csv.DictReader(io.StringIO(api.get(f"/exports/{name}.csv").content.decode("utf-8-sig"))))


def test_a_rejections_reason_reaches_the_latest_conversation_and_is_repeated(api):
    customer = refunded(api.shop, "TV-1", "电视")
    customer.comes_back().say("你好")
    assert at_once(api, f"/actions/{customer.actions[0].id}/reject", {"reason": "=屏幕已激活"}) == [200, 409, 409, 409]

    [notice] = heard(api, customer)
    assert "没有通过" in notice and "屏幕已激活" in notice
    assert "屏幕已激活" in customer.comes_back().say("我的退款怎么样了").answer
    assert sheet(api, "actions")[0]["staff_note"] == "'=屏幕已激活"
    assert "屏幕" not in api.get("/audit").text


def test_a_return_gets_its_address_and_is_rejected_once_it_is_back(api):
    customer = refunded(api.shop)
    path = f"/cases/{customer.cases[0].id}"
    for _ in range(2):
        api.call("POST", f"{path}/reply", {"text": "请寄到样板仓3号门", "message_id": "m1"})
    assert (heard(api, customer), customer.cases[0].details) == (["请寄到样板仓3号门"], {})
    assert "样板仓3号门" in customer.say("我的退款怎么样了").answer

    assert api.post(f"{path}/stage", json={"stage": "rejected"}).status_code == 409
    assert at_once(api, f"{path}/stage?strict=true", {"stage": "received"}) == [200, 409, 409, 409]
    assert api.post(f"{path}/stage", json={"stage": "received", "note": "这句话不能悄悄丢掉"}).status_code == 409
    api.call("POST", f"{path}/stage", {"stage": "rejected", "note": "寄回的是另一口锅"})

    _, received, rejected = heard(api, customer)
    assert "仓库已收到" in received and "样板仓" not in received
    assert "没有通过" in rejected and "另一口锅" in rejected
    assert (customer.actions[0].status, api.read("/payouts"), api.read("/cases")) == ("rejected", [], [])
    assert api.post(f"{path}/undo", json={"stage": "rejected"}).status_code == 409
    assert events(api) == ["reply", "move_case", "move_case"]


def test_a_wrong_stage_is_undone_once(api):
    customer = refunded(api.shop)
    path, order_id = f"/cases/{customer.cases[0].id}", customer.cases[0].order_id
    due_at = api.call("POST", f"{path}/stage", {"stage": "received"})["due_at"]
    api.call("POST", f"{path}/stage", {"stage": "settled", "note": "钱已转出"})
    assert (api.shop.order(order_id).status, api.read("/payouts")) == ("refunded", [])

    assert at_once(api, f"{path}/undo", {"stage": "settled"}) == [200, 409, 409, 409]

    [case] = api.read("/cases")
    assert (case["stage"], case["due_at"], case["can_undo"]) == ("received", due_at, False)
    assert (api.shop.order(order_id).status, len(api.read("/payouts"))) == ("delivered", 1)
    assert "有误" in heard(api, customer)[-1] and "还没有退出" in heard(api, customer)[-1]
    assert "钱已转出" not in customer.say("我的退款怎么样了").answer


def test_a_promise_is_told_with_its_hour_and_can_be_corrected_and_withdrawn(api):
    customer = api.shop.customer()
    customer.say("转人工")
    ticket = f"/tickets/{customer.tickets[0].id}"
    api.call("POST", f"{ticket}/reply", {"text": "给您补发锅盖", "due_at": "2099-01-02T18:00"})
    api.call("POST", f"{ticket}/resolve")
    assert "18:00" in heard(api, customer)[-1]
    path = f"/cases/{customer.cases[0].id}"

    for _ in range(2):
        api.call("PUT", f"{path}/promise", {"text": "给您补发锅铲", "due_at": "2099-01-03T09:30"})
    *_, correction = said = heard(api, customer)
    assert len(said) == 3 and "锅铲" in correction and "09:30" in correction
    assert list(customer.facts.values()) == ["给您补发锅铲"]
    assert [pin["value"] for pin in api.read(f"/sessions/{customer.session_id}/inspection")["pins"]] == ["给您补发锅铲"]

    api.call("POST", f"{path}/stage", {"stage": "withdrawn", "note": "锅铲断货了"})
    assert "已经取消" in heard(api, customer)[-1] and "断货" in heard(api, customer)[-1]
    assert customer.facts == {}
    assert api.put(f"{path}/promise", json={"text": "再改"}).status_code == 409


def test_the_payouts_are_exactly_what_is_due_and_each_is_paid_once(serve, open_shop):
    api = serve(open_shop(NO_RETURN_UP_TO_20, secret="a-secret-for-these-tests-0123456789"))
    kept, returning = refunded(api.shop, "PEN-1", "中性笔"), refunded(api.shop, user_id="c2")
    refunded(api.shop, "TV-1", "电视", "awaits approval")
    for user_id, status in (("cancels", "paid"), ("never paid", "unpaid")):
        api.shop.customer(user_id).has("FAN-白色", status=status)
        api.shop.customer(user_id).say("取消订单", "确认")

    def due():
        listed = [(payout["user_id"], payout["amount"]) for payout in api.read("/payouts")]
        assert [(row["user_id"], row["amount"]) for row in sheet(api, "payouts")] == listed
        assert api.read("/queues")["payouts"] == len(listed)
        return listed

    assert due() == [("c1", "10.00"), ("cancels", "80.00")]
    assert api.post(f"/actions/{returning.actions[0].id}/paid").json()["error"]["cause"] == "not_due"
    api.call("POST", f"/cases/{returning.cases[0].id}/stage", {"stage": "received"})
    assert ("c2", "150.00") in due()

    assert at_once(api, f"/actions/{kept.actions[0].id}/paid") == [200] * 4
    assert at_once(api, f"/actions/{returning.actions[0].id}/paid?strict=true") == [200, 409, 409, 409]
    assert due() == [("cancels", "80.00")]
    assert events(api).count("paid") == 2
    [notice] = heard(api, kept)
    assert "已经退给您 ¥10.00" in notice and "已经退给您" in kept.say("我的退款怎么样了").answer
    assert returning.cases[0].stage == "settled" and "款项已经退出" in heard(api, returning)[-1]
    assert api.post(f"/cases/{returning.cases[0].id}/undo", json={"stage": "settled"}).status_code == 409
    assert [row["user_id"] for row in sheet(api, "actions") if row["paid_at"]] == ["c1", "c2"]


def test_a_refund_that_the_shops_own_export_shows_is_not_due_but_an_old_one_is_marked(serve, open_shop, urls):
    api = serve(open_shop(NO_RETURN_UP_TO_20))
    shown, old = refunded(api.shop, "PEN-1", "中性笔"), refunded(api.shop, "PEN-1", "中性笔", "c2")
    order = api.shop.order(shown.actions[0].order_id).model_dump(mode="json")
    api.call("POST", "/orders", [order | {"refunded": "10.00"}])
    with connect(urls.admin) as conn:
        conn.execute("UPDATE actions SET pay_by_hand = NULL WHERE user_id = 'c2'")
    assert [(payout["action_id"], payout["unrecorded"]) for payout in api.read("/payouts")] == [
        (old.actions[0].id, True)
    ]


def test_staff_see_a_change_of_items_in_the_order_the_actions_and_the_payouts(api):
    order_id = api.shop.customer().has("SHIRT-XL", status="paid")
    as_exported = api.shop.order(order_id).model_dump(mode="json")
    Till(api.shop.agent.services.settlement).ask("change_items", order_id, ("SHIRT-XL", 1, "SHIRT-M"))
    api.call("POST", "/orders", [as_exported])

    [order], [action], [row] = api.read("/users/c1/orders"), api.read("/actions?status=done"), sheet(api, "actions")
    assert [item["sku"] for item in order["items"]] == [item["new_sku"] for item in action["items"]] == ["SHIRT-M"]
    assert (row["kind"], row["amount"]) == ("change_items", "15.00") and row["items"].endswith("→ M [SHIRT-M]")
    assert [(payout["kind"], payout["amount"]) for payout in api.read("/payouts")] == [("change_items", "15.00")]


def test_a_restored_backup_does_not_make_a_paid_refund_due_again(open_shop, urls, tmp_path):
    shop = open_shop(NO_RETURN_UP_TO_20)
    paid, unpaid = (refunded(shop, "PEN-1", "中性笔", user_id).actions[0].id for user_id in ("c1", "c2"))
    backup(urls.admin, tmp_path / "shop.dump")
    Desk(shop.agent, Actor("staff", "mei")).mark_paid(paid)
    restore(urls.admin, tmp_path / "shop.dump", service_url=urls.service, replace=True)
    assert [payout.action_id for payout in shop.read(due_payouts, False)] == [unpaid]


def test_staff_refund_past_the_window_but_never_past_what_was_paid(api):
    customer = api.shop.customer()
    order_id = customer.has(("PAN-1", 2), "CAKE-1", days_ago=90, paid="170.00")
    wish = {"order_id": order_id, "units": {"PAN-1": 1, "CAKE-1": 1}, "needs_return": False, "reason": "老顾客"}
    assert api.call("POST", "/refunds/quote", wish)["amount"] == "95.00"
    assert api.post("/refunds", json=wish | {"amount": "190.00"}).json()["error"]["cause"] == "amount_changed"
    assert customer.actions == []

    first, retried = (api.call("POST", "/refunds", wish | {"amount": "95.00", "message_id": "m1"}) for _ in range(2))
    assert first == retried and first["status"] == "done"
    assert at_once(api, "/refunds", {"order_id": order_id}) == [200, 409, 409, 409]

    assert [action.amount for action in customer.actions] == [Decimal(95), Decimal(75)]
    assert [payout["amount"] for payout in api.read("/payouts")] == ["95.00"]
    customer.session_id = api.read("/users/c1/sessions")[0]["session_id"]
    assert len(heard(api, customer)) == 2 and "¥95.00" in heard(api, customer)[0]
    assert events(api) == ["refund"] * 2


@pytest.mark.parametrize(
    ("status", "kind", "returns"), [("paid", "cancel_order", 0), ("shipped", "refund", 0), ("delivered", "refund", 1)]
)
def test_a_refund_by_staff_suits_the_orders_state(api, status, kind, returns):
    customer = api.shop.customer()
    order_id = customer.has(("PAN-1", 2), status=status)
    for units, refusal in (({"PAN-1": 3}, 409), ({"TV-1": 1}, 422), ({"PAN-1": 0}, 422), ({}, 422)):
        assert api.post("/refunds", json={"order_id": order_id, "units": units}).status_code == refusal
    api.call("POST", "/refunds", {"order_id": order_id, "needs_return": True})
    assert (customer.outcomes, len(customer.cases)) == ([(kind, order_id, "300.00", "done")], returns)


def test_erasure_withdraws_a_request_and_leaves_a_return_fit_to_act_on(api):
    customer = refunded(api.shop)
    customer.say("帮我开张发票", "样板商贸有限公司")
    api.call("DELETE", "/users/c1/memory")

    assert [(case.kind, case.stage) for case in customer.cases] == [
        ("return", "awaiting_parcel"),
        ("request", "withdrawn"),
    ]
    [case] = api.read("/cases")
    assert case["details"] == {"waiting_for": "return_address"}
    api.call("POST", f"/cases/{case['id']}/reply", {"text": "请寄到样板仓"})
    assert heard(api, customer) == ["请寄到样板仓"]
