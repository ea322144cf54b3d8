"""Which products of the catalogue a question is about."""

from collections.abc import Sequence

from memory.business.records import Product
from nodes.language.slots.cues import Cue
from nodes.language.slots.goods import named_goods, relatives
from nodes.language.slots.ids import find_id
from nodes.language.slots.mentions import find_mentions
from nodes.language.slots.words import plain

_GOES_INTO = Cue("mentions", "goes_into")


def match_products(text: str, products: Sequence[Product]) -> list[Product]:
    """The rows whose SKU is typed, or else all variants of the products that are best named."""
    text = plain(text)
    typed = [one for one in products if not one.sku.isalpha() and find_id(text, one.sku) is not None]
    if typed:
        longest = max(len(one.sku) for one in typed)  # "TEE-WHT" is also spelt out by "TEE-WHT-L"
        return [one for one in typed if len(one.sku) == longest]
    mentions = find_mentions(_GOES_INTO.pattern.sub(",", text), [one.title for one in products])
    titles = {title for mention in mentions if mention.role != "denied" for title in mention.titles}
    families = {one.family for one in products if one.title in titles}
    return [one for one in products if one.family in families]


def name_variants(text: str) -> str:
    """The text, followed by the other names of the goods that it names: wide enough for a keyword prefilter."""
    kinds = dict.fromkeys(kind for goods in named_goods(plain(text)) for kind in goods.kinds)
    related = [other for kind in kinds for other in (kind, *relatives(kind))]
    return " ".join([text, *dict.fromkeys(name for kind in related for name in kind.names)])
