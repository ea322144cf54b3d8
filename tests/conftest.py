"""One real Postgres server for the run, and an empty database for each test."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from changke.postgres.embedded import EmbeddedPostgres
from memory.db.database import Database
from memory.db.migrate import migrate
from tests.support.spare_databases import SpareDatabases

pytest_plugins = [
    "tests.support.shop",
    "tests.support.service",
    "tests.support.embedder",
    "tests.support.scripted_model",
    "tests.support.vocabulary",
]

HOME = pytest.StashKey[Path]()
NO_CALLS_HOME = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
}


def reachable_folder():
    """Under root, the server's account cannot enter pytest's own temporary folders."""
    folder = Path(tempfile.mkdtemp(prefix="changke-test-"))
    folder.chmod(0o755)
    return folder


def pytest_configure(config):
    for name in list(os.environ):
        if name.startswith(("CHANGKE_", "OPENAI_")):
            del os.environ[name]
    os.environ.update(NO_CALLS_HOME)
    is_worker = hasattr(config, "workerinput")
    config.stash[HOME] = Path(config.workerinput["postgres_home"]) if is_worker else reachable_folder()


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["postgres_home"] = str(node.config.stash[HOME])


def pytest_unconfigure(config):
    if HOME in config.stash and not hasattr(config, "workerinput"):
        EmbeddedPostgres(config.stash[HOME]).stop()
        shutil.rmtree(config.stash[HOME])


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, pytestconfig):
    for name in list(os.environ):
        if name.startswith(("CHANGKE_", "OPENAI_")):
            monkeypatch.delenv(name)
    # So that no test can touch the user's own shop or demo.
    monkeypatch.setenv("CHANGKE_HOME", str(pytestconfig.stash[HOME]))


@pytest.fixture(scope="session")
def postgres(pytestconfig):
    """The shared server. A test that stops a server uses `own_postgres`."""
    return EmbeddedPostgres(pytestconfig.stash[HOME])


@pytest.fixture(scope="session")
def template(postgres):
    """The name of a migrated database to copy."""
    urls = postgres.ensure("migrated")
    migrate(urls.admin, service_url=urls.service)
    return "migrated"


@pytest.fixture(scope="session")
def spares(postgres, template):
    return SpareDatabases(postgres, template)


@pytest.fixture
def urls(spares):
    with spares.lend() as urls:
        yield urls


@pytest.fixture
def database(urls):
    database = Database(urls.service)
    yield database
    database.close()


@pytest.fixture
def own_postgres():
    """A server for this test alone, not yet started. Its `home` can serve as CHANGKE_HOME."""
    folder = reachable_folder()
    server = EmbeddedPostgres(folder / "home")
    yield server
    server.stop()
    shutil.rmtree(folder)
