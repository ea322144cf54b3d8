import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from fastapi import FastAPI, Request, Response

from changke.backend.shop_client import signature
from changke.webhook import TicketWebhook
from tests.support.service import PATIENCE, eventually, running

KEY = "a-key-for-the-webhook-alone-0123456789"


@pytest.fixture
def receiver():
    app, seen = FastAPI(), SimpleNamespace(calls=[], status=200, delay=0)

    @app.post("/hook")
    async def hook(request: Request, team: int):
        seen.calls.append((request.headers, await request.body()))
        await asyncio.sleep(seen.delay)
        return Response(status_code=seen.status)

    with running(app) as url:
        seen.url = f"{url}/hook?team=7"
        yield seen


def hook_for(shop, receiver, time_limit=PATIENCE):
    return TicketWebhook(shop.database, shop.agent.services.clock, receiver.url, KEY, time_limit)


def test_staff_hear_of_a_new_ticket_by_ids_alone(open_shop, receiver):
    customer = open_shop(background=True, webhook_url=receiver.url, webhook_secret=KEY).customer()
    customer.say("转人工")
    [(headers, body)] = eventually(lambda: receiver.calls)
    assert json.loads(body) == {
        "event": "ticket.opened",
        "ticket_id": customer.tickets[0].id,
        "session_id": customer.session_id,
        "user_id": "c1",
        "cause": "person",
        "priority": 0,
    }
    signed = (headers["Changke-Timestamp"], "POST", "/hook?team=7", customer.tickets[0].id, body)
    assert headers["Changke-Signature"] == signature(KEY, *signed)


def test_many_workers_tell_each_ticket_once(shop, receiver):
    for user_id in ("c1", "c2", "c3"):
        shop.customer(user_id).say("转人工")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: hook_for(shop, receiver).send_next(), range(8)))
    shop.clock.advance(hours=1)
    assert not hook_for(shop, receiver).send_next()
    assert sorted(json.loads(body)["user_id"] for _, body in receiver.calls) == ["c1", "c2", "c3"]


def test_a_failing_or_slow_receiver_is_tried_again_later(shop, customer, receiver):
    customer.say("转人工")
    hook, receiver.status = hook_for(shop, receiver), 500
    assert (hook.send_next(), hook.send_next(), len(receiver.calls)) == (False, False, 1)

    shop.clock.advance(hours=1)
    receiver.status, receiver.delay = 200, 0.5
    assert not hook_for(shop, receiver, time_limit=0.05).send_next()

    shop.clock.advance(hours=1)
    receiver.delay = 0
    assert hook.send_next()
