"""Questions about orders, products and rules."""

import pytest

from tests.support.shop import ADDRESS


def test_status_gives_the_latest_event_of_the_only_parcel_on_its_way(customer):
    customer.has("PAN-1", days_ago=20)
    order = customer.has("FAN-白色", status="shipped", tracking=["已揽收", "到达石家庄"])
    reply = customer.say("东西到哪儿了")
    assert (reply.intent, reply.selected_order) == ("order_status", order)
    assert "石家庄" in reply.answer
    assert "已揽收" not in reply.answer


def test_status_asks_which_when_several_are_on_their_way(customer):
    customer.has("TENT-1", status="shipped", tracking=["Left Fargo"], days_ago=2)
    customer.has("BOOTS-8", status="shipped", tracking=["Left Tampa"])
    assert customer.say("where is my order").awaiting == "order"
    assert "Fargo" in customer.say("the tent").answer


def test_an_order_is_found_by_its_day(customer):
    customer.has("PAN-1", status="paid", days_ago=0)
    wanted = customer.has("FAN-白色", status="paid", days_ago=1)
    assert customer.say("昨天买的发货了吗").selected_order == wanted


def test_a_couriers_phone_and_the_orders_details_are_masked(customer):
    customer.has("PAN-1", status="shipped", tracking=["派送中，快递员电话13612345678"])
    said = customer.say("快递到哪了").answer + customer.say("这单的收货地址和电话是什么").answer
    assert "保定" in said
    assert not any(secret in said for secret in ("13612345678", "13700001111", ADDRESS, "试验路"))


def test_orders_can_be_listed_and_one_picked(customer):
    older, newer = customer.has("PAN-1", days_ago=5), customer.has("FAN-白色", days_ago=2)
    assert [choice.message for choice in customer.say("我都有哪些订单").choices] == [newer, older]
    assert customer.say("第二单退货").selected_order == older


def test_a_rule_is_quoted_in_the_customers_language_with_its_source(customer):
    for question, source, figure in (
        ("运费怎么算", "rules.zh.md", "68"),
        ("How much is shipping?", "rules.en.md", "$4"),
    ):
        reply = customer.say(question)
        assert (reply.sources[0].source, figure in reply.answer) == (source, True)


def test_what_nothing_answers_is_admitted_and_staff_are_offered(customer):
    reply = customer.say("你们老板是哪里人？")
    assert (reply.sources, reply.handoff, "人工" in reply.answer) == ([], False, True)
    assert customer.say("需要").handoff


def test_an_ok_does_not_take_the_offer_of_staff(customer):
    assert not customer.say("你们老板是哪里人？", "好的").handoff


def test_price_and_stock_come_from_the_catalogue(customer):
    reply = customer.say("黑色的风扇多少钱，有货吗")
    assert all(part in reply.answer for part in ("80.00", "缺货"))
    assert reply.sources[0].title == "桌面风扇"
    assert "有货" in customer.say("绿色的呢").answer


def test_a_feature_is_answered_from_the_description_of_the_product_in_hand(customer):
    customer.say("炒锅多少钱")
    assert "电磁炉" in customer.say("能用电磁炉吗").answer


def test_a_guest_is_asked_to_sign_in_even_if_an_order_bears_their_id(shop):
    guest = shop.customer("guest:1")
    order = guest.has("PAN-1")
    reply = guest.say(f"{order} 到哪了")
    assert ("登录" in reply.answer, reply.selected_order) == (True, None)
    assert guest.say("运费怎么算").sources


def test_variants_are_listed_in_shelf_order(customer):
    lines = customer.say("衬衫都有什么尺码").answer.splitlines()[1:]
    assert [line.split("：")[0] for line in lines] == ["· M", "· L", "· XL"]


def test_the_range_is_named_in_the_customers_language(customer):
    answer = customer.say("What do you sell?").answer
    assert ("Camping Tent" in answer, "炒锅" in answer) == (True, False)


@pytest.mark.parametrize("question", ["how long is the warrnty", "whats the warranyt like"])
def test_a_slip_in_the_subject_still_finds_its_passage(customer, question):
    assert [source.title for source in customer.say(question).sources] == ["Warranty"]
