"""Exports in the layouts of the selling platforms. The rows are invented."""

from datetime import datetime
from decimal import Decimal

import pytest

from memory.business.order_updates import Counts

TAOBAO_ORDERS = """\
订单编号,买家会员名,买家应付货款,买家应付邮费,买家实际支付金额,订单状态,收货地址 ,联系电话 ,联系手机,订单创建时间,宝贝标题 ,宝贝种类 ,物流单号 ,宝贝总数量,修改后的收货地址,退款金额
="41880000000000011",山风,150.00,8.00,158.00,交易成功,福建省 厦门市 思明区 海韵路5号,,'13700001111,2026-03-04 09:15:00,"白茶饼，茶针",2,No:7788001,3,,0.00
="41880000000000012",晚舟,90.00,0.00,0.00,等待买家付款,旧街1号,0592-5550100,,2026-03-05 20:00:00,白茶饼,1,,2,新街2号,0.00
="41880000000000013",晚舟,45.00,0.00,45.00,交易关闭,旧街1号,,,2026-03-06 20:00:00,白茶饼,1,,1,,45.00
"""  # noqa: E501
TAOBAO_ITEMS = """\
订单编号,标题,价格,购买数量,商品属性,订单状态,商家编码
="41880000000000011",白茶饼,70.00,2,年份：2019;净含量：100克,交易成功,TEA-19,
="41880000000000011",茶针,20.00,1,null,交易成功,PICK,
"""
DOUYIN = """\
主订单编号,子订单编号,选购商品,商品规格,商品数量,订单应付金额,运费,收件人,详细地址,订单完成时间,订单状态,售后状态
"\t6911112222333344441","\t6911112222333344442",山楂条,500g,2,30.00,0.00,##x1,##x2,2026-04-09 08:00:00,已完成,-
"\t6911112222333344441","\t6911112222333344443",柿饼,1盒,1,30.00,0.00,##x1,##x2,2026-04-09 08:00:00,已完成,退款成功
"\t6911112222333344451","\t6911112222333344451",柿饼,1盒,3,96.00,6.00,王*,某某路***,-,已关闭,退款成功
"""
SHOPIFY = """\
Name,Email,Financial Status,Fulfillment Status,Currency,Shipping,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Shipping Address1,Shipping City,Shipping Zip,Shipping Province,Cancelled at,Refunded Amount,Id
#2301,ada@example.org,partially_refunded,fulfilled,GBP,4.00,46.00,2026-02-01 08:00:00 +0000,1,Apron,30.00,9 Kiln Lane,Leeds,LS1 4AB,,,6.00,5.5E+12
#2301,ada@example.org,,,,,,2026-02-01 08:00:00 +0000,2,Whisk,6.00,,,,,,,
#2302,bo@example.org,pending,unfulfilled,GBP,0.00,30.00,2026-02-02 08:00:00 +0000,1,Apron,30.00,2 Elm St,Salem,'01970,MA,,0.00,
#2303,bo@example.org,paid,unfulfilled,GBP,0.00,30.00,2026-02-02 09:00:00 +0000,1,Apron,30.00,,,,,,0.00,
#2304,bo@example.org,refunded,unfulfilled,GBP,0.00,30.00,2026-02-02 09:00:00 +0000,1,Apron,30.00,,,,,2026-02-03 09:00:00 +0000,30.00,
"""  # noqa: E501


def lines(order):
    return [(item.title, item.quantity, str(item.price), item.price_guessed) for item in order.items]


