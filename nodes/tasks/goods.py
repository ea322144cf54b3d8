"""Which order and which of its units a task is for. Only what cannot be told is asked for."""

from memory.business.actions import ActionItem
from memory.business.assessment import Ledger, bar_to
from memory.business.records import Item, Order
from nodes.books import Books
from nodes.dialogue.matters import likely_orders, suitable
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Pick
from nodes.replies.orders import order_choice, order_list
from nodes.reply import Choice
from nodes.tasks.steps import End, Need

MOST_LISTED = 6


def order_of(matter: Matter, scene: Scene, books: Books) -> Order | Need | End:
    """The matter's order, or else the question or the explanation that the customer gets."""
    voice = books.voice
    orders = [order] if (order := books.order(matter.order_id)) else likely_orders(scene, matter)
    if len(orders) == 1:
        matter.order_id, matter.candidates = orders[0].order_id, []
        return orders[0]
    if books.is_guest:
        return End(voice("order.sign_in"))
    if not books.are_current and (matter.not_found or not scene.orders):
        return End(voice("order.shop_down"), offers_staff=True)
    if not scene.orders:
        return End(voice("order.unknown_id" if matter.not_found == "id" else "order.none"), offers_staff=True)
    if matter.not_found:
        others = suitable(scene, matter, list(scene.orders))
        return which_order(matter, others, books, lead=voice(f"order.unknown_{matter.not_found}"))
    return which_order(matter, orders, books)


def which_order(matter: Matter, orders: list[Order], books: Books, lead: str = "") -> Need:
    voice, shown = books.voice, orders[:MOST_LISTED]
    was_shown, matter.listed = matter.listed, [order.order_id for order in shown]
    choices = [order_choice(voice, order) for order in shown]
    if was_shown == matter.listed:
        return Need("order", "order.which_again", choices=choices, lead=lead)
    listing = [order_list(voice, choices), *([voice("order.more")] if len(orders) > len(shown) else [])]
    return Need("order", "order.which", choices=choices, lead=lead, listing="\n".join(listing))


def items_of(task: Matter, ledger: Ledger, scene: Scene, books: Books, verb: str) -> list[ActionItem] | Need:
    """The units that the task is for, or the question which they are. `verb` is the reply that names the task."""
    free = [line for line in ledger.order.lines if ledger.free_units[line.key]]
    task.picks = [pick for pick in task.picks if pick.line in ledger.lines]
    is_selected = scene.dialogue.selected_order == task.order_id
    talked_about = [line for line in free if is_selected and line.key in scene.dialogue.selected_lines]
    if not task.picks and not task.listed_lines:
        task.picks = [Pick(line=line.key) for line in talked_about]
    if task.listed_lines or not task.picks:
        choice = [line for line in free if line.key in task.listed_lines] or free
        if len(choice) > 1:
            task.listed_lines = [line.key for line in choice]
            return _which_item(choice, ledger, books, verb)
        if choice[0].key not in task.lines:
            task.picks = [*task.picks, Pick(line=choice[0].key)]
        task.listed_lines = []
    return [picked_item(pick, ledger) for pick in task.picks]


def action_item(line: Item, quantity: int) -> ActionItem:
    return ActionItem(line=line.key, sku=line.sku, title=line.title, options=line.options, quantity=quantity)


def picked_item(pick: Pick, ledger: Ledger) -> ActionItem:
    quantity = ledger.free_units[pick.line] if pick.quantity is None else pick.quantity
    return action_item(ledger.lines[pick.line], quantity)


def allows(kind: str, matter: Matter, order: Order, scene: Scene) -> bool:
    """Whether the order's state and age leave room for this kind of action."""
    ledger = scene.outline(order)
    is_barred = bar_to(kind, ledger, arrived=matter.arrived, never_came=kind == "refund" and ledger.is_stalled)
    return not is_barred and not is_past_every_window(ledger)


def is_past_every_window(ledger: Ledger) -> bool:
    windows = [max(r.refund_days, r.faulty_days, r.exchange_days) for r in map(ledger.rules, ledger.lines)]
    return (ledger.days_since_delivery or 0) > max(windows, default=0)


def _which_item(lines: list[Item], ledger: Ledger, books: Books, verb: str) -> Need:
    voice = books.voice
    names = [voice.goods([line.model_copy(update={"quantity": ledger.free_units[line.key]})]) for line in lines]
    return Need(
        "item",
        "ask.item",
        {"order": ledger.order.order_id, "verb": voice(verb)},
        [Choice(message=voice.name(ln.title, ln.options), title=name) for ln, name in zip(lines, names, strict=True)],
        listing="\n".join(voice("ask.item_line", number=number, goods=name) for number, name in enumerate(names, 1)),
    )
