"""Whether a reason claims a fault, and of which goods."""

from memory.business.actions import ActionItem, Request
from memory.business.assessment import Ledger, Refusal, assess
from memory.business.records import Order
from nodes.dialogue.reading import clauses_of
from nodes.dialogue.records import Grievance, Task
from nodes.language.slots import match_items, read_reason, rules_out_fault
from nodes.turn import Turn


def hangs_on_a_fault(task: Task, items: list[ActionItem], ledger: Ledger) -> bool:
    """Whether some item can go back only if it is faulty."""

    def is_refused(item: ActionItem, *, faulty: bool) -> bool:
        order_id = ledger.order.order_id
        request = Request(kind="refund", order_id=order_id, items=[item], faulty=faulty, arrived=task.arrived)
        return isinstance(assess(request, ledger), Refusal)

    return any(is_refused(item, faulty=False) and not is_refused(item, faulty=True) for item in items)


def fault_in_other_words(turn: Turn, reason: Grievance, messages: list[str], order: Order) -> Grievance | None:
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


def with_the_fault_placed(reason: Grievance, items: list[ActionItem], order: Order) -> list[ActionItem]:
    """A fault widens the window only for the goods that it was claimed of."""
    going = {item.line for item in items}
    # A clause with a reason of its own that is no fault ("and I don't want the cake") claims none.
    claims = [c for c in clauses_of(reason.text) if (own := read_reason(c)) is None or own.faulty]
    named = {pick.key for pick in match_items("".join(claims), order.lines).picks}
    reason.lines = sorted(({*reason.lines} | named) & going or going)
    return [item.model_copy(update={"faultless": item.line not in reason.lines}) for item in items]
