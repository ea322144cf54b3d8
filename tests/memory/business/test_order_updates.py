from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from threading import Barrier

import pytest

from memory.business.order_updates import Counts, save_orders
from memory.business.orders import amend_order, get_order, lock_order
from memory.business.records import Item, Order, TrackingEvent
from memory.business.tickets import list_tickets
from tests.support.shop_records import NOW, record_action

VASE = Item(sku="VASE", title="青瓷花瓶", quantity=2, price="45.00")
GUESSED = Item(title="青瓷花瓶", quantity=2, price="40.00", price_guessed=True)
OLD, MOVED, LATER = "苏州市平江路 12 号", "南京市中山路8号", "无锡市清名路3号"


@pytest.fixture
def conn(database):
    with database.connection() as conn:
        yield conn


def save(conn, status, **fields):
    return save_orders(conn, [Order(order_id="K1", status=status, **fields)], NOW)


def stored(conn):
    return get_order(conn, "K1")


def move(conn):
    record_action(conn, "K1", "change_address", address=MOVED)
    amend_order(conn, "K1", address=MOVED)


def test_counts_what_is_added_updated_and_unchanged(conn):
    assert save(conn, "paid", items=[VASE], placed_at=NOW) == Counts(added=1)
    assert save(conn, "paid", items=[VASE], placed_at=NOW) == Counts(unchanged=1)
    assert save(conn, "shipped") == Counts(updated=1)


def test_repeats_in_one_call_apply_in_turn(conn):
    orders = [Order(order_id="K1", status="paid", user_id="lin"), Order(order_id="K1", status="shipped")]
    assert save_orders(conn, orders, NOW) == Counts(added=1, updated=1)
    assert (stored(conn).user_id, stored(conn).status) == ("lin", "shipped")


def test_what_a_record_leaves_out_is_kept(conn):
    said = {"user_id": "lin", "items": [VASE], "currency": "USD", "shipping_fee": "5", "tracking_number": "YT1"}
    save(conn, "shipped", **said)
    save(conn, "delivered", delivered_at=NOW, user_id=None, items=[], tracking_number="")
    assert stored(conn) == Order(order_id="K1", status="delivered", delivered_at=NOW, **said)


def test_a_stale_record_only_fills_gaps(conn):
    save(conn, "shipped", paid="90.00", address=LATER)
    save(conn, "unpaid", paid="0.00", address=OLD, user_id="lin", items=[VASE])
    order = stored(conn)
    assert (order.status, order.paid, order.address, order.user_id, order.items) == (
        "shipped",
        90,
        LATER,
        "lin",
        [VASE],
    )


def test_payment_ends_the_zero_of_an_unpaid_order(conn):
    save(conn, "unpaid", paid="0.00", items=[VASE])
    save(conn, "paid")
    save(conn, "unpaid", paid="0.00")
    assert stored(conn).total_paid == 90


def test_older_tracking_and_refund_totals_do_not_replace_newer(conn):
    events = [TrackingEvent(at=NOW + timedelta(hours=hour), text=f"stop {hour}") for hour in range(3)]
    save(conn, "shipped", tracking=events, refunded="45")
    assert save(conn, "shipped", tracking=events[:1], refunded="0") == Counts(unchanged=1)


@pytest.mark.parametrize(
    ("kind", "status", "stale"), [("cancel_order", "cancelled", "paid"), ("refund", "refunded", "delivered")]
)
def test_a_stale_export_does_not_reopen_what_the_agent_closed(conn, kind, status, stale):
    save(conn, stale)
    record_action(conn, "K1", kind)
    amend_order(conn, "K1", status=status)
    assert save(conn, stale) == Counts(unchanged=1)
    assert (stored(conn).status, list_tickets(conn)) == (status, [])


def test_cancelled_here_and_shipped_there_is_reported_once(conn):
    save(conn, "paid")
    record_action(conn, "K1", "cancel_order")
    amend_order(conn, "K1", status="cancelled")
    conflicts = [save(conn, status).conflicts for status in ("shipped", "shipped", "paid", "shipped", "delivered")]
    assert conflicts == [1, 0, 0, 0, 0]
    assert stored(conn).status == "cancelled"
    assert len(list_tickets(conn)) == 1


def test_only_an_address_never_seen_replaces_the_agents(conn):
    save(conn, "paid", address=OLD)
    move(conn)
    seen = []
    for address in (OLD.replace(" ", ""), MOVED, OLD, LATER, OLD, MOVED):
        save(conn, "paid", address=address)
        seen.append(stored(conn).address)
    assert seen == [MOVED, MOVED, MOVED, LATER, LATER, LATER]


def test_the_shops_first_address_does_not_replace_the_agents(conn):
    save(conn, "paid")
    move(conn)
    save(conn, "paid", address=OLD)
    assert stored(conn).address == MOVED


@pytest.mark.parametrize(("address", "conflicts"), [(OLD, 1), (MOVED, 0), (None, 0)])
def test_dispatch_to_the_old_address_is_a_conflict(conn, address, conflicts):
    save(conn, "paid", address=OLD)
    move(conn)
    assert [save(conn, "shipped", address=address).conflicts for _ in range(2)] == [conflicts, 0]
    assert (stored(conn).status, stored(conn).address) == ("shipped", MOVED)


@pytest.mark.parametrize("turns", [(VASE, GUESSED), (GUESSED, VASE)])
def test_real_item_rows_outrank_guessed_ones(conn, turns):
    for item in turns:
        save(conn, "paid", items=[item])
    assert stored(conn).items == [VASE]


def test_a_claimed_line_keeps_its_name_and_its_units(conn):
    save(conn, "delivered", items=[VASE])
    action = record_action(conn, "K1", "refund")
    conn.execute("INSERT INTO claimed_units VALUES ('K1', 'VASE', 1, %s)", [action.id])
    for change in ({"sku": "VASE-2"}, {"quantity": 1}):
        assert save(conn, "delivered", items=[VASE.model_copy(update=change)]) == Counts(unchanged=1)
    repriced = VASE.model_copy(update={"price": Decimal("44.00")})
    assert save(conn, "delivered", items=[repriced]) == Counts(updated=1)


def test_writers_that_race_add_an_order_once(database):
    start = Barrier(4)

    def write(_):
        with database.connection() as conn:
            start.wait()
            return save_orders(conn, [Order(order_id=f"K{n}", status="paid") for n in range(50)], NOW)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(write, range(4)), Counts()) == Counts(added=50, unchanged=150)


def test_an_update_waits_for_a_settlement_and_keeps_its_outcome(database, conn):
    save(conn, "paid")
    with ThreadPoolExecutor(1) as pool, database.transaction() as settling:
        lock_order(settling, "K1")
        update = pool.submit(save, conn, "shipped")
        while not update.done() and not settling.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone():
            pass
        record_action(settling, "K1", "cancel_order")
        amend_order(settling, "K1", status="cancelled")
    assert update.result().conflicts == 1
    assert stored(conn).status == "cancelled"
