"""Customers' photos. The messages, actions and cases that a photo belongs to list its id."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime
from typing import IO, Any, NamedTuple
from uuid import uuid4

from memory.db.database import Connection, Database
from memory.errors import Conflict, Forbidden, InvalidInput, TooLarge
from memory.text.limits import checked_id

MOST_PER_MESSAGE = 10
MOST_PER_CUSTOMER = 100


class QuotaExceeded(TooLarge):
    code = "quota_exceeded"


class Attachment(NamedTuple):
    user_id: str
    jpeg: bytes


def add_photo(database: Database, user_id: str, file: IO[bytes], now: datetime, *, epoch: int | None = None) -> str:
    """Stores a photo and returns its id. `epoch` is the customer's erasure count when the photo arrived."""
    # Pillow is loaded only by a process that is sent a photo.
    from memory.photos import cleaned_photo

    with database.connection() as conn:
        _check_quota(conn, user_id)
        if epoch is None:
            erased = conn.execute("SELECT epoch FROM erasures WHERE user_id = %s", [user_id]).fetchone()
            epoch = erased["epoch"] if erased else 0
    photo_id, jpeg = str(uuid4()), cleaned_photo(file)
    with database.transaction() as conn:
        if not conn.execute("SELECT 1 WHERE hold_customer(%s, %s)", [user_id, epoch]).fetchone():
            raise Conflict("the customer was erased while the photo was arriving")
        # Uploads that arrive together are counted one after another.
        conn.execute("SELECT pg_advisory_xact_lock(5, hashtext(%s))", [user_id])
        _check_quota(conn, user_id)
        conn.execute("INSERT INTO attachments VALUES (%s, %s, %s, %s, %s)", [photo_id, user_id, jpeg, now, now])
    return photo_id


def get_attachment(conn: Connection, photo_id: str) -> Attachment | None:
    row = conn.execute("SELECT user_id, jpeg FROM attachments WHERE id = %s", [photo_id], binary=True).fetchone()
    return Attachment(**row) if row else None


def checked_attachments(ids: object) -> tuple[str, ...]:
    """Returns the ids that a message names, each once."""
    if not isinstance(ids, list | tuple):
        raise InvalidInput("attachments must be a list of ids")
    check_count(len(ids))
    return tuple(dict.fromkeys(checked_id(photo_id, "an attachment's id") for photo_id in ids))


def check_count(photos: int) -> None:
    if photos > MOST_PER_MESSAGE:
        raise TooLarge(f"a message can have {MOST_PER_MESSAGE} photos at most")


def check_owner(conn: Connection, user_id: str, ids: Sequence[str]) -> None:
    """A stranger's photo is refused exactly as one that does not exist."""
    own = conn.execute("SELECT id FROM attachments WHERE user_id = %s AND id = ANY(%s)", [user_id, list(ids)])
    if {row["id"] for row in own} != set(ids):
        raise Forbidden("an attachment is not one of this customer's photos")


def attach(conn: Connection, ids: Sequence[str], *, case_id: str | None = None, action_id: str | None = None) -> None:
    """Adds photos to a case, or to an action and its return. One that is there already keeps its place."""
    if not ids:
        return
    add = """attachments = attachments || ARRAY(
        SELECT photo FROM unnest(%(ids)s::text[]) AS photo
        WHERE photo <> ALL(attachments)
          AND EXISTS (SELECT FROM attachments WHERE id = photo AND user_id = matter.user_id))"""
    named = {"ids": list(dict.fromkeys(ids)), "case": case_id, "action": action_id}
    conn.execute(
        f"""UPDATE actions matter SET {add}
            WHERE id IN (%(action)s, (SELECT action_id FROM cases WHERE id = %(case)s))""",
        named,
    )
    conn.execute(f"UPDATE cases matter SET {add} WHERE id = %(case)s OR action_id = %(action)s", named)


def loose_photos(conn: Connection, session_id: str) -> list[str]:
    """Returns the session's photos that belong to no matter, oldest first. A proposal that came to nothing is none."""
    rows = conn.execute(
        """SELECT photo FROM messages m, unnest(attachments) WITH ORDINALITY AS sent (photo, place)
           WHERE session_id = %s
             AND NOT EXISTS (SELECT FROM cases WHERE user_id = m.user_id AND photo = ANY(attachments))
             AND NOT EXISTS (SELECT FROM actions WHERE user_id = m.user_id AND photo = ANY(attachments)
                                                   AND status NOT IN ('declined', 'lapsed'))
           ORDER BY id, place""",
        [session_id],
    )
    return list(dict.fromkeys(row["photo"] for row in rows))


def export_photos(conn: Connection, user_id: str) -> list[dict[str, Any]]:
    rows = conn.execute("SELECT * FROM attachments WHERE user_id = %s ORDER BY created_at", [user_id], binary=True)
    return [
        {
            "id": row["id"],
            "created_at": row["created_at"].isoformat(),
            "media_type": "image/jpeg",
            "base64": b64encode(row["jpeg"]).decode(),
        }
        for row in rows
    ]


def drop_unused_photos(conn: Connection, needed_before: datetime, now: datetime) -> None:
    """Deletes the photos that no transcript and no unfinished matter lists, inside a transaction."""
    lists_it = "user_id = photo.user_id AND photo.id = ANY(attachments)"
    dropped = conn.execute(
        f"""DELETE FROM attachments photo
            WHERE needed_at < %s
              AND NOT EXISTS (SELECT FROM messages WHERE {lists_it})
              AND NOT EXISTS (SELECT FROM actions WHERE {lists_it} AND status IN ('needs_approval', 'sending'))
              AND NOT EXISTS (SELECT FROM cases WHERE {lists_it} AND stage NOT IN ('settled', 'withdrawn', 'rejected'))
            RETURNING id, user_id""",
        [needed_before],
    ).fetchall()
    conn.execute("UPDATE attachments SET needed_at = %s WHERE needed_at < %s", [now, needed_before])
    for table in ("actions", "cases"):
        conn.cursor().executemany(
            f"""UPDATE {table} SET attachments = array_remove(attachments, %(id)s)
                WHERE user_id = %(user_id)s AND %(id)s = ANY(attachments)""",
            dropped,
        )


def _check_quota(conn: Connection, user_id: str) -> None:
    if conn.execute(
        "SELECT 1 FROM attachments WHERE user_id = %s OFFSET %s", [user_id, MOST_PER_CUSTOMER - 1]
    ).fetchone():
        raise QuotaExceeded(f"a customer can have {MOST_PER_CUSTOMER} photos stored at most")
