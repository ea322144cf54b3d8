"""An agent on a database of its own, and sentences to fill its conversations."""

import os
import random
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from changke import Agent, open_agent
from changke.postgres.embedded import EmbeddedPostgres
from memory.customer.facts import Fact, current_facts
from memory.session.sessions import Session, get_session
from memory.text.normalize import Language
from memory.text.tokens import TokenCounter
from tests.support.vocabulary import fill_tiktoken_cache

_CHATTER = tomllib.loads(Path(__file__).with_name("chatter.toml").read_text(encoding="utf-8"))


@contextmanager
def scratch_postgres() -> Iterator[EmbeddedPostgres]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Under root, the server runs as another user.
        folder.chmod(0o755)
        fill_tiktoken_cache(folder)
        os.environ["TIKTOKEN_CACHE_DIR"] = name
        server = EmbeddedPostgres(folder / "home")
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def scratch_agent(**settings: Any) -> Iterator[Agent]:
    with scratch_postgres() as server:
        urls = server.ensure("evaluation")
        with open_agent(
            database_url=urls.service, admin_database_url=urls.admin, background=False, **settings
        ) as agent:
            yield agent


def exact_counter() -> TokenCounter:
    counter = TokenCounter("o200k_base")
    counter.load()
    return counter


def chatter(rng: random.Random, language: Language, sentences: int, subject: str = "small_talk") -> str:
    return (" " if language == "en" else "").join(rng.sample(_CHATTER[subject][language], sentences))


def rows_of(agent: Agent, session_id: str) -> tuple[Session, list[Fact]]:
    with agent.services.database.connection() as conn:
        session = get_session(conn, session_id)
        assert session is not None
        return session, current_facts(conn, session.user_id)
