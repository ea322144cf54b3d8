"""Taking a task's slots from a message. A first request, an answer and a correction all come through here."""

import re

from memory.customer.facts import Key
from memory.text.address_parts import amended_address
from memory.text.addresses import find_address
from memory.text.normalize import HAN
from nodes.dialogue.details import take_details
from nodes.dialogue.finding import known_codes, take_order
from nodes.dialogue.picking import reread_items, take_items
from nodes.dialogue.reading import has_cue, phrases_of
from nodes.dialogue.records import ABOUT_AN_ORDER, ABOUT_GOODS, Awaiting, Grievance, Task
from nodes.language import slots
from nodes.language.statements import address_reference, means_work_address
from nodes.language.topics import Topic
from nodes.turn import Turn

MESSAGES_KEPT = 3
LONGEST_REASON = 240
# Before a request, a few words more often name its goods than explain it.
LEAST_WORDS_AFTER, LEAST_WORDS_BEFORE = 3, 7


def fill(turn: Turn, task: Task, text: str, awaiting: Awaiting | None = None) -> None:
    task.words = [*task.words, text][-MESSAGES_KEPT:]
    order_before = task.order_id
    if task.topic == Topic.CHANGE_ADDRESS:
        amended = amended_address(text, task.address) if task.address else None
        task.address = amended or _address(turn, text, asked=awaiting == "address") or task.address
        # A street's name and numbers say nothing about the order.
        text = text.replace(task.address, " ") if task.address else text
    if task.topic in ABOUT_AN_ORDER or task.topic == Topic.RESUME:
        take_order(turn, task, text, awaiting)
    moved = order_before is not None and task.order_id != order_before
    if task.topic in ABOUT_GOODS:
        _take_reason(task, text, asked=awaiting == "reason" and not moved)
        if has_cue("same_reason", text) and (earlier := next((a for a in turn.rows.actions if a.reason), None)):
            task.reason = Grievance(text=earlier.reason or "", faulty=earlier.faulty, spoiled=earlier.spoiled)
        if task.reason is None and turn.reading.reason:
            _take_reason(task, turn.reading.reason, asked=True)
        if order := turn.order(task.order_id):
            if task.order_id == order_before:
                take_items(turn, task, order, text, awaiting)
            else:
                reread_items(turn, task, order)
    elif task.topic == Topic.RETURN_SENT:
        task.tracking_number = slots.return_tracking_number(text, known_codes(turn)) or task.tracking_number
    elif task.topic == Topic.SERVICE_REQUEST:
        take_details(turn, task, text, asked=awaiting == "detail")


def _take_reason(task: Task, text: str, *, asked: bool) -> None:
    reason = slots.read_reason(text, asked=asked) or _aside(task, text)
    if reason and not reason.faulty and not asked and has_cue("prefers_money", reason.text):
        reason = None
    # A later remark changes the reason only if it changes what the policy allows.
    if reason and (task.reason is None or reason.faulty):
        words = re.sub(rf"{re.escape(task.order_id)}[的里中\s]*", "", reason.text) if task.order_id else reason.text
        if not (task.reason and task.reason.faulty):
            task.reason = Grievance(text=words or reason.text, faulty=reason.faulty, spoiled=reason.spoiled)
        elif words not in task.reason.text:
            task.reason.text = f"{task.reason.text}; {words}"[-LONGEST_REASON:]
    task.arrived = task.arrived or slots.says_arrived(text) or bool(reason and reason.faulty)


def _aside(task: Task, text: str) -> slots.Reason | None:
    """Whatever is found wanting beside a request is its reason, however it is put."""
    if task.topic == Topic.COMPLAINT or not has_cue(task.topic.value, text):
        return None
    phrases = phrases_of(text)
    request = next((place for place, phrase in enumerate(phrases) if has_cue(task.topic.value, phrase)), len(phrases))
    asides = (
        phrase
        for place, phrase in enumerate(phrases)
        if not has_cue("no_reason", phrase) and not has_cue("leaves_alone", phrase)
        if has_cue("finds_wanting", phrase)
        or (place + 1 < len(phrases) and has_cue("therefore", phrases[place + 1]))
        or (task.topic == Topic.REFUND and place != request and _explains(phrase, follows=place > request))
    )
    return next((slots.read_reason(phrase, asked=True) for phrase in asides), None)


def _explains(phrase: str, *, follows: bool) -> bool:
    """A sentence beside a request is its reason, unless it has another plain use."""
    least_words = LEAST_WORDS_AFTER if follows else LEAST_WORDS_BEFORE
    is_a_sentence = len(phrase.split()) >= least_words or len(HAN.findall(phrase)) >= least_words * 4 // 3
    other_uses = ("no_explanation", "only", "also", "plainly_asks", "orders_it", "correction", "what_if")
    return (
        is_a_sentence and not any(char.isdigit() for char in phrase) and not any(has_cue(c, phrase) for c in other_uses)
    )


def _address(turn: Turn, text: str, *, asked: bool) -> str | None:
    if address := find_address(text, asked=asked):
        return address
    if means_work_address(text):
        return work.value if (work := turn.fact(Key.WORK_ADDRESS)) else None
    reference = address_reference(text)
    likewise = has_cue("likewise", text) and turn.dialogue.last_topic == Topic.CHANGE_ADDRESS
    if reference is None and not likewise and not has_cue("compared_with", text):
        return None
    saved = fact.value if (fact := turn.fact(Key.ADDRESS)) else None
    mentioned = next((pin.value for pin in reversed(turn.pins) if pin.kind == "address"), None)
    agreed = next((action.address for action in turn.rows.actions if action.address and action.is_live), None)
    return saved if reference == "saved" else mentioned or agreed or saved
