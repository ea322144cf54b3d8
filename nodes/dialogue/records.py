"""Where a conversation stands between turns. Kept as JSON in the session's row, so this is a stored format."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from nodes.dialogue.slots import Aspect, Grievance, Shopping, Slots

Awaiting = Literal["order", "item", "reason", "variant", "address", "detail", "confirmation", "intent"]

# Customers say these two for each other.
UNDOING = frozenset({"refund", "cancel"})
# One of these can take another's place, for the same goods and the same reason.
REMEDIES = UNDOING | {"exchange"}
# Tasks that concern the conversation or the customer, and so are never taken up again later.
FLEETING = frozenset({"withdraw", "forget"})


class Matter(Slots, BaseModel):
    """A task or a question, with all that is known of it so far."""

    topic: str
    started_at: datetime
    # The customer's latest messages on it.
    words: list[str] = []
    aspects: list[Aspect] = []
    # What an unclear message may have meant.
    guesses: list[str] = []
    # The orders that were listed to choose from.
    listed: list[str] = []
    # The proposal that was last made for it, or the agreed action that it would withdraw.
    action_id: str | None = None
    # What it lacks. The customer may supply that long after it was asked for.
    awaiting: Awaiting | None = None
    stalls: int = 0

    @model_validator(mode="before")
    @classmethod
    def _from_release_0_1(cls, stored: Any) -> Any:
        """Release 0.1.0 stored every request for staff under one topic, with its kind beside it."""
        if isinstance(stored, dict) and stored.get("topic") == "service_request" and stored.get("request"):
            return stored | {"topic": stored["request"]}
        return stored

    @property
    def text(self) -> str:
        return self.words[-1] if self.words else ""

    def is_like(self, topic: str) -> bool:
        return topic == self.topic or {topic, self.topic} == UNDOING


class Asked(BaseModel):
    """What a reply asked or offered, which decides what a short answer to it means."""

    awaiting: Awaiting | None = None
    proposal_id: str | None = None
    # The question came after the answer to something else, so a bare "ok" may be for that answer.
    in_passing: bool = False
    offer: Literal["staff", "resume"] | None = None
    # A request that a yes would file.
    offered: Matter | None = None
    # An unclear message, whose guesses were listed.
    unclear: Matter | None = None
    # The message that picks each entry of the list that it showed.
    choices: list[str] = []
    # The action or case that it reported.
    reported_id: str | None = None
    # The status of an order, as it gave it.
    status: str | None = None
    # Facts that it noted, recalled or lacked, so that a bare value can correct them.
    fact_keys: list[str] = []


class Dialogue(BaseModel):
    # The first is under way; the rest wait.
    tasks: list[Matter] = []
    # A question that waits for an order or a product to be named.
    question: Matter | None = None
    # Refused, declined or only priced by the last reply. A correction revives it; anything else drops it.
    parked: Matter | None = None
    # Cut off by idleness or a handoff. It goes on only if the customer comes back to it.
    unfinished: Matter | None = None
    selected_order: str | None = None
    selected_lines: list[str] = []
    # The orders that the customer was last shown on request, so that "the second one" can follow.
    listed: list[str] = []
    first_order: str | None = None
    # What was last asked about the selected order.
    matter: str | None = None
    last_topic: str | None = None
    # The product last talked about, and its variant if the question was about just one.
    product_sku: str | None = None
    variant_sku: str | None = None
    # A variant of each product last shown, the one in focus first, and what they were shown for.
    shown: list[str] = []
    shopping: Shopping | None = None
    # The last question that the documents answered, for a follow-up to lean on.
    rule_asked: str | None = None
    grievances: list[Grievance] = []
    # Orders on which a change of mind was refused. A fault that is claimed only afterwards goes to staff.
    refused: list[str] = []
    # Orders for whose trouble a manual has been quoted.
    explained: list[str] = []
    # An address that came in the last message, with no request to go with it yet.
    loose_address: str | None = None
    asked: Asked = Field(default_factory=Asked)
    # A hash of the last reply's content, and how many times in a row it has been repeated.
    gist: str = ""
    repeats: int = 0

    @property
    def task(self) -> Matter | None:
        return self.tasks[0] if self.tasks else None

    @property
    def in_hand(self) -> Matter | None:
        """The matter that an answer or a correction would belong to."""
        return self.question or self.task or self.parked

    def set_aside(self) -> None:
        self.unfinished = next((task for task in self.tasks if task.topic not in FLEETING), self.unfinished)
        self.tasks, self.question, self.parked = [], None, None
