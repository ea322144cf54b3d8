"""Messages that ask for nothing definite: chat, complaints, fragments, and what is not understood."""

from memory.business.records import Order
from memory.customer.facts import Key
from memory.text.addresses import find_address
from nodes.answers.knowledge import admit_not_knowing, answer_from_knowledge, say_by_model
from nodes.answers.parcels import parcel
from nodes.answers.products import product_if_named
from nodes.answers.progress import progress
from nodes.answers.recall import recall_promise
from nodes.dialogue.choosing import known_order
from nodes.dialogue.filling import LONGEST_REASON
from nodes.dialogue.finding import orders_named
from nodes.dialogue.recalling import note_grievance, unfinished_task
from nodes.dialogue.records import ABOUT_A_PARCEL, ACTION_KINDS, Grievance, Task
from nodes.dialogue.reporting import report_case
from nodes.dialogue.starting import new_task
from nodes.language.slots import match_items, order_ids, read_reason
from nodes.language.topics import Topic
from nodes.replies.orders import NAMED_IN_BRIEF
from nodes.turn import Turn


def greeting(turn: Turn, task: Task) -> None:
    voice, name, shop = turn.voice, turn.fact(Key.NAME), turn.services.policy.shop.name
    if shop and turn.returning:
        turn.say("social.greeting_by_shop", shop=shop)
    turn.say("social.greeting", name=voice("social.name", name=name.value) if name else "")
    if turn.returning and not turn.dialogue.task and (left := unfinished_task(turn)):
        turn.say("resume.offer", kind=voice(f"kind.{ACTION_KINDS[left.topic]}"))
        turn.draft.asked.offer = "resume"


def chat(turn: Turn, task: Task) -> None:
    may_be_more = not turn.reading.sure or (task.topic == Topic.ACKNOWLEDGE and not turn.reading.has("bare_ok"))
    may_be_more = may_be_more and turn.reading.topic not in ACTION_KINDS
    may_be_more = may_be_more or any(map(turn.order, order_ids(task.text)[:1]))
    if turn.reading.has("who_are_you"):
        turn.say("social.who")
    elif may_be_more and (_fragment(turn, task) or _answered_by_rules(turn, task)):
        return
    elif task.topic == Topic.ACKNOWLEDGE and not turn.dialogue.task and _is_noise(turn):
        turn.ask("intent", "unknown.meaning")
    elif task.topic != Topic.SMALL_TALK or not say_by_model(turn, task.text, []):
        turn.say(f"social.{task.topic.value}")
        turn.draft.finished = task.topic in (Topic.THANKS, Topic.GOODBYE) and not turn.dialogue.task


def perhaps_staff(turn: Turn, task: Task) -> None:
    """A message that may or may not ask for a person."""
    if turn.reading.understanding.refuses_staff:
        turn.say("social.acknowledge")
    elif not _answered_by_rules(turn, task):
        turn.say("staff.ask")
        turn.draft.asked.offer = "staff"
        turn.draft.asked.awaiting = None if turn.dialogue.task else "confirmation"


def unrelated(turn: Turn, task: Task) -> None:
    if turn.reading.has("who_are_you"):
        turn.say("social.who")
    elif _fragment(turn, task) or _answered_by_rules(turn, task):
        return
    elif turn.reading.is_question or turn.reading.sure:
        admit_not_knowing(turn)
    else:
        turn.ask("intent", "unknown.meaning")


