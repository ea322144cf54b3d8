"""What a customer can say about a task or a question, already resolved to their orders and the catalogue."""

from typing import Any, Literal

from pydantic import BaseModel

from memory.business.measurements import Measurements
from memory.business.product_search import Need

SlotName = Literal[
    "order", "items", "variant", "reason", "address", "tracking_number", "details", "product", "need", "subject",
    "fact_keys",
]  # fmt: skip
# Which side of its subject a question asks about.
Aspect = Literal[
    # An order.
    "tracking_number", "carrier", "arrival", "dispatch", "parcel", "address", "phone", "amount", "items", "dearest",
    "cheapest",
    # A product.
    "price", "stock", "options", "feature", "overview", "range", "buying",
    # What was said before.
    "reason", "order_id", "trouble", "everything",
    # Any subject: how long it takes, the rule rather than one's own case, and more on the last answer.
    "when", "in_general", "follow_up",
]  # fmt: skip


class Pick(BaseModel):
    """Units of one line of an order."""

    line: str
    # None means every unit that is left.
    quantity: int | None = None
    # For an exchange: the variants that still fit what the customer said, or that none is made so.
    skus: list[str] = []
    unavailable: bool = False
    # Those variants are sold out, and these fit all that was said too.
    instead: list[str] = []
    # The variant that was asked for by its price is the one that they have.
    already: Literal["cheapest", "dearest"] | None = None


class Grievance(BaseModel):
    """What is wrong with some goods, in the customer's words."""

    text: str
    faulty: bool = False
    spoiled: bool = False
    # The goods never came, so there is nothing to send back.
    missing: bool = False
    order_id: str | None = None
    lines: list[str] = []


class Shopping(BaseModel):
    """What a shopper wants, and whom it is for."""

    # As facts name people; None for the customer.
    about: str | None = None
    body: Measurements = Measurements()
    # The sizes that they are known to wear, when those are to be gone by.
    sizes: list[str] = []
    need: Need | None = None
    # A variant of each product to choose from, if the choice is among those just shown.
    among: list[str] = []
    # What each remembered fact would add to the need, by its label.
    remembered: dict[str, Need] = {}


class Slots(BaseModel):
    order_id: str | None = None
    # The orders that fit what was said, when there are several; or what was given and fitted none.
    candidates: list[str] = []
    not_found: Literal["id", "description"] | None = None
    picks: list[Pick] = []
    # Lines of which only one is meant.
    listed_lines: list[str] = []
    # An exchange is wanted for another product, and not for a variant.
    other_product: bool = False
    reason: Grievance | None = None
    arrived: bool = False
    address: str | None = None
    # The customer points at a saved address, and none is on record.
    lacks_saved_address: bool = False
    recipient: str | None = None
    phone: str | None = None
    tracking_number: str | None = None
    details: dict[str, Any] = {}
    # Variants in the catalogue.
    skus: list[str] = []
    shopping: Shopping | None = None
    # The kind of action or request that is asked after or taken back.
    subject: str | None = None
    fact_keys: list[str] = []

    @property
    def names_an_order(self) -> bool:
        return bool(self.order_id or self.candidates or self.not_found)

    @property
    def order_ids(self) -> list[str]:
        return [self.order_id] if self.order_id else self.candidates

    @property
    def lines(self) -> list[str]:
        return [pick.line for pick in self.picks]

    def given(self) -> dict[str, Any]:
        """The slots that have a value, by name."""
        return {name: value for name in Slots.model_fields if (value := getattr(self, name))}
