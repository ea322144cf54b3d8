import pytest

from memory.business.catalogue import get_products


def test_an_exchange_states_the_difference_and_takes_stock(shop, customer):
    order = customer.has("SHIRT-M")
    assert "15.00" in customer.say("衬衫小了，帮我换XL").answer
    customer.say("确认")
    assert customer.outcomes == [("exchange", order, "-15.00", "done")]
    assert shop.read(get_products, ["SHIRT-XL"])[0].stock == 4


def test_the_variant_is_asked_for_among_those_in_stock(customer):
    customer.has("BOOTS-8")
    asked = customer.say("I want to exchange my boots")
    assert (asked.awaiting, [choice.message for choice in asked.choices]) == ("variant", ["8", "9"])
    assert customer.say("size 9").pending_action["items"][0]["new_sku"] == "BOOTS-9"


def test_a_sold_out_variant_is_refused_and_another_can_follow(customer):
    customer.has("FAN-白色")
    refused = customer.say("风扇换成黑色的")
    assert refused.pending_action is None
    assert "缺货" in refused.answer
    assert customer.say("那就绿色吧").pending_action["items"][0]["new_sku"] == "FAN-绿色"


def test_a_faulty_item_is_replaced_by_the_same(customer):
    customer.has("FAN-白色")
    proposal = customer.say("风扇坏了不转，给我换一个").pending_action
    assert (proposal["items"][0]["new_sku"], proposal["amount"]) == ("FAN-白色", "0.00")


def test_the_remembered_size_fills_the_variant(customer):
    customer.has("SHIRT-M")
    customer.say("我衣服一直穿L码")
    assert customer.comes_back().say("衬衫尺码不对，想换货").pending_action["items"][0]["new_sku"] == "SHIRT-L"


def test_an_exchanged_unit_cannot_be_refunded_too(customer):
    customer.has("SHIRT-M")
    customer.say("衬衫换成L码", "确认")
    assert customer.say("衬衫退货，不喜欢").pending_action is None


def test_a_refund_can_turn_into_an_exchange(customer):
    customer.has("PAN-1")
    order = customer.has("SHIRT-M", "PEN-1")
    customer.say("衬衫太小了，退货", "还是换成L码吧", "确认")
    assert customer.outcomes == [("exchange", order, "0.00", "done")]


@pytest.mark.parametrize(
    ("sku", "request_", "address"),
    [
        ("PAN-1", "收货地址写错了，帮我改一下", "山西省太原市小店区样板街77号3单元"),
        ("TENT-1", "I need to change the delivery address", "310 Sample Road, Boise, ID 83702"),
    ],
)
def test_an_address_is_shown_whole_only_while_it_is_confirmed(shop, customer, sku, request_, address):
    order = customer.has(sku, status="paid")
    assert customer.say(request_).awaiting == "address"
    assert address in customer.say(address).answer
    assert address not in customer.say("yes").answer
    assert shop.order(order).address == address
    assert "address" not in customer.facts


def test_a_shipped_order_keeps_its_address_and_none_is_asked_for(customer):
    customer.has("PAN-1", status="shipped")
    reply = customer.say("我要改地址")
    assert (reply.intent, reply.pending_action, "拦截" in reply.answer) == ("change_address", None, True)


def test_the_same_address_serves_a_second_order(customer):
    customer.has("PAN-1", status="paid")
    second = customer.has("FAN-白色", status="paid")
    customer.say("炒锅改寄到山西省太原市小店区样板街77号", "确认")
    proposal = customer.say("风扇也改到同一个地址").pending_action
    assert (proposal["order_id"], proposal["address"]) == (second, "山西省太原市小店区样板街77号")


def test_the_office_is_the_work_address_and_never_the_home(customer):
    customer.has("PAN-1", status="paid")
    customer.say("我家地址是山西省太原市小店区试验街5号")
    assert customer.say("炒锅改寄到我公司").awaiting == "address"
    customer.say("算了", "我公司地址是山西省太原市迎泽区样例路20号")
    assert customer.comes_back().say("炒锅改寄到我公司").pending_action["address"] == "山西省太原市迎泽区样例路20号"


