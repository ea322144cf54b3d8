"""Requests that staff carry out later, such as an invoice or a repair. They change no order, so they need no yes."""

from functools import partial

from memory.business.actions import Request
from memory.business.policy import RequestKind
from memory.business.records import Order
from memory.customer.facts import NewFact
from nodes.books import Books
from nodes.dialogue.matters import reason_for
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Intent, Scene
from nodes.replies.proposals import swaps_text
from nodes.tasks.steps import Become, End, File, Need, Step, TaskKind

LONGEST_WISH = 300
# The detail that holds the customer's own words, for a kind that names no details.
WISH = "wish"

_DESCRIPTIONS = {
    "missing_part": "send a missing item or a spare part",
    "compensation": "money off for goods they keep",
    "order_note": "a wish for packing, carrier or delivery",
    "payment": "look into a failed or doubled payment",
}
_INTENTS: dict[str, Intent] = {"order_note": "order_status", "compensation": "refund"}
_STATUSES = {
    "order_note": ("unpaid", "paid", "shipped"),
    "payment": ("unpaid", "paid", "shipped", "delivered", "cancelled"),
    "repair": ("delivered",),
    "missing_part": ("delivered",),
    "compensation": ("shipped", "delivered"),
}


def staff_request(name: str, kind: RequestKind) -> TaskKind:
    """The task for one kind of request in the shop's policy."""
    wanted = ", ".join(detail.key for detail in kind.details)
    what = _DESCRIPTIONS.get(name) or " / ".join(kind.name.values())
    statuses = _STATUSES.get(name, ("paid", "shipped", "delivered", "refunded"))

    def suits(task: Matter, order: Order, scene: Scene) -> bool:
        return order.status in statuses

    return TaskKind(
        name=name,
        description=f"{what} (details: {wanted})" if wanted else what,
        intent=_INTENTS.get(name, "policy_question"),
        slots=("order", "items", "details"),
        suits=suits,
        needs_order=kind.needs_order,
        next_step=partial(next_step, kind),
    )


def next_step(kind: RequestKind, task: Matter, scene: Scene, books: Books) -> Step:
    language = books.voice.language
    if books.is_guest:
        return End(books.voice("order.sign_in"))
    filed = next((c for c in scene.open_requests() if (c.subject, c.order_id) == (task.topic, task.order_id)), None)
    stated = [
        NewFact(
            key=detail.key, value=task.details[detail.key], memory_type="profile", source="stated", evidence=task.text
        )
        for detail in kind.details
        if detail.remember and detail.key in task.details
    ]
    details = {key: str(value) for key, value in task.details.items()}
    for detail in kind.details:
        known = fact.value if (fact := books.fact(detail.key)) else None
        if task.topic == "missing_part":
            known = _what_is_missing(task, scene, books)
        if value := details.get(detail.key) or (filed and filed.details.get(detail.key)) or known:
            details[detail.key] = value
        else:
            return Need("detail", "ask.detail", {"request": kind.name_in(language), "detail": detail.name_in(language)})
    if not kind.details:
        details.setdefault(WISH, task.text[:LONGEST_WISH])
    return File(details, stated)


def _what_is_missing(task: Matter, scene: Scene, books: Books) -> str | None:
    """The customer's own account of it, if they have given one or have named one of several items."""
    reason, lines = reason_for(scene, task), order.lines if (order := books.order(task.order_id)) else []
    named = [line.title for line in lines if line.key in task.lines and len(lines) > 1]
    said = dict.fromkeys([*named, *([reason.text] if reason and reason.text not in task.text else []), task.text])
    return "; ".join(said)[:LONGEST_WISH] if reason or named else None


def pass_to_staff(task: Matter, scene: Scene, books: Books, name: str, request: Request) -> Step:
    """A change that the shop's back end does not take becomes a note on the order."""
    voice = books.voice
    if "order_note" not in scene.tasks:
        return End(voice("request.only_staff", kind=name), offers_staff=True)
    change = swaps_text(voice, request) if request.items else voice.series(request.destination.values())
    task.details = {WISH: voice("format.entry", name=name, value=change)}
    return Become("order_note", voice("request.only_staff", kind=name))
