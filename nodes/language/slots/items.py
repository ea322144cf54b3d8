"""Which lines of an order the customer means, and how many units of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memory.business.records import Item
from nodes.language.slots.cues import Cue
from nodes.language.slots.demands import price_end
from nodes.language.slots.ids import find_id
from nodes.language.slots.mentions import Mention, Role, find_mentions, narrow, points_by_option
from nodes.language.slots.numbers import read_number, read_positions
from nodes.language.slots.parts import part_mentions
from nodes.language.slots.quantities import read_counts, unless_a_size
from nodes.language.slots.reasons import read_reason
from nodes.language.slots.words import plain, split_words, stands_alone

_EVERYTHING = Cue("items", "everything")
_ALL_OF_THEM = Cue("items", "all_of_them")
_ALL_BUT = Cue("items", "all_but")
_NOT_ALL = Cue("items", "not_all")
_ADDS = Cue("items", "adds")
_MORE = Cue("items", "more")
_ONE_OF_A_KIND = Cue("items", "one_of_a_kind")
_ARTICLE = Cue("items", "article_before")
_REST_OF_THEM = Cue("items", "rest_of_them")
_WHOLE_ORDER = Cue("items", "whole_order")
_DEAREST = Cue("items", "dearest")
_CHEAPEST = Cue("items", "cheapest")
_DEARER = Cue("items", "dearer")
_CHEAPER = Cue("items", "cheaper")
_LISTED_COUNT = Cue("items", "listed_count")
_PIVOT = Cue("variants", "pivot")
_PRICE_ASIDE = Cue("items", "price_aside")
_CLAUSE_BREAK = Cue("items", "clause_break")
_TURN = Cue("items", "turn")
_TAKES_IN_BOTH = Cue("items", "takes_in_both")
_ACTS = Cue("items", "acts")
_HALF = Cue("items", "half")
_NUMBER = Cue("common", "number")
_BARE_NAME = 4  # words; a shorter lead is an answer to "which item?"


@dataclass(frozen=True)
class Pick:
    key: str
    quantity: int | None = None


@dataclass(frozen=True)
class ItemMatch:
    picks: list[Pick] = field(default_factory=list)
    ambiguous: list[Item] = field(default_factory=list)
    everything: bool = False
    quantity: int | None = None
    kept: list[Pick] = field(default_factory=list)
    adds: bool = False
    more: bool = False  # the number is on top of those already chosen: "one more pair"


class _Reference(NamedTuple):
    lines: list[Item]
    role: Role
    words: str
    listing: int = 0  # shared by the names in one "A and B and C"
    single: bool = False


def match_items(text: str, lines: Sequence[Item], *, asked: bool = False) -> ItemMatch:
    """`asked` means that the agent has just listed `lines`, so that ordinals and bare numbers count."""
    text = plain(text)
    adds, more = _ADDS.within(text), _MORE.within(text)
    references = list(_references(text, lines, asked))
    if not references and asked and len(lines) > 1 and (places := read_positions(text, len(lines))):
        quantity = read_counts(text, lines).act if len(places) == 1 else None
        return ItemMatch([Pick(lines[place].key, quantity) for place in places], adds=adds)
    if not references and (line := line_by_price(text, lines)):
        references = [_Reference([line], "named", text)]
    elif len(references) == 1 and (line := line_by_price(text, references[0].lines)):
        references = [_Reference([line], "named", "")]
    if len(references) == 1 and references[0].role == "named" and _WHOLE_ORDER.within(text):
        return ItemMatch(everything=True)
    picks, ambiguous, kept = _sort_out(references)
    picks = [Pick(pick.key) if _counts_its_kind(pick, lines) else pick for pick in picks]
    if not picks and len(lines) > 1 and len(kept) == 1 and kept[0].quantity and _REST_OF_THEM.within(text):
        picks = [Pick(kept[0].key)]
    if picks or ambiguous:
        quantity = None if picks else read_counts(text, lines).act
        return ItemMatch(picks, ambiguous, quantity=quantity, kept=kept, adds=adds, more=more)
    quantity, keep = (None, None) if kept else read_counts(text, lines)
    if keep is not None and len(lines) == 1:
        kept = [Pick(lines[0].key, keep)]
    bare = asked and len(lines) == 1 and quantity is None
    if bare and (number := _NUMBER.pattern.search(text)) and stands_alone(text, *number.span()):
        quantity = int(read_number(number[0]))
    if len(lines) == 1:
        quantity = _units(quantity, text, lines[0])
    everything = (_EVERYTHING.within(text) or (bool(kept) and _ALL_BUT.within(text))) and not _NOT_ALL.within(text)
    if everything and quantity is not None:
        everything = quantity in (len(lines), sum(line.quantity for line in lines))
        # "Both of them" may be the units of a line that is already chosen, which the caller knows.
        may_be_units = not asked and any(line.quantity == quantity for line in lines)
        quantity = None if everything and len(lines) > 1 and not may_be_units else quantity
    return ItemMatch(everything=everything, quantity=quantity, kept=kept, adds=adds, more=more)


def words_about(text: str, mention: Mention) -> str:
    """The words about one mention, less a count of the list that it ends."""
    count = _LISTED_COUNT.pattern.match(text, mention.end, mention.closes) if mention.listed else None
    return text[mention.opens : mention.end] + text[count.end() if count else mention.end : mention.closes]


def _counts_its_kind(pick: Pick, lines: Sequence[Item]) -> bool:
    """In "of the two shirts, the white goes back", two is how many shirts were bought."""
    own = next(line for line in lines if line.key == pick.key)
    alike = sum(line.quantity for line in lines if line.title == own.title)
    return alike > own.quantity and pick.quantity == alike


def _units(count: int | None, text: str, line: Item) -> int | None:
    count = unless_a_size(count, line)
    return line.quantity // 2 if count is None and line.quantity % 2 == 0 and _HALF.within(text) else count


def line_by_price(text: str, lines: Sequence[Item]) -> Item | None:
    """The line that "the expensive one" means, unless two cost the same."""
    are_alike = len({line.title for line in lines}) == 1
    high, low = (_DEARER, _CHEAPER) if are_alike else (_DEAREST, _CHEAPEST)
    if are_alike and (pivot := _PIVOT.pattern.search(text)) and price_end(text[: pivot.start()]):
        text = text[: pivot.start()]
    dearest = high.within(text) or _DEAREST.within(text)
    if len(lines) < 2 or dearest == (low.within(text) or _CHEAPEST.within(text)):
        return None
    cues = (high, low, _DEAREST, _CHEAPEST)
    clause = next((one for one in _CLAUSE_BREAK.pattern.split(text) if any(cue.within(one) for cue in cues)), text)
    first, second, *_ = sorted(lines, key=lambda line: line.price, reverse=dearest)
    return None if first.price == second.price or _PRICE_ASIDE.within(clause) else first


def _references(text: str, lines: Sequence[Item], asked: bool) -> Iterator[_Reference]:
    titles = [line.title for line in lines]
    mentions = find_mentions(text, titles)
    if not mentions and len(lines) > 1 and not _EVERYTHING.within(text):
        mentions = part_mentions(text, titles, shared=True)
    listing = 0
    for mention in _past_the_preamble(text, mentions):
        listing += not mention.listed
        words = words_about(text, mention)
        fitting = [line for line in lines if line.title in mention.titles]
        described = narrow(words, fitting) if len(fitting) > 1 else []
        for role, indexes in described:
            role = mention.role if role == "named" and len(described) == 1 else role
            yield _Reference([fitting[index] for index in indexes], role, words if len(described) == 1 else "", listing)
        if not described:
            single = _ARTICLE.before(text, mention.start) and not _ALL_OF_THEM.within(text)
            yield _Reference(fitting, mention.role, words, listing, single and len(fitting) == 1)
    if mentions:
        return
    if typed := [line for line in lines if line.sku and len(line.sku) >= 4 and find_id(text, line.sku) is not None]:
        yield from (_Reference([line], "named", text if len(typed) == 1 else "") for line in typed)
    elif len(lines) > 1 and (points_by_option(text, lines) or (asked and not read_positions(text, len(lines)))):
        described = narrow(text, lines)
        for role, indexes in described:
            yield _Reference([lines[index] for index in indexes], role, text if len(described) == 1 else "")


def _past_the_preamble(text: str, mentions: list[Mention]) -> list[Mention]:
    """In "she wears the coat daily, but the socks itch", nothing is asked about the coat."""
    if len(mentions) != 2 or _ADDS.within(text) or _TAKES_IN_BOTH.within(text):
        return mentions
    first, second = mentions
    turn = _TURN.pattern.search(text, first.end, second.start)
    if not turn or not first.role == second.role == "named" or first.titles == second.titles:
        return mentions
    lead, rest = text[: turn.start()], text[turn.start() :]
    is_idle = not _ACTS.within(lead) and read_reason(lead) is None and len(split_words(lead)) > _BARE_NAME
    return [second] if is_idle and (_ACTS.within(rest) or read_reason(rest) or "so " in turn[0]) else mentions


def _sort_out(references: list[_Reference]) -> tuple[list[Pick], list[Item], list[Pick]]:
    picks: dict[str, int | None] = {}
    kept: dict[str, int | None] = {}
    listings: dict[str, int] = {}
    open_choices = []
    for lines, role, words, listing, single in references:
        quantity, keep = read_counts(words, lines)
        key, quantity = lines[0].key, _units(quantity, words, lines[0])
        if quantity is None and keep is None and single and lines[0].quantity > 1:
            quantity = 1
        if role != "named" or keep is not None:
            kept |= {line.key: (keep or (quantity if role == "kept" else None)) for line in lines}
            if keep is None or quantity is None:
                continue
        if len(lines) > 1:
            if _ALL_OF_THEM.within(words) or quantity == sum(line.quantity for line in lines):
                picks |= {line.key: None for line in lines}
            else:
                open_choices.append(lines)
        elif listings.get(key) == listing:
            picks[key] = (picks[key] or 1) + (quantity or 1)
        else:
            if quantity is None and lines[0].quantity > 1 and _ONE_OF_A_KIND.within(words):
                quantity = 1
            picks[key], listings[key] = picks.get(key) if quantity is None else quantity, listing
    ambiguous = {
        line.key: line for lines in open_choices if not any(one.key in picks for one in lines) for line in lines
    }
    return (
        [Pick(key, quantity) for key, quantity in picks.items() if quantity is not None or key not in kept],
        list(ambiguous.values()),
        [Pick(key, quantity) for key, quantity in kept.items() if quantity is not None or picks.get(key) is None],
    )
