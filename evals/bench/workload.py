"""Customers, their orders, what they say, and what a right reply to it holds."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, count, cycle, product
from pathlib import Path

from memory.business.records import Order, Product
from memory.text.normalize import Language
from nodes.reply import Reply

WORDS = tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))
LANGUAGES: tuple[Language, ...] = ("zh", "en")
VISIT = (
    "greeting",
    "status_by_id",
    "policy",
    "small_talk",
    "refund",
    "reason",
    "yes",
    "status_by_goods",
    "advice",
    "thanks",
)
OLD_ORDERS = 3
BUDGET = 150

PRODUCTS = {
    language: [
        Product(
            sku=f"{language}-{number}",
            title=title,
            price=29 + 7 * number,
            currency=WORDS[language]["currency"],
            stock=50,
        )
        for number, title in enumerate(WORDS[language]["goods"])
    ]
    for language in LANGUAGES
}
# What is ordered, and dearer makes of the same goods to advise on. Some of those are over the budget.
CATALOGUE = [
    *chain(*PRODUCTS.values()),
    *(
        plain.model_copy(
            update={
                "sku": f"{plain.sku}-{rank}",
                "title": f"{brand} {plain.title}",
                "brand": brand,
                "description": description,
                "price": plain.price + 40 * rank,
            }
        )
        for language in LANGUAGES
        for plain in PRODUCTS[language]
        for rank, (brand, description) in enumerate(WORDS[language]["brands"].items(), 1)
    ),
]


@dataclass(frozen=True)
class Line:
    kind: str
    text: str
    order: Order

    def is_answered_by(self, reply: Reply) -> bool:
        match self.kind:
            case "status_by_id" | "status_by_goods":
                return reply.selected_order == self.order.order_id and self.order.tracking[-1].text in reply.answer
            case "policy":
                return bool(reply.sources)
            case "advice":
                goods = self.order.items[0].title
                return bool(reply.products) and all(
                    goods in one.title and one.price <= BUDGET for one in reply.products
                )
            case "refund":
                return (reply.awaiting, reply.selected_order) == ("reason", self.order.order_id)
            case "reason":
                return reply.awaiting == "confirmation" and self.order.order_id in reply.answer
            case "yes":
                return reply.finished and reply.pending_action is None
            case _:
                return reply.intent == "other" and bool(reply.answer)


@dataclass(frozen=True)
class Customer:
    user_id: str
    language: Language
    orders: list[Order]
    lines: list[Line]


class Crowd:
    """Makes customers, Chinese and English by turns. No message is ever said twice."""

    def __init__(self) -> None:
        self._random = random.Random(7)
        self._languages = cycle(LANGUAGES)
        self._serials = count(10_000_001, 13)
        self._decks: dict[tuple[Language, str], Iterator[str]] = {}
        self._said: set[str] = set()

    def customers(self, how_many: int, visits: int = 1, *, talks: bool = True) -> list[Customer]:
        """Each has a parcel on its way, some old orders, and one to refund for every visit of ten turns."""
        return [self._customer(next(self._languages), visits, talks) for _ in range(how_many)]

    def _customer(self, language: Language, visits: int, talks: bool) -> Customer:
        user_id = f"c{next(self._serials)}"
        awaited, *others = self._random.sample(PRODUCTS[language], len(PRODUCTS[language]))
        goods = cycle(others)
        parcel = self._order(user_id, language, [awaited], None)
        faulty = [self._order(user_id, language, [next(goods)], 2) for _ in range(visits)]
        old = [self._order(user_id, language, [next(goods), next(goods)], 40 * (n + 1)) for n in range(OLD_ORDERS)]
        lines = [
            self._line(language, kind, parcel if kind.startswith("status") else order)
            for order in faulty
            for kind in VISIT
            if talks
        ]
        return Customer(user_id, language, [parcel, *faulty, *old], lines)

    def _order(self, user_id: str, language: Language, goods: list[Product], days_since_delivery: int | None) -> Order:
        words, serial = WORDS[language], next(self._serials)
        last_event = datetime.now(UTC) - timedelta(days=days_since_delivery or 0, hours=3)
        return Order.model_validate(
            {
                "order_id": f"CK{serial}",
                "user_id": user_id,
                "status": "delivered" if days_since_delivery else "shipped",
                "currency": words["currency"],
                "placed_at": last_event - timedelta(days=2),
                "delivered_at": last_event if days_since_delivery else None,
                "items": [item.model_dump() | {"quantity": 1} for item in goods],
                "address": words["address"],
                "tracking_number": f"YT55{serial}",
                "tracking": [
                    {"at": last_event - timedelta(hours=hours), "text": text}
                    for hours, text in zip((30, 20, 0), words["tracking"], strict=True)
                ],
            }
        )

    def _line(self, language: Language, kind: str, order: Order) -> Line:
        if (language, kind) not in self._decks:
            choices = product(*WORDS[language]["kinds"][kind], WORDS[language]["endings"])
            wordings = ["".join(parts) for parts in choices]
            self._decks[language, kind] = cycle(self._random.sample(wordings, len(wordings)))
        for _, wording in zip(range(10_000), self._decks[language, kind], strict=False):
            text = wording.format(order=order.order_id, goods=order.items[0].title, budget=BUDGET)
            if text not in self._said:
                self._said.add(text)
                return Line(kind, text, order)
        raise LookupError(f"messages.toml has too few wordings of {language}.{kind}")
