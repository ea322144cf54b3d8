"""What a customer's words point at: orders, items, variants, reasons. Pure functions, for Chinese and English."""

from nodes.language.slots.ids import order_ids, return_tracking_number
from nodes.language.slots.items import ItemMatch, Pick, match_items
from nodes.language.slots.orders import OrderMatch, match_orders
from nodes.language.slots.products import match_products, name_variants
from nodes.language.slots.reasons import Reason, read_reason, rules_out_fault
from nodes.language.slots.signals import (
    OrderAspect,
    ProductAspect,
    order_aspects,
    product_aspects,
    refers_back,
    refers_to_first,
    says_arrived,
)
from nodes.language.slots.swaps import Swap, match_swaps
from nodes.language.slots.variants import match_variants

__all__ = [
    "ItemMatch",
    "OrderAspect",
    "OrderMatch",
    "Pick",
    "ProductAspect",
    "Reason",
    "Swap",
    "match_items",
    "match_orders",
    "match_products",
    "match_swaps",
    "match_variants",
    "name_variants",
    "order_aspects",
    "order_ids",
    "product_aspects",
    "read_reason",
    "refers_back",
    "refers_to_first",
    "return_tracking_number",
    "rules_out_fault",
    "says_arrived",
]
