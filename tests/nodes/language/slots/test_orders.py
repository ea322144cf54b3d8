from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory.business.records import Item, Order
from memory.clock import Clock
from nodes.language.slots import OrderMatch, match_orders, order_ids, return_tracking_number

NOW = datetime(2025, 3, 14, 12, tzinfo=UTC)  # a Friday
CLOCK = Clock(ZoneInfo("Asia/Shanghai"), lambda: NOW)


def order(order_id, title, days_ago, status="delivered", price=40, **options):
    item = Item(title=title, options=options, quantity=1, price=price)
    placed = NOW - timedelta(days_ago)
    return Order(
        order_id=order_id, status=status, items=[item], placed_at=placed, tracking_number=f"YT77{order_id[-4:]}00"
    )


ORDERS = [
    order("D20257101", "折叠雨伞", 1, "paid", 颜色="黄色"),
    order("D20257202", "长柄雨伞", 3, "shipped", price=75, 颜色="黑色"),
    order("D20257303", "Bamboo Cutting Board", 8),
    order("D20257404", "2025新款静音无线鼠标办公笔记本电脑通用充电鼠标", 22),
    order("#7505", "Oak Shoehorn", 40),
    order("D20257606", "Slim Laptop", 60),
]


def found(text, **context):
    match = match_orders(text, ORDERS, CLOCK, **context)
    return [ORDERS.index(one) for one in match.orders], match.by


@pytest.mark.parametrize(
    ("text", "indexes", "by"),
    [
        ("查下ｄ２０２５ ７２０２", [1], "id"),
        ("order 7505 please", [4], "id"),
        ("YT77730300", [2], "id"),
        ("不是D20257101，是D20257202", [1], "id"),
        ("尾号7404那单", [3], "digits"),
        ("雨傘到哪了", [0, 1], "product"),
        ("长柄的伞", [1], "product"),
        ("黄色的雨伞", [0], "product"),
        ("那个鼠彪想退", [3], "product"),
        ("shubiao", [3], "product"),
        ("my umbrela", [0, 1], "product"),
        ("菜板发了吗", [2], "product"),
        ("the shoehorns", [4], "product"),
        ("not the laptop, the mouse", [3], "product"),
        ("昨天买的鼠标", [3], "product"),
        ("昨天买的雨伞", [0], "product"),
        ("不是要退鼠标，是问物流", [3], "product"),
        ("75块那单", [1], "product"),
        ("上周四下的单", [2], "day"),
        ("what I ordered on Feb 20", [3], "day"),
        ("the order from 3 days ago", [1], "day"),
        ("没发货的那个", [0], "status"),
        ("my most recent order", [0], "recency"),
    ],
)
def test_finds_the_order(text, indexes, by):
    assert found(text) == (indexes, by)


@pytest.mark.parametrize(
    "text",
    [
        "今天心情挺好",
        "今晚我的快递能到吗",
        "it won't pair with my laptop",
        "I paid 7505 dollars",
        "我在办公",
        "黄色的更好看",
        "",
    ],
)
def test_passing_words_point_at_nothing(text):
    assert match_orders(text, ORDERS, CLOCK) == OrderMatch()


@pytest.mark.parametrize(("text", "index"), [("2", 0), ("最后一个", 1), ("the first one", 2), ("202", 1)])
def test_an_answer_picks_from_the_list(text, index):
    assert found(text, listed=["D20257303", "D20257101", "D20257202"])[0] == [index]


def test_the_other_one_leaves_out_the_current_order():
    assert found("是另一单", current="D20257101") == ([1, 2, 3, 4, 5], "other")


@pytest.mark.parametrize("text", ["把洗衣机退了，退掉洗衣机", "昨天买的沙发", "ending in 8888", "前天下的单"])
def test_what_they_never_bought_is_missed(text):
    assert match_orders(text, ORDERS, CLOCK) == OrderMatch(missed=True)


def test_a_strangers_id_is_not_replaced_by_a_guess():
    assert match_orders("D20259999 的雨伞", ORDERS, CLOCK) == OrderMatch(unknown_id="D20259999")


def test_ids_are_told_from_other_numbers():
    assert order_ids("＃Ｋ５５１２０９８, order 2044 and 303-7654321-7654321") == [
        "#K5512098",
        "2044",
        "303-7654321-7654321",
    ]
    assert order_ids("电话15912345678，30000毫安，Apt #2210, OR 97201-4410, 2025-03-01") == []


def test_a_tracking_number_is_neither_a_phone_nor_the_order():
    assert (
        return_tracking_number("D20257101寄回了，韵达 4312345678901，电话15912345678", ["D20257101"]) == "4312345678901"
    )
    assert return_tracking_number("D20257101 15912345678", ["D20257101"]) is None
