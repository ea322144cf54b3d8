import pytest

from memory.business.records import Item, Product
from nodes.language.slots import (
    ItemMatch,
    Pick,
    match_items,
    match_products,
    match_swaps,
    match_variants,
    name_variants,
)

SWEATERS = [
    Product(sku=f"{code}-{size}", product_id="knit", title="羊毛衫", options={"颜色": colour, "尺码": size})
    for code, colour in (("R", "红色"), ("G", "灰色"))
    for size in ("S", "M", "L", "XL")
]
PANS = [Product(sku=f"P{size}", title="Frying Pan", options={"width": f"{size} cm"}) for size in (24, 28)]
CATALOGUE = {product.sku: product for product in SWEATERS + PANS}


def line(sku, quantity=1):
    return Item(sku=sku, title=CATALOGUE[sku].title, options=CATALOGUE[sku].options, quantity=quantity, price=20)


LINES = [line("R-M"), line("G-L"), line("P24", 3)]
VARIANTS = {"R-M": SWEATERS, "G-L": SWEATERS, "P24": PANS}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("毛衣", ItemMatch(ambiguous=LINES[:2])),
        ("灰的毛衣和两个锅", ItemMatch([Pick("G-L"), Pick("P24", 2)])),
        ("the sweater (color red, size M)", ItemMatch([Pick("R-M")])),
        ("both sweaters", ItemMatch([Pick("R-M"), Pick("G-L")])),
        ("the pan and the pan", ItemMatch([Pick("P24", 2)])),
        ("the pan is warped, so take the pan back", ItemMatch([Pick("P24")])),
        ("锅买了三个", ItemMatch([Pick("P24")])),
        ("平底锅三个里退一个", ItemMatch([Pick("P24", 1)])),
        ("one of the pans as well", ItemMatch([Pick("P24", 1)], adds=True)),
        ("退500个锅", ItemMatch([Pick("P24", 500)])),
        ("除了锅都退", ItemMatch(everything=True, kept=[Pick("P24")])),
        ("红毛衣和锅留着，其他退", ItemMatch(everything=True, kept=[Pick("R-M"), Pick("P24")])),
        ("退红的留灰的", ItemMatch([Pick("R-M")], kept=[Pick("G-L")])),
        ("整单退", ItemMatch(everything=True)),
        ("只退两个", ItemMatch(quantity=2)),
        ("用了5天，花了30块钱", ItemMatch()),
    ],
)
def test_items(text, expected):
    assert match_items(text, LINES) == expected


def test_bare_numbers_count_only_as_an_answer():
    assert match_items("1和3", LINES, asked=True).picks == [Pick("R-M"), Pick("P24")]
    assert match_items("1和3", LINES) == ItemMatch()
    assert match_items("2", LINES[2:], asked=True).quantity == 2


@pytest.mark.parametrize(
    ("text", "skus"),
    [
        ("grey", ["G-M"]),
        ("M紧了换XL", ["R-XL"]),
        ("I'm after a large", ["R-L"]),
        ("the one with color gray, size S", ["G-S"]),
        ("不要红的，要灰的", ["G-M"]),
        ("one size down", ["R-S"]),
        ("换件新的", ["R-M"]),
        ("it's too small", []),
    ],
)
def test_variants(text, skus):
    assert [one.sku for one in match_variants(text, SWEATERS, LINES[0].options)] == skus


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("红色的毛衣换成灰色，锅换28厘米的", [("R-M", ["G-M"], False), ("P24", ["P28"], False)]),
        ("红毛衣换L，灰的换大一码", [("R-M", ["R-L"], False), ("G-L", ["G-XL"], False)]),
        ("swap the red sweater for a purple one", [("R-M", [], True)]),
        ("I'd like to exchange the pan", [("P24", [], False)]),
        ("毛衣换XL", []),
    ],
)
def test_swaps(text, expected):
    swaps = match_swaps(text, LINES, VARIANTS)
    assert [(swap.key, [one.sku for one in swap.choices], swap.unavailable) for swap in swaps] == expected


def test_a_repeated_option_makes_one_swap():
    assert [swap.key for swap in match_swaps("L " * 4000, LINES, VARIANTS)] == ["G-L"]


def test_products_are_found_by_any_name_or_by_sku():
    catalogue = list(CATALOGUE.values())
    assert match_products("how much is the skillet", catalogue) == PANS
    assert match_products("g-xl p28 有货吗", PANS) == PANS[1:]
    assert match_products("有沙发吗", catalogue) == []
    assert "羊毛衫" in name_variants("any jumpers?")


PRICED = [Item(sku="tent", title="Tent", quantity=1, price=90), Item(sku="mat", title="Mat", quantity=2, price=9)]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("the pricier one", ["tent"]),
        ("便宜的那个退了，不好用", ["mat"]),
        ("贵的那个留着", []),
        ("swap it for the cheaper one", []),
        ("太贵了", []),
    ],
)
def test_a_line_is_named_by_its_price(text, keys):
    assert [pick.key for pick in match_items(text, PRICED).picks] == keys


def test_both_may_be_the_units_of_one_line():
    assert match_items("both of them", PRICED) == ItemMatch(everything=True, quantity=2)
    assert match_items("both of them", PRICED, asked=True) == ItemMatch(everything=True)
