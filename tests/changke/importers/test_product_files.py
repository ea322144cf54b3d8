"""Product files in the layouts of the selling platforms, and as shops keep them by hand. The rows are invented."""

from datetime import timedelta

import pytest

from changke.importers import BadRecords, ImportOptions, import_products
from memory.business.catalogue import product_of, products_like, variants_of
from memory.business.order_updates import Counts
from memory.business.records import Product
from tests.support.shop_records import CLOCK, NOW

SHOPIFY = """\
Title,URL handle,Description,Vendor,Type,Tags,Published on online store,Status,SKU,Option1 name,Option1 value,Price,Compare-at price,Cost per item,Inventory tracker,Inventory quantity,Continue selling when out of stock,Gift card,Fabric (product.metafields.shopify.fabric)
Rib beanie,beanie,<p>Warm &amp; light.</p>,Fjell,Hats,winter,TRUE,Active,B-S,Size,S,18.00,25.00,6.00,shopify,0,DENY,FALSE,merino
,beanie,,,,,,,B-M,,M,18.00,,6.00,,0,DENY,,
,beanie,,,,,,,B-L,,L,19.00,,6.00,shopify,-3,CONTINUE,,
,beanie,,,,,,,B-XL,,XL,19.00,,6.00,shopify,-1,DENY,,
Rib snood,snood,,Fjell,Hats,,TRUE,draft,N-S,Size,S,22.00,,,shopify,5,DENY,FALSE,
,snood,,,,,,,N-M,,M,22.00,,,shopify,5,DENY,,
"""  # noqa: E501
WOO = f"""\
ID,Type,SKU,Name,Published,Short description,Description,Date sale price ends,In stock?,Stock,Backorders allowed?,Weight (kg),Sale price,Regular price,Categories,Parent,Position,Attribute 1 name,Attribute 1 value(s),Attribute 1 visible,Attribute 2 name,Attribute 2 value(s),Attribute 2 visible
8,variation,,Tote - Red,1,,,,1,parent,0,,12,15,,id:9,1,Colour,Red,,,,
9,variable,,Tote,1,Roomy.,Sewn twice.\\nWashable.,,1,7,0,0.3,,,Bags,,0,Colour,"Red, Sand",1,Fabric,canvas,1
10,variation,,Tote - Sand,1,,,{NOW - timedelta(days=3):%Y-%m-%d} 23:59:59,0,,0,,12,15,,id:9,2,Colour,Sand,,,,
11,simple,,Strap,1,,,,backorder,'-2,notify,,,6,Bags,,0,Fabric,leather,1,Maker,Lot 4,0
12,simple,CLASP,Clasp,'-1,,,,1,,0,,,2,Bags,,0,,,,,,
"""  # noqa: E501
SIZES = "货号,品名,尺码,售价,库存\nQ7,半身裙,S,159,2\nQ7,半身裙,M,169,缺货\n"


@pytest.fixture
def stock(database, write):
    def stock(text, **options):
        stock.report = import_products(database, CLOCK, [write("p.csv", text)], ImportOptions(**options))
        with database.connection() as conn:
            rows = conn.execute("SELECT record FROM products").fetchall()
        return {row["record"]["sku"]: Product.model_validate(row["record"]) for row in rows}

    return stock


def test_shopifys_current_template(stock, database):
    found = stock(SHOPIFY)
    assert {sku for sku, product in found.items() if product.in_stock} == {"B-M", "B-L"}
    assert (found["B-XL"].stock, found["B-L"].price, found["B-L"].options) == (0, 19, {"Size": "L"})
    assert (found["B-L"].brand, found["B-L"].category, found["B-L"].description) == ("Fjell", "Hats", "Warm & light.")
    assert found["B-L"].attributes == {"Tags": "winter", "Fabric": "merino"}
    with database.connection() as conn:
        assert {product.family for product in products_like(conn, "rib snood")} == {"beanie"}


def test_a_later_file_publishes_a_draft_and_stops_counting_stock(stock):
    stock(SHOPIFY)
    found = stock(SHOPIFY.replace("draft", "active").replace("shopify,0,DENY", ",0,DENY"))
    assert (found["N-M"].in_stock, found["B-S"].stock) == (True, None)


def test_woocommerce(stock):
    found = stock(WOO)
    assert {sku: (p.title, p.price, p.stock, p.on_sale) for sku, p in found.items()} == {
        "id:9 Red": ("Tote", 12, 7, True),
        "id:9 Sand": ("Tote", 15, 0, True),
        "id:11": ("Strap", 6, None, True),
        "CLASP": ("Clasp", 2, None, False),
    }
    red, strap = found["id:9 Red"], found["id:11"]
    assert (red.options, red.category, red.description) == ({"Colour": "Red"}, "Bags", "Roomy.\nSewn twice.\nWashable.")
    assert red.attributes == {"Weight (kg)": "0.3", "Fabric": "canvas"}
    assert (strap.options, strap.attributes) == ({}, {"Fabric": "leather"})


def test_sizes_that_share_a_code_stay_apart(stock, database, write, load, orders):
    assert {sku: (p.family, p.price, p.stock) for sku, p in stock(SIZES).items()} == {
        "Q7 S": ("Q7", 159, 2),
        "Q7 M": ("Q7", 169, 0),
    }
    assert stock("货号,品名,尺码,库存\nQ7,半身裙,M,9\n")["Q7 M"].stock == 9
    assert stock.report.counts == Counts(updated=1)
    load(write("o.csv", "订单号,状态,货号,商品,规格,单价\nD1,已签收,Q7,春季新款半身裙,M,169\n"))
    order = orders()["D1"]
    with database.connection() as conn:
        assert product_of(order.lines[0], variants_of(conn, order)["Q7"]).sku == "Q7 M"


def test_two_products_with_one_sku_are_refused(stock):
    with pytest.raises(BadRecords, match='row 3, column "SKU": row 2 has the same SKU, "A1"'):
        stock("SKU,Name,Price\nA1,Cup,5\nA1,Jug,9\n")


def test_a_file_with_no_currency_takes_that_of_the_orders_whichever_comes_first(stock, write, load, orders):
    stock("SKU,Name,Price\nA1,Cup,5\n")
    load(write("o.csv", "Order,Status,Total,Currency\nD1,paid,9,CAD\n"))
    stock("SKU,Name,Price\nA2,Jug,9\n", currency="EUR")
    found = stock("SKU,Name,Price\nA2,Jug,8\nA3,Lid,2\nA4,Pan,$30\n")
    assert {sku: p.currency for sku, p in found.items()} == {"A1": "CAD", "A2": "EUR", "A3": "CAD", "A4": "CAD"}
    load(write("o.csv", "Order,Status,Total\nD2,paid,9\n"))
    assert orders()["D2"].currency == "CAD"


def test_a_line_with_no_sku_is_known_by_the_name_that_the_platform_gives_it(stock, database, write, load, orders):
    stock(SHOPIFY)
    load(write("o.csv", "order,status,item,price\nD1,paid,Rib beanie - L,19\nD1,paid,Rib beanie - spare bobble,2\n"))
    beanie, bobble = orders()["D1"].lines
    with database.connection() as conn:
        variants = variants_of(conn, orders()["D1"])
    assert (product_of(beanie, variants[beanie.key]).sku, variants[bobble.key]) == ("B-L", [])
