"""What must still be true when a turn's checkpoint is written."""

from dataclasses import dataclass

# LangGraph keeps keys that start with "__" out of a checkpoint's metadata.
FENCE_KEY = "__changke_fence"


@dataclass(frozen=True, slots=True)
class Fence:
    guard: int
    """The turn's `Lease.guard`: a write fails once the thread's lock is lost."""
    user_id: str
    epoch: int
    """The customer's erasure count when the turn began: a write is skipped once it has changed."""
