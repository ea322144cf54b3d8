"""Everyday wording over many sorts of goods, with the near misses that must not be read the same way."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from memory.business.records import Item, Order, Product
from memory.clock import Clock
from nodes.language.slots import match_items, match_orders, match_swaps, product_aspects, read_reason

CLOCK = Clock(ZoneInfo("UTC"), lambda: datetime(2025, 3, 14, tzinfo=UTC))
TEES = [
    Product(sku=f"{colour}/{size}", product_id="tee", title="纯棉T恤 Tee", options={"颜色": colour, "尺码": size})
    for colour in ("白色", "黑色", "藏青")
    for size in ("S", "M", "L", "XL")
]


def parts(bought, mark):
    return [(one[0], *one[2:].split(mark)) for one in bought.split(" | ")]


def items(text, bought, *, asked=False):
    """The lines that go back, each with its number unless all of it does."""
    lines = [Item(sku=key, title=title, quantity=int(count), price=9) for key, title, count in parts(bought, "*")]
    held = {line.key: line.quantity for line in lines}
    match = match_items(text, lines, asked=asked)
    going = {pick.key: pick.quantity or held[pick.key] for pick in match.picks}
    if not going and (match.kept or match.everything or len(lines) == 1):
        going = {key: match.quantity or count for key, count in held.items()}
    going |= {pick.key: held[pick.key] - (pick.quantity or held[pick.key]) for pick in match.kept if pick.key in going}
    shown = (key if count == held[key] else f"{key}{count}" for key, count in sorted(going.items()) if count)
    return " ".join(shown) + "+" * match.more


def order(text, bought, *, listed=False):
    orders = [
        Order(order_id=f"D50{n}7", status=status, items=[Item(sku=key, title=title, quantity=1, price=9)])
        for n, (key, title, status) in enumerate(parts(bought, "/"))
    ]
    match = match_orders(text, orders, CLOCK, listed=[one.order_id for one in orders if listed])
    return " ".join(one.items[0].sku for one in match.orders)


def swap(text, _):
    owned = Item(sku="白色/M", title=TEES[1].title, options=TEES[1].options, quantity=1, price=9)
    return ",".join(choice.sku for one in match_swaps(text, [owned], {owned.key: TEES}) for choice in one.choices)


def reason(text, _):
    found = read_reason(text)
    return "" if found is None else "faulty" if found.faulty else "no fault"


READERS = {
    "items": items,
    "asked": partial(items, asked=True),
    "order": order,
    "listed": partial(order, listed=True),
    "swap": swap,
    "reason": reason,
    "product": lambda text, _: ",".join(sorted(product_aspects(text))),
}


def cases():
    for row in Path(__file__).with_name("colloquial.txt").read_text(encoding="utf-8").splitlines()[1:]:
        if row.startswith("["):
            reader, _, bought = row[1:].partition("]")
        else:
            yield reader, bought.strip(), *row.partition(" => ")[::2]


@pytest.mark.parametrize(("reader", "bought", "message", "expected"), list(cases()))
def test_what_is_read(reader, bought, message, expected):
    assert READERS[reader](message, bought) == expected


def test_an_even_list_has_no_middle():
    assert order("the middle one", "a=Kettle/paid | b=Tent/paid | c=Scarf/paid | d=Vase/paid", listed=True) == ""


@pytest.mark.parametrize("message", ["L还是XL", "L or XL", "L, 还是XL?"])
def test_a_choice_left_open_is_no_correction(message):
    assert swap(message, "") == "白色/L,白色/XL"
