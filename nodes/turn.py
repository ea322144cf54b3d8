"""One turn's working set: what came in, what the rows say, and what will be said and stored.

It travels beside the graph's state and is never checkpointed.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from uuid import uuid4

from langchain_core.messages import AIMessageChunk
from langgraph.graph.message import push_message

from memory.business.actions import Action, actions_on, lapse_proposal
from memory.business.assessment import Ledger
from memory.business.cases import Case, return_of
from memory.business.catalogue import Variants, variants_of
from memory.business.orders import get_order
from memory.business.records import Order
from memory.business.tickets import Cause
from memory.customer.facts import Fact, NewFact
from memory.db.database import Connection
from memory.db.fence import Fence
from memory.errors import InvalidInput
from memory.session.pins import Pin, PinKind, with_pins
from memory.session.sessions import list_sessions
from memory.snapshot import RECENT_MATTERS, Snapshot
from memory.text.normalize import Language
from nodes.dialogue.reading import Reading
from nodes.dialogue.records import Asked, Awaiting, Dialogue, Task
from nodes.model import TurnModel
from nodes.replies.voice import Voice
from nodes.reply import Draft
from nodes.services import Services

# Customer ids that start so are visitors who have not signed in. No order is ever theirs.
GUEST_PREFIX = "guest:"
EARLIER_SESSIONS = 8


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
class Plan:
    """What route_intent decided. The nodes take their parts of it in this order."""

    questions: list[Task] = field(default_factory=list)
    settle: bool = False
    advance: bool = False
    # The task only comes back after a digression; the message did nothing to it.
    reminds: bool = False
    handoff: Cause | None = None


@dataclass
class Turn:
    services: Services
    session_id: str
    fence: Fence
    # How many turns were finished when the message arrived.
    arrived_after: int
    incoming: Incoming | None
    on_text: Callable[[str], None] | None = None
    # The id for a decision's message, when the caller may send the same resume again.
    retry_id: str | None = None
    # The run began at a checkpoint from before the last reply, so its sender has not seen what that reply asked.
    forked: bool = False
    # Set by writeback. The graph commits it with the checkpoint, and holds the reply back until then.
    store: Callable[[Connection], None] | None = None

    plan: Plan = field(default_factory=Plan)
    draft: Draft = field(default_factory=Draft)
    path: list[str] = field(default_factory=list)
    # Committed by writeback, together with the transcript.
    writes: list[Callable[[Connection], object]] = field(default_factory=list)
    learnt: list[NewFact] = field(default_factory=list)
    told: set[str] = field(default_factory=set)
    # What the next turn may still correct or answer; the dialogue's own are the last turn's.
    parked: Task | None = None
    question: Task | None = None
    loose_address: str | None = None
    erased: bool = False

    # Set by load_profile.
    now: datetime = field(init=False)
    dialogue: Dialogue = field(init=False)
    last: Asked = field(init=False)
    pins: list[Pin] = field(init=False)
    proposal: Action | None = field(init=False)
    language: Language = field(init=False)
    returning: bool = field(init=False)
    orders_are_current: bool = field(init=False)
    loaded: Snapshot | None = field(init=False, default=None)
    # Set by route_intent.
    reading: Reading = field(init=False)

    looked_up: set[str] = field(default_factory=set)
    variants_by_order: dict[str, Variants] = field(default_factory=dict)

    @property
    def user_id(self) -> str:
        return self.fence.user_id

    @property
    def is_guest(self) -> bool:
        return self.user_id.startswith(GUEST_PREFIX)

    @property
    def message(self) -> Incoming:
        if self.incoming is None:
            raise InvalidInput("send a message, or a decision on the open proposal")
        return self.incoming

    @property
    def rows(self) -> Snapshot:
        if self.loaded is None:
            raise InvalidInput("a turn cannot start half-way: send the message again")
        return self.loaded

    @property
    def answer_id(self) -> str:
        return f"{self.message.id}:reply"

    @property
    def is_held(self) -> bool:
        return self.rows.ticket is not None and self.rows.ticket.holds_session(self.now)

    @property
    def crossed_last_reply(self) -> bool:
        """The last reply was written after this message arrived, so the message cannot be an answer to it."""
        return self.rows.session.turns != self.arrived_after

    @property
    def was_interrupted(self) -> bool:
        """Staff or the shop have written in this session since the last reply."""
        return any(message.turn == self.rows.session.turns for message in self.rows.interjections)

    @cached_property
    def voice(self) -> Voice:
        return self.services.replies.voice(self.language, self.services.clock, self.rows.session.turns)

    @cached_property
    def model(self) -> TurnModel:
        session = self.rows.session.model_copy(update={"pins": self.pins})
        return self.services.assistant.for_turn(session, self.rows.facts, self.language)

    @cached_property
    def earlier(self) -> list[Dialogue]:
        """How the customer's other sessions were left, latest first."""
        with self.services.database.connection() as conn:
            sessions = list_sessions(conn, self.user_id, EARLIER_SESSIONS)
        return [Dialogue.model_validate(session.dialogue) for session in sessions if session.id != self.session_id]

    def fact(self, key: str) -> Fact | NewFact | None:
        known = (*reversed(self.learnt), *self.rows.facts)
        return next((fact if fact.value else None for fact in known if fact.label == key), None)

    def learn(self, fact: NewFact) -> None:
        known = self.fact(fact.label)
        if known is None or known.value != fact.value:
            self.learnt.append(fact)

    def order(self, order_id: str | None) -> Order | None:
        """One of this customer's orders. A stranger's looks exactly like one that does not exist."""
        if order_id is None or self.is_guest:
            return None
        if recent := next((order for order in self.rows.orders if order.order_id == order_id), None):
            return recent
        with self.services.database.connection() as conn:
            order = get_order(conn, order_id)
        if order is None or order.user_id != self.user_id:
            return None
        self.rows.orders.append(order)
        return order

    def variants(self, order: Order) -> Variants:
        if order.order_id not in self.variants_by_order:
            with self.services.database.connection() as conn:
                self.variants_by_order[order.order_id] = variants_of(conn, order)
        return self.variants_by_order[order.order_id]

    def ledger(self, order: Order, *, with_catalogue: bool = True) -> Ledger:
        self.load_actions_on([order.order_id])
        actions = [action for action in self.rows.actions if action.order_id == order.order_id]
        variants = self.variants(order) if with_catalogue else {}
        return Ledger(order, actions, variants, self.services.policy, self.services.clock)

    def load_actions_on(self, order_ids: list[str]) -> None:
        """Add those that are too old to be in the snapshot."""
        if len(self.rows.actions) >= RECENT_MATTERS:
            with self.services.database.connection() as conn:
                older = [action for action in actions_on(conn, order_ids) if self.action(action.id) is None]
                known = {case.id for case in self.rows.cases}
                returns = filter(None, (return_of(conn, action.id) for action in older))
                self.rows.cases += [case for case in returns if case.id not in known]
            self.rows.actions += reversed(older)

    def action(self, action_id: str | None) -> Action | None:
        return next((action for action in self.rows.actions if action.id == action_id), None)

    def return_of(self, action: Action) -> Case | None:
        return next((case for case in self.rows.cases if case.action_id == action.id), None)

    def select(self, order: Order, lines: Iterable[str] = ()) -> None:
        dialogue, named = self.dialogue, list(lines)
        if named or dialogue.selected_order != order.order_id:
            dialogue.selected_lines = named
        dialogue.selected_order = order.order_id
        dialogue.first_order = dialogue.first_order or order.order_id
        self.pin("order_id", order.order_id)

    def pin(self, kind: PinKind, value: str) -> None:
        self.pins = with_pins(self.pins, [Pin(kind=kind, value=value)])

    def close_proposal(self, *, declined: bool = False) -> None:
        if self.proposal is not None:
            self.proposal = None
            self.writes.append(
                lambda conn: lapse_proposal(conn, self.session_id, self.now, "declined" if declined else "lapsed")
            )

    def say(self, key: str, /, **values: object) -> None:
        self.draft.parts.append(self.voice(key, **values))
        self.draft.gist.append(f"{key}{values}")
        self.draft.varies |= len(self.voice.catalogue[key]) > 1

    def say_text(self, text: str) -> None:
        self.draft.parts.append(text)
        self.draft.gist.append(text)

    def ask(self, awaiting: Awaiting, key: str, /, **values: object) -> None:
        self.say(key, **values)
        self.draft.asked.awaiting = awaiting

    def offer_staff(self) -> None:
        if self.draft.asked.offer != "staff":
            self.say("staff.offer")
            self.draft.asked.offer = "staff"

    def stream(self, text: str) -> None:
        """Send text to whoever listens, as it is written."""
        self.draft.streamed += text
        if self.on_text:
            self.on_text(text)

    def stream_from_model(self, text: str) -> None:
        if not self.draft.streamed and self.draft.parts:
            text = f"{self.draft.text}\n{text}"
        self.stream(text)
        push_message(AIMessageChunk(content=text, id=self.answer_id), state_key=None)
