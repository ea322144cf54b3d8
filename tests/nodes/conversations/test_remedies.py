"""The same words ask for a refund, for something else instead, or after one, by what has gone before."""

import pytest


@pytest.mark.parametrize("words", ["那别退了，给我发件L的吧", "要不你给我寄个L码"])
def test_asking_for_another_variant_turns_a_refund_into_an_exchange(customer, words):
    customer.has("SHIRT-M")
    proposal = customer.say("衬衫退货，小了", words).pending_action
    assert (proposal["kind"], proposal["items"][0]["new_sku"]) == ("exchange", "SHIRT-L")


def test_asking_about_another_variant_leaves_the_refund_open(customer):
    customer.has("SHIRT-M")
    proposal = customer.say("衬衫退货，小了").pending_action
    assert customer.say("L码还有货吗").pending_action == proposal


@pytest.mark.parametrize("words", ["actually I'd rather have the money", "just give me a refund"])
def test_preferring_the_money_turns_an_exchange_into_a_refund(customer, words):
    customer.has("BOOTS-8")
    proposal = customer.say("the boots pinch, swap them for a 9", words).pending_action
    assert (proposal["kind"], proposal["amount"]) == ("refund", "95.00")


@pytest.mark.parametrize(
    ("sku", "words"),
    [("FAN-白色", "风扇不转，重新给我发一个"), ("CANDLE-cedar", "candle came smashed, send me another")],
)
def test_asking_for_another_one_is_a_replacement(customer, sku, words):
    customer.has(sku)
    proposal = customer.say(words).pending_action
    assert (proposal["kind"], proposal["items"][0]["new_sku"]) == ("exchange", sku)


def test_a_variant_may_be_corrected_in_passing(customer):
    customer.has("SHIRT-M")
    assert customer.say("衬衫换L", "哎呀还是XL吧").pending_action["items"][0]["new_sku"] == "SHIRT-XL"


@pytest.fixture
def returned(customer):
    order = customer.has("PAN-1")
    customer.say("炒锅退货，不喜欢", "确认")
    return order


@pytest.mark.parametrize("words", ["把退货申请关了吧", "那个售后帮我撤一下", "scrap that return please"])
def test_a_return_is_called_off_by_name(customer, returned, words):
    assert customer.comes_back().say(words).awaiting == "confirmation"
    customer.say("确认")
    assert customer.outcomes == [("refund", returned, "150.00", "withdrawn")]


@pytest.mark.parametrize("words", ["我那150怎么还没到", "钱咋还没到卡上", "炒锅是不是已经在退款了"])
def test_waiting_for_the_money_asks_after_the_refund(customer, returned, words):
    customer.has("TV-1", status="shipped")
    reply = customer.comes_back().say(words)
    assert (reply.intent, reply.selected_order, reply.pending_action) == ("refund", returned, None)
    assert "150.00" in reply.answer


def test_asking_when_the_money_comes_adds_the_shops_rule(customer, returned):
    reply = customer.say("我的退款啥时候能到")
    assert "3个工作日" in reply.answer
    assert [source.title for source in reply.sources] == ["退款到账时间"]


def test_goods_given_to_the_courier_are_on_their_way_back(customer, returned):
    assert customer.comes_back().say("快递小哥刚才拿走了").awaiting == "detail"


def test_with_no_refund_on_record_demanding_the_money_starts_one(customer):
    order = customer.has("TENT-1")
    proposal = customer.say("the tent leaks and I want my money back").pending_action
    assert (proposal["kind"], proposal["order_id"]) == ("refund", order)


def test_asking_whether_a_refund_was_made_starts_none(customer):
    customer.has("TENT-1")
    reply = customer.say("is there already a refund open on the tent?")
    assert (reply.awaiting, reply.pending_action) == (None, None)


def test_the_same_address_serves_the_next_order(customer):
    customer.has("PAN-1", status="paid")
    fan = customer.has("FAN-白色", status="paid")
    customer.say("炒锅改寄到山西省太原市小店区试验街5号", "确认")
    proposal = customer.say("风扇也一样").pending_action
    assert (proposal["order_id"], proposal["address"]) == (fan, "山西省太原市小店区试验街5号")


def test_the_reason_outlasts_a_change_of_remedy(customer):
    customer.has("BOOTS-8")
    proposal = customer.say("the boots pinch, swap them for a 9", "actually I'd rather have the money").pending_action
    assert proposal["reason"] == "the boots pinch"


def test_talk_of_the_price_does_not_make_an_exchange_a_product_question(customer):
    customer.has("SHIRT-M")
    assert customer.say("衬衫想换成XL的，贵多少我补").pending_action["amount"] == "-15.00"


def test_asking_when_the_money_would_come_leaves_the_proposal_open(customer):
    customer.has("PAN-1")
    proposal = customer.say("炒锅退货，不喜欢").pending_action
    reply = customer.say("那钱几天能到我卡上")
    assert ("3个工作日" in reply.answer, reply.pending_action) == (True, proposal)


@pytest.mark.parametrize("words", ["炒锅没给我退掉吧？", "you didn't actually refund it, did you?"])
def test_checking_that_nothing_was_done_does_nothing(customer, words):
    customer.has("PAN-1")
    assert customer.say("炒锅退货，不喜欢", "算了", words).pending_action is None


def test_asking_nicely_is_not_asking_whether_it_was_done(customer):
    customer.has("PAN-1", status="paid")
    assert customer.say("炒锅帮我取消好吗").awaiting == "confirmation"


def test_an_address_change_gives_way_to_cancelling_the_order(customer):
    customer.has("TENT-1", status="paid")
    reply = customer.say("send the tent to 9 Alder Road, Dover, DE 19901", "no, cancel the order instead")
    assert reply.pending_action["kind"] == "cancel_order"


@pytest.mark.parametrize("words", ["炒锅千万别给我取消哈", "本来想把炒锅退了，用着还挺好", "don't cancel the pan"])
def test_an_action_that_is_only_ruled_out_starts_nothing(customer, words):
    customer.has("PAN-1", status="paid")
    reply = customer.say(words)
    assert (reply.pending_action, reply.awaiting) == (None, None)


def test_walking_away_from_a_price_cancels_nothing(customer):
    customer.has("FAN-白色")
    assert "取消" not in customer.say("炒锅多少钱", "那我不买了").answer


def test_a_request_is_not_its_own_reason(customer):
    customer.has("TENT-1")
    assert customer.say("Hello, I would like to be reimbursed for the tent.").awaiting == "reason"


def test_a_sentence_before_a_request_is_its_reason(customer):
    customer.has("TENT-1")
    proposal = customer.say("We have sold the camper van to the neighbours. Refund the tent.").pending_action
    assert "camper van" in proposal["reason"]


def test_second_thoughts_on_a_size_count(customer):
    customer.has("SHIRT-M")
    assert customer.say("衬衫换L，哦不，还是XL吧").pending_action["items"][0]["new_sku"] == "SHIRT-XL"


def test_forget_i_asked_drops_the_task_and_erases_nothing(customer):
    customer.has("TENT-1")
    reply = customer.say("refund the tent, too heavy", "forget it, forget I asked")
    assert (reply.pending_action, reply.awaiting) == (None, None)


def test_asking_how_far_goods_have_got_is_about_their_parcel(customer):
    order = customer.has("TENT-1", status="shipped")
    reply = customer.say("How far has the tent got?")
    assert (reply.intent, reply.selected_order) == ("order_status", order)
