"""Being forgotten, in whole or in part."""

from memory.business.audit import Actor, record
from memory.customer.facts import forget_facts
from memory.erasure import erase_customer
from nodes.dialogue.records import Task
from nodes.language.statements import facts_to_forget
from nodes.replies.facts import fact_name
from nodes.turn import Turn


def ask_to_forget(turn: Turn, task: Task) -> None:
    task.fact_keys = facts_to_forget(task.words[0])
    if task.fact_keys:
        turn.ask("confirmation", "forget.confirm_some", names=_names(turn, task))
    else:
        turn.ask("confirmation", "forget.confirm")


def forget(turn: Turn, task: Task) -> None:
    if not task.fact_keys:
        erase_customer(turn.services.database, turn.user_id)
        with turn.services.database.connection() as conn:
            record(conn, Actor("customer", turn.user_id), "erase", turn.user_id, turn.now)
        turn.erased = True
        turn.say("forget.done")
        return
    turn.pins = [pin for pin in turn.pins if pin.kind not in task.fact_keys]
    turn.writes.append(lambda conn: forget_facts(conn, turn.user_id, task.fact_keys))
    turn.say("forget.done_some", names=_names(turn, task))


def _names(turn: Turn, task: Task) -> str:
    return turn.voice.series(fact_name(turn.voice, turn.services.policy, key) for key in task.fact_keys)
