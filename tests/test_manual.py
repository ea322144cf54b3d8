"""The manual's examples run, its links lead somewhere, and it names every setting."""

import re
import runpy
from pathlib import Path

import pytest
from langchain_core.language_models import FakeListChatModel

from changke.settings import Settings
from changke.store import DEMO_DATABASE

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.xdist_group("demo")
@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", "\n20240815A1003 "), ("README.zh.md", "\n20240815A1003 "), ("docs/python.md", "is cancelled")],
)
def test_python_examples_run(postgres, monkeypatch, capsys, page, printed):
    monkeypatch.setenv("CHANGKE_HOME", str(postgres.home))
    monkeypatch.setenv("CHANGKE_EMBEDDINGS", "off")
    postgres.drop(DEMO_DATABASE)
    [example] = blocks(page, "python")
    exec(example, {})
    assert printed in capsys.readouterr().out


def test_the_example_policy_is_valid(open_shop):
    [example] = blocks("docs/policy.md", "toml")
    assert open_shop(example).agent.services.policy.refund.days == 30


def test_every_setting_is_listed():
    listed = (ROOT / "docs/settings.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if not re.search(rf"`(CHANGKE_)?{name.upper()}`", listed)] == []


def test_links_lead_to_files_and_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


@pytest.mark.xdist_group("demo")
def test_the_supervisor_example_runs(postgres, monkeypatch, capsys):
    monkeypatch.setenv("CHANGKE_EMBEDDINGS", "off")
    postgres.drop(DEMO_DATABASE)
    runpy.run_path(str(ROOT / "examples/supervisor.py"))
    before, _, after = capsys.readouterr().out.partition("ai: Steep")
    assert "To decide:" in before
    assert "is cancelled" in after


@pytest.mark.xdist_group("demo")
def test_the_examples_of_extending_it_run(postgres, monkeypatch, capsys):
    monkeypatch.setenv("CHANGKE_EMBEDDINGS", "off")
    monkeypatch.setenv("CHANGKE_TOKENIZER", "estimate")
    postgres.drop(DEMO_DATABASE)
    for example in blocks("docs/extending.md", "python"):
        exec(example, {})
    runpy.run_path(str(ROOT / "examples/own_task.py"), run_name="__main__")
    script = ['{"commands": [{"do": "ask", "name": "points"}]}', "You have 1280 points."]
    runpy.run_path(str(ROOT / "examples/own_tool.py"))["main"](FakeListChatModel(responses=script))
    printed = capsys.readouterr().out
    expected = ("billing: u_20001 tea 3", "paused for 3 weeks", "You have 1280 points.")
    assert [text for text in expected if text not in printed] == []
