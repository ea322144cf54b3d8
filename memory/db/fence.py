"""What must still be true when a turn's checkpoint is written."""

from dataclasses import dataclass

from memory.db.database import Connection

# LangGraph keeps keys that start with "__" out of a checkpoint's metadata.
FENCE_KEY = "__changke_fence"


@dataclass(frozen=True, slots=True)
class Fence:
    guard: int
    """The turn's `Lease.guard`: a write fails once the thread's lock is lost."""
    user_id: str
    epoch: int
    """The customer's erasure count when the turn began: a write is skipped once it has changed."""


def lock_customer(conn: Connection, user_id: str) -> None:
    """Keep the customer's turns from committing, and their erasure from starting, until the transaction ends.

    Both write the customer's sessions, actions, cases and tickets in an order of their own, so a writer that did not
    take this first could deadlock with them.
    """
    conn.execute("SELECT pg_advisory_xact_lock(1, hashtext(%s))", [user_id])
