"""Where a conversation stands between turns. Kept as JSON in the session's row, so this is a stored format."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from memory.business.actions import ActionKind
from nodes.language.topics import Topic

Awaiting = Literal["order", "item", "reason", "variant", "address", "detail", "confirmation", "intent"]

ACTION_KINDS: dict[Topic, ActionKind] = {
    Topic.REFUND: "refund",
    Topic.EXCHANGE: "exchange",
    Topic.CANCEL: "cancel_order",
    Topic.CHANGE_ADDRESS: "change_address",
}
# Tasks that change something. They outlast a digression; any other task is a question, and lasts one turn.
CHANGES = frozenset({*ACTION_KINDS, Topic.SERVICE_REQUEST, Topic.WITHDRAW, Topic.FORGET})
ABOUT_GOODS = frozenset({Topic.REFUND, Topic.EXCHANGE, Topic.CANCEL, Topic.COMPLAINT})
ABOUT_A_PARCEL = frozenset({Topic.TRACK, Topic.CHASE, Topic.NOT_RECEIVED, Topic.ORDER_DETAILS, Topic.DELIVERY_WISH})
ABOUT_A_REQUEST = frozenset({Topic.REFUND_PROGRESS, Topic.EXCHANGE_PROGRESS, Topic.RETURN_HOW, Topic.RETURN_SENT})
ABOUT_AN_ORDER = ABOUT_GOODS | ABOUT_A_PARCEL | ABOUT_A_REQUEST | (CHANGES - {Topic.FORGET})
SOCIAL = frozenset({Topic.GREETING, Topic.THANKS, Topic.GOODBYE, Topic.ACKNOWLEDGE, Topic.SMALL_TALK})


class Pick(BaseModel):
    line: str
    # None means every unit that is left.
    quantity: int | None = None
    # For an exchange: the variants that still fit what the customer said.
    skus: list[str] = []
    unavailable: bool = False


class Grievance(BaseModel):
    """Why goods should go back, in the customer's words."""

    text: str
    faulty: bool = False
    spoiled: bool = False
    order_id: str | None = None
    lines: list[str] = []


class Task(BaseModel):
    topic: Topic
    started_at: datetime
    # The customer's latest messages on it, to be read again once the order or the item is known.
    words: list[str] = []
    order_id: str | None = None
    # Orders that fit what was said, orders that were listed to choose from, and what fitted none.
    candidates: list[str] = []
    listed: list[str] = []
    not_found: Literal["id", "description"] | None = None
    picks: list[Pick] = []
    listed_lines: list[str] = []
    reason: Grievance | None = None
    arrived: bool = False
    address: str | None = None
    tracking_number: str | None = None
    request: str | None = None
    details: dict[str, str] = {}
    fact_keys: list[str] = []
    # The proposal that was last made for it, or the agreed action that it would withdraw.
    action_id: str | None = None
    # What it lacks. The customer may supply that long after it was asked for.
    awaiting: Awaiting | None = None
    stalls: int = 0

    @property
    def text(self) -> str:
        return self.words[-1] if self.words else ""

    def slots(self) -> tuple[object, ...]:
        """What a correction can change."""
        order = (self.order_id, self.candidates, self.not_found)
        return (*order, self.picks, self.listed_lines, self.address, self.tracking_number, self.details)

    def grounds(self) -> tuple[object, ...]:
        return self.reason, self.arrived

    def is_like(self, topic: Topic) -> bool:
        """Customers say refund and cancel for each other."""
        return topic == self.topic or {topic, self.topic} == {Topic.REFUND, Topic.CANCEL}


class Asked(BaseModel):
    """What a reply asked or offered, which decides what a short answer to it means."""

    awaiting: Awaiting | None = None
    proposal_id: str | None = None
    # The question came after the answer to something else, so a bare "ok" may be for that answer.
    in_passing: bool = False
    offer: Literal["staff", "resume"] | None = None
    reported_id: str | None = None
    # Facts that it noted, recalled or lacked, so that a bare value can correct them.
    fact_keys: list[str] = []


class Dialogue(BaseModel):
    # The first is under way; the rest were asked for with it, and wait.
    tasks: list[Task] = []
    # A question that waits for an order or a product to be named.
    question: Task | None = None
    # Refused or declined by the last reply. A correction revives it; anything else drops it.
    parked: Task | None = None
    # Cut off by idleness or a handoff. It goes on only if the customer comes back to it.
    unfinished: Task | None = None
    selected_order: str | None = None
    selected_lines: list[str] = []
    # The orders that the customer was last shown on request, so that "the second one" can follow.
    listed: list[str] = []
    first_order: str | None = None
    # What was last asked about the selected order.
    matter: Topic | None = None
    last_topic: Topic | None = None
    product_sku: str | None = None
    # Set when the question was about one variant of that product.
    variant_sku: str | None = None
    # The last question that the documents answered, for "and if I'm under?" to lean on.
    rule_asked: str | None = None
    grievances: list[Grievance] = []
    # An address that came in the last message, with no request to go with it yet.
    loose_address: str | None = None
    asked: Asked = Field(default_factory=Asked)
    gist: str = ""
    repeats: int = 0

    @property
    def task(self) -> Task | None:
        return self.tasks[0] if self.tasks else None

    def set_aside(self) -> None:
        self.unfinished = next((task for task in self.tasks if task.topic in ACTION_KINDS), self.unfinished)
        self.tasks, self.question, self.parked = [], None, None
