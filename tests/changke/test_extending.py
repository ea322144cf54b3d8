"""What a program of the caller's own meets: the exports, its own files' names, and CHANGKE_EXTENSIONS."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import changke
from changke.cli import app
from memory.errors import BadSetting

EXTENSIONS = """
from datetime import UTC, datetime
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda

prompts = []
GOOD = {
    "model": RunnableLambda(lambda messages: prompts.append(messages) or AIMessage("")),
    "now": lambda: datetime(2031, 5, 6, tzinfo=UTC),
    "embeddings": "off",
    "tokenizer": "estimate",
}
MISSPELT = {"modle": "x"}
"""


def test_type_checkers_see_the_names_that_are_exported():
    imports = (node for node in ast.walk(ast.parse(Path(changke.__file__).read_text())) if isinstance(node, ast.alias))
    assert sorted(alias.asname for alias in imports if alias.asname) == changke.__all__
    assert all(getattr(changke, name) for name in changke.__all__)


@pytest.mark.parametrize("own", ["graph.py", "nodes.py", "memory/__init__.py"])
def test_a_file_that_hides_one_of_our_packages_is_named(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).touch()
    environment = os.environ | {"PYTHONPATH": str(Path(changke.__file__).parents[1])}
    command = [sys.executable, "-c", "from changke import open_agent"]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert f"{tmp_path / Path(own).parts[0]} hides Changke's own" in run.stderr


@pytest.fixture
def extend(tmp_path, monkeypatch):
    (tmp_path / "my_shop.py").write_text(EXTENSIONS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield lambda name: (tmp_path / ".env").write_text(f"CHANGKE_EXTENSIONS={name}")
    sys.modules.pop("my_shop", None)


def test_the_command_line_takes_its_keywords_from_the_extensions(extend, shop, urls, monkeypatch):
    extend("my_shop:GOOD")
    monkeypatch.setenv("CHANGKE_DATABASE_URL", urls.service)
    assert "68" in CliRunner().invoke(app, ["chat"], input="运费多少\n", catch_exceptions=False).output
    assert "运费多少" in str(sys.modules["my_shop"].prompts)
    assert shop.read(lambda conn: conn.execute("SELECT at FROM messages").fetchone())["at"].year == 2031


@pytest.mark.parametrize(
    ("name", "cause"),
    [("nowhere:GOOD", "nowhere"), ("my_shop:BAD", "BAD"), ("my_shop", "dict"), ("my_shop:MISSPELT", "modle")],
)
def test_bad_extensions_are_refused_with_the_cause(extend, name, cause):
    extend(name)
    with pytest.raises(BadSetting, match=f"CHANGKE_EXTENSIONS.*{cause}"):
        CliRunner().invoke(app, ["chat"], catch_exceptions=False)
