"""A clock, and rows of agreed actions, for tests of what enters and leaves the tables."""

from datetime import datetime
from decimal import Decimal
from uuid import uuid4
from zoneinfo import ZoneInfo

from memory.business.actions import Action, save_proposal, set_status
from memory.clock import Clock

ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2026, 9, 10, 12, tzinfo=ZONE)
CLOCK = Clock(ZONE, lambda: NOW)


def record_action(conn, order_id, kind, *, status="done", amount="0.00", at=NOW, **fields):
    action = Action(
        id=str(uuid4()),
        user_id="lin",
        session_id=str(uuid4()),
        order_id=order_id,
        kind=kind,
        status="proposed",
        amount=Decimal(amount),
        currency="CNY",
        created_at=at,
        updated_at=at,
        **fields,
    )
    save_proposal(conn, action)
    return set_status(conn, action, status, at)