def complaint(turn: Turn, task: Task) -> None:
    about_goods = task.reason is not None or task.order_id is not None
    if task.reason is None and task.order_id and turn.reading.has("finds_wanting"):
        task.reason = Grievance(text=task.text[:LONGEST_REASON])
    order = known_order(turn, task) if about_goods or turn.dialogue.selected_order else None
    note_grievance(turn, task)
    chased = order and any(c.kind == "parcel" and c.is_open and c.order_id == order.order_id for c in turn.rows.cases)
    if order and chased and order.status == "delivered" and not task.arrived:
        parcel(turn, task.model_copy(update={"topic": Topic.NOT_RECEIVED}))
    elif order and order.status in ("paid", "shipped") and not task.arrived:
        if not turn.reading.sure:
            turn.ask("intent", "unknown.about_order", order=order.order_id, goods=_goods_meant(turn, order))
            return
        parcel(turn, task.model_copy(update={"topic": Topic.CHASE}))
        turn.offer_staff()
    elif order and about_goods:
        turn.ask("intent", "complaint.about_goods", goods=_goods_meant(turn, order))
    elif task.reason and turn.rows.orders:
        turn.ask("intent", "complaint.about_something")
    else:
        turn.say("complaint.general")
        turn.offer_staff()


def resume(turn: Turn, task: Task) -> None:
    """Back to an earlier matter that left no task unfinished."""
    before = next((d for d in (turn.dialogue, *turn.earlier) if d.selected_order), None)
    task.order_id = task.order_id or (before.selected_order if before else None)
    matter = before.matter if before and before.selected_order == task.order_id else None
    agreed = any(a.was_agreed and not a.address and a.order_id == task.order_id for a in turn.rows.actions)
    case = next((case for case in turn.rows.cases if case.is_open and case.kind in ("request", "promise")), None)
    if case and (task.order_id is None or matter == Topic.SERVICE_REQUEST):
        report_case(turn, case)
    elif task.order_id is None:
        if any(fact.key.startswith("promise:") for fact in turn.rows.facts):
            recall_promise(turn, task)
        else:
            turn.ask("intent", "resume.nothing")
    elif agreed and matter not in ABOUT_A_PARCEL:
        progress(turn, task.model_copy(update={"topic": Topic.REFUND_PROGRESS}))
    elif matter == Topic.COMPLAINT:
        complaint(turn, task.model_copy(update={"topic": Topic.COMPLAINT}))
    else:
        parcel(turn, task.model_copy(update={"topic": Topic.TRACK}))


def _is_noise(turn: Turn) -> bool:
    reading = turn.reading
    return (reading.has("no_words") and reading.is_question) or not (reading.sure or reading.has("okay"))


def _goods_meant(turn: Turn, order: Order) -> str:
    named = [line for line in order.lines if line.key in turn.dialogue.selected_lines] or order.lines
    return turn.voice.series(line.title for line in named[:NAMED_IN_BRIEF]) or turn.voice("format.no_goods")


def _answered_by_rules(turn: Turn, task: Task) -> bool:
    if not turn.reading.is_question:
        return False
    return product_if_named(turn, task) or answer_from_knowledge(turn, task.text)


def _fragment(turn: Turn, task: Task) -> bool:
    """A piece of a request, sent on its own. What it names is kept for the piece that follows."""
    match = orders_named(turn, task.text)
    if match.unknown_id or match.by in ("id", "digits", "ordinal"):
        parcel(turn, new_task(turn, Topic.TRACK, task.text))
    elif turn.reading.is_question:
        return False
    elif address := find_address(task.text):
        turn.loose_address = address
        turn.ask("intent", "unknown.about_address")
    elif read_reason(task.text) and (match.orders or turn.dialogue.selected_order):
        complaint(turn, new_task(turn, Topic.COMPLAINT, task.text))
    elif match.by == "product" and len(match.orders) == 1:
        order = match.orders[0]
        if turn.dialogue.last_topic in ABOUT_A_PARCEL and order.status in ("paid", "shipped"):
            turn.reading.taken_as = Topic.TRACK
            parcel(turn, new_task(turn, Topic.TRACK, task.text))
            return True
        turn.select(order, [pick.key for pick in match_items(task.text, order.lines).picks])
        turn.ask("intent", "unknown.about_order", order=order.order_id, goods=_goods_meant(turn, order))
    else:
        return False
    return True
