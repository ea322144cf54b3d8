"""What staff change on a case other than moving it on. Each needs the locks of `lock_case`."""

from datetime import datetime

from memory.business.actions import Action, get_action
from memory.business.cases import Case, Stage, get_case
from memory.business.orders import amend_order, lock_order
from memory.business.payouts import set_paid
from memory.db.database import Connection
from memory.errors import Conflict


def note_case(conn: Connection, case_id: str, text: str, now: datetime) -> None:
    """Keep what staff said, as news that the customer has yet to hear."""
    conn.execute(
        "UPDATE cases SET staff_note = %s, staff_note_at = %s, told = '', updated_at = %s WHERE id = %s",
        [text, now, now, case_id],
    )


def stop_waiting(conn: Connection, case_id: str, send_by: datetime) -> None:
    """Staff have answered a return that waited for its address, so the customer's time to send starts now."""
    conn.execute(
        """UPDATE cases SET details = details - 'waiting_for',
                            due_at = CASE WHEN stage = 'awaiting_parcel' THEN %s ELSE due_at END
           WHERE id = %s AND details ? 'waiting_for'""",
        [send_by, case_id],
    )


def note_action(conn: Connection, action_id: str, text: str, now: datetime) -> None:
    conn.execute("UPDATE actions SET staff_note = %s, staff_note_at = %s WHERE id = %s", [text, now, action_id])


def change_promise(conn: Connection, case: Case, text: str | None, due_at: datetime | None, now: datetime) -> Case:
    """What is None stays as it is."""
    if case.kind != "promise" or not case.is_open:
        raise Conflict("only an open promise can be corrected", cause="moved")
    text, due_at = text or case.note, due_at or case.due_at
    if (text, due_at) != (case.note, case.due_at):
        conn.execute(
            "UPDATE cases SET note = %s, due_at = %s, told = '', updated_at = %s WHERE id = %s",
            [text, due_at, now, case.id],
        )
    return get_case(conn, case.id)


def undo_stage(conn: Connection, case: Case, stage: Stage, now: datetime) -> Case:
    """Put the case back where it stood before it became `stage`. The note that came with that stage goes too."""
    if case.stage != stage or not case.can_undo:
        raise Conflict(f"the case is {case.stage}, and no move to {stage} can be undone", cause="moved")
    if case.kind == "parcel" and _is_chased_again(conn, case):
        raise Conflict("the order already has a newer parcel case", cause="newer_case")
    if case.action_id:
        _undo_for_action(conn, get_action(conn, case.action_id, lock=True), stage, now)
    conn.execute(
        """UPDATE cases SET stage = earlier_stage, due_at = earlier_due_at, earlier_stage = NULL, told = '',
                            staff_note = CASE WHEN staff_note_at < moved_at THEN staff_note END, updated_at = %s
           WHERE id = %s""",
        [now, case.id],
    )
    return get_case(conn, case.id)


def fix_stage(conn: Connection, case_id: str) -> None:
    """From now on the case's present stage cannot be undone."""
    conn.execute("UPDATE cases SET earlier_stage = NULL WHERE id = %s", [case_id])


def _is_chased_again(conn: Connection, case: Case) -> bool:
    query = "SELECT FROM cases WHERE order_id = %s AND kind = 'parcel' AND stage = 'open'"
    return conn.execute(query, [case.order_id]).rowcount > 0


def _undo_for_action(conn: Connection, action: Action, stage: Stage, now: datetime) -> None:
    if action.kind != "refund" or action.order_id is None or stage != "settled":
        return
    set_paid(conn, action.id, None, now)
    order = lock_order(conn, action.order_id)
    if order.status == "refunded" and order.refunded < action.amount:
        amend_order(conn, order.order_id, status="delivered")
