"""Correcting or deleting one fact from outside a conversation, with its row in the audit trail."""

from datetime import datetime

from memory.business.audit import Actor, record
from memory.customer.facts import Key, NewFact, current_facts, forget_facts, memory_type_of, remember, split_label
from memory.db.database import Database
from memory.erasure import hold_off_erasure
from memory.text.limits import checked_id, checked_text


def correct_fact(database: Database, actor: Actor, user_id: str, label: str, value: str, now: datetime) -> None:
    """The correction counts as the customer's own word, so no import undoes it. An empty value retracts."""
    user_id, (key, about) = checked_id(user_id, "user_id"), split_label(checked_id(label, "key").strip())
    key, value = checked_id(key, "key"), checked_text(value, "value", may_be_empty=True)
    with database.transaction() as conn:
        hold_off_erasure(conn, user_id)
        held = (fact.memory_type for fact in current_facts(conn, user_id) if fact.key == key)
        fact = NewFact(
            key=key,
            about=about,
            value=value,
            change="replace",
            memory_type=next(held, memory_type_of(key)),
            source="stated",
            evidence=f"corrected by {actor.role} ({actor.id})",
        )
        remember(conn, user_id, None, [fact], now)
        record(conn, actor, "correct_fact", user_id, now, key=_for_audit(key))


def delete_fact(database: Database, actor: Actor, user_id: str, label: str, now: datetime) -> None:
    """Delete a fact with its history. The transcript stays."""
    user_id, label = checked_id(user_id, "user_id"), checked_id(label, "key").strip()
    with database.transaction() as conn:
        forget_facts(conn, user_id, [label])
        record(conn, actor, "correct_fact", user_id, now, key=_for_audit(split_label(label)[0]))


def _for_audit(key: str) -> str:
    """Any key but the agent's own was made from somebody's words, which the trail must not keep."""
    return key if key in set(Key) else "other"
