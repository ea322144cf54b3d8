import uuid

import psycopg
import pytest
from langgraph.checkpoint.postgres import PostgresSaver

from memory.db import migrate as migrations
from memory.db.database import connect
from memory.db.migrate import migrate
from memory.errors import BadSetting


@pytest.fixture
def empty(postgres):
    name = f"empty_{uuid.uuid4().hex}"
    yield postgres.ensure(name)
    postgres.drop(name)


def test_with_nothing_pending_the_service_role_is_enough(urls):
    assert migrate(urls.service, service_url=urls.service) == []


def test_the_service_role_changes_rows_and_nothing_else(database):
    forbidden = [
        "CREATE TABLE more ()",
        "CREATE TEMPORARY TABLE more ()",
        "DROP TABLE checkpoints",
        "ALTER TABLE checkpoints ADD more text",
        "TRUNCATE checkpoints",
        "DELETE FROM changke_migrations",
    ]
    with database.connection() as conn:
        conn.execute("DELETE FROM checkpoints")
        for statement in forbidden:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                conn.execute(statement)


def test_an_audit_table_can_only_be_read_and_added_to(urls):
    with connect(urls.admin) as conn:
        conn.execute("CREATE TABLE IF NOT EXISTS audit (id serial)")
        migrate(urls.admin, service_url=urls.service)
        query = "SELECT privilege_type FROM information_schema.table_privileges WHERE (grantee, table_name) = (%s, %s)"
        assert {row["privilege_type"] for row in conn.execute(query, ["changke", "audit"])} == {"SELECT", "INSERT"}


def test_a_service_role_that_comes_later_gets_its_rights(empty):
    assert migrate(empty.admin)[0] == "0001_checkpoints"
    assert migrate(empty.admin, service_url=empty.service) == []
    with connect(empty.service) as conn:
        assert conn.execute("SELECT * FROM checkpoints").fetchall() == []


def test_a_stock_saver_may_have_set_up_first(empty):
    with PostgresSaver.from_conn_string(empty.admin) as stock:
        stock.setup()
    assert "0001_checkpoints" in migrate(empty.admin)


def test_a_role_without_rights_is_told_what_to_set(empty):
    with pytest.raises(BadSetting, match="CREATE EXTENSION vector"):
        migrate(empty.service)
    with connect(empty.admin) as conn:
        conn.execute("CREATE EXTENSION vector")
    with pytest.raises(BadSetting, match=r"needs migrating.*CHANGKE_ADMIN_DATABASE_URL"):
        migrate(empty.service)


def test_a_database_from_a_newer_release_is_refused(urls):
    with connect(urls.admin) as conn:
        conn.execute("INSERT INTO changke_migrations (name) VALUES ('9999_future')")
    with pytest.raises(BadSetting, match=r"newer release.*9999_future"):
        migrate(urls.admin)


def test_a_failed_migration_leaves_no_trace_and_can_be_run_again(urls, tmp_path, monkeypatch):
    script = tmp_path / "next.sql"
    scripts = migrations._scripts() | {"9000_next": script}
    monkeypatch.setattr(migrations, "_scripts", lambda: scripts)
    script.write_text("CREATE TABLE next (); SELECT 1 / 0;")
    with pytest.raises(BadSetting, match="division by zero"):
        migrate(urls.admin)
    script.write_text("CREATE TABLE next ();")
    assert migrate(urls.admin) == ["9000_next"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("UPDATE pg_extension SET extversion = '0.6.2' WHERE extname = 'vector'", r"0\.7 or later.*0\.6\.2"),
        ("CREATE SCHEMA apart; ALTER EXTENSION vector SET SCHEMA apart", "apart.*search_path"),
    ],
)
def test_a_pgvector_that_cannot_be_used_is_named_at_start(empty, change, complaint):
    with connect(empty.admin) as conn:
        conn.execute(f"CREATE EXTENSION vector; {change}")
    with pytest.raises(BadSetting, match=complaint):
        migrate(empty.admin, service_url=empty.service)
