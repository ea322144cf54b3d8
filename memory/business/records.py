"""Orders and products, as shops give them to us."""

from decimal import Decimal
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from memory.business.money import TOO_MUCH, ZERO, Money

Id = Annotated[str, Field(min_length=1, max_length=200)]
LINK = r"^(?i:https?)://[^\s<>\"/][^\s<>\"]*$"
Link = Annotated[str, Field(max_length=2000, pattern=LINK)]
OrderStatus = Literal["unpaid", "paid", "shipped", "delivered", "cancelled", "refunded"]
# Why an order's figures do not settle what could go back to the customer.
Unsettled = Literal[
    "not_paid", "part_paid", "cash_on_delivery", "refund_under_way", "part_refunded", "two_currencies", "unclear_total"
]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Item(Record):
    sku: str | None = None
    title: str = Field(min_length=1)
    options: dict[str, str] = Field(default_factory=dict)
    quantity: int = Field(gt=0, le=1_000_000)
    price: Money
    price_guessed: bool = Field(default=False, exclude_if=lambda guessed: not guessed)
    # Taken off this line alone, for all its units together.
    discount: Money = Field(default=ZERO, exclude_if=lambda discount: not discount)
    # Units that the shop still holds, of an order that has otherwise shipped.
    unshipped: int = Field(default=0, ge=0, exclude_if=lambda units: not units)

    @property
    def key(self) -> str:
        """Names this line within its order, whatever order a later export lists the lines in."""
        return self.sku or " ".join([self.title, *sorted(self.options.values())])

    @property
    def option_values(self) -> set[str]:
        return {value.casefold() for value in self.options.values()}

    def net_of(self, units: int) -> Decimal:
        """The price of so many units, less their part of the line's discount."""
        return max(self.price * units - self.discount * units / self.quantity, ZERO)


class TrackingEvent(Record):
    at: AwareDatetime | None = None
    text: str


class Bookkeeping(Record):
    """What Changke has noted about an order's money. No import or back end can set it."""

    # The part of `refunded` that is taken for our own actions.
    echoed: Money = ZERO
    # It was reported before the goods were back, so it may as well be a refund for another reason.
    echoed_early: bool = False
    # More may have gone back than `refunded` and our actions show.
    refunded_in_doubt: bool = False
    paid_before_changes: Money | None = None
    # The database was restored from a backup, which may lack actions on this order.
    restored: bool = False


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
    # Staff approve whatever moves money or goods on such an order.
    unsettled: Unsettled | None = Field(default=None, exclude_if=lambda cause: cause is None)
    bookkeeping: Bookkeeping = Field(default=Bookkeeping(), exclude_if=lambda notes: notes == Bookkeeping())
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
    def net_price(self) -> Decimal:
        """The list price, less the lines' own discounts."""
        return sum((item.net_of(item.quantity) for item in self.items), ZERO)

    @property
    def is_absurd(self) -> bool:
        """Whether the lines add up to more than any amount can be."""
        return self.list_price + self.shipping_fee >= TOO_MUCH

    @property
    def total_paid(self) -> Decimal:
        if self.status == "unpaid":
            return ZERO
        return self.net_price + self.shipping_fee if self.paid is None else self.paid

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
    return items[0].model_copy(
        update={
            "quantity": quantity,
            "price": price,
            "price_guessed": any(item.price_guessed for item in items),
            "discount": sum(item.discount for item in items),
            "unshipped": sum(item.unshipped for item in items),
        }
    )
