"""How an agreed action or a case stands, in words. Nothing here claims more than its row holds."""

from typing import TypeVar

from memory.business.actions import Action
from memory.business.cases import Case
from memory.business.policy import Policy
from memory.customer.facts import NewFact
from memory.text.masking import mask, mask_address
from nodes.replies.proposals import swaps_text
from nodes.replies.voice import Voice

Matter = TypeVar("Matter", Action, Case)


def kind_name(voice: Voice, action: Action) -> str:
    if not action.is_own_task:
        return voice(f"kind.{action.kind}")
    return voice(title) if voice.knows(title := f"guess.{action.kind}") else action.kind.replace("_", " ")


def action_name(voice: Voice, action: Action) -> str:
    if action.is_own_task:
        return voice("standing.task", task=kind_name(voice, action))
    amount = voice.money(abs(action.amount), action.currency)
    goods = swaps_text(voice, action) if action.kind in ("exchange", "change_items") else voice.goods(action.items)
    key = "standing.change_items" if action.kind == "change_items" else f"action.{action.kind}"
    return voice(key, order=action.order_id, goods=goods, amount=amount)


def action_text(voice: Voice, policy: Policy, action: Action, case: Case | None) -> str:
    """How the action stands, followed by what staff last said about it or about its return."""
    noted = case if case and case.staff_note else action
    return voice.sentences(_standing(voice, policy, action, case), staff_words(voice, noted))


def staff_words(voice: Voice, matter: Action | Case) -> str:
    """What staff last said about the matter, with its day, or nothing."""
    if not (matter.staff_note and matter.staff_note_at):
        return ""
    return voice("desk.said", day=voice.day(matter.staff_note_at), text=matter.staff_note)


def without_note(matter: Matter) -> Matter:
    return matter.model_copy(update={"staff_note": None})


def _standing(voice: Voice, policy: Policy, action: Action, case: Case | None) -> str:
    name = action_name(voice, action)
    if case and case.stage == "rejected":
        return voice("desk.return_rejected", action=name)
    if action.is_own_task and action.status in ("done", "failed"):
        ending = "desk.complete" if action.status == "done" else "standing.task_refused"
        return action.outcome or voice(ending, action=name)
    if action.status != "done":
        return voice(f"action.{action.status}", action=name)
    # A refund's settled return says that the money was sent in its own words.
    says_paid = action.paid_at is not None and not (case and action.kind == "refund")
    paid = voice("desk.paid", amount=voice.money(action.amount, action.currency)) if says_paid else ""
    return voice.sentences(_return_text(voice, policy, action, case) if case else _done_text(voice, action), paid)


def _done_text(voice: Voice, action: Action) -> str:
    name, amount = action_name(voice, action), voice.money(abs(action.amount), action.currency)
    if action.kind == "cancel_order":
        key = "action.cancelled" if action.amount and not action.paid_at else "action.cancelled_unpaid"
        return voice(key, order=action.order_id, amount=amount)
    if action.kind == "change_address":
        return voice.sentences(
            voice("action.moved", order=action.order_id, address=mask_address(action.address or "")),
            voice("standing.recipient", recipient=action.recipient) if action.recipient else "",
            voice("standing.phone", phone=mask(action.phone)) if action.phone else "",
        )
    if action.kind == "change_items":
        difference = "standing.difference_back" if action.amount > 0 else "standing.difference_due"
        return voice.sentences(
            voice("standing.items_changed", order=action.order_id, goods=swaps_text(voice, action)),
            voice(difference, amount=amount) if action.amount and not action.paid_at else "",
        )
    if action.paid_at:
        return voice("desk.complete", action=name)
    return voice.sentences(voice("action.done", action=name), "" if action.needs_return else voice("action.no_return"))


def _return_text(voice: Voice, policy: Policy, action: Action, case: Case) -> str:
    name, overdue = action_name(voice, action), case.is_overdue(voice.clock.now())
    day = voice.day(case.due_at) if case.due_at else ""
    if case.stage == "awaiting_parcel":
        key = _how_to_send(policy, case, overdue=overdue)
        return voice.sentences(voice("action.done", action=name), voice(key, day=day, address=policy.returns.address))
    if case.stage == "in_transit":
        number = voice("return.number", number=case.tracking_number) if case.tracking_number else ""
        return voice("return.in_transit", action=name, number=number)
    said = voice(f"return.{case.stage}_{action.kind}", action=name)
    return voice.sentences(said, voice("return.overdue", day=day) if overdue else "")


def _how_to_send(policy: Policy, case: Case, *, overdue: bool) -> str:
    if overdue:
        return "standing.address_to_come" if "waiting_for" in case.details else "return.late"
    return "return.send_to" if policy.returns.address else "return.send"


def case_text(voice: Voice, policy: Policy, case: Case) -> str:
    """For a parcel, a promise or a request; a return is told as its action."""
    # A promise is made for an hour, not only for a day.
    day = (voice.moment if case.kind == "promise" else voice.day)(case.due_at) if case.due_at else ""
    if case.subject == "restock" and case.stage == "settled" and "in_stock" in case.details:
        said = voice("restock.back", title=case.details.get("title") or case.details["sku"])
    elif case.is_open and "sku" in case.details:
        said = voice("restock.waiting", title=case.details.get("title") or case.details["sku"])
    elif case.kind == "request":
        said = request_text(voice, policy, case, f"request.{case.stage}")
    else:
        said = voice(f"news.{case.kind}_{case.stage}", order=case.order_id, promise=mask(case.note or "…"), day=day)
    overdue = voice("news.overdue", day=day) if case.is_overdue(voice.clock.now()) else ""
    return voice.sentences(said, overdue, staff_words(voice, case))


def request_text(voice: Voice, policy: Policy, case: Case, key: str) -> str:
    kind = policy.requests.get(case.subject or "")
    details = [voice("request.order", order=case.order_id)] if case.order_id else []
    details += [
        voice("format.entry", name=detail.name_in(voice.language), value=mask(case.details[detail.key]))
        for detail in (kind.details if kind else [])
        if detail.key in case.details
    ]
    about = voice("request.about", details=voice("format.separator").join(details)) if details else ""
    return voice(key, request=kind.name_in(voice.language) if kind else case.subject, about=about)


def outcome_fact(voice: Voice, action: Action, case: Case | None) -> NewFact:
    """What became of the customer's latest request on an order."""
    is_over = case.stage == "settled" if case else action.paid_at is not None
    outcome = voice("outcome.settled" if is_over else f"outcome.{action.status}")
    key = "standing.task_outcome" if action.is_own_task else "memory.outcome"
    value = voice(key, order=action.order_id, kind=kind_name(voice, action), outcome=outcome)
    return NewFact(
        key=f"after_sales:{action.order_id or action.kind}",
        value=value,
        memory_type="after_sales",
        source="derived",
        evidence=action.reason or "",
    )
