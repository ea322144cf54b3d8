"""Trouble that is reported with no remedy named. Help comes first, and then the remedies that are open."""

from memory.business.knowledge import explain_symptom
from memory.business.records import Order
from nodes.answers.documents import quote, quote_documents
from nodes.answers.kinds import AnswerKind
from nodes.answers.parcels import parcel
from nodes.dialogue.matters import LONGEST_REASON, placed
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Grievance
from nodes.replies.orders import named_goods
from nodes.reply import Choice
from nodes.tasks.goods import allows, is_past_every_window, order_of
from nodes.tasks.running import tell
from nodes.turn import Turn


def complaint(turn: Turn, trouble: Matter) -> None:
    if trouble.reason or trouble.names_an_order or turn.dialogue.selected_order:
        trouble = placed(turn.scene, trouble)
    order = turn.books.order(trouble.order_id)
    if order:
        turn.select(order, trouble.lines)
        turn.dialogue.matter = trouble.topic
    turn.note_grievance(trouble)
    if _explain(turn, trouble, order):
        return
    if trouble.not_found and turn.scene.orders:
        turn.say("complaint.not_bought")
        turn.offer_staff()
        turn.dialogue.parked = trouble
    elif order and _is_undelivered(turn, trouble, order):
        parcel(turn, trouble.model_copy(update={"topic": "not_received" if order.status == "delivered" else "chase"}))
        turn.offer_staff()
    elif order and (trouble.reason or trouble.picks):
        _name_the_remedies(turn, trouble, order)
    elif trouble.reason and turn.scene.orders:
        turn.ask("intent", "complaint.about_something")
    else:
        turn.say("complaint.general")
        turn.offer_staff()


def missing_item(turn: Turn, trouble: Matter) -> None:
    if not isinstance(order := order_of(trouble, turn.scene, turn.books), Order):
        tell(turn, trouble, order)
        return
    if order.status != "delivered" and not trouble.arrived:
        parcel(turn, trouble.model_copy(update={"topic": "track"}))
        return
    turn.select(order, trouble.lines)
    turn.note_grievance(trouble)
    turn.say("complaint.missing", order=order.order_id)
    if not turn.offer("missing_part", trouble):
        turn.offer_staff()


def payment_trouble(turn: Turn, trouble: Matter) -> None:
    trouble = placed(turn.scene, trouble)
    if order := turn.books.order(trouble.order_id):
        turn.select(order)
    if not quote_documents(turn, trouble.text):
        turn.say("complaint.payment")
    if not turn.offer("payment", trouble):
        turn.offer_staff()


def _explain(turn: Turn, trouble: Matter, order: Order | None) -> bool:
    """Quote what a manual says of the symptom, once for each order."""
    if order and order.order_id in turn.dialogue.explained:
        return False
    orders, services = [order] if order else turn.scene.orders, turn.services
    titles = [line.title for each in orders for line in each.lines if not trouble.picks or line.key in trouble.lines]
    passage = explain_symptom(services.database, services.embedder, trouble.text, titles, turn.voice.language)
    if passage is None:
        return False
    quote(turn, passage)
    turn.say("complaint.if_not_fixed")
    turn.dialogue.explained += [order.order_id] if order else []
    # If the manual's cure fails, the symptom is a fault.
    symptom = trouble.reason.text if trouble.reason else trouble.text[:LONGEST_REASON]
    turn.note_grievance(trouble.model_copy(update={"reason": Grievance(text=symptom, faulty=True)}))
    return True


def _is_undelivered(turn: Turn, trouble: Matter, order: Order) -> bool:
    is_chased = any(c.kind == "parcel" and c.is_open and c.order_id == order.order_id for c in turn.rows.cases)
    return not trouble.arrived and (order.status in ("paid", "shipped") or (order.status == "delivered" and is_chased))


def _name_the_remedies(turn: Turn, trouble: Matter, order: Order) -> None:
    voice, goods = turn.voice, named_goods(turn.voice, order, trouble.lines)
    if is_past_every_window(turn.scene.outline(order)):
        turn.say("complaint.past_the_window", goods=goods)
        if not turn.offer("repair", trouble):
            turn.offer_staff()
        return
    turn.ask("intent", "complaint.about_goods", goods=goods)
    turn.draft.choices = [Choice(message=voice(key), title=voice(key)) for key in ("guess.refund", "guess.exchange")]


def _has_arrived(trouble: Matter, order: Order, scene: Scene) -> bool:
    return allows("refund", trouble, order, scene)


def _is_being_paid_for(trouble: Matter, order: Order, scene: Scene) -> bool:
    return order.status in ("unpaid", "paid", "shipped")


KINDS = [
    AnswerKind(
        name="complaint",
        description="a fault, symptom, error code or grievance with their goods, and no remedy asked for",
        intent="complaint",
        slots=("order", "items", "reason"),
        suits=_has_arrived,
        reply=complaint,
    ),
    AnswerKind(
        name="missing_item",
        description="the parcel came without something",
        intent="complaint",
        slots=("order", "items", "reason"),
        suits=_has_arrived,
        reply=missing_item,
    ),
    AnswerKind(
        name="payment_trouble",
        description="only reports it",
        intent="policy_question",
        slots=("order",),
        suits=_is_being_paid_for,
        reply=payment_trouble,
    ),
]
