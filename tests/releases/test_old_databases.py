"""What any release stored opens, whole, in this one."""

from importlib.metadata import version
from pathlib import Path

import pytest
from langgraph.types import Command

from changke import open_agent
from changke.postgres.backup import restore
from memory.customer.search import search_messages
from memory.erasure import export_customer
from tests.releases.make_fixture import WRITTEN_AT

FIXTURES = sorted(Path(__file__).parent.glob("*.dump"))


def test_this_release_has_a_fixture():
    assert f"{version('changke')}.dump" in [path.name for path in FIXTURES]


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_it_opens_whole_and_its_paused_refund_resumes(urls, fixture):
    restore(urls.admin, fixture, service_url=urls.service, replace=True)
    databases = {"database_url": urls.service, "admin_database_url": urls.admin}
    with open_agent(**databases, embeddings="off", background=False, now=lambda: WRITTEN_AT) as agent:
        services, config = agent.services, {"configurable": {"thread_id": "paused-refund"}}
        assert agent.graph.get_state(config).next == ("refund_confirm",)
        assert agent.chat("paused", "again", message_id="m1").awaiting == "confirmation"
        agent.graph.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)

        with services.database.connection() as conn:
            paused, busy = (export_customer(conn, user_id, WRITTEN_AT) for user_id in ("paused", "busy"))
        [hit] = search_messages(services.database, services.embedder, services.clock, "paused", "猫", 1)

    assert [(action["status"], action["amount"]) for action in paused["actions"]] == [("done", "150.00")]
    assert {"阿棠", "申通"} <= {fact["value"] for fact in paused["facts"]}
    assert ([fact["value"] for fact in paused["history"]], hit.text) == (["韵达"], "我家的猫叫年糕")
    assert len(paused["sessions"][0]["messages"]) == 12
    assert ([case["kind"] for case in busy["cases"]], busy["tickets"][0]["holder"]) == (["return", "promise"], "s1")
