import uuid

import pytest

from changke.postgres.backup import backup, restore
from memory.db import migrate as migrations
from memory.db.database import connect
from memory.db.migrate import migrate
from memory.errors import BadSetting, Conflict, InvalidInput, Unavailable

AWKWARD = "张三\n\\.\n'; --"


def add(url, user_id):
    with connect(url) as conn:
        conn.execute("INSERT INTO erasures (user_id, epoch) VALUES (%s, 1)", [user_id])


def stored(url):
    with connect(url) as conn:
        return {row["user_id"] for row in conn.execute("SELECT user_id FROM erasures")}


@pytest.fixture
def archive(urls, tmp_path):
    """A backup, and a row that came after it."""
    add(urls.service, AWKWARD)
    backup(urls.admin, tmp_path / "shop.dump")
    add(urls.service, "later")
    return tmp_path / "shop.dump"


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    script = tmp_path / "next.sql"
    scripts = migrations._scripts() | {"9000_next": script}
    monkeypatch.setattr(migrations, "_scripts", lambda: scripts)
    return script


def test_round_trip_to_an_owner_who_is_no_superuser(archive, postgres):
    assert archive.stat().st_mode & 0o777 == 0o600
    name = f"owner_{uuid.uuid4().hex}"
    target = postgres.ensure(name)
    with connect(target.admin) as conn:
        conn.execute(f"CREATE ROLE {name} LOGIN; ALTER DATABASE {name} OWNER TO {name}; CREATE EXTENSION vector")
    owner = f"{target.admin}&user={name}&password=unused"
    migrate(owner, service_url=target.service)
    restore(owner, archive, service_url=target.service)
    add(target.service, "new")
    assert stored(target.service) == {AWKWARD, "new"}


def test_data_is_overwritten_only_on_request(archive, urls):
    with pytest.raises(Conflict, match="--replace"):
        restore(urls.admin, archive)
    assert stored(urls.service) == {AWKWARD, "later"}
    restore(urls.admin, archive, service_url=urls.service, replace=True)
    assert stored(urls.service) == {AWKWARD}


def test_an_older_backup_is_migrated_or_else_nothing_changes(archive, urls, next_release):
    next_release.write_text("SELECT 1 / 0;")
    with pytest.raises(Unavailable, match="division by zero"):
        restore(urls.admin, archive, service_url=urls.service, replace=True)
    assert stored(urls.service) == {AWKWARD, "later"}
    next_release.write_text("INSERT INTO erasures (user_id, epoch) VALUES ('migrated', 1);")
    restore(urls.admin, archive, service_url=urls.service, replace=True)
    assert stored(urls.service) == {AWKWARD, "migrated"}


def test_a_damaged_missing_or_newer_backup_changes_nothing(archive, urls):
    archive.write_bytes(archive.read_bytes()[:-20])
    for path in (archive, archive.with_name("missing")):
        with pytest.raises(InvalidInput, match="Cannot read"):
            restore(urls.admin, path, replace=True)
    with connect(urls.admin) as conn:
        conn.execute("INSERT INTO changke_migrations (name) VALUES ('9999_future')")
    backup(urls.admin, archive)
    with pytest.raises(BadSetting, match="newer release"):
        restore(urls.admin, archive, replace=True)
    assert stored(urls.service) == {AWKWARD, "later"}


def test_a_backup_does_not_overwrite_another_kind_of_file(urls, tmp_path):
    orders = tmp_path / "orders.csv"
    orders.write_text("order_id")
    with pytest.raises(Conflict):
        backup(urls.admin, orders)
    assert orders.read_text() == "order_id"
    with pytest.raises(InvalidInput, match="Cannot write"):
        backup(urls.admin, tmp_path / "missing" / "shop.dump")


def test_pgvector_may_live_in_a_schema_of_its_own_on_either_side(archive, urls, postgres, tmp_path):
    name = f"apart_{uuid.uuid4().hex}"
    apart = postgres.ensure(name)
    with connect(apart.admin) as conn:
        conn.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
        conn.execute(f"ALTER DATABASE {name} SET search_path = public, extensions")
    restore(apart.admin, archive, service_url=apart.service)
    add(apart.service, "extensions.halfvec")
    backup(apart.admin, tmp_path / "apart.dump")
    plain = postgres.ensure(f"plain_{name}")
    for target in (apart, plain):
        restore(target.admin, tmp_path / "apart.dump", service_url=target.service, replace=True)
        assert stored(target.service) == {AWKWARD, "extensions.halfvec"}
