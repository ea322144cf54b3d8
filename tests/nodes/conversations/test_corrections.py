"""Corrections that make sense only beside what was said before."""

import pytest


def going(reply):
    return [(item["sku"], item["quantity"]) for item in reply.pending_action["items"]]


@pytest.mark.parametrize("words", ["说错了 锅要的 退风扇", "不对，退的是风扇，炒锅还要用"])
def test_naming_the_old_goods_and_the_new_means_the_new(customer, words):
    customer.has("PAN-1", "FAN-白色")
    assert going(customer.say("炒锅退货，用不上", words)) == [("FAN-白色", 1)]


def test_a_correction_can_still_add_goods(customer):
    customer.has("PAN-1", "FAN-白色")
    assert len(going(customer.say("炒锅退货，用不上", "不对，炒锅和风扇都退"))) == 2


def test_the_address_moves_to_the_order_that_was_meant(customer):
    customer.has("TENT-1", status="paid")
    boots = customer.has("BOOTS-8", status="paid")
    customer.say("ship the tent to 9 Alder Road, Dover, DE 19901")
    proposal = customer.say("whoops, it's the boots that go there, leave the tent alone").pending_action
    assert (proposal["order_id"], proposal["address"]) == (boots, "9 Alder Road, Dover, DE 19901")


def test_last_digits_correct_the_order(customer):
    first, second = (customer.has("PAN-1", status="paid") for _ in range(2))
    assert customer.say(f"取消{first}", f"看错了，是{second[-4:]}").pending_action["order_id"] == second


@pytest.mark.parametrize(("words", "units"), [("three, not two", 3), ("oops it's 1", 1), ("do all of them", 4)])
def test_a_bare_number_corrects_the_units(customer, words, units):
    customer.has(("CANDLE-cedar", 4), "TENT-1")
    assert going(customer.say("return two candles, they arrived cracked", words)) == [("CANDLE-cedar", units)]


def test_units_may_be_given_in_place_of_the_reason(customer):
    customer.has(("PEN-1", 5))
    assert going(customer.say("中性笔退货", "就两支", "买多了")) == [("PEN-1", 2)]


@pytest.mark.parametrize(("words", "sku"), [("贵的那件", "PAN-1"), ("便宜的那个", "PEN-1")])
def test_an_item_is_told_by_its_price(customer, words, sku):
    customer.has("PEN-1", "PAN-1")
    assert going(customer.say("我想退货，用不上", words)) == [(sku, 1)]


def test_an_item_may_name_a_whole_order(customer):
    customer.has("PEN-1", "PAN-1")
    assert customer.say("炒锅那单全退，用不上").pending_action["amount"] == "160.00"


def test_goods_that_are_to_stay_are_left_out_of_a_list(customer):
    for sku in ("PAN-1", "FAN-白色", "PEN-1"):
        customer.has(sku, status="paid")
    assert customer.say("炒锅和风扇都取消，中性笔照常发", "确认", "确认").awaiting is None
    assert {action.items[0].sku for action in customer.actions} == {"PAN-1", "FAN-白色"}


def test_a_size_step_starts_from_the_variant_that_was_asked_for(customer):
    customer.has("SHIRT-M")
    assert customer.say("衬衫换L", "还是再大一码吧").pending_action["items"][0]["new_sku"] == "SHIRT-XL"


def test_a_fault_raised_as_a_question_lifts_a_refusal(customer):
    customer.has("CAKE-1")
    assert customer.say("鲜花饼退货，不好吃", "都长霉了也不能退吗？").awaiting == "confirmation"


def test_a_refused_address_serves_another_order(customer):
    customer.has("TENT-1", status="shipped")
    boots = customer.has("BOOTS-8", status="paid")
    reply = customer.say("send the tent to 9 Alder Road, Dover, DE 19901", "can the boots go there then?")
    assert (reply.pending_action["order_id"], reply.awaiting) == (boots, "confirmation")


def test_a_refused_cancellation_becomes_a_refund_once_the_goods_have_come(customer):
    customer.has("TENT-1", status="shipped")
    proposal = customer.say("cancel the tent", "it has arrived though, it's too heavy so refund it").pending_action
    assert proposal["kind"] == "refund"


def test_one_more_adds_to_the_units(customer):
    customer.has(("CANDLE-cedar", 4))
    assert going(customer.say("return two candles, they arrived cracked", "and one more")) == [("CANDLE-cedar", 3)]


def test_a_variant_may_be_given_with_its_goods(customer):
    customer.has("CANDLE-cedar")
    assert (
        customer.say("exchange my candle", "lemon for the candle").pending_action["items"][0]["new_sku"]
        == "CANDLE-lemon"
    )
