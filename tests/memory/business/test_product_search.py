import pytest

from changke.demo import stock_demo_shop
from memory.business.catalogue import get_products, save_products, take_stock
from memory.business.listings import index_products
from memory.business.product_search import Need, find_products
from memory.business.records import Product
from memory.business.size_charts import find_chart, size_for
from memory.text.embeddings import NoEmbedder
from nodes.language.needs import read_measurements, read_need
from tests.support.shop_records import CLOCK


def product(name, title, price, description="", **fields):
    return Product(**{"sku": name, "product_id": name} | fields, title=title, price=price, description=description)


SHELF = [
    product("steel", "Steel Kettle", 40, "Boils a litre in three minutes. No timer.", brand="Orla", category="Kitchen"),
    product("glass", "玻璃电热水壶", 90, "可预约，保温八小时", brand="禾木", category="厨房电器"),
    product("merino", "Men's Merino Jumper", 80, sku="merino-grey", options={"Colour": "Grey"}),
    product("merino", "Men's Merino Jumper", 85, sku="merino-red", options={"Colour": "Red"}),
    product("cotton", "Crew Sweater", 45, "Soft and wool-free.", attributes={"Fabric": "cotton", "Machine wash": "no"}),
    product("knit", "女士羊毛衫", 120),
    product("tiny", "Kids' Sweater", 20, stock=0),
    product("r2", "Nimbo R2 Router", 30),
    product("r20", "Nimbo R20 Router", 60),
    product("r2pro", "Nimbo R2 Pro Router", 50),
    product("ax", "AX 300 路由器", 70),
    product("bag", "Laptop Backpack with charger", 55),
    product("small", "桌面加湿器", 99, "适用10-15平方米"),
    product("large", "落地加湿器", 299, "适用面积25~45㎡"),
    product("oat", "Oat Biscuits", 3, "Not suitable for nut allergy sufferers."),
    product("almond", "杏仁饼干", 4),
    product("plain", "Plain Biscuits", 2, "Contains no nuts."),
    product("lead", "Dog Lead", 12),
    product("draft", "Copper Kettle", 5, on_sale=False),
    product("shade", "Sun Hat", 15, "A wide brim that shades your face at the beach."),
]
WANTED = {
    "有水壶吗": {"steel", "glass"},
    "a kettle with a timer": {"glass"},
    "an Orla kettle": {"steel"},
    "水壶，禾木的不要": {"steel"},
    "something for the kitchen under 50": {"steel"},
    "a jumper but not wool": {"cotton"},
    "男士毛衣": {"merino", "cotton"},
    "a machine washable sweater": {"merino", "knit"},
    "a sweater under 30": set(),
    "R2多少钱": {"r2"},
    "the r2 pro router": {"r2pro"},
    "the R200 router": set(),
    "ax300": {"ax"},
    "do you sell laptops?": set(),
    "a charger": set(),
    "三十平的卧室想加湿": {"large"},
    "biscuits, I'm allergic to nuts": {"plain"},
    "a lead for my dog": {"lead"},
    "a red dog whistle": set(),
    "hello": set(),
    "'); -- \\ \x00 & | !": set(),
}


@pytest.fixture
def find(database):
    with database.transaction() as conn:
        save_products(conn, SHELF)

    def find(need, embedder=None, **options):
        with database.connection() as conn:
            need = read_need(need) if isinstance(need, str) else need
            return find_products(conn, embedder or NoEmbedder(), need, **options)

    return find


def families(matches):
    return [match.product.family for match in matches]


def test_needs_in_either_language_with_no_embeddings(find):
    assert {text: set(families(find(text))) for text in WANTED} == WANTED


def test_a_match_has_the_variants_that_suit_and_claims_no_more_than_the_catalogue(find):
    [match] = find("a red waterproof jumper")
    assert [variant.sku for variant in match.variants] == ["merino-red"]
    assert (match.why, match.unmet) == (("red", "jumper"), ("waterproof",))
    [match] = find(Need(query="jumper", attributes=("羊毛",), ruled_out=("red",), max_price=100))
    assert [variant.sku for variant in match.variants] == ["merino-grey"]
    assert find(Need(query="jumper", attributes=("waterproof",))) == []


def test_order_limits_and_follow_ups(find):
    assert families(find("the cheapest router", k=2)) == ["r2", "r2pro"]
    assert families(find(Need(brand="nimbo", sort="dearest"), k=1)) == ["r20"]
    assert families(find(Need(category="kitchen", min_price=50))) == ["glass"]
    assert families(find("which is best for 12 square metres?", among=["small", "large"])) == ["small", "large"]
    assert families(find("kids sweater", sold_out=True))[0] == "tiny"


def test_the_search_follows_the_catalogue(find, database):
    with database.transaction() as conn:
        save_products(conn, [product("lamp", "Desk Lamp", 9, stock=1)])
    assert families(find("台灯")) == ["lamp"]
    with database.transaction() as conn:
        take_stock(conn, "lamp", 1)
        save_products(conn, [product("leash", "Cat Harness", 12, sku="lead")])
    assert (find("台灯"), find("dog lead"), families(find("cat harness"))) == ([], [], ["leash"])


def test_the_best_is_found_behind_a_crowd(find, database):
    crowd = [product(f"a{number}", "Wool Scarf", 30 + number) for number in range(230)]
    with database.transaction() as conn:
        save_products(conn, [*crowd, product("silk", "Silk Scarf", 500), product("z", "Wool Scarf", 1)])
    for text, first in {"a scarf, no wool": "silk", "真丝围巾": "silk", "the cheapest scarf": "z"}.items():
        assert families(find(text))[0] == first


def test_listings_that_wait_are_filled_in_and_then_found_by_meaning(find, database, embedder):
    with database.transaction() as conn:
        conn.execute("UPDATE listings SET terms = DEFAULT, worded_as = DEFAULT, gist = DEFAULT")
    while index_products(database, embedder):
        pass
    assert families(find("海边遮阳", embedder)) == ["shade"]
    assert (find("海边遮阳"), find("a harmonica", embedder)) == ([], [])
    assert {text: set(families(find(text, embedder))) for text in WANTED} == WANTED


def test_the_demo_shop_can_advise(database):
    stock_demo_shop(database, CLOCK)
    with database.connection() as conn:
        assert families(find_products(conn, NoEmbedder(), read_need("an insulated bottle"))) == ["BOTTLE-STEEL"]
        for sku, body in {"COAT-M": "1米72，130斤", "SWEATER-M": "5'11\", 170 lbs"}.items():
            assert size_for(find_chart(conn, *get_products(conn, [sku])), read_measurements(body)) == ("L",)
