"""Taking back a request for staff, or an agreed action whose goods have not been sent."""

from memory.business.actions import Action
from memory.business.settlement import can_withdraw
from memory.business.shop import ShopRefused, ShopUnavailable
from memory.errors import Conflict
from nodes.answers.reports import report
from nodes.books import Books
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.replies.progress import action_name, action_text
from nodes.tasks.goods import which_order
from nodes.tasks.steps import End, Need, Step, TaskKind, Withdraw
from nodes.turn import Turn


def next_step(task: Matter, scene: Scene, books: Books) -> Step:
    voice = books.voice
    # A bare "never mind" takes back only what the last reply reported.
    is_bare = not (task.subject or task.order_ids or task.listed)
    only = task.action_id or ((scene.asked.reported_id or "") if is_bare else None)

    def is_meant(matter_id: str, order_id: str | None) -> bool:
        return only in (None, matter_id) and (not task.order_ids or order_id in task.order_ids) and not task.not_found

    is_a_request = task.subject in scene.policy.requests
    live = [a for a in scene.actions if a.is_live and is_meant(a.id, a.order_id) and not is_a_request]
    possible = [action for action in live if can_withdraw(action, books.return_of(action))]
    requests = [
        c for c in scene.open_requests() if is_meant(c.id, c.order_id) and task.subject in (None, "any", c.subject)
    ]
    ids = {matter.order_id for matter in (possible or requests)}
    if len(orders := [order for order in scene.orders if order.order_id in ids]) > 1:
        return which_order(task, orders, books)
    if possible:
        action = next((a for a in possible if any(item.line in task.lines for item in a.items)), possible[0])
        task.action_id, task.order_id = action.id, action.order_id
        return Need("confirmation", "withdraw.confirm", {"action": action_name(voice, action)})
    if len(requests) > 1:
        return End(voice("withdraw.which_request"))
    if requests:
        return Withdraw(requests[0])
    return _too_late(live[0], scene, books) if live else End(voice("withdraw.nothing"))


def _too_late(action: Action, scene: Scene, books: Books) -> End:
    stands = action_text(books.voice, scene.policy, action, books.return_of(action))
    return End(f"{stands}\n{books.voice('withdraw.too_late')}", offers_staff=True)


def withdraw(turn: Turn, task: Matter) -> None:
    if (action := turn.books.action(task.action_id)) is None:
        turn.say("withdraw.nothing")
        return
    try:
        report(turn, turn.services.settlement.withdraw(action))
    except ShopUnavailable:
        turn.say("withdraw.shop_down")
    except (Conflict, ShopRefused):
        turn.say("withdraw.too_late")
        turn.offer_staff()


WITHDRAW = TaskKind(
    name="withdraw",
    description="take back something already submitted or filed (subject: its kind)",
    slots=("subject",),
    next_step=next_step,
    on_yes=withdraw,
)
