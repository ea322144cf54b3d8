"""What the agent remembers: noting it, and saying it back."""

from collections.abc import Sequence
from itertools import takewhile

from memory.customer.facts import Key
from memory.customer.search import Hit, search_messages
from memory.session.transcript import Message, latest_message_on, latest_staff_messages
from memory.text.masking import mask
from memory.text.terms import terms
from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.answers.reports import report_case
from nodes.dialogue.records import Matter
from nodes.replies.facts import fact_entries, fact_name
from nodes.turn import Turn

MOST_PROMISES = 3
MOST_FACTS = 20
HITS_READ = 6
LONGEST_QUOTE = 200
_TROUBLES = ("complaint", "missing_item", "payment_trouble", "not_received", "chase", "refund", "exchange", "repair")


def statement(turn: Turn, message: Matter) -> None:
    stated = [fact for fact in turn.plan.facts if not fact.retracts]
    if not stated:
        turn.say("memory.retracted" if turn.plan.facts else "memory.nothing_noted")
        return
    turn.draft.asked.fact_keys = [fact.label for fact in stated]
    entries = fact_entries(turn.voice, turn.scene.policy, stated)
    turn.say("memory.noted", facts=turn.voice("format.separator").join(entries))
    unshipped = any(order.status in ("unpaid", "paid") for order in turn.scene.orders)
    if unshipped and any(fact.key == Key.ADDRESS for fact in stated):
        turn.say("memory.address_applies")


def recall(turn: Turn, question: Matter) -> None:
    voice, policy = turn.voice, turn.scene.policy
    keys = turn.draft.asked.fact_keys = question.fact_keys
    if known := [fact for fact in map(turn.books.fact, keys) if fact]:
        turn.say("memory.known", facts=voice("format.separator").join(fact_entries(voice, policy, known)))
    elif keys:
        turn.say("memory.unknown", names=voice.series(fact_name(voice, policy, key) for key in keys))
    elif _from_pins(turn, question):
        return
    elif "trouble" in question.aspects and (said := _last_said_on(turn, _TROUBLES)):
        turn.say("memory.said", day=voice.day(said.at), text=mask(said.text)[:LONGEST_QUOTE])
    elif "everything" in question.aspects:
        _everything(turn)
    elif _from_conversations(turn, question.text):
        return
    elif said := _last_said_on(turn, [*turn.scene.tasks, *_TROUBLES]):
        turn.say("memory.last_matter", day=voice.day(said.at), text=mask(said.text)[:LONGEST_QUOTE])
    else:
        turn.say("memory.not_said")


def what_was_said(turn: Turn, question: Matter) -> list[Excerpt] | None:
    """Past messages and grievances, for a model. A fact that is on record needs none."""
    if any(map(turn.books.fact, question.fact_keys)) or "everything" in question.aspects:
        return None
    said = [f"{turn.services.clock.day_of(hit.at)} {hit.role}: {hit.text}" for hit in _hits(turn, question.text)]
    if trouble := _last_said_on(turn, _TROUBLES):
        said.append(f"{turn.services.clock.day_of(trouble.at)} user, last trouble reported: {trouble.text}")
    return [Excerpt(text) for text in said] or None


def recall_promise(turn: Turn, question: Matter) -> None:
    promises = [case for case in turn.rows.cases if case.kind == "promise" and case.note]
    open_promises = [case for case in promises if case.is_open]
    for case in open_promises[:MOST_PROMISES]:
        report_case(turn, case)
    in_cases = {case.note for case in promises}
    noted = [f for f in turn.rows.facts if f.key.startswith("promise:") and f.value not in in_cases]
    for fact in noted[-MOST_PROMISES:]:
        turn.say("memory.promised", day=turn.voice.day(fact.created_at), text=mask(fact.value))
    if promises and not open_promises and not noted:
        report_case(turn, promises[0])
        return
    with turn.services.database.connection() as conn:
        said = latest_staff_messages(conn, turn.user_id, MOST_PROMISES)
    # What staff said after a promise may have changed it.
    promised = in_cases | {fact.value for fact in noted}
    since = list(takewhile(lambda message: not any(text and text in message.text for text in promised), said))
    for message in reversed(since):
        turn.say("memory.promised", day=turn.voice.day(message.at), text=mask(message.text))
    if not (said or open_promises or noted):
        turn.say("memory.no_promise")
        turn.offer_staff()


def _last_said_on(turn: Turn, topics: Sequence[str]) -> Message | None:
    with turn.services.database.connection() as conn:
        return latest_message_on(conn, turn.user_id, topics)


def _everything(turn: Turn) -> None:
    facts = [fact for fact in turn.rows.facts if fact.key != Key.MOOD]
    facts.sort(key=lambda fact: fact.memory_type in ("order", "after_sales"))
    if not facts:
        turn.say("memory.nothing")
        return
    turn.say("memory.all")
    for entry in fact_entries(turn.voice, turn.scene.policy, facts[:MOST_FACTS]):
        turn.say("memory.line", fact=entry)
    turn.say("memory.can_forget")


def _from_pins(turn: Turn, question: Matter) -> bool:
    reasons = [pin.value for pin in turn.pins if pin.kind == "reason"] or [
        action.reason for action in reversed(turn.rows.actions) if action.reason
    ]
    orders = [pin.value for pin in turn.pins if pin.kind in ("order_id", "unknown_order_id")]
    if reasons and "reason" in question.aspects:
        turn.say("memory.reason", reason=mask(reasons[-1]))
    elif orders and "order_id" in question.aspects:
        turn.say("memory.orders", orders=turn.voice.series(orders))
    else:
        return False
    return True


def _from_conversations(turn: Turn, question: str) -> bool:
    asked = {term for term in terms(question) if len(term) > 1}
    if (hit := next((hit for hit in _hits(turn, question) if asked.intersection(terms(hit.text))), None)) is None:
        return False
    key = "memory.said" if hit.role == "user" else "memory.promised"
    turn.say(key, day=turn.voice.day(hit.at), text=mask(hit.text)[:LONGEST_QUOTE])
    return True


def _hits(turn: Turn, question: str) -> list[Hit]:
    services = turn.services
    hits = search_messages(services.database, services.embedder, services.clock, turn.user_id, question, HITS_READ)
    # An earlier asking of the same question is no answer to it.
    return [hit for hit in hits if hit.role != "assistant" and hit.topic != "recall"]


KINDS = [
    AnswerKind(name="statement", reply=statement),
    AnswerKind(
        name="recall",
        description="what they said before, or what is remembered (keys)",
        intent="recall",
        slots=("fact_keys",),
        reply=recall,
        material=what_was_said,
    ),
    AnswerKind(name="recall_promise", description="what staff said", intent="recall", reply=recall_promise),
]
