"""Reads the message once, and decides what the turn will do about it."""

from dataclasses import replace

from memory.customer.facts import Key, NewFact
from memory.text.entities import find_entities
from memory.text.normalize import fold
from nodes.dialogue.planning import make_plan
from nodes.dialogue.reading import Reading, clauses_of
from nodes.dialogue.separating import rejoined
from nodes.language.consent import read_consent
from nodes.language.reader import Understanding
from nodes.language.slots import read_reason
from nodes.language.statements import corrected_facts, retractions, stated_facts
from nodes.state import State
from nodes.turn import Turn

LONGEST_EVIDENCE = 200


def route_intent(state: State, turn: Turn) -> State:
    text = turn.message.text
    understanding = turn.services.reader.read(text, embed=not _answers_plainly(turn))
    facts = stated_facts(text) or (corrected_facts(text, turn.last.fact_keys) if turn.last.fact_keys else [])
    if facts:
        understanding = _apart_from(facts, text, turn) or understanding
    reading = turn.reading = Reading(text, understanding, facts, understanding.requests[0].topic)
    # A message_id that was answered before plans nothing, and writeback gives the first reply again.
    if turn.rows.reply is None:
        _note(turn)
        reading.understanding = replace(understanding, requests=rejoined(turn))
        turn.plan = make_plan(turn)
    return State(reading=reading.view())


def _answers_plainly(turn: Turn) -> bool:
    """A clear yes, or a fault when asked why. Its topic then hardly matters, and embedding costs a third of a turn."""
    text = turn.message.text
    if turn.last.awaiting == "reason":
        return (reason := read_reason(text)) is not None and reason.faulty and len(clauses_of(text)) == 1
    return turn.proposal is not None and read_consent(text, turn.proposal.category) == "yes"


def _apart_from(facts: list[NewFact], text: str, turn: Turn) -> Understanding | None:
    """The request that comes with a fact, which would otherwise colour how it is read."""
    clauses = clauses_of(text)
    rest = [clause for clause in clauses if not any(fold(fact.value) in fold(clause) for fact in facts)]
    if not rest or len(rest) == len(clauses) or any(fact.key in (Key.ADDRESS, Key.WORK_ADDRESS) for fact in facts):
        return None
    understanding = turn.services.reader.read("".join(rest))
    asks = understanding.sure and understanding.requests[0].topic.intent not in ("other", "recall", "complaint")
    return understanding if asks else None


def _note(turn: Turn) -> None:
    reading = turn.reading
    if reading.facts:
        turn.learnt += [*reading.facts, *retractions(reading.facts, {f.label: f.value for f in turn.rows.facts})]
    if mood := reading.understanding.mood:
        evidence = reading.text[:LONGEST_EVIDENCE]
        turn.learn(NewFact(key=Key.MOOD, value=mood, memory_type="emotion", source="derived", evidence=evidence))
    for entity in find_entities(reading.text):
        if entity.kind == "address" or entity.kind == "phone":
            turn.pin(entity.kind, entity.text)
