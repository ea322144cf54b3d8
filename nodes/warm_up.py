"""Pays for compiling the text rules, and for loading pinyin, before some customer's turn has to."""

import threading
from typing import get_args

from memory.business.records import Item, Order
from memory.text.masking import mask
from nodes.language.consent import ConsentKind, read_consent
from nodes.language.patterns import load_words
from nodes.language.slots import match_items, match_orders, order_aspects, read_reason
from nodes.language.statements import address_reference, asks_own_fact, facts_to_forget, stated_facts
from nodes.services import Services

_READERS = (mask, stated_facts, asks_own_fact, facts_to_forget, address_reference, read_reason, order_aspects)
_first = threading.Lock()


def warm_rules(services: Services) -> None:
    """The rules belong to the process, so only its first agent pays."""
    if not _first.acquire(blocking=False):
        return
    samples = load_words("nodes", "warm_up.toml")
    items = [Item.model_validate({"title": title, "quantity": 2, "price": 1}) for title in samples["titles"]]
    order = Order(order_id="1", status="paid", items=items)
    for text in samples["messages"]:
        for read in (services.reader.read, *_READERS):
            read(text)
        match_orders(text, [order], services.clock)
        match_items(text, items)
    for kind in get_args(ConsentKind):
        for text in samples["replies"]:
            read_consent(text, kind, samples["titles"])
