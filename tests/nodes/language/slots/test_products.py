import pytest

from memory.business.records import Item, Product
from nodes.language.slots import match_items, match_products, match_swaps

TITLES = {
    "clear": "防摔硅胶手机壳",
    "leather": "复古真皮手机壳",
    "tote": "Linen Tote",
    "nuts": "盐焗腰果",
    "cup": "Tea Cup",
}
SHELF = [Product(sku=sku, title=title) for sku, title in TITLES.items()]
BOOTS = [
    Product(sku=f"B{size}", product_id="boots", title="雪地靴 Boots", options={"尺码": size}) for size in ("38", "39")
]
OWNED = Item(sku="B38", title=BOOTS[0].title, options=BOOTS[0].options, quantity=2, price=9)


@pytest.mark.parametrize(
    ("question", "skus"),
    [
        ("硅胶壳多少钱", ["clear"]),
        ("真皮壳还有吗", ["leather"]),
        ("防摔壳有几种颜色", ["clear"]),
        ("Would a tablet fit inside the tote?", ["tote"]),
        ("Does my camera fit in this linen tote", ["tote"]),
        ("楼下哪家有好吃的烧烤", []),
        ("When is the Asian Cup?", []),
    ],
)
def test_the_product_asked_about(question, skus):
    assert [product.sku for product in match_products(question, SHELF)] == skus


@pytest.mark.parametrize("message", ["我一直穿39码的鞋，这双靴子挤，换成39", "exchange 38 boots for 39"])
def test_a_size_is_neither_a_quantity_nor_a_second_swap(message):
    [swap] = match_swaps(message, [OWNED], {"B38": BOOTS})
    assert (swap.quantity, swap.choices) == (None, [BOOTS[1]])
    assert [pick.quantity for pick in match_items(message, [OWNED]).picks] == [None]
