"""The model proposes, and code decides."""

import pytest

from tests.support.scripted_model import Reply


@pytest.fixture
def customer(open_shop, scripted_model):
    return open_shop(openai_api_key="test", openai_base_url=scripted_model.url, model_timeout=5).customer()


def test_a_plain_refund_makes_no_call(customer, scripted_model):
    customer.has("PAN-1")
    customer.say("我的订单到哪了", "炒锅我要退货", "太重了", "确认")
    assert (len(customer.outcomes), scripted_model.requests) == (1, [])


def test_a_rule_is_put_in_the_models_words_and_streamed_with_its_source(customer, scripted_model):
    scripted_model.script("满68元就免运费。不满的话收5元。")
    pieces = []
    reply = customer.say("运费怎么算", on_text=pieces.append)
    assert pieces == ["满68元就免运费。", "不满的话收5元。"]
    assert (reply.answer, reply.sources[0].source) == ("".join(pieces), "rules.zh.md")


@pytest.mark.parametrize("fault", [Reply(status=500), Reply(status=429), "满10元就免运费，再送您一张优惠券。"])
def test_any_fault_or_invention_ends_on_the_local_path(customer, scripted_model, fault):
    scripted_model.script(fault)
    assert customer.say("运费怎么算").answer == "订单金额达到68元免运费，否则收取5元运费。"


def test_an_unsure_message_is_read_by_the_model_but_still_needs_a_yes(customer, scripted_model):
    customer.has("PAN-1", status="paid")
    scripted_model.default = {"topic": "cancel", "order_id": "CK00000000"}
    read = customer.shop.agent.services.reader.read
    reply = customer.say(
        next(text for text in ("锅的事就黄了吧", "ixnay on the wok", "撤了撤了") if not read(text).sure)
    )
    assert (reply.intent, reply.awaiting, len(scripted_model.requests)) == ("cancel_order", "confirmation", 1)
    customer.say("qqz 随缘 xvw")
    assert customer.outcomes == []


def test_personal_details_never_reach_the_model(customer, scripted_model):
    customer.say("我的手机号是13511112222", "我的地址是山西省太原市小店区样板街77号", "运费怎么算")
    prompt = scripted_model.requests[-1].text
    assert "<phone_1>" in prompt
    assert "13511112222" not in prompt
    assert "样板街" not in prompt
