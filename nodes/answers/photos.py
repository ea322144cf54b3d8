"""Photos wait in the conversation until there is a proposal or a case for them to join. Nobody here looks at them."""

from memory.business.attachments import attach, loose_photos
from memory.business.cases import Case
from nodes.turn import Turn


def matter_for_photos(turn: Turn) -> Case | None:
    """The open case that photos sent on their own belong to, if that can be told."""
    cases = [case for case in turn.rows.cases if case.is_open and case.kind != "promise"]
    reported = [case for case in cases if turn.scene.asked.reported_id in (case.id, case.action_id or case.id)]
    on_the_order = [case for case in cases if case.order_id == turn.dialogue.selected_order]
    only = cases if len(cases) == 1 and turn.dialogue.selected_order is None else []
    return next(iter(reported or on_the_order or only), None)


def file_photos(turn: Turn) -> None:
    is_new = turn.proposal is not None and turn.proposal is not turn.scene.proposal
    if not (turn.message.attachments or is_new or turn.filed):
        return
    action_id = turn.proposal.id if turn.proposal else None
    case = None if action_id else turn.filed or (None if turn.dialogue.task else matter_for_photos(turn))
    if not (action_id or case) and (waiting := turn.books.action(turn.scene.asked.reported_id)):
        action_id = waiting.id
    if action_id or case:
        case_id = case.id if case else None
        turn.writes.append(
            lambda conn: attach(conn, loose_photos(conn, turn.session_id), case_id=case_id, action_id=action_id)
        )
