"""Advice before the sale, and what is remembered being put to use."""

import pytest

from memory.business.catalogue import save_products
from memory.business.records import Product

CHART = "Size chart: S height 150-160cm; M height 160-170cm; L height 170-180cm."


def _product(product_id, title, price, description, sizes=(), stock=5, **more):
    each = [(f"{product_id}-{size}", {"size": size}) for size in sizes] or [(product_id, {})]
    fields = {"product_id": product_id, "title": title, "price": price, "currency": "USD", "description": description}
    return [Product(sku=sku, options=options, stock=stock, **fields, **more) for sku, options in each]


@pytest.fixture
def customer(shop):
    products = [
        *_product("WOOL", "Highland Sweater", "90", f"Pure wool. {CHART}", "SML", brand="Glen"),
        *_product("COTTON", "Harbour Sweater", "40", f"Cotton, machine washable. {CHART}", "SML", brand="Pier"),
        *_product("APRON", "Linen Apron", "15", "One pocket.", "SL"),
        *_product("T2", "Brisk Toaster T2", "25", "Two slots.", brand="Brisk", url="https://shop.example/t2"),
        *_product("T20", "Brisk Toaster T20", "60", "Four slots, with a defrost setting.", brand="Brisk"),
        *_product("T9", "Ember Toaster", "35", "Two slots.", stock=0, brand="Ember"),
    ]
    with shop.database.transaction() as conn:
        save_products(conn, products)
    return shop.customer()


def shown(reply):
    return [card.sku or card.product_id for card in reply.products]


@pytest.mark.parametrize(
    ("words", "products"),
    [
        ("can you recommend a toaster under $50?", ["T2"]),
        ("I'm looking for a sweater, no wool", ["COTTON"]),
        ("推荐一件毛衣，不要羊毛的", ["COTTON"]),
        ("can you recommend a drone?", []),
        ("suggest a toaster, I don't want to spend more than $30", ["T2"]),
        ("toasters under $30?", ["T2"]),
    ],
)
def test_only_what_suits_and_is_in_stock_is_offered(customer, words, products):
    assert shown(customer.say(words)) == products


def test_the_conversation_follows_the_products_last_shown(customer):
    assert shown(customer.say("how much is the T20 toaster?")) == ["T20"]
    assert shown(customer.say("and the T2?")) == ["T2"]
    assert "https://shop.example/t2" in customer.say("send me the link").answer
    assert shown(customer.say("how much is the more expensive one?")) == ["T20"]


def test_a_comparison_gives_each_ones_own_text(customer):
    answer = customer.say("what's the difference between the Highland and the Harbour?").answer
    assert all(part in answer for part in ("Pure wool", "$90.00", "machine washable", "$40.00"))


@pytest.mark.parametrize(
    ("height", "sku", "words"), [("5'5\"", "WOOL-M", "is M"), ("170cm", "WOOL-L", "between M and L")]
)
def test_a_size_comes_from_the_chart(customer, height, sku, words):
    assert customer.say("what size should I get in the Highland sweater?").awaiting == "detail"
    reply = customer.say(f"I'm {height} tall")
    assert (shown(reply), words in reply.answer) == ([sku], True)


def test_a_measurement_beside_goods_asks_for_their_size_without_a_question_mark(customer):
    reply = customer.say("Highland sweater size, I'm 170cm tall")
    assert len(shown(reply)) == 1


def test_with_no_chart_there_is_no_guess(customer):
    reply = customer.say("I'm 170cm and 60kg, what size apron should I get?")
    assert (shown(reply), "no size chart" in reply.answer) == ([], True)


def test_an_allergy_rules_products_out_and_prompts_a_warning(customer):
    customer.say("I'm allergic to wool")
    advice = customer.comes_back().say("can you recommend a sweater?")
    assert (shown(advice), "wool" in advice.answer) == (["COTTON"], True)
    assert "allergic" in customer.say("how much is the Highland sweater?").answer


def test_what_is_said_now_outranks_what_is_remembered(customer):
    customer.say("my budget is $30")
    assert shown(customer.comes_back().say("can you recommend a toaster?")) == ["T2"]
    assert "T20" in shown(customer.comes_back().say("can you recommend a toaster under $100?"))


def test_each_persons_size_is_kept_apart(customer):
    customer.say("I wear size S", "my mother wears size L")
    assert shown(customer.comes_back().say("what size Harbour sweater should I get for my mother?")) == ["COTTON-L"]
    assert shown(customer.comes_back().say("what size Harbour sweater should I get for myself?")) == ["COTTON-S"]


def test_an_earlier_complaint_is_recalled_with_its_date_and_is_todays_reason(customer):
    customer.has("TENT-1")
    customer.say("the tent leaks at the seams")
    day = customer.shop.agent.services.replies.voice("en", customer.shop.agent.services.clock).day(
        customer.shop.clock()
    )
    answer = customer.comes_back().say("what did I complain about last time?").answer
    assert ("leaks at the seams" in answer, day in answer) == (True, True)
    assert "leaks" in customer.say("I'd like a refund for the tent").pending_action["reason"]


def test_a_short_first_message_is_answered_in_its_language(customer):
    assert "would suit" in customer.say("toasters under $30?").answer


def test_a_brand_in_words_that_the_grammar_lacks_is_kept(customer):
    customer.say("honestly Brisk has my trust, always has")
    assert customer.facts["brand"] == "Brisk"
