"""Work that stays off the reply's path. Every job finds its work in rows, so a restart loses none."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from changke.demo import stock_demo_shop
from changke.postgres.embedded import EmbeddedPostgres
from changke.settings import Settings
from changke.store import is_embedded
from changke.webhook import TicketWebhook
from memory.business.knowledge import index_knowledge
from memory.business.listings import index_products
from memory.business.shop import OwnTables
from memory.customer.directory import list_words
from memory.customer.indexing import index_messages
from memory.session.expiry import sweep
from nodes.notices import announce_outcome, announce_restock
from nodes.services import Services

log = logging.getLogger("changke.background")

STOP_SECONDS = 5


@dataclass(frozen=True)
class Job:
    name: str
    # True while there is more to do at once.
    run: Callable[[], object]
    pause_seconds: float


def standing_jobs(services: Services, settings: Settings) -> list[Job]:
    database, clock, embedder, lifetimes = services.database, services.clock, services.embedder, settings.lifetimes
    idle_check = min(60.0, max(1.0, settings.session_ttl / 2))

    def expire() -> None:
        sweep(database, lifetimes, clock.now())
        if settings.demo:
            stock_demo_shop(database, clock)

    def index() -> None:
        # Pausing after each drain lets messages gather into batches, which embed far more cheaply.
        while sum(step(database, embedder) for step in (index_knowledge, index_products, index_messages)) >= 100:
            pass

    jobs = [
        Job("index", index, 1),
        Job("conversation words", lambda: list_words(database), 10),
        Job("outbox", lambda: send_next_action(services), 1),
        Job("restock", lambda: announce_restock(services), 2),
        Job("summaries", services.assistant.rewrite_summaries, 1),
        Job("idle facts", lambda: services.assistant.extract_idle_facts(clock.now() - lifetimes.task), idle_check),
        Job("expiry", expire, idle_check),
    ]
    if is_embedded(settings):
        postgres = EmbeddedPostgres(settings.home)
        jobs.append(Job("database", lambda: revive(postgres), 1))
    if not isinstance(services.shop, OwnTables):
        jobs.append(Job("case reports", services.outbox.report_next_case, 1))
    if settings.webhook_url and settings.webhook_secret:
        webhook = TicketWebhook(database, clock, str(settings.webhook_url), settings.webhook_secret.get_secret_value())
        jobs.append(Job("webhook", webhook.send_next, 1))
    return jobs


def revive(postgres: EmbeddedPostgres) -> None:
    if postgres.revive():
        log.warning("the embedded database had gone down, and was started again")


def send_next_action(services: Services) -> bool:
    action = services.outbox.send_next()
    if action and action.status != "sending":
        announce_outcome(services, action)
    return action is not None


class Background:
    """A thread for each job, so that a slow model or shop holds up no other."""

    def __init__(self, jobs: Sequence[Job] = ()) -> None:
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        for job in jobs:
            self.add(job)

    def add(self, job: Job) -> None:
        thread = threading.Thread(target=self._repeat, args=[job], name=f"changke {job.name}", daemon=True)
        self._threads.append(thread)
        thread.start()

    def stop(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _repeat(self, job: Job) -> None:
        busy = failing = False
        while not self._stopping.wait(0 if busy else job.pause_seconds):
            try:
                busy, failing = bool(job.run()), False
            except Exception as error:
                # Once an outage, and only the kind: a database error may quote a customer.
                if not failing and not self._stopping.is_set():
                    log.warning("background job failed", extra={"job": job.name, "error": type(error).__name__})
                busy, failing = False, True