def test_taobaos_order_file_alone(write, load, orders):
    load(write("orders.csv", TAOBAO_ORDERS, "gbk"))
    done, unpaid, closed = (orders()[f"4188000000000001{n}"] for n in (1, 2, 3))
    assert (done.user_id, done.status, done.paid, done.shipping_fee) == ("山风", "delivered", 158, 8)
    assert (done.phone, done.tracking_number) == ("13700001111", "7788001")
    assert done.placed_at == datetime.fromisoformat("2026-03-04T09:15+08:00")
    assert lines(done) == [("白茶饼", 1, "75.00", True), ("茶针", 1, "75.00", True)]
    assert (unpaid.status, unpaid.address, unpaid.phone) == ("unpaid", "新街2号", "0592-5550100")
    assert lines(unpaid) == [("白茶饼", 2, "45.00", True)]
    assert (closed.status, closed.refunded) == ("refunded", 45)


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("step", [1, -1])
def test_taobaos_two_files_join_however_they_come(write, load, orders, step, together):
    files = [write("orders.csv", TAOBAO_ORDERS, "gbk"), write("items.csv", TAOBAO_ITEMS, "gbk")][::step]
    for paths in [files] if together else [[file] for file in files]:
        report = load(*paths)
    order = orders()["41880000000000011"]
    assert (order.user_id, order.paid, report.warnings) == ("山风", 158, [])
    assert lines(order) == [("白茶饼", 2, "70.00", False), ("茶针", 1, "20.00", False)]
    assert [item.options for item in order.items] == [{"年份": "2019", "净含量": "100克"}, {}]
    assert load(*files).counts == Counts(unchanged=4)


def test_douyin_adds_up_sub_orders_and_names_no_buyer(write, load, orders):
    report = load(write("douyin.csv", DOUYIN, "utf-8-sig"))
    split, refunded = orders()["6911112222333344441"], orders()["6911112222333344451"]
    assert (split.status, split.paid, split.refunded) == ("delivered", 60, 30)
    assert lines(split) == [("山楂条", 2, "15.00", False), ("柿饼", 1, "30.00", False)]
    assert (refunded.status, refunded.paid, lines(refunded)) == ("refunded", 96, [("柿饼", 3, "30.00", False)])
    assert {(order.user_id, order.recipient, order.address) for order in (split, refunded)} == {(None, None, None)}
    assert "no buyer is named for 2" in report.warnings[0]


def test_a_later_file_names_the_owner(write, load, orders):
    load(write("douyin.csv", DOUYIN))
    load(write("owners.csv", "订单号,抖音号\n6911112222333344441,dy_88\n"), user_column="抖音号")
    order = orders()["6911112222333344441"]
    assert (order.user_id, order.status, len(order.items)) == ("dy_88", "delivered", 2)


def test_shopify(write, load, orders):
    load(write("orders_export.csv", SHOPIFY))
    statuses = {order_id: order.status for order_id, order in orders().items()}
    assert statuses == {"#2301": "shipped", "#2302": "unpaid", "#2303": "paid", "#2304": "cancelled"}
    order = orders()["#2301"]
    assert (order.user_id, order.currency, order.paid, order.refunded) == ("ada@example.org", "GBP", 46, 6)
    assert lines(order) == [("Apron", 1, "30.00", False), ("Whisk", 2, "6.00", False)]
    assert orders()["#2302"].address == "2 Elm St, Salem, MA 01970"


def test_jd_repeats_the_total_on_each_row(write, load, orders):
    head = "订单号,商品名称,订购数量,京东价,订单金额,余额支付,应付金额,订单状态,下单帐号,运费金额\n"
    rows = "".join(f"5520,{item},100.00,10.00,86.00,等待出库,jd_9,6.00\n" for item in ("台历,2,20.00", "钢笔,1,60.00"))
    load(write("jd.csv", head + rows, "gbk"))
    order = orders()["5520"]
    assert (order.user_id, order.status, order.paid, order.shipping_fee) == ("jd_9", "paid", 96, 6)


def test_pinduoduo_ends_with_notes(write, load, orders):
    head = "商品,订单号,订单状态,商品数量(件),商品总价(元),邮费(元),用户实付金额(元),省,市,区,详细地址\n"
    row = '竹筷,260501-1122,"已发货，待收货",4,20.00,0.00,18.50,上海市,上海市,闵行区,莘松路6号\n'
    load(write("pdd.csv", f"{head}{row}#共1条\n#导出完毕\n"))
    [order] = orders().values()
    assert (order.status, order.paid, order.address) == ("shipped", Decimal("18.50"), "上海市闵行区莘松路6号")


