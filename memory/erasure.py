"""Erasing a customer from every layer at once, and handing them all that is held."""

from datetime import datetime
from typing import Any

from memory.business.actions import list_actions
from memory.business.attachments import export_photos
from memory.business.cases import list_cases
from memory.business.orders import list_orders
from memory.business.tickets import list_tickets
from memory.customer.facts import current_facts, fact_history
from memory.db.checkpointer import delete_checkpoints
from memory.db.database import Connection, Database
from memory.session.expiry import EMPTY_SESSION
from memory.session.sessions import list_sessions
from memory.session.transcript import session_messages

_EVERYTHING = 2**31 - 1

_ERASE = (
    "INSERT INTO erasures VALUES (%(user_id)s, 1) ON CONFLICT (user_id) DO UPDATE SET epoch = erasures.epoch + 1",
    "DELETE FROM facts WHERE user_id = %(user_id)s",
    # Search terms, vectors and waiting work all hang on these rows.
    "DELETE FROM messages WHERE user_id = %(user_id)s",
    "DELETE FROM attachments WHERE user_id = %(user_id)s",
    "UPDATE actions SET attachments = '{}' WHERE user_id = %(user_id)s",
    "UPDATE cases SET attachments = '{}' WHERE user_id = %(user_id)s",
    "DELETE FROM replies WHERE user_id = %(user_id)s",
    "DELETE FROM actions WHERE user_id = %(user_id)s AND status IN ('proposed', 'declined', 'lapsed')",
    "UPDATE actions SET reason = NULL, staff_note = NULL, agreed_by = NULL, told = true WHERE user_id = %(user_id)s",
    # Emptied of their words, these would give staff nothing to act on. A return or a parcel case needs only its order.
    """UPDATE cases SET stage = 'withdrawn', due_at = NULL
       WHERE user_id = %(user_id)s AND stage = 'open' AND kind IN ('request', 'promise')""",
    # A shop's own task keeps its fields until it has run, and loses them then.
    """UPDATE actions SET details = '{}', outcome = NULL
       WHERE user_id = %(user_id)s AND status NOT IN ('needs_approval', 'sending')""",
    """UPDATE cases SET note = NULL, staff_note = NULL, earlier_stage = NULL,
                        details = jsonb_strip_nulls(jsonb_build_object('waiting_for', details -> 'waiting_for')),
                        told = CASE WHEN kind = 'return' THEN told ELSE stage END
       WHERE user_id = %(user_id)s""",
    # What is wrong with an order is the shop's record, not the customer's words.
    """UPDATE tickets SET briefing = coalesce(
           (SELECT jsonb_object_agg(key, value) FROM jsonb_each(briefing) WHERE key LIKE 'problem:%%'), '{}')
       WHERE user_id = %(user_id)s""",
)


def erase_customer(database: Database, user_id: str) -> list[str]:
    """Returns the ids of the customer's sessions, which stay theirs but are now empty."""
    with database.transaction() as conn:
        # Waits for writes that are under way; later ones see the new epoch, and write nothing (see hold_customer).
        conn.execute("SELECT pg_advisory_xact_lock(1, hashtext(%s))", [user_id])
        for statement in _ERASE:
            conn.execute(statement, {"user_id": user_id})
        emptied = conn.execute(f"UPDATE sessions SET {EMPTY_SESSION} WHERE user_id = %s RETURNING id", [user_id])
        session_ids = [row["id"] for row in emptied]
        delete_checkpoints(conn, session_ids)
    return session_ids


def hold_off_erasure(conn: Connection, user_id: str) -> None:
    """For writers outside a turn: no erasure of this customer starts until the transaction ends."""
    conn.execute("SELECT pg_advisory_xact_lock_shared(1, hashtext(%s))", [user_id])


def export_customer(conn: Connection, user_id: str, now: datetime) -> dict[str, Any]:
    return {
        "user_id": user_id,
        "exported_at": now.isoformat(),
        "facts": [fact.model_dump(mode="json") for fact in current_facts(conn, user_id)],
        "history": [fact.model_dump(mode="json") for fact in fact_history(conn, user_id, _EVERYTHING, 0)],
        "sessions": [
            session.model_dump(mode="json")
            | {"messages": [message.model_dump(mode="json") for message in session_messages(conn, session.id)]}
            for session in list_sessions(conn, user_id, _EVERYTHING)
        ],
        "attachments": export_photos(conn, user_id),
        "orders": [order.model_dump(mode="json") for order in list_orders(conn, user_id, None)],
        "actions": [action.public() for action in list_actions(conn, user_id, None)],
        "cases": [case.public(now) for case in list_cases(conn, user_id, None)],
        "tickets": [ticket.model_dump(mode="json") for ticket in list_tickets(conn, user_id, None, _EVERYTHING)],
    }
