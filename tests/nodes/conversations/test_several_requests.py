"""One message that asks for more than one thing."""

import pytest


@pytest.mark.parametrize("together", [True, False], ids=["one order", "two orders"])
def test_each_of_the_goods_gets_its_own_remedy(customer, together):
    for items in [("PAN-1", "SHIRT-M")] if together else [("PAN-1",), ("SHIRT-M",)]:
        customer.has(*items)
    customer.say("炒锅用不上要退，衬衫紧了换L", "确认", "确认")
    assert [(action.kind, action.items[0].sku) for action in customer.actions] == [
        ("refund", "PAN-1"),
        ("exchange", "SHIRT-M"),
    ]


def test_each_order_keeps_its_own_reason(customer):
    customer.has("PAN-1")
    customer.has("FAN-白色")
    customer.say("炒锅掉漆了要退，风扇买多了也退", "确认", "确认")
    assert [action.faulty for action in customer.actions] == [True, False]


def test_goods_of_one_order_go_back_together(customer):
    customer.has("PAN-1", "FAN-白色")
    assert customer.say("炒锅退掉，风扇也退掉，都用不上").pending_action["amount"] == "230.00"


def test_a_parcel_that_is_asked_after_is_not_cancelled(customer):
    candle = customer.has("CANDLE-cedar", status="paid")
    customer.has("TENT-1", status="shipped", tracking=["Left the Fargo hub"])
    assert "Fargo" in customer.say("cancel the candle and also tell me where the tent is").answer
    assert customer.say("yes").awaiting is None
    assert customer.outcomes == [("cancel_order", candle, "18.00", "done")]


def test_a_correction_that_names_both_orders_moves_to_the_unwanted_one(customer):
    customer.has("PAN-1", status="paid")
    fan = customer.has("FAN-白色", status="paid")
    assert customer.say("炒锅取消", "不对，炒锅还要的，是风扇不要了").pending_action["order_id"] == fan


def test_two_questions_about_the_rules_both_get_their_passage(customer):
    reply = customer.say("what does shipping cost? and how long is the warranty")
    assert [source.title for source in reply.sources] == ["Shipping fee", "Warranty"]


def test_each_order_goes_to_its_own_address(customer):
    customer.has("TENT-1", status="paid")
    customer.has("BOOTS-8", status="paid")
    tent, boots = "9 Alder Road, Dover, DE 19901", "77 Linden Avenue, Kent, OH 44240"
    customer.say(f"send the tent to {tent} and send the boots to {boots}", "yes", "yes")
    assert [action.address for action in customer.actions] == [tent, boots]


def test_numbered_points_are_each_served(customer):
    customer.has("PAN-1", status="paid")
    customer.has("SHIRT-M")
    customer.has("TV-1", status="shipped", tracking=["到达石家庄"])
    assert "石家庄" in customer.say("1.炒锅取消 2.衬衫换L 3.电视查一下物流").answer
    customer.say("确认", "确认")
    assert [action.kind for action in customer.actions] == ["cancel_order", "exchange"]


def test_a_request_takes_its_goods_from_the_question_before_it(customer):
    pan = customer.has("PAN-1", status="paid")
    customer.has("FAN-白色", status="paid")
    assert customer.say("炒锅发货了吗？给我取消").pending_action["order_id"] == pan


def test_a_request_that_is_called_off_gives_way_to_the_next(customer):
    customer.has("PAN-1", status="paid")
    proposal = customer.say("炒锅取消", "别取消了，改寄到山西省太原市小店区试验街5号").pending_action
    assert proposal["kind"] == "change_address"


def test_goods_that_are_only_praised_stay(customer):
    customer.has("TENT-1", "BOOTS-8")
    reply = customer.say("The tent is wonderful! The boots pinch though, so please refund those.")
    assert reply.pending_action["amount"] == "95.00"
