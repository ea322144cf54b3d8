"""What the customer's orders hold: their goods and prices, what was paid, and where they go."""

from decimal import Decimal

from memory.business.records import Order
from memory.text.masking import mask_address, mask_phone
from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.dialogue.records import Matter
from nodes.replies.orders import order_choice, order_list, order_row, order_status, tracking_text
from nodes.tasks.goods import order_of
from nodes.tasks.running import tell
from nodes.turn import Turn

MOST_LISTED = 10


def list_orders(turn: Turn, question: Matter) -> None:
    orders = [order for order in turn.scene.orders if not question.order_ids or order.order_id in question.order_ids]
    if not orders:
        details(turn, question)
        return
    turn.draft.choices = [order_choice(turn.voice, order) for order in orders[:MOST_LISTED]]
    listed = [choice.message for choice in turn.draft.choices]
    if turn.scene.dialogue.last_topic == question.topic and listed == turn.dialogue.listed:
        turn.say("order.listed_above")
    else:
        turn.say("order.all")
        turn.say_text(order_list(turn.voice, turn.draft.choices))
    turn.dialogue.listed = listed
    if len(orders) == 1:
        turn.select(orders[0])


def details(turn: Turn, question: Matter) -> None:
    if {"dearest", "cheapest"} & set(question.aspects) and _extreme(turn, question):
        return
    if not isinstance(order := order_of(question, turn.scene, turn.books), Order):
        tell(turn, question, order)
        return
    voice, aspects = turn.voice, question.aspects
    turn.select(order, question.lines)
    turn.dialogue.matter = question.topic
    if "amount" in aspects or not aspects:
        for line in (
            line for line in order.lines if line.key in turn.dialogue.selected_lines and line.price != order.total_paid
        ):
            price = voice.money(line.price, order.currency)
            turn.say("order.item_price", goods=voice.name(line.title, line.options), price=price)
    amount, state = voice.money(order.total_paid, order.currency), voice(f"state.{order.status}")
    turn.say("order.contents", order=order.order_id, state=state, goods=voice.goods(order.lines), amount=amount)
    if "address" in aspects and order.address:
        turn.say("order.address", address=mask_address(order.address))
    if "phone" in aspects and order.phone:
        turn.say("order.phone", phone=mask_phone(order.phone))
    if ("address" in aspects and not order.address) or ("phone" in aspects and not order.phone):
        turn.say("order.not_recorded")
    if "tracking_number" in aspects:
        turn.say_text(tracking_text(voice, order) or voice("order.not_recorded"))
    if order.status == "shipped" and not aspects:
        turn.say_text(order_status(voice, order))


def rows(turn: Turn, question: Matter) -> list[Excerpt] | None:
    """The orders for a model, those that the question names first."""
    named = question.order_ids or [turn.dialogue.selected_order or ""]
    orders = sorted(turn.scene.orders, key=lambda order: order.order_id not in named)[:MOST_LISTED]
    excerpts = [
        Excerpt(order_row(turn.voice, order), order_id=order.order_id, is_best=order.order_id == question.order_id)
        for order in orders
    ]
    return [*_submitted(turn), *excerpts] if excerpts and not question.not_found else None


def _submitted(turn: Turn) -> list[Excerpt]:
    """What was agreed, with the totals worked out, since a model's own sums are not trusted."""
    voice, lines = turn.voice, []
    actions = [action for action in turn.rows.actions if action.is_live and action.items][:MOST_LISTED]
    for action in actions:
        way = "back" if action.amount >= 0 else "to pay"
        amount = voice.money(abs(action.amount), action.currency)
        lines.append(f"agreed {action.kind} on order {action.order_id}: {voice.goods(action.items)}, {amount} {way}")
    for order in filter(None, map(turn.books.order, dict.fromkeys(action.order_id for action in actions))):
        back = sum(action.amount for action in actions if action.order_id == order.order_id)
        lines.append(f"order {order.order_id} then comes to {voice.money(order.total_paid - back, order.currency)}")
    if len(actions) > 1 and len({action.currency for action in actions}) == 1:
        total = sum((action.amount for action in actions), Decimal())
        lines.append(f"in all, {voice.money(abs(total), actions[0].currency)} {'back' if total >= 0 else 'to pay'}")
    return [Excerpt("\n".join(lines))] if lines else []


def _extreme(turn: Turn, question: Matter) -> bool:
    """Name the dearest or the cheapest item, of the orders named or of all."""
    orders = [order for order in turn.scene.orders if not question.order_ids or order.order_id in question.order_ids]
    lines = [(line, order) for order in orders for line in order.lines]
    if not lines or len({order.currency for order in orders}) > 1:
        return False
    which = "dearest" if "dearest" in question.aspects else "cheapest"
    line, order = (max if which == "dearest" else min)(lines, key=lambda pair: pair[0].price)
    goods, price = turn.voice.name(line.title, line.options), turn.voice.money(line.price, order.currency)
    turn.say(f"order.{which}", goods=goods, price=price, order=order.order_id)
    turn.select(order, [line.key])
    return True


KINDS = [
    AnswerKind(name="order_list", description="list their orders", intent="order_status", reply=list_orders),
    AnswerKind(
        name="order_details",
        description="anything else in their orders: goods, prices, address, tracking number",
        intent="order_status",
        slots=("order", "items"),
        reply=details,
        material=rows,
    ),
]
