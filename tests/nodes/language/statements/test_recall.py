from pathlib import Path

import pytest

from nodes.language.statements import (
    address_reference,
    asked_facts,
    asks_own_fact,
    facts_to_forget,
    means_work_address,
    usual_size_wanted,
)

ASKED = Path(__file__).with_name("asked.txt").read_text(encoding="utf-8").splitlines()[1:]


@pytest.mark.parametrize(
    ("question", "keys"),
    [
        ("我的鞋码是多少", ["shoe_size"]),
        ("我平时穿什么码", ["shoe_size", "clothing_size"]),
        ("我衣服穿多大的来着", ["clothing_size"]),
        ("我是什么会员", ["level"]),
        ("我的名字你还记得吗", ["name"]),
        ("What did I say my shoe size was?", ["shoe_size"]),
        ("你還記得我叫什麼嗎", ["name"]),
        ("我留的电话是哪个", ["phone"]),
        ("我的默认地址是啥", ["address"]),
        ("我喜欢用哪个快递", ["carrier"]),
        ("我说过不要发哪家快递来着", ["avoided_carrier"]),
        ("我对什么过敏你知道吧", ["allergy"]),
        ("我最喜欢什么颜色", ["color"]),
        ("我的发票抬头是什么", ["invoice_title"]),
        ("What's my shoe size?", ["shoe_size"]),
        ("what size do I wear", ["shoe_size", "clothing_size"]),
        ("Do you know my name?", ["name"]),
        ("What address do you have on file for me?", ["address"]),
        ("What's my email address?", ["email"]),
        ("Which courier do I prefer?", ["carrier"]),
        ("What membership tier am I?", ["level"]),
        ("Remind me what I'm allergic to", ["allergy"]),
        ("What did I ask you to call me?", ["name"]),
        ("我老婆穿多大码来着", ["shoe_size@wife", "clothing_size@wife"]),
        ("what size does my daughter wear?", ["shoe_size@daughter", "clothing_size@daughter"]),
        ("How tall is my son again?", ["height@son"]),
        ("what's my dad's shoe size", ["shoe_size@father"]),
        ("我儿子对什么过敏", ["allergy@son"]),
        ("我女儿几岁了你还记得吗", ["age@daughter"]),
        ("which courier did I ask you to avoid?", ["avoided_carrier"]),
        ("我之前说的预算是多少", ["budget"]),
        ("what was my budget?", ["budget"]),
        ("Which brand do I like?", ["brand"]),
        ("我说过不买哪个牌子来着", ["avoided_brand"]),
        ("what does my son like?", ["likes@son"]),
    ],
)
def test_a_question_about_a_stored_detail(question, keys):
    assert asks_own_fact(question)
    assert asked_facts(question) == keys


@pytest.mark.parametrize(
    "message",
    [
        "我的快递到哪了",
        "我该穿多大码",
        "我175穿多大码",
        "这双鞋我穿多大",
        "我的地址在哪里改",
        "我这单的地址是哪里",
        "你们的电话是多少",
        "我老婆的电话是多少",
        "What size should my son get?",
        "儿子5岁穿多大",
        "你叫什么名字",
        "我穿42码",
        "你知道我的快递什么时候到吗",
        "记得我的地址别写错了",
        "What size should I get?",
        "What's your phone number?",
        "What's my tracking number?",
        "Which carrier is delivering my order?",
        "What do you remember about me?",
    ],
)
def test_other_messages_ask_for_no_stored_detail(message):
    assert not asks_own_fact(message)


@pytest.mark.parametrize(("question", "key"), [line.split(" => ") for line in ASKED])
def test_however_the_question_is_put(question, key):
    assert asks_own_fact(question)
    assert key in asked_facts(question)


def test_a_question_about_everything_names_no_key():
    assert asked_facts("what do you know about me") == asked_facts("你记了我什么") == []


