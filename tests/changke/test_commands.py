"""The `changke` command, on a shop's database and on the demo."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from changke import open_agent
from changke.cli import app
from changke.demo import demo_customers
from memory.business.orders import get_order
from memory.errors import BadSetting
from tests.support.scripted_model import Reply
from tests.support.shop import MovingClock


@pytest.fixture
def changke(urls, monkeypatch):
    monkeypatch.setenv("CHANGKE_DATABASE_URL", urls.service)
    monkeypatch.setenv("CHANGKE_ADMIN_DATABASE_URL", urls.admin)
    monkeypatch.setenv("CHANGKE_EMBEDDINGS", "off")

    def run(*arguments, **options):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False, **options)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def in_a_process(*arguments, cwd):
    command = [sys.executable, "-m", "changke", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, input="hello\n", timeout=120)


def test_piped_lines_are_one_conversation(changke, customer):
    order = customer.has("PAN-1", status="paid")
    assert "已取消" in changke("chat", "--user", "c1", input="取消订单\n\n确认\n")
    [record] = json.loads(changke("orders", "list", "--user", "c1", "--json"))
    assert (record["order_id"], record["status"], record["items"][0]["price"]) == (order, "cancelled", "150.00")


def test_memory_is_shown_searched_exported_and_forgotten(changke, customer):
    customer.say("叫我阿棠就好", "我家的猫叫[bold]年糕\x1b[2J")
    assert "阿棠" in changke("memory", "show", "c1")
    changke("memory", "correct", "c1", "height@son", "104")
    assert "height@son" in changke("memory", "show", "c1")
    changke("memory", "delete", "c1", "height@son")
    assert "height@son" not in changke("memory", "show", "c1")
    assert "[bold]年糕\ufffd[2J" in changke("memory", "search", "c1", "猫")
    assert json.loads(changke("memory", "export", "c1"))["facts"][0]["evidence"] == "叫我阿棠就好"
    changke("memory", "forget", "c1")
    assert json.loads(changke("memory", "show", "c1", "--json")) == {"facts": [], "history": []}


def test_a_sessions_state_and_next_prompt_are_shown(changke, customer):
    order = customer.has("PAN-1")
    session = customer.say("炒锅退货，太重了").session_id
    assert [row["session_id"] for row in json.loads(changke("sessions", "list", "--json"))] == [session]
    assert json.loads(changke("sessions", "show", session, "--json"))["pending_action"]["amount"] == "150.00"
    prompt = json.loads(changke("sessions", "context", session, "--json"))
    assert order in next(part["text"] for part in prompt["parts"] if part["name"] == "pins")
    assert f"{prompt['total']} of 3200 tokens" in changke("sessions", "context", session)


def test_sweep_applies_the_settings(changke, customer, monkeypatch):
    customer.say("你好")
    assert "0 transcript" in changke("sweep")
    monkeypatch.setenv("CHANGKE_RETENTION_DAYS", "0")
    assert "1 transcript" in changke("sweep")


def test_a_backup_brings_a_paused_refund_back(changke, open_shop, tmp_path):
    shop = open_shop()
    customer = shop.customer()
    customer.has("PAN-1")
    session = customer.say("炒锅退货，太重了").session_id
    changke("db", "backup", tmp_path / "shop.dump")
    shop.agent.forget("c1")
    shop.agent.close()
    assert "and now is lost" in changke("db", "restore", tmp_path / "shop.dump", "--replace")
    restored = open_shop().customer()
    restored.session_id = session
    restored.say("确认")
    assert len(restored.actions) == 1


def test_doctor_tries_the_model(changke, scripted_model, monkeypatch):
    report = changke("doctor")
    assert ("no DDL rights" in report, "no return address" in report) == (True, True)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    monkeypatch.setenv("OPENAI_BASE_URL", scripted_model.url)
    monkeypatch.setenv("CHANGKE_TOKENIZER", "estimate")
    scripted_model.default = Reply(status=401)
    result = CliRunner().invoke(app, ["doctor"])
    assert (result.exit_code, "FAIL  model" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("dotenv", "cause"),
    [
        ("CHANGKE_HISTORY=sometimes", "CHANGKE_HISTORY"),
        ("CHANGKE_DATABASE_URL=postgresql://shop:hunter2@/shop?host={folder}", "Cannot reach the database"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_the_cause(tmp_path, dotenv, cause):
    (tmp_path / ".env").write_text(dotenv.format(folder=tmp_path))
    result = in_a_process("chat", cwd=tmp_path)
    assert (result.returncode, cause in result.stderr, len(result.stderr.splitlines())) == (1, True, 1)
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("setting", [{"histroy": "window"}, {"timezone": "Mars/Olympus"}, {"context_window": 50}])
def test_a_bad_keyword_is_refused(open_shop, setting):
    with pytest.raises(BadSetting):
        open_shop(**setting)


def test_help_imports_nothing_heavy():
    probe = "import sys, changke.cli; print(*sorted({'langgraph', 'pydantic', 'psycopg', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.xdist_group("demo")
def test_the_demo_keeps_apart_keeps_its_dates_and_can_be_reset(changke, database, postgres, monkeypatch):
    monkeypatch.setenv("CHANGKE_HOME", str(postgres.home))
    changke("demo", "reset")
    clock = MovingClock()
    clock.advance(days=30)
    with open_agent(demo=True, now=clock, background=False) as agent:
        suggested = [agent.chat(who.user_id, text) for who in demo_customers() for text in who.suggestions]
        assert [reply.answer for reply in suggested if reply.awaiting == "intent"] == []
        agent.forget("u_10001")
        session = agent.chat("u_10001", "你好，我想退掉昨天买的手机壳").session_id
        for text in ("订单号是 20240815A1003", "颜色不喜欢"):
            reply = agent.chat("u_10001", text, session)
        assert reply.pending_action["amount"] == "39.00"
        agent.chat("u_10001", "确认", session)
    with database.connection() as conn:
        assert get_order(conn, "20240815A1003") is None
    changke("demo", "reset")
    exported = json.loads(changke("memory", "export", "u_10001", "--demo"))
    assert (exported["actions"], {"张三", "gold"} <= {fact["value"] for fact in exported["facts"]}) == ([], True)
