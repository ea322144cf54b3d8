"""Reading a live back end, and how far its replies are trusted."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import FastAPI

from changke.assembly import shop_for
from changke.backend.http_shop import HttpShop
from changke.backend.refresher import FAILURES_WHEN_DOWN
from changke.backend.shop_client import LARGEST_REPLY, signature
from changke.settings import load_settings
from changke.store import Store
from examples import shop_backend
from memory.business.catalogue import get_products
from memory.business.shop import OwnTables, ShopRefused, ShopUnavailable
from memory.errors import BadSetting
from tests.support.shop_records import CLOCK

REFUND = "炒锅退货，太重了"


@pytest.fixture
def live(shop):
    return shop.agent.services.shop


def test_an_order_that_shipped_before_the_yes_is_not_cancelled(back_end, customer):
    order = back_end.sell("TV-1", status="paid")
    assert customer.say("取消订单").awaiting == "confirmation"
    back_end.change("order", order, status="shipped")
    reply = customer.say("确认")
    assert ("发货" in reply.answer, reply.pending_action) == (True, None)
    assert (customer.actions, back_end.keys_sent_to("actions")) == ([], [])


def test_an_exchange_is_judged_on_live_stock(back_end, shop, customer):
    back_end.sell("FAN-白色")
    customer.say("风扇换成绿色的")
    back_end.change("product", "FAN-绿色", stock=0)
    assert "缺货" in customer.say("确认").answer
    assert customer.actions == []


def test_a_products_other_fields_survive_a_reply_with_only_its_stock(back_end, shop, live):
    order = back_end.sell("PAN-1")
    back_end.put("product", "PAN-1", {"sku": "PAN-1", "product_id": "PAN", "title": "不粘炒锅", "stock": 2})
    live.refresh_order(order)
    [pan] = shop.read(get_products, ["PAN-1"])
    assert (pan.stock, str(pan.price), "麦饭石" in pan.description) == (2, "150.00", True)


def test_nothing_is_agreed_without_a_fresh_copy_and_the_yes_can_be_repeated(back_end, customer):
    order = back_end.sell("PAN-1")
    customer.say(REFUND)
    back_end.faults["orders"] = "fail"
    assert (customer.say("确认").awaiting, customer.actions) == ("confirmation", [])
    back_end.faults.clear()
    customer.say("确认")
    assert customer.outcomes == [("refund", order, "150.00", "done")]


def test_an_order_that_the_shop_does_not_know_goes_to_staff(back_end, shop, customer):
    order = customer.has("FAN-白色")
    customer.say("风扇换成绿色的", "确认")
    assert customer.outcomes == [("exchange", order, "0.00", "failed")]
    assert "does not know" in str(customer.tickets[0].briefing)
    assert (back_end.keys_sent_to("actions"), shop.read(get_products, ["FAN-绿色"])[0].stock) == ([], 4)


def test_an_order_that_changed_hands_is_not_acted_on(back_end, customer):
    order = back_end.sell("PAN-1")
    customer.say(REFUND)
    back_end.change("order", order, user_id="c2")
    customer.say("确认")
    assert customer.actions == []


def test_a_corrected_status_is_not_taken_for_stale(back_end, shop, customer):
    order = back_end.sell("PAN-1")
    customer.say(REFUND)
    back_end.change("order", order, status="shipped", tracking=[{"text": "派送中"}])
    customer.say("确认")
    assert (customer.actions, shop.order(order).status) == ([], "shipped")


def test_a_slow_reply_does_not_undo_a_later_word(back_end, shop, live):
    order = back_end.sell("PAN-1", status="paid")
    live.refresh_order(order)
    back_end.faults["orders"] = "hang"
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(live.refresh_order, order)
        assert back_end.arrived.wait(20)
        shop.save(shop.order(order).model_copy(update={"status": "shipped"}))
        back_end.released.set()
        slow.result()
    assert shop.order(order).status == "shipped"


def test_the_shops_echo_of_a_refund_is_not_counted_again(back_end, open_live):
    order = back_end.sell("PAN-1", "FAN-白色")
    customer = open_live("[returns]\nwaive_up_to = { CNY = 500 }").customer()
    customer.say(REFUND, "确认", "风扇退货，太吵了", "确认")
    assert customer.outcomes == [("refund", order, "150.00", "done"), ("refund", order, "80.00", "done")]
    assert back_end.order(order)["refunded"] == "230.00"


@pytest.mark.parametrize("order_id", ["#1001", "../x", "..", "a/b?c=d&user_id=c1", "订单 1+1%2F"])
def test_any_id_reaches_the_shop_intact(back_end, shop, live, order_id):
    back_end.sell("PAN-1", order_id=order_id, user_id=order_id)
    live.refresh_order(order_id)
    assert shop.order(order_id).user_id == order_id


def test_a_listing_stores_only_the_readable_orders_of_that_customer(back_end, shop, live):
    given = {"mine": {}, "theirs": {"user_id": "c2"}, "nobody's": {"user_id": None}, "broken": {"status": "lost"}}
    orders = [back_end.order(back_end.sell("PAN-1", order_id=name, **fields)) for name, fields in given.items()]
    back_end.faults["orders"] = (200, {"orders": orders})
    live.refresh_customer("c1")
    assert [name for name in given if shop.order(name)] == ["mine"]


def test_no_other_reply_passes_for_a_fresh_copy(back_end, shop, live):
    order = back_end.order(back_end.sell("PAN-1", order_id="A"))
    for reply in [
        (200, {"orders": [order | {"order_id": "B"}]}),
        (200, {"orders": [order, order | {"status": "paid"}]}),
        (200, {"orders": [order | {"paid": "-1"}]}),
        (200, {"orders": [order | {"address": "a\x00b"}]}),
        (200, {"orders": [order], "products": [{"sku": "PAN-1", "title": "锅", "stock": "many"}]}),
        (200, {"orders": [order], "padding": "x" * LARGEST_REPLY}),
        (200, b"<html>Please log in</html>"),
        (200, b"[" * 100_000),
        (404, {"orders": []}),
        (307, b"", [(b"location", b"/elsewhere")]),
    ]:
        back_end.faults["orders"] = reply
        with pytest.raises(ShopUnavailable):
            live.refresh_order("A")
    assert (shop.order("A"), shop.order("B"), back_end.keys_sent_to("elsewhere")) == (None, None, [])


def test_only_a_verdict_on_that_action_counts(back_end, customer, live):
    back_end.sell("PAN-1")
    back_end.faults["actions"] = "fail"
    customer.say(REFUND, "确认")
    [action] = customer.actions
    accepted, refused = ({"id": action.id, "result": result} for result in ("accepted", "refused"))
    for reply in [
        *((status, b"{}") for status in (200, 400, 401, 404, 409, 422, 429)),
        (200, accepted | {"id": "another"}),
        (409, refused | {"id": "another"}),
        (200, refused),
        (500, refused),
        (409, accepted),
    ]:
        back_end.faults["actions"] = reply
        with pytest.raises(ShopUnavailable):
            live.submit(action)
    back_end.faults["actions"] = (422, refused | {"reason": "no\x00 stock" + "!" * 9000})
    with pytest.raises(ShopRefused, match=r"no stock!{1,300}$"):
        live.submit(action)


@pytest.mark.parametrize("fault", ["hang", "trickle"])
def test_the_time_limit_covers_the_whole_reply(back_end, database, fault):
    back_end.faults["orders"] = fault
    with pytest.raises(ShopUnavailable, match=r"within 0\.2 s"):
        HttpShop(back_end.url, back_end.secret, 0.2, database, CLOCK).refresh_order("A")


def test_a_customer_is_fetched_once_in_a_while(back_end, shop, customer):
    order = back_end.sell("PAN-1", status="paid")
    customer.say("你好", "我的订单到哪了")
    assert len(back_end.keys_sent_to("orders")) == 1
    back_end.change("order", order, status="shipped", tracking=[{"text": "已到保定"}])
    shop.clock.advance(seconds=11)
    assert "已到保定" in customer.say("我的订单到哪了").answer


def test_the_stored_copy_serves_while_a_fetch_hangs(back_end, customer, monkeypatch):
    monkeypatch.setattr("changke.backend.refresher.PATIENCE_SECONDS", 0.05)
    order = customer.has("PAN-1")
    back_end.faults["orders"] = "hang"
    assert order in customer.say("我的订单到哪了").answer


def test_a_shop_that_is_down_is_left_alone_until_a_probe_gets_through(back_end, shop, live):
    order = back_end.sell("PAN-1")
    back_end.faults["orders"] = "fail"
    for number in range(20):
        live.refresh_customer(f"visitor{number}")
    assert len(back_end.requests) == FAILURES_WHEN_DOWN
    back_end.faults.clear()
    shop.clock.advance(seconds=11)
    live.refresh_customer("visitor0")
    deadline = time.monotonic() + 5
    while shop.order(order) is None and time.monotonic() < deadline:
        live.refresh_customer("c1")
    assert shop.order(order) is not None


@pytest.mark.parametrize(
    ("signed", "status"),
    [
        ({}, 409),
        ({"secret": "another"}, 401),
        ({"method": "GET"}, 401),
        ({"target": "/actions/B/withdraw"}, 401),
        ({"idempotency_key": "another"}, 401),
        ({"body": b"{}"}, 401),
        ({"timestamp": "1700000000"}, 401),
    ],
)
def test_the_example_refuses_a_signature_made_for_anything_else(back_end, signed, status):
    parts = {"secret": back_end.secret, "timestamp": str(int(time.time())), "method": "POST", "body": b""}
    parts |= {"target": "/actions/A/withdraw", "idempotency_key": "k"} | signed
    headers = {"Changke-Timestamp": parts["timestamp"], "Changke-Signature": signature(**parts), "Idempotency-Key": "k"}
    reply = httpx.post(f"{back_end.url}/actions/A/withdraw", headers=headers, trust_env=False, verify=False)
    assert reply.status_code == status


def test_the_check_finds_a_wrong_secret_and_a_shop_that_verifies_nothing(back_end, database):
    def check(secret):
        return HttpShop(back_end.url, secret, 20, database, CLOCK).check()

    assert "refuses a wrong signature" in check(back_end.secret)
    with pytest.raises(ShopUnavailable, match="shared secret"):
        check("another")
    back_end.faults["orders"] = (200, {"orders": []})
    with pytest.raises(ShopUnavailable, match="wrong signature"):
        check(back_end.secret)


def test_the_examples_own_orders_serve_under_a_path(back_end, open_live):
    shop_backend.stock_shelves(back_end.records)
    back_end.app, inner = FastAPI(), back_end.app
    back_end.app.mount("/api/changke", inner)
    customer = open_live(shop_url=f"{back_end.url}/api/changke").customer("mei")
    customer.say("取消订单 EX20002", "确认")
    assert customer.outcomes == [("cancel_order", "EX20002", "90.00", "done")]


@pytest.mark.parametrize(
    "settings",
    [
        {"shop_secret": None},
        {"shop_secret": "short"},
        {"shop_url": "127.0.0.1:9000"},
        {"shop_url": "http://127.0.0.1/api?key=1"},
        {"shop_url": "http://me:password@127.0.0.1/"},
        {"shop_timeout": 0},
    ],
)
def test_a_bad_setting_is_named(back_end, database, settings):
    good = {"shop_url": back_end.url, "shop_secret": back_end.secret}
    with pytest.raises(BadSetting, match=f"CHANGKE_{next(iter(settings)).upper()}"):
        shop_for(Store(settings=load_settings(**good | settings), database=database, clock=CLOCK))


def test_the_demo_never_reaches_a_shop(back_end, database):
    settings = load_settings(demo=True, shop_url=back_end.url, shop_secret=back_end.secret)
    assert isinstance(shop_for(Store(settings=settings, database=database, clock=CLOCK)), OwnTables)


def test_with_the_shop_down_and_nothing_stored_the_reply_does_not_claim_that_there_are_no_orders(back_end, customer):
    back_end.sell("PAN-1")
    back_end.faults["orders"] = "fail"
    assert "连不上" in customer.say("我的订单到哪了").answer
