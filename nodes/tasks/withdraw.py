"""Taking back an agreed request, before its goods are sent."""

from memory.business.settlement import can_withdraw
from memory.business.shop import ShopRefused, ShopUnavailable
from memory.errors import Conflict
from nodes.dialogue.choosing import ask_which_order
from nodes.dialogue.reading import has_cue
from nodes.dialogue.records import Task
from nodes.dialogue.reporting import report
from nodes.language.slots import match_items
from nodes.replies.progress import action_name
from nodes.turn import Turn


def ask_to_withdraw(turn: Turn, task: Task) -> None:
    # A bare "never mind" takes back only what the last reply reported.
    meant = task.action_id or (None if has_cue("withdraw", " ".join(task.words)) else turn.last.reported_id or "")
    named = [task.order_id] if task.order_id else task.candidates
    live = [
        action
        for action in turn.rows.actions
        if action.is_live and meant in (None, action.id) and (not named or action.order_id in named)
    ]
    possible = [action for action in live if can_withdraw(action, turn.return_of(action))]
    if task.not_found or not live:
        turn.say("withdraw.nothing")
    elif not possible:
        report(turn, live[0])
        turn.say("withdraw.too_late")
        turn.offer_staff()
    elif (
        len(orders := [order for order in turn.rows.orders if any(a.order_id == order.order_id for a in possible)]) > 1
    ):
        ask_which_order(turn, task, orders)
    else:
        lines = {pick.key for order in orders for pick in match_items(task.text, order.lines).picks}
        action = next((a for a in possible if any(item.line in lines for item in a.items)), possible[0])
        turn.told.update(case.id for case in turn.rows.cases if case.action_id == action.id)
        task.action_id, task.order_id = action.id, action.order_id
        turn.ask("confirmation", "withdraw.confirm", action=action_name(turn.voice, action))


def withdraw(turn: Turn, task: Task) -> None:
    if (action := turn.action(task.action_id)) is None:
        turn.say("withdraw.nothing")
        return
    try:
        report(turn, turn.services.settlement.withdraw(action))
    except ShopUnavailable:
        turn.say("withdraw.shop_down")
    except (Conflict, ShopRefused):
        turn.say("withdraw.too_late")
        turn.offer_staff()
