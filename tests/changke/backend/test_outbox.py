"""Whatever the back end does, an agreed action takes effect once, and the customer is told the truth."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from changke.background import standing_jobs
from memory.business.outbox import ATTEMPTS_BEFORE_STAFF
from memory.session.transcript import session_messages
from tests.support.shop import ADDRESS

MOVED = "山东省济南市历下区样板街18号3单元502"
MOVED_AGAIN = "福建省厦门市思明区范例路77号801室"
REFUND = "炒锅退货，太重了"


def agree_to_everything(back_end, shop):
    """One action of each kind, each by a customer of its own. Returns the customers and their orders."""
    wishes = {
        "refund": (REFUND, back_end.sell("PAN-1", user_id="refund")),
        "exchange": ("风扇换成绿色的", back_end.sell("FAN-白色", user_id="exchange")),
        "cancel": ("取消订单", back_end.sell("TV-1", status="paid", user_id="cancel")),
        "move": (f"地址改成{MOVED}", back_end.sell("PEN-1", status="paid", user_id="move")),
    }
    customers = {name: shop.customer(name) for name in wishes}
    for name, (wish, _) in wishes.items():
        customers[name].say(wish, "确认")
    return customers, {name: order for name, (_, order) in wishes.items()}


def last_said(customer):
    return customer.shop.read(session_messages, customer.session_id)[-1].text


def statuses(*customers):
    return [action.status for customer in customers for action in customer.actions]


@pytest.mark.parametrize("fault", ["fail", "hang", "drop"])
def test_every_action_takes_effect_once_through_faults_two_workers_and_a_restart(back_end, open_live, drain, fault):
    first = open_live()
    back_end.faults["actions"] = "fail" if fault == "hang" else fault
    customers, orders = agree_to_everything(back_end, first)
    assert all("还没有收到确认" in last_said(customer) for customer in customers.values())

    back_end.faults["actions"] = fault
    impatient = open_live(shop_timeout=0.1 if fault == "hang" else 20)
    first.clock.advance(minutes=1)
    drain(impatient)
    assert statuses(*customers.values()) == ["sending"] * 4
    assert len(back_end.carried_out) == (4 if fault == "drop" else 0)
    first.agent.close()
    impatient.agent.close()

    workers = [open_live(), open_live()]
    back_end.faults.clear()
    # Requests that hung are acted on now, as their retries arrive.
    back_end.released.set()
    first.clock.advance(minutes=1)
    with ThreadPoolExecutor() as pool:
        list(pool.map(drain, workers))

    for customer in customers.values():
        customer.shop = workers[0]
    actions = [action for customer in customers.values() for action in customer.actions]
    assert [(action.status, action.attempts) for action in actions] == [("done", 3)] * 4
    assert sorted(back_end.carried_out) == sorted(action.id for action in actions)
    assert back_end.records.get("action", actions[0].id)["amount"] == "150.00"
    assert back_end.records.get("product", "FAN-绿色")["stock"] == 3
    assert [back_end.order(orders["cancel"])[key] for key in ("status", "refunded")] == ["cancelled", "2600.00"]
    assert back_end.order(orders["move"])["address"] == MOVED
    for customer in customers.values():
        said = [message.name for message in customer.shop.read(session_messages, customer.session_id)]
        assert (said.count("notice"), "还没有收到确认" in last_said(customer)) == (1, False)


def test_a_yes_is_answered_while_the_shop_hangs(back_end, open_live):
    back_end.sell("PAN-1")
    customer = open_live(shop_timeout=1.5).customer()
    back_end.faults["actions"] = "hang"
    assert "hasn't confirmed" in customer.say("Refund the 炒锅, it's too heavy for me", "Yes").answer
    assert (statuses(customer), customer.cases) == (["sending"], [])


def test_a_crash_after_the_shop_acted_is_mended_when_the_lease_ends(back_end, shop, customer, drain, monkeypatch):
    back_end.sell("TV-1", status="paid")
    customer.say("取消订单")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("memory.business.settlement.Settlement.complete", lambda *_: sys.exit())
        customer.say("确认")
    shop.clock.advance(minutes=1)
    drain(shop)
    assert (statuses(customer), len(back_end.keys_sent_to("actions")), len(back_end.carried_out)) == (["done"], 2, 1)


def test_an_attempt_under_way_is_not_repeated_and_holds_no_connection(back_end, open_live):
    back_end.sell("PAN-1")
    shop = open_live(database_connections=1)
    customer = shop.customer()
    customer.say(REFUND)
    back_end.faults["actions"] = "hang"
    with ThreadPoolExecutor() as pool:
        yes = pool.submit(customer.say, "确认")
        assert back_end.arrived.wait(20)
        shop.clock.advance(seconds=21)
        taken = shop.agent.services.outbox.send_next()
        back_end.released.set()
        yes.result()
    assert (taken, statuses(customer)) == (None, ["done"])


def test_retries_back_off_and_then_reach_staff(back_end, shop, customer, drain):
    back_end.sell("PAN-1")
    back_end.faults["actions"] = "fail"
    customer.say(REFUND, "确认")
    for attempts in range(1, ATTEMPTS_BEFORE_STAFF):
        assert customer.tickets == []
        shop.clock.advance(seconds=5 * 2 ** (attempts - 1) - 4)
        drain(shop)
        assert customer.actions[0].attempts == attempts
        shop.clock.advance(seconds=5)
        drain(shop)
    [ticket] = customer.tickets
    assert (ticket.cause, statuses(customer), "HTTP 500" in str(ticket.briefing)) == (
        "failed_action",
        ["sending"],
        True,
    )

    back_end.faults.clear()
    shop.clock.advance(minutes=11)
    drain(shop)
    assert "now confirmed" in str(customer.tickets[0].briefing)


def test_a_refusal_fails_the_action_frees_its_units_and_reaches_staff(back_end, shop, customer, drain):
    back_end.sell("FAN-白色")
    back_end.faults["actions"] = "fail"
    customer.say("风扇换成绿色的", "确认")
    back_end.change("product", "FAN-绿色", stock=0)
    back_end.faults.clear()
    shop.clock.advance(minutes=1)
    drain(shop)
    assert (statuses(customer), back_end.carried_out) == (["failed"], [])
    assert "out of stock" in str(customer.tickets[0].briefing)
    assert "没有被店里的系统接受" in last_said(customer)
    assert customer.comes_back().say("风扇退货，太吵了").pending_action["amount"] == "80.00"


def test_an_outcome_is_told_even_if_the_process_dies_before_announcing_it(back_end, shop, customer):
    order = back_end.sell("TV-1", status="paid")
    back_end.faults["actions"] = "fail"
    customer.say("取消订单", "确认")
    back_end.faults.clear()
    shop.clock.advance(minutes=1)
    shop.agent.services.outbox.send_next()
    assert order in customer.comes_back().say("你好").answer
    assert order not in customer.comes_back().say("你好").answer


def test_an_orders_actions_arrive_in_the_order_agreed(back_end, shop, drain):
    order = back_end.sell("PEN-1", status="paid")
    phone, laptop = shop.customer(), shop.customer()
    laptop.say(f"地址改成{MOVED_AGAIN}")
    back_end.faults["actions"] = "fail"
    phone.say(f"地址改成{MOVED}", "确认")
    back_end.faults.clear()
    laptop.say("确认")
    assert back_end.carried_out == []
    shop.clock.advance(minutes=1)
    drain(shop)
    assert (back_end.order(order)["address"], shop.order(order).address) == (MOVED_AGAIN, MOVED_AGAIN)
    assert statuses(phone) == ["done", "done"]


def test_an_unconfirmed_move_can_be_taken_back(back_end, shop, customer, drain):
    order = back_end.sell("PEN-1", status="paid")
    back_end.faults["actions"] = "fail"
    customer.say(f"地址改成{MOVED}", "确认")
    customer.comes_back().say(f"地址改成{ADDRESS}", "确认")
    back_end.faults.clear()
    shop.clock.advance(minutes=1)
    drain(shop)
    assert back_end.order(order)["address"] == ADDRESS


def test_a_withdrawal_reaches_the_shop_and_an_unanswered_one_reaches_staff(back_end, customer):
    back_end.sell("FAN-白色")
    customer.say("风扇换成绿色的", "确认")
    back_end.faults["withdraw"] = "drop"
    customer.say("帮我撤销换货申请", "确认")
    assert (statuses(customer), "withdraw" in str(customer.tickets[0].briefing)) == (["done"], True)
    back_end.faults.clear()
    customer.say("帮我撤销换货申请", "确认")
    assert (statuses(customer), back_end.records.get("product", "FAN-绿色")["stock"]) == (["withdrawn"], 4)


def test_a_case_is_reported_until_the_shop_has_it_and_again_when_it_changes(back_end, shop, customer, drain):
    order = back_end.sell("PAN-1")
    customer.say(REFUND, "确认")
    [case] = customer.cases
    back_end.faults["cases"] = "fail"
    drain(shop)
    back_end.faults.clear()
    shop.clock.advance(seconds=6)
    drain(shop)
    assert back_end.records.get("case", case.id)["stage"] == "awaiting_parcel"

    customer.comes_back().say("你好")
    drain(shop)
    customer.say("我寄回去了，单号是 JT3001122334455")
    drain(shop)
    assert back_end.records.get("case", case.id)["tracking_number"] == "JT3001122334455"
    assert back_end.keys_sent_to("cases") == [f"{case.id}:{revision}" for revision in (1, 1, 2)]

    for stage in ("received", "settled"):
        shop.agent.services.settlement.move_case(case.id, stage)
    drain(shop)
    assert back_end.order(order)["refunded"] == "150.00"


def test_a_change_during_a_report_is_reported_too(back_end, shop, customer, drain):
    back_end.sell("PAN-1")
    customer.say(REFUND, "确认")
    [case] = customer.cases
    back_end.faults["cases"] = "hang"
    with ThreadPoolExecutor() as pool:
        report = pool.submit(drain, shop)
        assert back_end.arrived.wait(20)
        shop.agent.services.settlement.move_case(case.id, "received")
        back_end.released.set()
        report.result()
    assert back_end.records.get("case", case.id)["stage"] == "received"


def test_the_background_reports_cases_without_the_customers_words(back_end, open_live):
    back_end.sell("PAN-1")
    customer = open_live(background=True).customer()
    customer.say("显示签收了但是我没收到，门卫老周也说没见过")
    deadline = time.monotonic() + 20
    while not (reported := back_end.records.all("case")) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert [(case["id"], case["kind"]) for case in reported] == [(customer.cases[0].id, "parcel")]
    assert ("老周" in customer.cases[0].note, "老周" in str(reported)) == (True, False)


def test_no_case_is_reported_without_a_back_end(open_shop):
    agent = open_shop().agent
    assert "case reports" not in [job.name for job in standing_jobs(agent.services, agent.settings)]