@pytest.mark.parametrize(
    ("message", "keys"),
    [
        ("把我的手机号删掉", ["phone"]),
        ("别记我的地址和邮箱了", ["address", "email"]),
        ("忘掉我的尺码吧", ["shoe_size", "clothing_size"]),
        ("删掉我的电话，地址留着", ["phone"]),
        ("我的手机号你别存了，删了吧", ["phone"]),
        ("我的地址，麻烦删一下", ["address"]),
        ("forget my address", ["address"]),
        ("Please delete my phone number but keep my name", ["phone"]),
        ("Delete my name, email and phone number", ["name", "phone", "email"]),
        ("把我的所有信息都删了，包括手机号", []),
        ("Forget everything about me, my address too", []),
        ("forget my son's height", ["height@son"]),
        ("把我女儿的信息都删掉", ["*@daughter"]),
        ("Please delete everything about my mum", ["*@mother"]),
        ("忘掉我的预算", ["budget"]),
        ("别删我的地址", []),
        ("我忘记我的手机号了", []),
        ("怎么删除收货地址", []),
        ("Don't forget my address", []),
        ("I always forget my shoe size", []),
    ],
)
def test_forgetting_particular_details(message, keys):
    assert facts_to_forget(message) == keys


@pytest.mark.parametrize(
    ("message", "reference"),
    [
        ("改到我的新地址", "saved"),
        ("用默認地址", "saved"),
        ("还是寄家里吧", "saved"),
        ("帮我改成默认地址", "saved"),
        ("send it to my usual address", "saved"),
        ("use the one on file", "saved"),
        ("Change it to my home address", "saved"),
        ("另一单也改成这个", "mentioned"),
        ("就刚才那个地址", "mentioned"),
        ("别寄家里了，用刚才那个地址", "mentioned"),
        ("same address please", "mentioned"),
        ("I want to change the address", None),
        ("I need to change my home address", None),
        ("ship it to a new address", None),
        ("改成新地址", None),
        ("我想修改默认地址", None),
        ("不要寄到家里", None),
        ("寄到我妈家里", None),
        ("家里没人，要改地址", None),
        ("Send it to my new address, 9 Elm Road, Bath", None),
    ],
)
def test_pointing_at_an_address(message, reference):
    assert address_reference(message) == reference


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("换成我平时的码", True),
        ("按我常穿的尺碼換", True),
        ("swap it for my usual size", True),
        ("the size I normally wear", True),
        ("比我平时的码小", False),
        ("换成42码", False),
        ("I ordered my usual size and it's tight", False),
        ("it's not my size", False),
    ],
)
def test_asking_for_the_usual_size(message, wanted):
    assert usual_size_wanted(message) is wanted


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("这单改寄到我公司吧", True),
        ("用单位的地址", True),
        ("send it to my office instead", True),
        ("my work address", True),
        ("别寄公司，寄家里", False),
        ("寄到我老婆公司", False),
        ("寄到你们公司", False),
        ("don't send it to my office", False),
        ("I can't get it to work", False),
        ("send it to my work address, 5 Mill Lane, Bath BA1 2AB", False),
    ],
)
def test_pointing_at_the_workplace(message, expected):
    assert means_work_address(message) == expected


def test_the_work_address_is_forgotten_apart_from_the_home():
    assert facts_to_forget("forget my work address") == ["work_address"]
    assert facts_to_forget("把我家地址和公司地址都删了") == ["address", "work_address"]


@pytest.mark.parametrize("message", ["发到我目前住的地方吧", "用我之前跟你说的地址"])
def test_the_saved_address_by_description(message):
    assert address_reference(message) == "saved"


def test_a_size_that_suits_the_customer_is_their_usual_one():
    assert usual_size_wanted("给我换个适合我的尺码")


def test_asking_after_a_call_is_not_asking_for_the_number():
    assert not asks_own_fact("你们说哪天给我打电话来着")
