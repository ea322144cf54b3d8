"""Wishes for a variant, in a range with gaps, sold-out variants and prices of their own."""

import pytest

from memory.business.records import Item, Product
from nodes.language.slots import match_items, match_swaps


def family(title, names, rows):
    return [
        Product(sku=sku, title=title, options=dict(zip(names, values, strict=True)), price=price, stock=stock)
        for sku, *values, price, stock in rows
    ]


TENTS = family(
    "Dome Tent",
    ("colour", "porch", "windproof", "floor area"),
    [
        ("T-100", "green", "mesh", "yes", "4 sqm", "120.00", 5),
        ("T-101", "green", "none", "yes", "4 sqm", "101.50", 5),
        ("T-102", "green", "mesh", "no", "4 sqm", "110.00", 5),
        ("T-103", "orange", "mesh", "yes", "4 sqm", "125.00", 0),
        ("T-104", "orange", "none", "no", "6 sqm", "131.00", 5),
        ("T-105", "orange", "canvas", "yes", "9 sqm", "180.00", 5),
        ("T-106", "blue", "mesh", "yes", "6 sqm", "140.00", 5),
    ],
)
FANS = family(
    "落地风扇",
    ("颜色", "遥控", "功率"),
    [
        ("F-200", "白色", "有", "40W", "199.00", 5),
        ("F-201", "白色", "无", "40W", "159.00", 5),
        ("F-202", "黑色", "有", "40W", "209.00", 0),
        ("F-203", "黑色", "有", "60W", "269.00", 5),
        ("F-204", "灰色", "有", "40W", "205.00", 5),
        ("F-205", "白色", "有", "80W", "329.00", 5),
    ],
)
BOOTS = family("Rain Boots", ("size",), [(f"B-{size}0", str(size), "30.00", 5) for size in (6, 7, 11)])
RANGES = {variants[0].sku: variants for variants in (TENTS, FANS, BOOTS)}
TENT, FAN, BOOT = (
    Item(sku=one.sku, title=one.title, options=one.options, quantity=1, price=one.price) for one, *_ in RANGES.values()
)


def read(text, *lines):
    def told(swap):
        wanted = "unavailable" if swap.unavailable else ",".join(one.sku for one in swap.choices)
        instead = "".join(f" or {one.sku}" for one in swap.instead)
        return (
            f"already {swap.already}" if swap.already else wanted + instead + f" x{swap.quantity}" * bool(swap.quantity)
        )

    return "; ".join(map(told, match_swaps(text, lines, RANGES)))


@pytest.mark.parametrize(
    ("line", "text", "expected"),
    [
        (TENT, "swap it for one without a porch", "T-101"),
        (TENT, "I'd like the one that isn't windproof", "T-102"),
        (TENT, "same tent, no mesh", "T-101"),
        (TENT, "you listed orange / none / no / 6 sqm, so that please", "T-104"),
        (TENT, "could it be T-106 by any chance", "T-106"),
        (TENT, "make it the $101.50 one", "T-101"),
        (TENT, "swap it for orange", "T-103 or T-105 or T-104"),
        (TENT, "swap it for orange, same porch", "T-103"),
        (TENT, "swap it for blue, everything else unchanged", "unavailable"),
        (TENT, "swap it for the cheapest orange one", "T-104"),
        (TENT, "swap it for any one in orange", "T-105"),
        (TENT, "swap it for orange. If that's sold out, blue", "T-106"),
        (TENT, "swap it for blue, otherwise orange", "T-106"),
        (TENT, "swap it for 6 sqm if it's not a bother, in orange", "T-104"),
        (TENT, "swap it for orange, the price doesn't matter", "T-103 or T-105 or T-104"),
        (TENT, "swap it for 6 sqm, purple if possible", "T-106"),
        (TENT, "swap it for the largest floor area", "T-105"),
        (TENT, "I need more floor area, same porch", "T-106"),
        (TENT, "I need less floor area", "unavailable"),
        (TENT, "swap it for a different colour, same porch", "T-103 or T-106"),
        (TENT, "swap the green tent for the exact same, unused", "T-100"),
        (TENT, "I'd like blue with the mesh porch", "T-106"),
        (TENT, "exchange it, but not the same one", ""),
        (FAN, "换个不带遥控的", "F-201"),
        (FAN, "就要 白色 / 无 / 40W 那个", "F-201"),
        (FAN, "换成269元的那款", "F-203"),
        (FAN, "换黑色", "F-202 or F-203"),
        (FAN, "换黑色，功率不变", "F-202"),
        (FAN, "换黑色，没货的话就灰色", "F-204"),
        (FAN, "换成黑色，如果没有就换灰色", "F-204"),
        (FAN, "换功率最大的", "F-205"),
        (FAN, "换个别的颜色", "F-202,F-204"),
        (FAN, "换成带遥控的里面最便宜的", "already cheapest"),
        (BOOT, "swap for an 11", "B-110"),
        (BOOT, "exchange for a 9", "unavailable"),
    ],
)
def test_the_variant_that_is_meant(line, text, expected):
    assert read(text, line) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("switch the tent and the fan to the cheapest", "T-101; F-201"),
        ("帐篷和风扇两个都换成最贵的", "T-105; F-205"),
        ("blue for the tent, and grey for the fan", "T-106; F-204"),
        ("tent for canvas, fan for grey. If there is no such tent, then blue", "T-105; F-204"),
        ("全部换成最便宜的", "T-101; F-201; already cheapest"),
        ("everything to the priciest, but the tent keeps the same colour", "already dearest; F-205; already dearest"),
        ("move every item to its cheapest version, except the boots", "T-101; F-201"),
        ("tent to orange and the fan to grey. If there is no such tent, then blue", "T-106; F-204"),
    ],
)
def test_several_lines_at_once(text, expected):
    assert read(text, TENT, FAN, BOOT) == expected


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("帐篷和风扇两个都退", ["T-100", "F-200"]),
        ("send back the fan I bought with the tent", ["F-200"]),
        ("跟帐篷一起买的风扇退了", ["F-200"]),
    ],
)
def test_goods_in_a_list_or_beside_others(text, keys):
    picks = match_items(text, [TENT, FAN, BOOT]).picks
    assert [(pick.key, pick.quantity) for pick in picks] == [(key, None) for key in keys]


@pytest.mark.parametrize(
    ("text", "keys"), [("return the shoes", ["court"]), ("return all the shoes", ["B-60", "court"])]
)
def test_a_family_name_means_the_goods_that_are_called_so(text, keys):
    lines = [BOOT, Item(sku="court", title="Tennis Shoes", quantity=1, price=9)]
    assert [pick.key for pick in match_items(text, lines).picks] == keys
