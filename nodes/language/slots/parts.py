"""Goods that a message names only by a piece or a use: 壶盖, "the zipper"."""

from collections.abc import Sequence
from functools import cache

from nodes.language.slots.cues import table
from nodes.language.slots.goods import Goods, kinds_called, named_goods
from nodes.language.slots.mentions import Mention
from nodes.language.slots.titles import read_title
from nodes.language.slots.words import Phrases, phrase_key, plural, split_words


def part_mentions(text: str, titles: Sequence[str], *, shared: bool) -> list[Mention]:
    """The first part in plain text that belongs to any of the titles. `shared` admits parts that many goods have."""
    words = split_words(text)
    for first, last, owners in _parts(shared).scan(text, words):
        start, end = words[first].start, words[last].end
        if any(goods.end <= start or end <= goods.start for goods in named_goods(text) if not goods.guessed):
            break
        goods = Goods(start, end, tuple(kind for owner in owners for kind in kinds_called(owner)), guessed=False)
        if fitting := [title for title in titles if read_title(title).closeness(goods) == 2]:
            return [Mention(start, end, start, end, fitting, "named", listed=False)]
    return []


@cache
def _parts(shared: bool) -> Phrases[list[str]]:
    rows = table("parts")["own"] | (table("parts")["shared"] if shared else {})
    parts = {phrase_key(name): owners.split() for names, owners in rows.items() for name in names.split()}
    return Phrases(parts | {plural(name): owners for name, owners in parts.items() if name.isascii()})