def test_a_file_without_statuses_waits_for_the_one_that_has_them(write, load, orders):
    items = write("items.csv", "主订单编号,商品标题,商品价格,物流单号\n41880000000000012,白茶饼,50.00,ZT5\n")
    load(items, write("orders.csv", TAOBAO_ORDERS))
    order = orders()["41880000000000012"]
    assert (order.status, order.tracking_number, lines(order)) == ("unpaid", "ZT5", [("白茶饼", 1, "50.00", False)])


TAOBAO_TOTALS = """\
订单编号,买家会员名,订单状态,买家应付货款,买家应付邮费,买家实付金额,退款金额
418871,山风,{status},110.00,9.00,119.00,0.00
"""
TAOBAO_SUB_ORDERS = """\
子订单编号,主订单编号,商品标题,商品价格,购买数量,订单状态,买家应付货款,买家实付金额,退款状态,退款金额
418872,418871,白茶饼,70.00,1,交易成功,55.00,55.00,没有申请退款,无退款申请
418873,418871,茶罐,55.00,1,{second}
"""


@pytest.mark.parametrize("status", ["交易成功", "卖家已发货，等待买家确认"])
@pytest.mark.parametrize("step", [1, -1])
def test_taobaos_items_never_replace_the_orders_total(write, load, orders, step, status):
    items = TAOBAO_SUB_ORDERS.format(second="交易成功,55.00,55.00,没有申请退款,无退款申请")
    for text in [TAOBAO_TOTALS.format(status=status), items][::step]:
        load(write("taobao.csv", text))
    order = orders()["418871"]
    assert (order.status, order.paid, order.shipping_fee, order.unsettled) == ("delivered", 119, 9, None)
    assert [item.net_of(1) for item in order.items] == [55, 55]


@pytest.mark.parametrize("still_paid", ["55.00", "0.00"])
def test_one_refunded_sub_order_leaves_the_other_open(write, load, orders, still_paid):
    load(write("items.csv", TAOBAO_SUB_ORDERS.format(second=f"交易关闭,55.00,{still_paid},退款成功,55.00")))
    order = orders()["418871"]
    assert (order.status, order.total_paid, order.refunded) == ("delivered", 110, 55)


def test_taobaos_order_file_cannot_lift_what_its_items_file_marked(write, load, orders):
    load(
        write("items.csv", TAOBAO_SUB_ORDERS.format(second="交易成功,55.00,55.00,买家已经申请退款，等待卖家同意,55.00"))
    )
    load(write("orders.csv", TAOBAO_TOTALS.format(status="交易成功")))
    assert (orders()["418871"].unsettled, orders()["418871"].refunded) == ("refund_under_way", 0)


def test_a_sub_order_that_has_not_left_is_unshipped(write, load, orders):
    load(write("items.csv", TAOBAO_SUB_ORDERS.format(second="买家已付款，等待卖家发货,55.00,55.00,没有申请退款,")))
    order = orders()["418871"]
    assert (order.status, [item.unshipped for item in order.items]) == ("shipped", [0, 1])


@pytest.mark.parametrize(
    ("status", "after_sales", "expected"),
    [
        ("已收货", "无售后或售后取消", ("delivered", None)),
        ("已取消，退款成功", "退款成功", ("refunded", None)),
        ("未成团，退款成功", "", ("refunded", None)),
        ("未发货，退款中", "售后处理中", ("paid", "refund_under_way")),
        ("已收货", "退款成功", ("delivered", "part_refunded")),
        ("(删除)等待确认收货", "", ("cancelled", None)),
    ],
)
def test_compound_statuses(write, load, orders, status, after_sales, expected):
    head = "商品,订单号,订单状态,商品总价(元),邮费(元),店铺优惠折扣(元),用户实付金额(元),售后状态\n"
    load(write("pdd.csv", f"{head}蒲扇,260501-77,{status},20.00,3.00,3.00,20.00,{after_sales}\n"))
    order = orders()["260501-77"]
    assert ((order.status, order.unsettled), order.paid) == (expected, 20)


