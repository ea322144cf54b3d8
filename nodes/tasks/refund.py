"""Refunds, and cancellations, which is what a refund before shipping is."""

from memory.business.actions import ActionItem, Request
from memory.business.assessment import Ledger, Refusal, assess, bar_to
from memory.business.records import Order
from nodes.dialogue.choosing import action_item, order_for, picked_item, settle_picks
from nodes.dialogue.reading import clauses_of, has_cue
from nodes.dialogue.recalling import known_grievance, note_grievance
from nodes.dialogue.records import Grievance, Task
from nodes.language.slots import match_items, read_reason, rules_out_fault
from nodes.language.topics import Topic
from nodes.tasks.proposing import propose, refuse
from nodes.turn import Turn


def refund(turn: Turn, task: Task) -> None:
    if (order := order_for(turn, task)) is None:
        return
    if order.status in ("unpaid", "paid"):
        _cancel(turn, task, order)
        return
    ledger = turn.ledger(order)
    if refusal := bar_to("refund", ledger, arrived=task.arrived) or _hopeless(task, ledger):
        refuse(turn, task, refusal, "refund", ledger)
        return
    if not settle_picks(turn, task, ledger):
        return
    items = [picked_item(pick, ledger) for pick in task.picks]
    task.reason = task.reason or known_grievance(turn, order, [item.line for item in items])
    if task.reason is None:
        turn.ask("reason", "ask.reason", order=order.order_id, goods=turn.voice.goods(items))
        return
    if not task.reason.faulty and _hangs_on_a_fault(task, items, ledger):
        task.reason = _fault_in_other_words(turn, task.reason, task.words, order) or task.reason
    if task.reason.faulty:
        items = _with_the_fault_placed(task.reason, items, order)
    note_grievance(turn, task)
    request = Request(
        kind="refund",
        order_id=order.order_id,
        items=items,
        reason=task.reason.text,
        faulty=task.reason.faulty,
        spoiled=task.reason.spoiled,
        arrived=task.arrived,
    )
    propose(turn, task, request, ledger)


def cancel(turn: Turn, task: Task) -> None:
    if (order := order_for(turn, task)) is None:
        return
    said = " ".join(task.words)
    # "I don't want it" means a return once the goods are there.
    is_there = order.status == "delivered" or (order.status == "shipped" and task.arrived)
    if is_there and (has_cue("says_refund", said) or not has_cue("says_cancel", said)):
        task.topic = Topic.REFUND
        refund(turn, task)
    else:
        _cancel(turn, task, order)


def _hangs_on_a_fault(task: Task, items: list[ActionItem], ledger: Ledger) -> bool:
    """Whether some item can go back only if it is faulty."""

    def is_refused(item: ActionItem, *, faulty: bool) -> bool:
        order_id = ledger.order.order_id
        request = Request(kind="refund", order_id=order_id, items=[item], faulty=faulty, arrived=task.arrived)
        return isinstance(assess(request, ledger), Refusal)

    return any(is_refused(item, faulty=False) and not is_refused(item, faulty=True) for item in items)


def _fault_in_other_words(turn: Turn, reason: Grievance, messages: list[str], order: Order) -> Grievance | None:
    """The reason as a fault, if it means one in words that the rules do not know."""
    if any(map(rules_out_fault, [reason.text, *messages])):
        return None
    sounds_faulty = turn.services.reader.sounds_faulty
    # Of "the blades barely turn, I don't want it", the rules keep only the half that they know.
    in_full = [whole.text for text in messages if read_reason(text) and (whole := read_reason(text, asked=True))]
    wordings = dict.fromkeys([reason.text, *map(_less_known_reasons, [reason.text, *in_full])])
    if (text := next((one for one in wordings if one and sounds_faulty(one)), None)) is None:
        return None
    claims = "".join(filter(sounds_faulty, clauses_of(text))) if len(order.lines) > 1 else ""
    lines = [pick.key for pick in match_items(claims, order.lines).picks] or reason.lines
    return reason.model_copy(update={"text": text, "faulty": True, "lines": lines})


def _less_known_reasons(text: str) -> str:
    """Without the clauses such as "I don't want it", which would drown a fault beside them."""
    return "".join(clause for clause in clauses_of(text) if read_reason(clause) is None).strip(" ,.;，。；")


def _with_the_fault_placed(reason: Grievance, items: list[ActionItem], order: Order) -> list[ActionItem]:
    """A fault widens the window only for the goods that it was claimed of."""
    going = {item.line for item in items}
    # A clause with a reason of its own that is no fault ("and I don't want the cake") claims none.
    claims = [c for c in clauses_of(reason.text) if (own := read_reason(c)) is None or own.faulty]
    named = {pick.key for pick in match_items("".join(claims), order.lines).picks}
    reason.lines = sorted(({*reason.lines} | named) & going or going)
    return [item.model_copy(update={"faultless": item.line not in reason.lines}) for item in items]


def _cancel(turn: Turn, task: Task, order: Order) -> None:
    note_grievance(turn, task)
    items = [action_item(line, line.quantity) for line in order.lines]
    request = Request(
        kind="cancel_order", order_id=order.order_id, items=items, reason=task.reason and task.reason.text
    )
    ledger = turn.ledger(order, with_catalogue=False)
    wants_only_some = task.picks and {(pick.line, picked_item(pick, ledger).quantity) for pick in task.picks} != {
        (item.line, item.quantity) for item in items
    }
    lead = ""
    if wants_only_some:
        lead = turn.voice("proposal.whole_order")
    elif task.topic == Topic.REFUND and order.status == "paid":
        lead = turn.voice("proposal.instead_of_refund")
    propose(turn, task, request, ledger, lead=lead)


def _hopeless(task: Task, ledger: Ledger) -> Refusal | None:
    """A refusal that no choice of item and no reason would lift, so neither is asked for."""
    items: list[ActionItem] = [picked_item(pick, ledger) for pick in task.picks if pick.line in ledger.lines]
    items = items or [action_item(line, 1) for line in ledger.order.lines if ledger.free_units[line.key]]
    best_cases = [
        assess(Request(kind="refund", order_id=ledger.order.order_id, items=[item], faulty=True, arrived=True), ledger)
        for item in items
    ]
    refusals = [outcome for outcome in best_cases if isinstance(outcome, Refusal)]
    return refusals[0] if len(refusals) == len(best_cases) else None
