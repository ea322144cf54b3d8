"""Facts as release 0.1.0 stored them, before they had a person or could be lists."""

import uuid
from datetime import UTC, datetime

from memory.customer.facts import NewFact, current_facts, fact_history, remember
from memory.db import migrate as migrations
from memory.db.database import connect

THEN, NOW = datetime(2026, 1, 5, tzinfo=UTC), datetime(2026, 3, 1, tzinfo=UTC)
STORED = {"allergy": "花生和芒果", "avoided_carrier": "UPS", "invoice_title": "Marks, Lee and Co", "vip note": "x"}


def test_they_open_whole_and_an_old_list_grows(postgres, monkeypatch):
    name = f"old_{uuid.uuid4().hex}"
    url, released = postgres.ensure(name).admin, {k: v for k, v in migrations._scripts().items() if k < "0013"}
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "_scripts", lambda: released)
        migrations.migrate(url)
    with connect(url) as conn:
        conn.cursor().executemany(
            """INSERT INTO facts (user_id, key, value, memory_type, source, evidence, created_at, updated_at)
               VALUES ('ann', %s, %s, 'profile', 'stated', 'her words', %s, %s)""",
            [(key, value, THEN, THEN) for key, value in STORED.items()],
        )
        migrations.migrate(url)
        held = current_facts(conn, "ann")
        assert {fact.label: fact.value for fact in held} == STORED
        assert {(fact.source, fact.evidence, fact.updated_at) for fact in held} == {("stated", "her words", THEN)}

        remember(conn, "ann", None, [NewFact(key="allergy", value="镍", memory_type="profile", source="stated")], NOW)
        assert current_facts(conn, "ann")[0].members == ["花生", "芒果", "镍"]
        assert [fact.value for fact in fact_history(conn, "ann")] == ["花生和芒果"]
    postgres.drop(name)
