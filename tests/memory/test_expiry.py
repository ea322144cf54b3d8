import time

import pytest

from memory.business.actions import list_actions
from memory.errors import Forbidden
from memory.session.expiry import sweep
from memory.session.transcript import session_messages


def swept(shop, **span):
    shop.clock.advance(**span)
    return sweep(shop.database, shop.agent.settings.lifetimes, shop.clock())


def state(shop, customer):
    return shop.agent.graph.get_state({"configurable": {"thread_id": customer.session_id}}).values


def test_proposals_then_checkpoints_then_transcripts_expire(shop, customer):
    customer.has("PAN-1", status="paid")
    customer.say("叫我阿棠就好", "取消订单")
    assert swept(shop, minutes=29).proposals == 0
    assert swept(shop, minutes=2).proposals == 1
    assert state(shop, customer)

    swept(shop, days=7)
    assert state(shop, customer) == {}
    assert len(shop.read(session_messages, customer.session_id)) == 4

    assert swept(shop, days=365).transcripts == 1
    assert shop.read(session_messages, customer.session_id) == []
    assert customer.facts["name"] == "阿棠"


def test_a_session_works_on_without_its_checkpoints(shop, customer):
    customer.has("FAN-白色", status="shipped")
    order = customer.has("PAN-1", status="shipped")
    customer.say("炒锅到哪了")
    swept(shop, days=8)
    assert customer.say("快递单号是多少").selected_order == order


def test_ownership_and_open_tickets_outlast_everything(shop, customer):
    customer.say("转人工")
    swept(shop, days=400)
    assert customer.tickets[0].briefing
    with pytest.raises(Forbidden):
        shop.agent.chat("someone else", "你好", customer.session_id)


def test_a_running_agent_sweeps_by_itself(open_shop):
    shop = open_shop(background=True, session_ttl=1)
    customer = shop.customer()
    customer.has("PAN-1", status="paid")
    customer.say("取消订单")
    shop.clock.advance(minutes=1)
    for _ in range(300):
        if shop.read(list_actions, "c1")[0].status != "proposed":
            break
        time.sleep(0.1)
    assert shop.read(list_actions, "c1")[0].status == "lapsed"
