"""Two Aegra processes on one Postgres and one Redis. The last test kills one of them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from changke.postgres.backup import backup, restore
from memory.db.database import connect
from tests.support.scripted_model import ScriptedModel

pytestmark = [pytest.mark.servers, pytest.mark.xdist_group("aegra")]

APPROVE = {"resume": {"decisions": [{"type": "approve"}]}}


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def site(deploy, model):
    """On an empty database, so that Aegra makes its tables before we make ours."""
    with_model = {"OPENAI_API_KEY": "test", "OPENAI_BASE_URL": model.url, "CHANGKE_MODEL_TIMEOUT": "120"}
    with deploy("aegra", migrated=False, **with_model) as site:
        yield site


def said(text):
    return {"messages": [{"role": "user", "content": text}]}


def questions(site, thread):
    with connect(site.database.service) as conn:
        rows = conn.execute("SELECT text FROM messages WHERE session_id = %s AND role = 'user' ORDER BY id", [thread])
        return [row["text"] for row in rows]


def test_twenty_turns_at_once_are_all_kept(site):
    customer = site.new_customer()
    sdks = [site.sdk(customer, on) for on in (0, 1)]
    thread = sdks[0].threads.create()["thread_id"]
    texts = [f"第{number}次问：运费多少" for number in range(20)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda sdk, text: sdk.runs.wait(thread, "changke", input=said(text)), sdks * 10, texts))
    kept = questions(site, thread)
    assert sorted(kept) == sorted(texts)
    messages = sdks[1].threads.get_state(thread)["values"]["messages"]
    window = [message["content"] for message in messages if message["type"] == "human"]
    assert len(window) > 3
    assert window == kept[-len(window) :]
    assert len(sdks[1].threads.get_history(thread)) == 3


def test_old_runs_expire(site):
    sdk = site.sdk(site.new_customer())
    thread = sdk.threads.create()["thread_id"]
    sdk.runs.wait(thread, "changke", input=said("你好"))
    assert sdk.threads.get(thread)["metadata"]["thread_name"] == "你好"
    with connect(site.database.admin) as conn:
        conn.execute(
            "UPDATE runs SET created_at = '2020-01-01', updated_at = '2020-01-01' WHERE thread_id = %s", [thread]
        )
    site.eventually(lambda: sdk.runs.list(thread) == [])
    assert "thread_name" not in sdk.threads.get(thread)["metadata"]


def test_a_backup_holds_aegras_tables_too(site, urls, tmp_path):
    thread = site.sdk(site.new_customer()).threads.create()["thread_id"]
    backup(site.database.admin, tmp_path / "backup")
    for replace in (False, True):
        restore(urls.admin, tmp_path / "backup", service_url=urls.service, replace=replace)
    with connect(urls.service) as conn:
        assert conn.execute("SELECT FROM thread WHERE thread_id = %s", [thread]).rowcount == 1


def test_the_other_process_takes_over_from_one_that_is_killed_mid_turn(site, model):
    customer = site.new_customer()
    order_id = customer.has("PAN-1")
    doomed, survivor = site.sdk(customer, 0), site.sdk(customer, 1)
    paused = doomed.threads.create()["thread_id"]
    assert doomed.runs.wait(paused, "changke", input=said("炒锅有质量问题，我要退款"))["pending_action"]

    killed = threading.Event()
    model.default = lambda request: killed.wait(120) and "NO_ANSWER"
    runs = []

    def start_runs_until_one_is_on_the_doomed_process():
        with connect(site.database.admin) as conn:
            workers = conn.execute("SELECT claimed_by FROM runs WHERE status = 'running'").fetchall()
        if any(f"-{site.processes[0].pid}-" in row["claimed_by"] for row in workers):
            return True
        runs.append(doomed.runs.create(doomed.threads.create()["thread_id"], "changke", input=said("运费多少")))
        return False

    asked = len(model.requests)
    site.eventually(start_runs_until_one_is_on_the_doomed_process)
    site.eventually(lambda: len(model.requests) >= asked + len(runs))
    site.processes[0].kill()
    killed.set()

    for run in runs:
        assert "68" in survivor.runs.join(run["thread_id"], run["run_id"])["messages"][-1]["content"]
        assert questions(site, run["thread_id"]) == ["运费多少"]
    survivor.runs.wait(paused, "changke", command=APPROVE)
    assert customer.outcomes == [("refund", order_id, "150.00", "done")]
