"""Taking a task's slots from a message. A first request, an answer and a correction all come through here."""

import re

from memory.business.records import Item, Order
from memory.customer.facts import Key
from memory.text.addresses import amended_address, find_address
from nodes.dialogue.details import take_details
from nodes.dialogue.finding import known_codes, take_order
from nodes.dialogue.reading import clauses_of, has_cue
from nodes.dialogue.records import ABOUT_AN_ORDER, ABOUT_GOODS, Awaiting, Grievance, Pick, Task
from nodes.language import slots
from nodes.language.statements import address_reference
from nodes.language.topics import Topic
from nodes.turn import Turn

MESSAGES_KEPT = 3
LONGEST_REASON = 240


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


def reread_items(turn: Turn, task: Task, order: Order) -> None:
    """Items may have been named before it was known which order they are in."""
    for text in task.words:
        take_items(turn, task, order, text, None)


def take_items(turn: Turn, task: Task, order: Order, text: str, awaiting: Awaiting | None) -> None:
    corrects = has_cue("correction", text) or has_cue("only", text)
    if awaiting == "reason" and task.picks and not (corrects or has_cue("refund", text)):
        return
    asked = awaiting == "item"
    lines = [line for line in order.lines if not (asked and task.listed_lines) or line.key in task.listed_lines]
    match = slots.match_items(text, lines, asked=asked)
    if task.topic == Topic.EXCHANGE and _take_swaps(turn, task, order, text, match, awaiting):
        return
    if match.ambiguous:
        task.listed_lines = [line.key for line in match.ambiguous]
    if picks := _picks(task, match, lines, replaces=corrects or asked, whole=has_cue("whole_order", text)):
        settled = [pick for pick in task.picks if asked and task.listed_lines and pick.line not in task.listed_lines]
        task.picks = list({pick.line: pick for pick in (*settled, *picks)}.values())
        if not match.ambiguous:
            task.listed_lines = []


def _picks(task: Task, match: slots.ItemMatch, lines: list[Item], *, replaces: bool, whole: bool) -> list[Pick]:
    held = {pick.line: pick for pick in task.picks}
    every_line = [Pick(line=line.key) for line in lines]
    named = [
        held.get(pick.key, Pick(line=pick.key)).model_copy(update={"quantity": pick.quantity} if pick.quantity else {})
        for pick in match.picks
    ]
    if match.kept:
        return _less(named or task.picks or every_line, match.kept, lines)
    if named:
        # Mentioning one of the chosen items again does not drop the others.
        adds = match.adds or (not replaces and all(pick.line in held for pick in named))
        return list((held | {pick.line: pick for pick in named}).values()) if adds else named
    only_one = task.picks or every_line
    if match.quantity is not None and len(only_one) == 1:
        return [only_one[0].model_copy(update={"quantity": match.quantity})]
    return every_line if match.everything or whole else []


def _less(picks: list[Pick], kept: list[slots.Pick], lines: list[Item]) -> list[Pick]:
    bought = {line.key: line.quantity for line in lines}
    staying = {pick.key: pick.quantity or bought[pick.key] for pick in kept}
    left = []
    for pick in picks:
        if pick.line not in staying:
            left.append(pick)
        elif (going := bought[pick.line] - staying[pick.line]) > 0:
            left.append(pick.model_copy(update={"quantity": going}))
    return left


def _take_swaps(
    turn: Turn, task: Task, order: Order, text: str, match: slots.ItemMatch, awaiting: Awaiting | None
) -> bool:
    variants, by_key = turn.variants(order), {line.key: line for line in order.lines}
    undecided = next((pick for pick in task.picks if len(pick.skus) != 1), None)
    if awaiting == "variant" and undecided:
        offered = [v for v in variants[undecided.line] if v.sku in undecided.skus] or variants[undecided.line]
        current = by_key[undecided.line].options
        found = slots.match_variants(text, offered, current) or slots.match_variants(
            text, [variant for variant in offered if variant.stock != 0], current, asked=True
        )
        if found:
            undecided.skus, undecided.unavailable = [variant.sku for variant in found], False
            return True
    names_items = match.picks or match.ambiguous
    lines = order.lines if names_items or not task.picks else [by_key[pick.line] for pick in task.picks]
    held = {pick.line: pick for pick in task.picks}
    picks = [
        Pick(
            line=swap.key,
            quantity=swap.quantity or (held[swap.key].quantity if swap.key in held else None),
            skus=[variant.sku for variant in swap.choices],
            unavailable=swap.unavailable,
        )
        for swap in slots.match_swaps(text, lines, variants, asked=awaiting == "variant")
    ]
    if not any(pick.skus or pick.unavailable for pick in picks):
        return False
    changed = {pick.line for pick in picks}
    keeps_others = match.adds or changed <= held.keys()
    task.picks = [*(pick for pick in task.picks if keeps_others and pick.line not in changed), *picks]
    task.listed_lines = []
    return True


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
    clauses = clauses_of(text)
    if task.topic == Topic.COMPLAINT or not has_cue(task.topic.value, text):
        return None
    asides = (clause for clause in clauses if has_cue("finds_wanting", clause) and not has_cue("no_reason", clause))
    return next((slots.read_reason(clause, asked=True) for clause in asides), None)


def _address(turn: Turn, text: str, *, asked: bool) -> str | None:
    if address := find_address(text, asked=asked):
        return address
    reference = address_reference(text)
    if reference is None and not (has_cue("likewise", text) and turn.dialogue.last_topic == Topic.CHANGE_ADDRESS):
        return None
    saved = fact.value if (fact := turn.fact(Key.ADDRESS)) else None
    mentioned = next((pin.value for pin in reversed(turn.pins) if pin.kind == "address"), None)
    agreed = next((action.address for action in turn.rows.actions if action.address and action.is_live), None)
    return saved if reference == "saved" else mentioned or agreed or saved
