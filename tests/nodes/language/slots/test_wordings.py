from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from memory.business.records import Item, Order, Product
from memory.clock import Clock
from nodes.language.slots import match_items, match_orders, match_swaps, order_aspects, read_reason, refers_back

CLOCK = Clock(ZoneInfo("UTC"), lambda: datetime(2025, 3, 14, tzinfo=UTC))
TITLES = {
    "kettle": "电热水壶",
    "shoes": "跑步鞋",
    "bag": "Canvas Backpack",
    "mug": "陶瓷马克杯",
    "buds": "蓝牙耳机",
    "lamp": "Desk Lamp",
    "cable": "数据线",
    "tee": "纯棉T恤",
    "kb": "Mechanical Keyboard",
}
TEES = [
    Product(sku=code + size, product_id="tee", title=TITLES["tee"], options={"颜色": colour, "尺码": size})
    for code, colour in (("W", "白色"), ("B", "黑色"), ("N", "藏青"))
    for size in ("S", "M", "L", "XL")
]


def line(sku, quantity=1):
    return Item(sku=sku, title=TITLES[sku], quantity=quantity, price=9)


ORDERS = [Order(order_id=f"D50{n}7", status="delivered", items=[line(sku)]) for n, sku in enumerate(TITLES)]


def reason(text):
    found = read_reason(text)
    return "" if found is None else "faulty" if found.faulty else "no fault"


def order(text):
    match = match_orders(text, ORDERS, CLOCK)
    return "missed" if match.missed else ",".join(one.items[0].sku for one in match.orders)


def items(text):
    match = match_items(text, [line("mug", 4), line("cable", 3), line("lamp")])
    picks = [f"{pick.key}{pick.quantity or ''}" for pick in match.picks]
    kept = [f"keep:{pick.key}{pick.quantity or ''}" for pick in match.kept]
    return " ".join(picks + ["all"] * match.everything + kept)


def swap(text):
    owned = Item(sku="WM", title=TITLES["tee"], options={"颜色": "白色", "尺码": "M"}, quantity=1, price=9)
    return ",".join(choice.sku for one in match_swaps(text, [owned], {"WM": TEES}) for choice in one.choices)


READERS = {
    "[reason]": reason,
    "[order]": order,
    "[items]": items,
    "[swap]": swap,
    "[refers_back]": lambda text: "yes" * refers_back(text),
    "[aspects]": lambda text: ",".join(sorted(order_aspects(text))),
}


def cases():
    for row in Path(__file__).with_name("wordings.txt").read_text(encoding="utf-8").splitlines()[1:]:
        if row in READERS:
            reader = row
        else:
            yield reader, *row.partition(" => ")[::2]


@pytest.mark.parametrize(("reader", "message", "expected"), list(cases()))
def test_what_is_read(reader, message, expected):
    assert READERS[reader](message) == expected


def test_a_part_that_many_goods_have_does_not_leave_the_order_in_hand():
    assert match_orders("the zipper is stuck", ORDERS, CLOCK, current=ORDERS[0].order_id).orders == []
