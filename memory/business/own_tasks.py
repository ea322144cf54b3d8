"""Calling a shop's own task, whose code is not ours and may raise or hang."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from datetime import datetime
from typing import TypeVar

from memory.business.actions import Action
from memory.business.audit import Actor, record
from memory.db.database import Connection

# Carries out an agreed action, once for each `action.id`, and returns what to tell the customer.
Runner = Callable[[Action], str]
Result = TypeVar("Result")

LONGEST_OUTCOME = 2000
_OUTBOX = Actor("shop", "outbox")


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """What the work returns, or TimeoutError. Python cannot stop a thread, so late work goes on to its end."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    # Not a pool's thread: one that hangs would keep the process from exiting.
    threading.Thread(target=run, name="changke own task", daemon=True).start()
    return future.result(seconds)


def record_agreement(conn: Connection, action: Action, now: datetime) -> None:
    record(conn, Actor("customer", action.user_id), "agree", action.user_id, now, **action.audit_ids)


def record_outcome(conn: Connection, action: Action, outcome: str, now: datetime) -> Action:
    """Returns the action with its outcome, as text that Postgres can hold."""
    outcome = outcome[:LONGEST_OUTCOME].replace("\0", "").encode(errors="replace").decode()
    conn.execute("UPDATE actions SET outcome = %s WHERE id = %s", [outcome, action.id])
    record(conn, _OUTBOX, "run", action.user_id, now, status=action.status, **action.audit_ids)
    return action.model_copy(update={"outcome": outcome})


def scrub_if_erased(conn: Connection, action: Action) -> None:
    """Erasure leaves an unfinished task the fields that it needs to run. They go when it ends."""
    conn.execute("UPDATE actions SET details = '{}', outcome = NULL WHERE id = %s AND agreed_by IS NULL", [action.id])