@pytest.mark.parametrize(
    ("words", "agreed"), [("对，就换L", True), ("就L码 确认", True), ("好，M", False), ("L", False)]
)
def test_a_yes_may_name_the_variant_that_was_proposed(customer, words, agreed):
    customer.has("SHIRT-M")
    customer.say("衬衫换L", words)
    assert bool(customer.actions) == agreed


@pytest.mark.parametrize(("sku", "words"), [("PAN-1", "炒锅帮我换成风扇"), ("TENT-1", "swap my tent for a candle")])
def test_goods_are_not_exchanged_for_another_product(customer, sku, words):
    customer.has(sku)
    reply = customer.say(words)
    assert (reply.intent, reply.awaiting, reply.pending_action) == ("exchange", None, None)


def wanted(reply):
    return [item["new_sku"] for item in reply.pending_action["items"]]


def test_a_refusal_names_the_variant_that_is_sold_out(customer):
    customer.has("FAN-白色")
    assert "桌面风扇（黑色）" in customer.say("风扇换成黑色的").answer


def test_a_refused_line_joins_the_others_once_it_has_a_variant(customer):
    customer.has("BOOTS-8", "CANDLE-cedar")
    assert wanted(customer.say("exchange the boots for size 10 and the candle for lemon")) == ["CANDLE-lemon"]
    assert wanted(customer.say("no, size 9 for the boots then, along with the candle")) == ["CANDLE-lemon", "BOOTS-9"]


def test_giving_up_one_line_keeps_the_variant_of_another(customer):
    customer.has("BOOTS-8", "CANDLE-cedar")
    assert customer.say("exchange the candle for lemon, and the boots too").awaiting == "variant"
    assert wanted(customer.say("leave the boots out")) == ["CANDLE-lemon"]


def test_goods_that_are_the_cheapest_already_are_left_out(customer):
    customer.has("SHIRT-XL", "FAN-白色", status="paid")
    reply = customer.say("衬衫换成最便宜的L码，风扇也换成最便宜的")
    assert (wanted(reply), "不用换" in reply.answer) == (["SHIRT-L"], True)


def test_the_dearer_of_two_like_items_is_found_across_orders(customer):
    dearer = customer.has("SHIRT-XL")
    customer.has("SHIRT-M")
    assert customer.say("两件衬衫里贵的那件退掉，不喜欢").pending_action["order_id"] == dearer


def test_a_saved_address_that_is_not_on_record_is_asked_for(customer):
    customer.has("TENT-1", status="paid")
    customer.say("ship the tent to 9 Alder Road, Dover, DE 19901")
    reply = customer.say("no, send it to my default address, zip 19904")
    assert (reply.awaiting, "on record" in reply.answer) == ("address", True)


def test_a_declined_address_does_not_come_back(customer):
    customer.has("TENT-1", status="paid")
    customer.say("ship the tent to 9 Alder Road, Dover, DE 19901", "no, that's wrong")
    assert customer.say("I need to change the delivery address").awaiting == "address"


def test_the_other_order_takes_the_address_of_the_one_that_is_named(customer):
    customer.has("TENT-1", status="paid", address="9 Alder Road, Dover, DE 19901")
    boots = customer.has("BOOTS-8", status="paid")
    proposal = customer.say(
        "change the delivery address of my other order to the same address as the tent"
    ).pending_action
    assert (proposal["order_id"], proposal["address"]) == (boots, "9 Alder Road, Dover, DE 19901")


def test_saying_which_item_is_meant_keeps_the_variant_asked_for(customer):
    customer.has("SHIRT-M", "SHIRT-L")
    assert customer.say("衬衫换XL").awaiting == "item"
    assert wanted(customer.say("我说的自然是M啦")) == ["SHIRT-XL"]