SHOPIFY_IN_FULL = """\
Name,Email,Financial Status,Fulfillment Status,Subtotal,Shipping,Taxes,Total,Discount Amount,Outstanding Balance,Lineitem quantity,Lineitem name,Lineitem price,Lineitem fulfillment status,Lineitem discount
#1,ada@example.org,paid,partial,36.00,4.00,3.00,43.00,6.00,0.00,1,Apron,30.00,fulfilled,0.00
#1,ada@example.org,,,,,,,,,2,Whisk,6.00,pending,6.00
#2,ada@example.org,paid,fulfilled,33.00,0.00,0.00,33.00,0.00,0.00,1,Apron,30.00,fulfilled,0.00
#2,ada@example.org,,,,,,,,,1,Tip,3.00,pending,0.00
#3,ada@example.org,paid,on_hold,30.00,4.00,0.00,30.00,4.00,0.00,1,Apron,30.00,pending,0.00
#4,ada@example.org,partially_paid,unfulfilled,30.00,4.00,0.00,34.00,0.00,24.00,1,Apron,30.00,pending,0.00
#5,ada@example.org,paid,unfulfilled,30.00,0.00,0.00,30.00,0.00,-6.00,1,Apron,30.00,pending,0.00
"""  # noqa: E501


def test_shopifys_lines_and_balances(write, load, orders):
    load(write("orders_export.csv", SHOPIFY_IN_FULL))
    stored = orders()
    assert {key: (o.status, o.paid, o.shipping_fee, o.unsettled) for key, o in stored.items()} == {
        "#1": ("shipped", 43, 4, None),
        "#2": ("shipped", 33, 0, None),
        "#3": ("paid", 30, 0, None),
        "#4": ("paid", 10, 4, "part_paid"),
        "#5": ("paid", 30, 0, "refund_under_way"),
    }
    assert [(item.discount, item.unshipped) for item in stored["#1"].items] == [(0, 0), (6, 2)]
    assert [item.unshipped for item in stored["#2"].items] == [0, 0]


WOOCOMMERCE = """\
Order Number,Order Status,Email (Billing),First Name (Shipping),Last Name (Shipping),Address 1&2 (Shipping),City (Shipping),Postcode (Shipping),Payment Method Title,Cart Discount Amount,Order Shipping Amount,Order Refund Amount,Order Total Amount,Item Name,Quantity (- Refund),Item Cost
71,Completed,ada@example.org,Ada,Byrne,9 Kiln Lane,Leeds,LS1 4AB,Card,4.20,4,0,41.80,Apron,1,27
71,Completed,ada@example.org,Ada,Byrne,9 Kiln Lane,Leeds,LS1 4AB,Card,4.20,4,0,41.80,Whisk,2,5.40
72,On hold,bo@example.org,,,,,,Direct bank transfer,0,4,0,34,Apron,1,30
73,Processing,bo@example.org,,,,,,Cash on delivery,0,4,0,34,Apron,1,30
74,Failed,bo@example.org,,,,,,Card,0,4,0,34,Apron,1,30
75,Completed,bo@example.org,,,,,,Card,0,0,30,36,Apron,0,30
75,Completed,bo@example.org,,,,,,Card,0,0,30,36,Whisk,1,6
"""  # noqa: E501


def test_woocommerce(write, load, orders):
    load(write("orders.csv", WOOCOMMERCE))
    stored = orders()
    assert {key: (o.status, o.total_paid, o.refunded, o.unsettled) for key, o in stored.items()} == {
        "71": ("shipped", Decimal("41.80"), 0, None),
        "72": ("unpaid", 0, 0, "not_paid"),
        "73": ("unpaid", 0, 0, "cash_on_delivery"),
        "74": ("unpaid", 0, 0, None),
        "75": ("shipped", 36, 30, None),
    }
    assert (stored["71"].recipient, stored["71"].address) == ("Ada Byrne", "9 Kiln Lane, Leeds, LS1 4AB")
    assert lines(stored["75"]) == [("Whisk", 1, "6.00", False)]
    load(write("orders.csv", WOOCOMMERCE.replace("On hold", "Processing")))
    assert (orders()["72"].total_paid, orders()["72"].unsettled) == (34, None)
