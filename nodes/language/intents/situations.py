"""Where a conversation stands, as features for the classifier: the same words can mean different things."""

from collections.abc import Collection, Sequence

from memory.business.records import Order
from nodes.dialogue.scene import Scene
from nodes.language.topics import IN_MID_TASK, PARCELS, PROGRESS, Topic

# The last reply asked for this, made a proposal, or refused.
_AWAITED = ("reason", "choice", "address", "detail", "proposal", "refused")
# Nothing is awaited, and the last reply was about this.
_SUBJECTS = ("parcel", "product", "policy", "complaint", "progress", "request")
# The task in hand; an open return or request; and whether the message names goods that were delivered or are to come.
_BACKGROUND = ("refund", "exchange", "has_return", "has_request", "delivered", "to_come")
SITUATIONS = (*_AWAITED, *_SUBJECTS, *_BACKGROUND)

_BY_AWAITING = {"order": "choice", "item": "choice", "variant": "choice", "confirmation": "proposal"}


def situations_of(scene: Scene, named: Sequence[Order]) -> list[str]:
    """`named` are the customer's orders whose goods the message names."""
    matter, statuses = scene.dialogue.in_hand, {order.status for order in named}
    returning = {
        action.order_id for action in scene.actions if action.is_live and action.kind in ("refund", "exchange")
    }
    holds = {
        "has_return": any(order.order_id in returning for order in named) if named else bool(returning),
        "has_request": bool(scene.open_requests()),
        "delivered": "delivered" in statuses,
        "to_come": bool(statuses) and statuses <= {"unpaid", "paid", "shipped"},
    }
    found = [_awaited(scene) if matter else _subject(scene), matter and matter.topic]
    return [
        name for name in SITUATIONS if holds.get(name) or name == found[0] or (name == found[1] and name in _BACKGROUND)
    ]


def impossible_in(situations: Collection[str]) -> Collection[Topic]:
    if any(name in _AWAITED for name in situations):
        return ()
    return IN_MID_TASK if any(name in _SUBJECTS for name in situations) else {*IN_MID_TASK, Topic.FOLLOW_UP}


def _awaited(scene: Scene) -> str:
    return _BY_AWAITING.get(scene.awaiting, scene.awaiting) if scene.awaiting else "refused"


def _subject(scene: Scene) -> str | None:
    last = scene.dialogue.last_topic or ""
    if last in scene.policy.requests or last == Topic.REQUEST_PROGRESS:
        return "request"
    if last in scene.tasks or last in PROGRESS:
        return "progress"
    if last in PARCELS or last == Topic.ORDER_LIST:
        return "parcel"
    by_intent = {"product_question": "product", "policy_question": "policy", "complaint": "complaint"}
    return by_intent.get(scene.skill(last).intent)
