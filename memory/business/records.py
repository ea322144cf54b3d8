"""Orders and products, as shops give them to us."""

from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

CENT = Decimal("0.01")
ZERO = Decimal("0.00")


def to_cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)


Money = Annotated[Decimal, Field(ge=0, lt=10**12), AfterValidator(to_cents)]
Id = Annotated[str, Field(min_length=1, max_length=200)]
LINK = r"^(?i:https?)://[^\s<>\"/][^\s<>\"]*$"
Link = Annotated[str, Field(max_length=2000, pattern=LINK)]
OrderStatus = Literal["unpaid", "paid", "shipped", "delivered", "cancelled", "refunded"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Item(Record):
    sku: str | None = None
    title: str = Field(min_length=1)
    options: dict[str, str] = Field(default_factory=dict)
    quantity: int = Field(gt=0, le=1_000_000)
    price: Money
    price_guessed: bool = Field(default=False, exclude_if=lambda guessed: not guessed)

    @property
    def key(self) -> str:
        """Names this line within its order, whatever order a later export lists the lines in."""
        return self.sku or " ".join([self.title, *sorted(self.options.values())])


class TrackingEvent(Record):
    at: AwareDatetime | None = None
    text: str


class Order(Record):
    order_id: Id
    user_id: Id | None = None
    status: OrderStatus
    currency: str = "CNY"
    placed_at: AwareDatetime | None = None
    delivered_at: AwareDatetime | None = None
    items: list[Item] = Field(default_factory=list)
    shipping_fee: Money = ZERO
    paid: Money | None = None
    # What the shop says has already gone back to the customer.
    refunded: Money = ZERO
    recipient: str | None = None
    phone: str | None = None
    address: str | None = None
    carrier: str | None = None
    tracking_number: str | None = None
    tracking: list[TrackingEvent] = Field(default_factory=list)

    @cached_property
    def lines(self) -> list[Item]:
        """The items, with repeats of one product merged at their mean price, so that keys are unique."""
        repeats: dict[str, list[Item]] = {}
        for item in self.items:
            repeats.setdefault(item.key, []).append(item)
        return [_merged(items) for items in repeats.values()]

    @property
    def list_price(self) -> Decimal:
        return sum((item.price * item.quantity for item in self.items), ZERO)

    @property
    def total_paid(self) -> Decimal:
        if self.status == "unpaid":
            return ZERO
        return self.list_price + self.shipping_fee if self.paid is None else self.paid

    @property
    def latest_event(self) -> TrackingEvent | None:
        if dated := [(event.at, position) for position, event in enumerate(self.tracking) if event.at]:
            return self.tracking[max(dated)[1]]
        return self.tracking[-1] if self.tracking else None


class Product(Record):
    sku: Id
    product_id: Id | None = None
    title: str = Field(min_length=1)
    options: dict[str, str] = Field(default_factory=dict)
    price: Money | None = None
    currency: str = "CNY"
    # True while the currency is only the default, because neither the file nor any order has named one.
    currency_assumed: bool = Field(default=False, exclude_if=lambda assumed: not assumed)
    # None where selling does not depend on a count. A count below zero, of goods that are owed, is none.
    stock: Annotated[int, AfterValidator(lambda count: max(count, 0))] | None = None
    returnable: bool = True
    description: str = ""
    brand: str = ""
    category: str = ""
    url: Link | None = None
    # What else the shop says of it, by name, such as {"Material": "wool"}.
    attributes: dict[str, str] = Field(default_factory=dict)
    # False for a draft or a withdrawn product. Its orders still need it, but it is never offered.
    on_sale: bool = True

    @property
    def in_stock(self) -> bool:
        """Whether it can be bought now. A stock that is not counted never runs out."""
        return self.on_sale and (self.stock is None or self.stock > 0)

    @property
    def family(self) -> str:
        """What the variants of one product share."""
        return self.product_id or self.title

    def updated_by(self, newer: "Product") -> "Product":
        """This product with whatever the newer record says. What that leaves out keeps its value."""
        said = {name: value for name, value in newer if name in newer.model_fields_set}
        settled = {"currency_assumed": False} if "currency" in said else {}
        return self.model_copy(update=said | settled | {"attributes": self.attributes | newer.attributes})


def _merged(items: list[Item]) -> Item:
    if len(items) == 1:
        return items[0]
    quantity = sum(item.quantity for item in items)
    price = sum(item.price * item.quantity for item in items) / quantity
    guessed = any(item.price_guessed for item in items)
    return items[0].model_copy(update={"quantity": quantity, "price": price, "price_guessed": guessed})
