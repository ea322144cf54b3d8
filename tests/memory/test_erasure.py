"""After erasure, no table holds the customer's words."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from psycopg.sql import SQL, Identifier

from changke.desk import Desk
from memory.business.audit import Actor
from memory.customer.indexing import index_messages
from memory.db.database import connect
from memory.erasure import export_customer

SECRETS = ["阿棠", "13511112222", "样板街", "年糕", "手柄松", "样板商贸", "急死", "zanzibar", "回电话"]


def traces(urls, words=SECRETS):
    """Which words stand in which tables, as text or as bytes."""
    with connect(urls.admin) as conn:
        tables = [
            row["tablename"] for row in conn.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        ]
        dumps = {
            table: str(conn.execute(SQL("SELECT t::text FROM {} t").format(Identifier(table))).fetchall())
            for table in tables
        }
    return {
        (table, word) for table, dump in dumps.items() for word in words if word in dump or word.encode().hex() in dump
    }


@pytest.fixture
def known(shop, customer):
    """A customer who has left words in every layer."""
    customer.has("PAN-1")
    late = customer.has("FAN-白色", status="paid", days_ago=5)
    customer.say("叫我阿棠就好", "我的手机号是13511112222", "我的地址是山西省太原市小店区样板街77号")
    customer.say("我家的猫叫年糕 zanzibar", message_id="m1")
    customer.say(
        "炒锅退货，手柄松了", "确认", "帮我开张发票", "样板商贸有限公司", f"{late} 帮我催一下，急死了", "转人工"
    )
    desk = Desk(shop.agent, Actor("staff", "mei"))
    desk.reply(customer.tickets[0].id, "明天给您回电话", shop.clock() + timedelta(days=1))
    desk.reply_on_case(customer.cases[0].id, "阿棠，寄回前请回电话")
    index_messages(shop.database, shop.agent.services.embedder)
    return customer.comes_back()


def test_erasure_leaves_only_the_business_records(shop, urls, known):
    shop.customer("c2").say("叫我老周就好")
    assert {word for _, word in traces(urls)} == set(SECRETS)
    shop.agent.forget("c1")
    assert traces(urls) == set()
    assert (known.facts, len(known.actions), len(known.cases)) == ({}, 1, 4)
    assert shop.customer("c2").facts == {"name": "老周"}


def test_erasure_in_chat_waits_for_a_yes_and_takes_that_turn_too(shop, urls, known):
    asked = known.say("把我的信息全部删除")
    assert (asked.intent, asked.awaiting, asked.pending_action) == ("forget", "confirmation", None)
    assert known.facts
    done = known.say("确认删除", message_id="m2")
    assert "订单" in done.answer
    assert known.say("确认删除", message_id="m2") == done
    assert traces(urls, [*SECRETS, "删除"]) == set()
    assert "没有记下" in known.say("你都记得我什么").answer


def test_a_turn_in_flight_writes_nothing_after_an_erasure(open_shop, urls, scripted_model):
    shop = open_shop(openai_api_key="test", openai_base_url=scripted_model.url)
    asked, erased = Event(), Event()

    def slow(request):
        asked.set()
        erased.wait(10)
        return "满68元就免运费。"

    scripted_model.default = slow
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(shop.customer().say, "运费怎么算？我的手机号是13511112222", message_id="m1")
        assert asked.wait(10)
        shop.agent.forget("c1")
        erased.set()
        turn.result()
    assert traces(urls) == set()


def test_the_export_holds_all_that_erasure_takes(shop, known):
    exported = json.dumps(shop.read(export_customer, "c1", shop.clock()), ensure_ascii=False)
    assert [word for word in SECRETS if word not in exported] == []
