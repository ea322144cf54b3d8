"""Being forgotten, in whole or in part."""

from memory.business.audit import Actor, record
from memory.customer.facts import forget_facts
from memory.erasure import erase_customer
from nodes.books import Books
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.replies.facts import fact_name
from nodes.tasks.steps import Need, Step, TaskKind
from nodes.turn import Turn


def next_step(task: Matter, scene: Scene, books: Books) -> Step:
    if task.fact_keys:
        return Need("confirmation", "forget.confirm_some", {"names": _names(task, books)})
    loses_a_request = any(case.ends_with_erasure for case in scene.cases)
    return Need("confirmation", "forget.confirm", lead=books.voice("forget.open_requests") if loses_a_request else "")


def forget(turn: Turn, task: Matter) -> None:
    if not task.fact_keys:
        erase_customer(turn.services.database, turn.user_id)
        with turn.services.database.connection() as conn:
            record(conn, Actor("customer", turn.user_id), "erase", turn.user_id, turn.now)
        turn.erased = True
        turn.say("forget.done")
        return
    turn.pins = [pin for pin in turn.pins if pin.kind not in task.fact_keys]
    turn.writes.append(lambda conn: forget_facts(conn, turn.user_id, task.fact_keys))
    turn.say("forget.done_some", names=_names(task, turn.books))


def _names(task: Matter, books: Books) -> str:
    return books.voice.series(fact_name(books.voice, books.services.policy, key) for key in task.fact_keys)


FORGET = TaskKind(
    name="forget",
    description="erase their data, or only the facts in keys",
    intent="forget",
    slots=("fact_keys",),
    next_step=next_step,
    on_yes=forget,
)
