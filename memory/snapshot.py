"""All that a turn needs to know from the rows, read in one statement."""

from functools import lru_cache
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, PlainValidator

from memory.business.actions import Action
from memory.business.cases import IS_OPEN, Case
from memory.business.records import Order
from memory.business.tickets import Ticket
from memory.customer.facts import Fact
from memory.db.database import Connection
from memory.session.sessions import Session
from memory.session.transcript import Message

# These keep a turn's cost from growing with a customer's past. Older orders and actions are read when they are named.
RECENT_ORDERS = 50
RECENT_MATTERS = 20
RECENT_OUTCOMES = 5
EARLIER_SESSIONS = 7


@lru_cache(maxsize=2048)
def _parse_order(record: str) -> Order:
    """Orders seldom change between turns. One that did has another text, so this is never stale."""
    return Order.model_validate_json(record)


class Snapshot(BaseModel):
    session: Session
    facts: list[Fact]
    # Newest first.
    orders: list[Annotated[Order, PlainValidator(_parse_order)]]
    actions: list[Action]
    cases: list[Case]
    ticket: Ticket | None
    # What the customer's other sessions left open or were about, latest first.
    earlier: list[dict[str, Any]]
    # What staff and the shop said since the last turn.
    interjections: list[Message]
    # The reply that this message_id already had.
    reply: dict[str, Any] | None
    # Changes whenever the shop's documents do, and so says whether the process's copy of them is current.
    knowledge_revision: UUID


_SNAPSHOT = f"""
    SELECT json_build_object(
        'session', to_jsonb(s) - 'trace',
        'facts', array(
            (SELECT f FROM facts f WHERE user_id = s.user_id AND superseded_at IS NULL
                 AND NOT starts_with(key, 'after_sales:') ORDER BY id)
            UNION ALL
            (SELECT f FROM facts f WHERE user_id = s.user_id AND superseded_at IS NULL
                 AND starts_with(key, 'after_sales:') ORDER BY id DESC LIMIT {RECENT_OUTCOMES})),
        'orders', array(
            SELECT record::text FROM orders WHERE user_id = s.user_id
            ORDER BY placed_at DESC NULLS LAST, order_id DESC LIMIT {RECENT_ORDERS}),
        'actions', array(
            SELECT to_jsonb(a) || jsonb_build_object('amount', amount::text) FROM actions a
            WHERE user_id = s.user_id AND status NOT IN ('declined', 'lapsed')
              AND (status <> 'proposed' OR session_id = s.id)
            ORDER BY status = 'proposed' DESC, position DESC LIMIT {RECENT_MATTERS}),
        'cases', array(
            SELECT c FROM cases c WHERE user_id = s.user_id
            ORDER BY {IS_OPEN} DESC, position DESC LIMIT {RECENT_MATTERS}),
        'ticket', (SELECT to_jsonb(t) - 'briefing' FROM tickets t WHERE session_id = s.id AND status <> 'resolved'),
        'earlier', array(
            SELECT dialogue - ARRAY['asked', 'question', 'parked', 'listed', 'gist'] FROM sessions
            WHERE user_id = s.user_id AND id <> s.id AND turns > 0
            ORDER BY updated_at DESC, created_at DESC LIMIT {EARLIER_SESSIONS}),
        'interjections', array(
            SELECT json_build_object('id', id, 'public_id', public_id, 'session_id', session_id, 'turn', turn,
                                     'role', role, 'name', name, 'text', text, 'at', at)
            FROM messages WHERE session_id = s.id AND turn >= s.turns - 1 AND (role = 'staff' OR name = 'notice')
            ORDER BY id),
        'knowledge_revision', (SELECT texts FROM knowledge_revision),
        'reply', (SELECT reply FROM replies WHERE user_id = s.user_id AND message_id = %s)
    )::text AS snapshot
    FROM sessions s WHERE id = %s
"""


def load_snapshot(conn: Connection, session_id: str, message_id: str | None) -> Snapshot:
    rows = conn.repeat(_SNAPSHOT, [message_id, session_id])
    return Snapshot.model_validate_json(rows[0]["snapshot"])
