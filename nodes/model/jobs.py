"""The background work on sessions. It is found from rows, so it survives a restart, and any worker may do it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.clock import Clock
from memory.context.backlog import Lease, lease_idle, lease_summaries, mark_extracted, release, store_rewrite
from memory.customer.facts import LIST_SEPARATORS, Fact, current_facts, remember
from memory.db.database import Connection, Database
from memory.session.sessions import Session
from memory.session.transcript import Message, session_messages
from nodes.language.statements import retractions
from nodes.language.topics import Topic
from nodes.model.calls import Calls
from nodes.model.extractor import Extractor, Finding, by_rules
from nodes.model.summariser import Summariser

_BATCH = 16
# On top of the model's time limit.
_LEASE_SECONDS = 60


@dataclass(frozen=True)
class ModelWork:
    calls_for: Callable[[Session], Calls]
    summariser: Summariser
    extractor: Extractor
    timeout: float


class Jobs:
    """Each job does one batch, and says how many sessions that was."""

    def __init__(self, database: Database, clock: Clock, model: ModelWork | None) -> None:
        self._database = database
        self._clock = clock
        self._model = model
        self._lease_time = timedelta(seconds=_LEASE_SECONDS + (model.timeout if model else 0))

    def rewrite_summaries(self) -> int:
        if (model := self._model) is None:
            return 0
        now = self._clock.now()
        with self._database.connection() as conn:
            leases = lease_summaries(conn, now, now + self._lease_time, _BATCH)
        return self._each(leases, lambda lease: self._rewrite(lease, model))

    def extract_idle_facts(self, idle_before: datetime) -> int:
        now = self._clock.now()
        with self._database.connection() as conn:
            leases = lease_idle(conn, idle_before, now, now + self._lease_time, _BATCH)
        return self._each(leases, self._extract)

    def _each(self, leases: list[Lease], work: Callable[[Lease], bool]) -> int:
        with ThreadPoolExecutor(_BATCH if self._model else 1, "changke-job") as pool:
            return sum(pool.map(work, leases))

    def _rewrite(self, lease: Lease, model: ModelWork) -> bool:
        session = lease.session
        facts, messages = self._load(session, session.rewritten_through, session.summarised_through)
        calls = model.calls_for(session)
        summary = model.summariser.rewrite(calls, facts, messages)
        if calls.crowded_out:
            return False
        with self._database.transaction() as conn:
            if kept := release(conn, lease, calls.tokens):
                # After a failure the extracted summary stands, and is not tried again.
                store_rewrite(conn, session, summary or session.summary)
        return kept

    def _extract(self, lease: Lease) -> bool:
        session = lease.session
        facts, messages = self._load(session, session.extracted_through, session.turns)
        words = _own_words(messages)
        extraction, tokens = None, 0
        if self._model and words:
            calls = self._model.calls_for(session)
            extraction, tokens = self._model.extractor.extract(calls, facts, words), calls.tokens
            if calls.crowded_out:
                return False
        extraction = extraction or by_rules(words)
        unread = words[extraction.read :]
        with self._database.transaction() as conn:
            if kept := release(conn, lease, tokens):
                _store_differences(conn, session, extraction.findings)
                mark_extracted(conn, session, max(unread[0].turn - 1, words[0].turn) if unread else session.turns)
        return kept

    def _load(self, session: Session, after_turn: int, through: int) -> tuple[list[Fact], list[Message]]:
        with self._database.connection() as conn:
            messages = session_messages(conn, session.id, after_turn=after_turn)
            return current_facts(conn, session.user_id), [message for message in messages if message.turn <= through]


def _own_words(messages: Sequence[Message]) -> list[Message]:
    """Nothing from before a request to forget, which must not be undone here."""
    words: list[Message] = []
    for message in messages:
        if message.topic == Topic.FORGET:
            words.clear()
        elif message.role == "user":
            words.append(message)
    return words


def _store_differences(conn: Connection, session: Session, findings: Sequence[Finding]) -> None:
    if not findings:
        return
    held = {fact.label: fact.value for fact in current_facts(conn, session.user_id)}
    # Each member of a list counts, and otherwise the last value given.
    latest = {
        (found.fact.label, found.fact.value if found.fact.key in LIST_SEPARATORS else ""): found
        for found in sorted(findings, key=lambda found: found.message.turn)
    }
    for (label, _), finding in sorted(latest.items(), key=lambda entry: (not entry[0][1], entry[0][0])):
        if held.get(label, "") != finding.fact.value:
            # Dated by when it was said, so that it yields to anything the customer has stated since.
            changes = [finding.fact, *retractions([finding.fact], held)]
            remember(conn, session.user_id, session.id, changes, finding.message.at)
