"""One turn's working set: what came in, and what will be said and stored.

It travels beside the graph's state and is never checkpointed.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal
from uuid import uuid4

from memory.business.actions import Action, lapse_proposal
from memory.business.cases import Case
from memory.business.records import Order
from memory.customer.facts import NewFact
from memory.db.database import Connection
from memory.db.fence import Fence
from memory.errors import InvalidInput
from memory.session.pins import Pin, PinKind, with_pins
from memory.snapshot import Snapshot
from nodes.books import Books
from nodes.dialogue.commands import Reading
from nodes.dialogue.plan import Plan
from nodes.dialogue.records import Awaiting, Dialogue, Matter
from nodes.dialogue.scene import Scene
from nodes.model import TurnModel
from nodes.replies.voice import Voice
from nodes.reply import Draft
from nodes.services import Services

GRIEVANCES_KEPT = 10


@dataclass(frozen=True)
class Incoming:
    text: str
    id: str = field(default_factory=lambda: str(uuid4()))
    # Set when the caller can retry: the reply is stored under it.
    message_id: str | None = None
    # The proposal that a yes is for, and whether the caller named it or only resumed its interrupt.
    action_id: str | None = None
    names_action: bool = False
    # The ids of the message's photos, all of them this customer's. With these or unread blocks, `text` may be empty.
    attachments: tuple[str, ...] = ()
    # The message held something that was not read, such as an image's URL or a PDF.
    unread_blocks: bool = False


@dataclass
class Turn:
    services: Services
    session_id: str
    fence: Fence
    # How many turns were finished when the message arrived.
    arrived_after: int
    incoming: Incoming | None
    # The id for a decision's message, when the caller may send the same resume again.
    retry_id: str | None = None
    # The run began at a checkpoint from before the last reply, so its sender has not seen what that reply asked.
    forked: bool = False
    # Set by writeback. The graph commits it with the checkpoint, and holds the reply back until then.
    store: Callable[[Connection], None] | None = None

    plan: Plan = field(default_factory=Plan)
    reading: Reading = field(default_factory=Reading)
    draft: Draft = field(default_factory=Draft)
    path: list[str] = field(default_factory=list)
    # Committed by writeback, together with the transcript.
    writes: list[Callable[[Connection], object]] = field(default_factory=list)
    # The actions and cases that the reply has reported, and the case that this turn filed or added to.
    told: set[str] = field(default_factory=set)
    filed: Case | None = None
    erased: bool = False

    # Set by load_profile. The scene is how things stood when the message arrived; the rest changes as the turn goes.
    loaded: Books | None = field(init=False, default=None)
    scene: Scene = field(init=False)
    dialogue: Dialogue = field(init=False)
    pins: list[Pin] = field(init=False)
    proposal: Action | None = field(init=False)
    now: datetime = field(init=False)
    # The session is new, or was left idle.
    returning: bool = field(init=False)

    @property
    def user_id(self) -> str:
        return self.fence.user_id

    @property
    def message(self) -> Incoming:
        if self.incoming is None:
            raise InvalidInput("send a message, or a decision on the open proposal")
        return self.incoming

    @property
    def books(self) -> Books:
        if self.loaded is None:
            raise InvalidInput("a turn cannot start half-way: send the message again")
        return self.loaded

    @property
    def rows(self) -> Snapshot:
        return self.books.rows

    @property
    def voice(self) -> Voice:
        return self.books.voice

    @property
    def answer_id(self) -> str:
        return f"{self.message.id}:reply"

    @cached_property
    def model(self) -> TurnModel:
        session = self.rows.session.model_copy(update={"pins": self.pins})
        return self.services.assistant.for_turn(session, self.rows.facts, self.voice.language)

    def learn(self, fact: NewFact) -> None:
        known = self.books.fact(fact.label)
        if known is None or known.value != fact.value:
            self.books.learnt.append(fact)

    def select(self, order: Order, lines: Iterable[str] = ()) -> None:
        dialogue, named = self.dialogue, list(lines)
        if named or dialogue.selected_order != order.order_id:
            dialogue.selected_lines = named
        dialogue.selected_order = order.order_id
        dialogue.first_order = dialogue.first_order or order.order_id
        self.pin("order_id", order.order_id)

    def note_grievance(self, matter: Matter) -> None:
        """Keep the matter's reason, so that no later task about the same goods asks for it."""
        if matter.reason is None or matter.not_found:
            return
        lines = matter.reason.lines or matter.lines
        grievance = matter.reason.model_copy(update={"order_id": matter.order_id, "lines": lines})
        others = [old for old in self.dialogue.grievances if old.order_id is not None and old.text != grievance.text]
        self.dialogue.grievances = [*others, grievance][-GRIEVANCES_KEPT:]
        self.pin("reason", grievance.text)

    def pin(self, kind: PinKind, value: str) -> None:
        self.pins = with_pins(self.pins, [Pin(kind=kind, value=value)])

    def close_proposal(self, status: Literal["lapsed", "declined"] = "lapsed") -> None:
        if self.proposal is not None:
            self.proposal = None
            self.writes.append(lambda conn: lapse_proposal(conn, self.session_id, self.now, status))

    def say(self, key: str, /, **values: object) -> None:
        self.draft.parts.append(self.voice(key, **values))
        self.draft.gist.append(f"{key}{values}")
        self.draft.varies |= len(self.voice.catalogue[key]) > 1

    def say_text(self, text: str) -> None:
        if text:
            self.draft.parts.append(text)
            self.draft.gist.append(text)

    def ask(self, awaiting: Awaiting, key: str, /, **values: object) -> None:
        self.say(key, **values)
        self.draft.asked.awaiting = awaiting

    def offer_staff(self) -> None:
        if self.draft.asked.offer != "staff":
            self.say("staff.offer")
            self.draft.asked.offer = "staff"

    def offer(self, subject: str, about: Matter) -> bool:
        """Offer a request for staff about this matter. False if the shop has no such request, or has it open."""
        kind = self.scene.policy.requests.get(subject)
        is_filed = any(
            (case.subject, case.order_id) == (subject, about.order_id) for case in self.scene.open_requests()
        )
        if kind is None or not kind.is_on or is_filed or self.books.is_guest or self.dialogue.task not in (None, about):
            return False
        own = f"offer.{subject}"
        self.ask(
            "confirmation", own if self.voice.knows(own) else "offer.any", request=kind.name_in(self.voice.language)
        )
        self.draft.asked.offered = about.model_copy(update={"topic": subject, "awaiting": None, "stalls": 0})
        return True
