"""What a question asks about, and small things that a message gives away."""

from typing import Literal, get_args

from nodes.language.slots.cues import Cue
from nodes.language.slots.words import plain

ProductAspect = Literal["price", "stock", "options", "feature"]
OrderAspect = Literal[
    "tracking_number", "carrier", "arrival", "dispatch", "address", "phone", "amount", "items", "all_orders"
]

_PRODUCT: dict[ProductAspect, Cue] = {aspect: Cue("signals", aspect) for aspect in get_args(ProductAspect)}
_ORDER: dict[OrderAspect, Cue] = {aspect: Cue("signals", aspect) for aspect in get_args(OrderAspect)}
_ARRIVED = Cue("signals", "arrived")
_NOT_ARRIVED = Cue("signals", "not_arrived")
_UNREAL = Cue("signals", "unreal_before")
_NOT_GOODS = Cue("signals", "not_goods_after")
_BACK = Cue("signals", "refers_back")
_FIRST = Cue("signals", "refers_to_first")


def product_aspects(text: str) -> set[ProductAspect]:
    return {aspect for aspect, cue in _PRODUCT.items() if cue.within(plain(text))}


def order_aspects(text: str) -> set[OrderAspect]:
    return {aspect for aspect, cue in _ORDER.items() if cue.within(plain(text))}


def says_arrived(text: str) -> bool:
    """Whether the customer says, or shows by having tried them, that they have the goods."""
    text = plain(text)
    return not _NOT_ARRIVED.within(text) and any(
        not _UNREAL.before(text, found.start()) and not _NOT_GOODS.after(text, found.end())
        for found in _ARRIVED.matches(text)
    )


def refers_back(text: str) -> bool:
    """Whether the message points at an earlier matter: 上次那个, "the same problem"."""
    return _BACK.within(plain(text))


def refers_to_first(text: str) -> bool:
    """Whether it points at what this conversation began with."""
    return _FIRST.within(plain(text))
