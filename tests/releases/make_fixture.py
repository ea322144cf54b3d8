"""Writes this release's database fixture: `python -m tests.releases.make_fixture`. Old fixtures are never rewritten."""

import sys
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from changke import open_agent
from changke.desk import Desk
from changke.postgres.backup import backup
from evals.scratch_agent import scratch_postgres
from memory.business.audit import Actor
from memory.customer.indexing import index_messages
from tests.support.shop import Shop

WRITTEN_AT = datetime(2026, 12, 1, 4, tzinfo=UTC)


def fill(shop):
    paused = shop.customer("paused")
    paused.session_id = "paused-refund"
    paused.has("PAN-1")
    paused.say("叫我阿棠就好", "以后都给我发韵达", "以后都给我发申通", "我家的猫叫年糕")
    paused.say("炒锅退货，太重了", message_id="m1")

    busy = shop.customer("busy")
    busy.has("TENT-1")
    busy.say("Refund the tent, it's too heavy", "Yes", "I want a human")
    Desk(shop.agent, Actor("staff", "s1")).reply(busy.tickets[0].id, "We will call", WRITTEN_AT + timedelta(days=1))
    index_messages(shop.database, shop.agent.services.embedder)


def main():
    path = Path(__file__).with_name(f"{version('changke')}.dump")
    if path.exists():
        sys.exit(f"{path} exists: raise the version first")
    with scratch_postgres() as server:
        urls = server.ensure("release")
        databases = {"database_url": urls.service, "admin_database_url": urls.admin}
        with open_agent(**databases, embeddings="off", background=False, now=lambda: WRITTEN_AT) as agent:
            fill(Shop(agent, lambda: WRITTEN_AT))
        backup(urls.admin, path)


if __name__ == "__main__":
    main()
