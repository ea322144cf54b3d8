"""Requests that share a message, told apart or put together by the goods that they name."""

from dataclasses import dataclass, replace

from memory.text.addresses import find_address
from nodes.dialogue.finding import orders_named, suits
from nodes.dialogue.reading import asks_for, has_cue, parts_of, without_cue
from nodes.dialogue.records import ABOUT_A_PARCEL, ABOUT_A_REQUEST, ACTION_KINDS, Task
from nodes.language.reader import Request
from nodes.language.slots import match_items, read_reason
from nodes.language.topics import Topic
from nodes.turn import Turn

MOST_PARTS = 14
_UNDOING = {Topic.REFUND, Topic.CANCEL}


@dataclass
class _Passage:
    text: str
    # Pairs of an order's id and a line's key.
    goods: set[tuple[str, str]]
    topic: Topic | None = None

    def absorb(self, other: "_Passage") -> None:
        self.text, self.goods, self.topic = self.text + other.text, self.goods | other.goods, self.topic or other.topic

    def shares_an_order(self, other: "_Passage") -> bool:
        return not {order for order, _ in self.goods}.isdisjoint(order for order, _ in other.goods)


def requests_by_goods(turn: Turn) -> tuple[Request, ...]:
    """Actions first; none unless there are several. The reader cannot do this, since it does not know the goods."""
    text = turn.reading.text
    parts = parts_of(text)
    if not 2 <= len(parts) <= MOST_PARTS or has_cue("what_if", text) or not _actions_named(text):
        return ()
    passages = _by_goods(turn, parts)
    if len(passages) < 2:
        return ()
    matters: list[_Passage] = []
    for passage in passages:
        passage.topic = _asked_for(turn, passage.text)
        if matters and _one_matter(matters[-1], passage):
            matters[-1].absorb(passage)
        else:
            matters.append(passage)
    requests = [Request(matter.topic, matter.text.strip(), 1.0) for matter in matters if matter.topic]
    return tuple(sorted(requests, key=lambda request: request.topic not in ACTION_KINDS)) if len(requests) > 1 else ()


def rejoined(turn: Turn) -> tuple[Request, ...]:
    """The reader's requests, less one that is called off. In "where is the lamp? cancel it", both get the lamp."""
    requests = turn.reading.requests
    if len(requests) != 2:
        return requests
    action, other = requests
    if other.topic == Topic.PRODUCT and _only_goes_on(action, other):
        return (replace(action, text=turn.reading.text),)
    if action.topic not in ACTION_KINDS:
        return requests
    if (
        has_cue("negates", action.text)
        and not asks_for(action.topic.value, action.text)
        and has_cue("give_up", action.text)
    ):
        return (other,)
    if other.topic in ACTION_KINDS or orders_named(turn, action.text).by or has_cue("also", action.text):
        return requests
    named = orders_named(turn, other.text).orders
    if len(named) != 1 or not suits(turn, Task(topic=action.topic, started_at=turn.now), named[0]):
        return requests
    whole = replace(action, text=turn.reading.text)
    only_gives_the_reason = other.topic == Topic.PRODUCT and read_reason(other.text)
    return (whole,) if only_gives_the_reason else (whole, other)


def _only_goes_on(first: Request, rest: Request) -> bool:
    """The end of a list of parcels, or second thoughts on a size, which alone read as a product question."""
    if first.topic == Topic.EXCHANGE:
        return has_cue("after_all", rest.text) and not has_cue("plainly_asks", rest.text)
    return first.topic in ABOUT_A_PARCEL and has_cue("elliptical", rest.text) and not has_cue("is_a_clause", rest.text)


def _by_goods(turn: Turn, parts: list[str]) -> list[_Passage]:
    passages: list[_Passage] = []
    for part in parts:
        named = _Passage(part, _goods_named(turn, part))
        if passages and not (named.goods and passages[-1].goods and named.goods.isdisjoint(passages[-1].goods)):
            passages[-1].absorb(named)
        else:
            passages.append(named)
    return passages


def _goods_named(turn: Turn, text: str) -> set[tuple[str, str]]:
    match = orders_named(turn, text)
    if match.by not in ("product", "id", "digits"):
        return set()
    return {
        (order.order_id, each.key)
        for order in match.orders
        for each in match_items(text, order.lines).picks or order.lines
    }


def _asked_for(turn: Turn, text: str) -> Topic | None:
    understanding = turn.services.reader.read(text)
    topic, named = understanding.requests[0].topic, _actions_named(text)
    if understanding.sure and (topic in ABOUT_A_PARCEL | ABOUT_A_REQUEST) and has_cue("plainly_asks", text):
        return topic
    if has_cue("negates", text) and not (understanding.sure and topic in named):
        return None
    if topic in named:
        return topic
    return named[0] if len(named) == 1 and not understanding.question else None


def _actions_named(text: str) -> list[Topic]:
    if has_cue("sends_somewhere", text) and (address := find_address(text)):
        rest = without_cue("sends_somewhere", text.replace(address, " "))
        return [t for t in ACTION_KINDS if t == Topic.CHANGE_ADDRESS or has_cue(t.value, rest)]
    return [topic for topic in ACTION_KINDS if has_cue(topic.value, text)]


def _one_matter(first: _Passage, second: _Passage) -> bool:
    """Goods with no request of their own belong to a list, and one order's goods go back together."""
    if first.topic is None or second.topic is None:
        return True
    alike = first.topic == second.topic or {first.topic, second.topic} == _UNDOING
    return alike and first.shares_an_order(second)
