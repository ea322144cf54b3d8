"""The earlier conversation in which a matter began, for a ticket's briefing."""

from datetime import datetime, timedelta
from typing import Any

from memory.db.database import Connection
from memory.session.outcomes import COURTESIES

# How long ago it may have been: if it names the same order, and if nothing but its nearness links the two.
_ON_THE_SAME_ORDER = timedelta(days=30)
_JUST_BEFORE = timedelta(days=7)
_TURNS_QUOTED = 6
_LONGEST_QUOTE = 500

_HAS_A_MATTER = "role = 'user' AND coalesce(topic, '') <> ALL (%(courtesies)s)"

# A conversation that opens by asking for a person has no matter of its own, so it continues the one before.
_EARLIER = f"""
    SELECT id, updated_at, summary
    FROM sessions s, LATERAL (
        SELECT dialogue ->> 'selected_order' AS last_order,
               coalesce(dialogue ->> 'selected_order' = %(order_id)s, false)
               OR pins @> jsonb_build_array(jsonb_build_object('kind', 'order_id', 'value', %(order_id)s::text))
    ) AS about (last_order, same_order)
    WHERE user_id = %(user_id)s AND id <> %(session_id)s AND updated_at >= %(long_ago)s
      AND EXISTS (SELECT FROM messages WHERE session_id = s.id AND {_HAS_A_MATTER})
      AND (same_order OR (
          updated_at >= %(lately)s AND (last_order IS NULL OR %(order_id)s::text IS NULL)
          AND NOT EXISTS (SELECT FROM messages WHERE session_id = %(session_id)s AND {_HAS_A_MATTER}
              AND topic <> 'human' AND turn < (SELECT turns FROM sessions WHERE id = %(session_id)s))))
    ORDER BY same_order DESC, updated_at DESC LIMIT 1
"""
_QUOTES = f"""
    SELECT role, left(text, {_LONGEST_QUOTE}) AS text FROM messages
    WHERE session_id = %(id)s AND turn IN (
        SELECT DISTINCT turn FROM messages WHERE session_id = %(id)s AND (({_HAS_A_MATTER}) OR role = 'staff')
        ORDER BY turn DESC LIMIT {_TURNS_QUOTED})
    ORDER BY turn, id LIMIT {4 * _TURNS_QUOTED}
"""


def where_it_began(
    conn: Connection, user_id: str, session_id: str, order_id: str | None, now: datetime
) -> dict[str, Any] | None:
    """`{session_id, at, summary, recent}` of the conversation that this one continues, or None if it stands alone."""
    wanted = {
        "user_id": user_id,
        "session_id": session_id,
        "order_id": order_id,
        "long_ago": now - _ON_THE_SAME_ORDER,
        "lately": now - _JUST_BEFORE,
        "courtesies": list(COURTESIES),
    }
    if (earlier := conn.execute(_EARLIER, wanted).fetchone()) is None:
        return None
    return {
        "session_id": earlier["id"],
        "at": earlier["updated_at"].isoformat(),
        "summary": earlier["summary"],
        "recent": conn.execute(_QUOTES, wanted | {"id": earlier["id"]}).fetchall(),
    }
