import pytest

from nodes.language.slots import (
    Reason,
    order_aspects,
    product_aspects,
    read_reason,
    refers_back,
    refers_to_first,
    rules_out_fault,
    says_arrived,
)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("帮我退货，傘骨斷了", Reason("傘骨斷了", faulty=True)),
        ("你们寄错尺码了，退款", Reason("你们寄错尺码了", faulty=True)),
        ("蛋糕长毛了", Reason("蛋糕长毛了", faulty=True, spoiled=True)),
        ("没有破，只是领口太紧", Reason("只是领口太紧", faulty=False)),
        ("孩子不小心摔碎了", Reason("孩子不小心摔碎了", faulty=False)),
        ("我家狗不肯睡，想退", Reason("我家狗不肯睡", faulty=False)),
        ("Refund it because Dad owns two", Reason("Dad owns two", faulty=False)),
        ("The fan won't turn on, so I want a refund", Reason("The fan won't turn on", faulty=True)),
        ("麻烦把上周的雨伞退了", None),
        ("万一漏水了能退吗", None),
        ("I don't want to wait, refund the pan", None),
        ("I want a refund, my order number is 55120", None),
    ],
)
def test_a_reason_is_found_unasked(text, reason):
    assert read_reason(text) == reason


@pytest.mark.parametrize("text", ["不为什么", "plans fell through", "尺寸"])
def test_any_answer_of_substance_is_a_reason(text):
    assert read_reason(text, asked=True) == Reason(text, faulty=False)


@pytest.mark.parametrize("text", ["好的", "D20257101", "why do you ask?", "退款"])
def test_an_empty_answer_is_not(text):
    assert read_reason(text, asked=True) is None


@pytest.mark.parametrize(
    ("text", "faulty"),
    [
        ("壞咗", True),
        ("開唔到機，冇反應", True),
        ("個喇叭冇聲", True),
        ("冇壞，唔想要", False),
        ("冇質量問題", False),
        ("You send wrong item.", True),
        ("seller give me the wrong size", True),
        ("I send wrong item back", False),
        ("you send wrong link", False),
        ("what if you send wrong item", False),
        ("the spacebar quit registering", True),
        ("I quit running", False),
    ],
)
def test_faults_in_cantonese_and_everyday_english(text, faulty):
    reason = read_reason(text, asked=True)
    assert bool(reason and reason.faulty) is faulty


@pytest.mark.parametrize(
    ("text", "ruled_out"),
    [
        ("it isn't broken, just slow", True),
        ("there's nothing wrong with it", True),
        ("东西没毛病", True),
        ("I dropped it and now it stalls", True),
        ("my phone died, so I don't need the case", True),
        ("it looks great but it stalls", False),
        ("it works fine for a minute and then stalls", False),
        ("扇叶转两圈就歇着", False),
    ],
)
def test_a_fault_that_is_ruled_out_differs_from_one_not_found(text, ruled_out):
    assert rules_out_fault(text) is ruled_out


def test_a_long_reason_is_cut():
    assert len(read_reason("太重了" * 500).text) == 120


def test_aspects():
    assert product_aspects("这把伞什么价，有哪些颜色") == {"price", "options"}
    assert order_aspects("which courier has it, and when will it arrive") == {"carrier", "arrival"}


@pytest.mark.parametrize(
    ("text", "arrived"),
    [("东西拿到了", True), ("it came today", True), ("显示签收了，可我没拿到", False), ("has it arrived?", False)],
)
def test_arrival(text, arrived):
    assert says_arrived(text) is arrived


def test_pointing_back():
    assert refers_back("上回说的那把伞")
    assert not refers_back("周五之前能到吗")
    assert refers_to_first("the order I originally asked about")
    assert not refers_to_first("第一个")
