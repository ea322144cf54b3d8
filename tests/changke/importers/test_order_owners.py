"""No file takes an order from its buyer unless the shop asks for that."""

import pytest

from changke.importers import BadRecords

HEAD = "order,customer,status,item,price\n"


@pytest.fixture(autouse=True)
def _stored(write, load):
    load(write("first.csv", HEAD + "B1,ada@example.org,paid,Fan,45"))


def test_a_carriers_sheet_adds_its_number_and_leaves_the_buyer(write, load, orders):
    report = load(write("parcels.csv", "order,customer,status,tracking\nB1,Ada Byrne,shipped,YT9"))
    order = orders()["B1"]
    assert (order.user_id, order.status, order.tracking_number) == ("ada@example.org", "shipped", "YT9")
    assert "stay with their buyers" in report.warnings[0]


def test_another_buyers_order_with_the_same_id_is_refused(write, load, orders):
    with pytest.raises(BadRecords, match=r'row 2, column "customer": this order belongs to .*--user-column'):
        load(write("other.csv", HEAD + "B1,bo@example.org,paid,Mat,30"))
    assert orders()["B1"].items[0].title == "Fan"


def test_naming_the_column_moves_the_order(write, load, orders):
    report = load(write("owners.csv", "order,customer\nB1,bo@example.org"), user_column="customer")
    assert orders()["B1"].user_id == "bo@example.org"
    assert "moved to another buyer: B1 (row 2)" in report.warnings[0]


def test_capitals_make_no_other_buyer(write, load, orders):
    assert load(write("again.csv", HEAD + "B1,Ada@Example.org,paid,Fan,45")).warnings == []
    assert orders()["B1"].user_id == "ada@example.org"


@pytest.mark.parametrize("guest", ["0", "Guest", "散客"])
def test_guests_do_not_share_an_account(write, load, orders, guest):
    load(write("guests.csv", f"{HEAD}B2,{guest},paid,Mat,30"))
    assert orders()["B2"].user_id is None
