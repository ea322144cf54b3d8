import pytest

from changke.importers import BadRecords, import_customers, import_products, push_records
from memory.business.catalogue import get_products
from memory.business.order_updates import Counts
from memory.customer.facts import NewFact, current_facts, remember
from tests.support.shop_records import CLOCK, NOW

SOCKS = "货号,商品名称,颜色,尺码,售价(元),库存,是否可退\nSOCK-1,羊毛袜,米白,均码,29.9,40,否\n"
SHOPIFY = """\
Handle,Title,Body (HTML),Option1 Name,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Image Src
apron,Linen apron,<p>Washes at <b>40°</b>.</p>,Size,S,APR-S,3,30.00,a.jpg
apron,,,,L,APR-L,0,32.00,
apron,,,,,,,,b.jpg
whisk,Whisk,,Title,Default Title,,9,6.00,
"""


def products(database, *skus):
    with database.connection() as conn:
        return get_products(conn, skus)


def profile(database, user_id):
    with database.connection() as conn:
        return {fact.key: (fact.value, fact.source) for fact in current_facts(conn, user_id)}


def test_a_product_sheet_updates_only_what_it_says(database, write):
    assert import_products(database, CLOCK, [write("p.csv", SOCKS, "gbk")]).counts == Counts(added=1)
    restock = [{"sku": "SOCK-1", "title": "羊毛袜", "stock": 0}]
    assert push_records(database, CLOCK, "products", restock).counts == Counts(updated=1)
    assert push_records(database, CLOCK, "products", restock).counts == Counts(unchanged=1)
    [socks] = products(database, "SOCK-1")
    assert (str(socks.price), socks.stock, socks.returnable) == ("29.90", 0, False)
    assert socks.options == {"颜色": "米白", "尺码": "均码"}


def test_shopifys_variants_share_their_first_row(database, write):
    assert import_products(database, CLOCK, [write("p.csv", SHOPIFY)]).counts == Counts(added=3)
    large, whisk = products(database, "APR-L", "whisk")
    assert (large.title, large.options, large.description) == ("Linen apron", {"Size": "L"}, "Washes at 40°.")
    assert (large.family, large.stock, whisk.options) == ("apron", 0, {})


def test_without_a_sku_column_a_variant_goes_by_its_name(database, write):
    import_products(database, CLOCK, [write("p.csv", "品名,颜色,价格\n羊毛袜,米白,29.9\n羊毛袜,藏青,29.9\n")])
    assert [product.family for product in products(database, "羊毛袜 米白", "羊毛袜 藏青")] == ["羊毛袜", "羊毛袜"]


def test_an_unclear_yes_or_no_is_refused(database, write):
    with pytest.raises(BadRecords, match='row 2, column "是否可退"'):
        import_products(database, CLOCK, [write("p.csv", SOCKS.replace(",否", ",看情况"))])


def test_customers_become_facts_that_yield_to_their_own_words(database, write):
    sheet = write("c.csv", "会员ID,姓名,会员等级,手机号,收货地址\nm1,林雨,金卡,'13700001111,\n")
    assert import_customers(database, CLOCK, [sheet]).counts == Counts(added=1)
    with database.connection() as conn:
        said = NewFact(key="phone", value="13700002222", memory_type="profile", source="stated")
        remember(conn, "m1", "s", [said], NOW)
    assert import_customers(database, CLOCK, [sheet]).counts == Counts(unchanged=1)
    assert push_records(database, CLOCK, "customers", [{"user_id": "m1", "level": "钻石"}]).counts == Counts(updated=1)
    assert profile(database, "m1") == {
        "name": ("林雨", "imported"),
        "level": ("钻石", "imported"),
        "phone": ("13700002222", "stated"),
    }


def test_shopifys_customers_go_by_email_as_its_orders_do(database, write):
    sheet = "Customer ID,First Name,Last Name,Email,Accepts Email Marketing\n'77001,Ada,Finch,ada@example.org,no\n"
    import_customers(database, CLOCK, [write("c.csv", sheet)])
    assert profile(database, "ada@example.org")["name"] == ("Ada Finch", "imported")


def test_other_columns_are_attributes_but_the_shops_own_figures_are_not(database, write):
    sheet = (
        "SKU,Name,Brand,Category,Link,Material,Cost per item,供应商,进货价\n"
        "K1,Kettle,Osk,Kitchen,https://example.com/k1,steel,9.10,宏达厂,8\n"
        "K2,Whisk,,,javascript:alert(1),,1,,\n"
    )
    report = import_products(database, CLOCK, [write("p.csv", sheet)])
    kettle, whisk = products(database, "K1", "K2")
    assert (kettle.brand, kettle.category, kettle.url) == ("Osk", "Kitchen", "https://example.com/k1")
    assert (kettle.attributes, whisk.attributes, whisk.url) == ({"Material": "steel"}, {}, None)
    assert "links" in report.warnings[0]
