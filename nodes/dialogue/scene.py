"""All that a reader and the policy may know when a message arrives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Literal, Protocol
from zoneinfo import ZoneInfo

from memory.business.actions import Action
from memory.business.assessment import Ledger
from memory.business.cases import Case
from memory.business.policy import Policy, load_policy
from memory.business.product_search import Match, Need
from memory.business.records import Order, Product
from memory.clock import Clock
from memory.customer.facts import Fact
from memory.session.pins import Pin
from memory.text.normalize import Language
from nodes.dialogue.forms import Form
from nodes.dialogue.records import Asked, Awaiting, Dialogue, Matter
from nodes.dialogue.slots import SlotName

Intent = Literal[
    "order_status",
    "refund",
    "exchange",
    "cancel_order",
    "change_address",
    "product_question",
    "policy_question",
    "complaint",
    "human",
    "recall",
    "forget",
    "other",
]


def any_order(matter: Matter, order: Order, scene: "Scene") -> bool:
    return True


@dataclass(frozen=True, kw_only=True)
class Skill:
    """A task or a kind of question, as readers and the policy know it."""

    name: str
    # For a chat model. One with no description is not offered to it.
    description: str = ""
    intent: Intent = "other"
    slots: tuple[SlotName, ...] = ()
    # Whether it makes sense for an order. The only order that suits is not asked for.
    suits: Callable[[Matter, Order, "Scene"], bool] = any_order
    # The fields of a shop's own task, or the arguments of its own tool. Their values are the matter's `details`.
    form: Form | None = None
    arguments: tuple[str, ...] | None = None


class Catalogue(Protocol):
    """Read-only look-ups for readers. The policy makes none."""

    def ledger(self, order: Order) -> Ledger: ...
    def products_like(self, text: str) -> list[Product]: ...
    def family_of(self, sku: str) -> list[Product]: ...
    def find(self, need: Need, *, sold_out: bool = False) -> list[Match]: ...
    def lists_question(self, text: str) -> bool: ...


@dataclass(frozen=True)
class Arrival:
    """How the message came, which decides whether a yes in it counts."""

    # The proposal that a button or a decision is for, and whether the caller named it or only resumed its interrupt.
    action_id: str | None = None
    names_action: bool = False
    # It was sent before the last reply was written, or on a fork that never showed that reply.
    crossed: bool = False
    forked: bool = False
    # Staff or the shop have written since the last reply.
    interrupted: bool = False
    # The action that this very message agreed to, in a run that crashed before it could say so.
    agreed_id: str | None = None
    photos: int = 0


@dataclass(frozen=True, kw_only=True)
class Scene:
    """The default is a stranger's first message."""

    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    clock: Clock = field(default_factory=lambda: Clock(ZoneInfo("UTC")))
    language: Language = "zh"
    policy: Policy = field(default_factory=cache(load_policy))
    tasks: Mapping[str, Skill] = field(default_factory=dict)
    questions: Mapping[str, Skill] = field(default_factory=dict)
    # As the last turn left it, and how the customer's other sessions were left, latest first.
    dialogue: Dialogue = field(default_factory=Dialogue)
    earlier: Sequence[Dialogue] = ()
    proposal: Action | None = None
    # Newest first.
    orders: Sequence[Order] = ()
    actions: Sequence[Action] = ()
    cases: Sequence[Case] = ()
    facts: Sequence[Fact] = ()
    pins: Sequence[Pin] = ()
    arrival: Arrival = Arrival()
    # Whether staff have the conversation, so that the agent is silent, and whether the customer may leave their queue.
    is_held: bool = False
    is_queued: bool = False
    catalogue: Catalogue | None = None

    @property
    def asked(self) -> Asked:
        return self.dialogue.asked

    @property
    def awaiting(self) -> Awaiting | None:
        """What the matter in hand waits for."""
        matter = self.dialogue.in_hand
        if matter is None or matter is self.dialogue.parked:
            return None
        return self.asked.awaiting or matter.awaiting

    def skill(self, name: str) -> Skill:
        return self.tasks.get(name) or self.questions.get(name) or Skill(name=name)

    def order(self, order_id: str | None) -> Order | None:
        return next((order for order in self.orders if order.order_id == order_id), None)

    def action(self, action_id: str | None) -> Action | None:
        return next((action for action in self.actions if action.id == action_id), None)

    def fact(self, key: str) -> str | None:
        """What is remembered of the customer themselves."""
        return next((fact.value for fact in self.facts if fact.key == key and not fact.about), None)

    def open_requests(self) -> list[Case]:
        return [case for case in self.cases if case.kind == "request" and case.is_open]

    def outline(self, order: Order) -> Ledger:
        """The order's ledger as far as the scene shows it: recent actions, and no catalogue."""
        actions = [action for action in self.actions if action.order_id == order.order_id]
        return Ledger(order, actions, {}, self.policy, self.clock)

    def ledger(self, order: Order) -> Ledger:
        return self.catalogue.ledger(order) if self.catalogue else self.outline(order)
