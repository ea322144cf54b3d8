"""Settling a task's order and items, and asking only for what cannot be told."""

from memory.business.actions import ActionItem
from memory.business.assessment import Ledger
from memory.business.records import Item, Order
from nodes.dialogue.finding import likely_orders, suits
from nodes.dialogue.picking import reread_items
from nodes.dialogue.records import ABOUT_GOODS, ACTION_KINDS, Pick, Task
from nodes.language.slots import match_items
from nodes.replies.orders import order_choice, order_list
from nodes.reply import Choice
from nodes.turn import Turn

MOST_LISTED = 5


def order_for(turn: Turn, task: Task) -> Order | None:
    """The task's order. If it cannot be told, the reply asks or explains, and this returns None."""
    if order := known_order(turn, task):
        return order
    if turn.is_guest:
        turn.say("order.sign_in")
    elif not turn.orders_are_current and (task.not_found or not turn.rows.orders):
        turn.say("order.shop_down")
        turn.offer_staff()
    elif not turn.rows.orders:
        turn.say("order.unknown_id" if task.not_found == "id" else "order.none")
        turn.offer_staff()
    elif task.not_found:
        turn.say(f"order.unknown_{task.not_found}")
        ask_which_order(
            turn, task, [order for order in turn.rows.orders if suits(turn, task, order)] or turn.rows.orders
        )
    else:
        ask_which_order(turn, task, likely_orders(turn, task))
    return None


def known_order(turn: Turn, task: Task) -> Order | None:
    orders = likely_orders(turn, task)
    if len(orders) != 1:
        return None
    order, is_new = orders[0], task.order_id is None
    task.order_id, task.candidates = order.order_id, []
    if is_new and task.topic in ABOUT_GOODS:
        reread_items(turn, task, order)
    if not (turn.plan.reminds and task is turn.dialogue.task):
        turn.select(order, _lines_meant(task, order))
        turn.dialogue.matter = task.topic
    return order


def ask_which_order(turn: Turn, task: Task, orders: list[Order]) -> None:
    listed = orders[:MOST_LISTED]
    task.listed = [order.order_id for order in listed]
    turn.draft.choices = [order_choice(turn.voice, order) for order in listed]
    turn.ask("order", "order.which")
    turn.say_text(order_list(turn.voice, turn.draft.choices))
    if len(orders) > len(listed):
        turn.say("order.more")


def settle_picks(turn: Turn, task: Task, ledger: Ledger) -> bool:
    """False if the reply has to ask which items are meant."""
    free = [line for line in ledger.order.lines if ledger.free_units[line.key]]
    task.picks = [pick for pick in task.picks if pick.line in ledger.lines]
    if task.listed_lines:
        open_choice = [line for line in free if line.key in task.listed_lines] or free
    elif task.picks:
        return True
    elif talked_about := [line for line in free if line.key in turn.dialogue.selected_lines]:
        task.picks = [Pick(line=line.key) for line in talked_about]
        return True
    else:
        open_choice = free
    if len(open_choice) == 1:
        only = open_choice[0].key
        task.picks, task.listed_lines = [*(pick for pick in task.picks if pick.line != only), Pick(line=only)], []
        return True
    task.listed_lines = [line.key for line in open_choice]
    verb = turn.voice(f"ask.verb_{ACTION_KINDS[task.topic]}")
    turn.ask("item", "ask.item", order=ledger.order.order_id, verb=verb)
    for number, line in enumerate(open_choice, 1):
        goods = turn.voice.goods([line.model_copy(update={"quantity": ledger.free_units[line.key]})])
        turn.say("ask.item_line", number=number, goods=goods)
        turn.draft.choices.append(Choice(message=turn.voice.name(line.title, line.options), title=goods))
    return False


def action_item(line: Item, quantity: int) -> ActionItem:
    return ActionItem(line=line.key, sku=line.sku, title=line.title, options=line.options, quantity=quantity)


def picked_item(pick: Pick, ledger: Ledger) -> ActionItem:
    quantity = ledger.free_units[pick.line] if pick.quantity is None else pick.quantity
    return action_item(ledger.lines[pick.line], quantity)


def _lines_meant(task: Task, order: Order) -> list[str]:
    if task.topic in ABOUT_GOODS or len(order.lines) == 1:
        return [pick.line for pick in task.picks]
    return [pick.key for pick in match_items(task.text, order.lines).picks]
