"""The separate requests of one message, told apart by their clauses and by the goods that they name."""

from dataclasses import dataclass

from nodes.dialogue.scene import Scene
from nodes.language.cues import has_cue, parts_of
from nodes.language.intents.classifier import Classifier, names
from nodes.language.intents.clauses import Request, separate_requests
from nodes.language.intents.signals import is_a_question
from nodes.language.references import orders_named
from nodes.language.slots import match_items
from nodes.language.topics import ACTIONS, PARCELS, PROGRESS, REQUESTS, Topic

MOST_PARTS = 14
_LIKELY = 0.3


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


def several_requests(text: str, scene: Scene, classifier: Classifier) -> list[Request]:
    """Each request with its part of the text, actions first. Empty unless the message holds several."""
    by_clause, by_goods = separate_requests(text, classifier), _by_goods(text, scene, classifier)
    return by_goods if len(by_goods) >= len(by_clause) else by_clause


def _by_goods(text: str, scene: Scene, classifier: Classifier) -> list[Request]:
    parts = parts_of(text)
    if not 2 <= len(parts) <= MOST_PARTS or not scene.orders or not _actions_named(text, classifier):
        return []
    passages: list[_Passage] = []
    for part in parts:
        named = _Passage(part, _goods_named(part, scene))
        if passages and not (named.goods and passages[-1].goods and named.goods.isdisjoint(passages[-1].goods)):
            passages[-1].absorb(named)
        else:
            passages.append(named)
    matters: list[_Passage] = []
    for passage in passages if len(passages) > 1 else ():
        passage.topic = _asked_for(passage.text, classifier)
        if matters and _one_matter(matters[-1], passage):
            matters[-1].absorb(passage)
        else:
            matters.append(passage)
    requests = [Request(matter.topic, matter.text.strip(), 1.0) for matter in matters if matter.topic]
    return sorted(requests, key=lambda request: request.topic not in ACTIONS) if len(requests) > 1 else []


def _goods_named(text: str, scene: Scene) -> set[tuple[str, str]]:
    match = orders_named(text, scene)
    orders = match.orders if match.by in ("product", "id", "digits") else []
    return {
        (order.order_id, each.key) for order in orders for each in match_items(text, order.lines).picks or order.lines
    }


def _asked_for(text: str, classifier: Classifier) -> Topic | None:
    guess, named = classifier.guess(text), _actions_named(text, classifier)
    if guess.is_sure and guess.topic in (PARCELS | PROGRESS if is_a_question(text) else REQUESTS):
        return guess.topic
    if {"cancel", "unwanted"}.isdisjoint(guess.concepts):
        # "Don't send it there" only leads up to another address.
        named = [topic for topic in named if topic is not Topic.CANCEL]
    if guess.topic in named:
        is_likely = guess.confidence >= _LIKELY and not has_cue("negates", text)
        return guess.topic if guess.is_sure or is_likely else None
    return named[0] if len(named) == 1 and not is_a_question(text) and not has_cue("negates", text) else None


def _actions_named(text: str, classifier: Classifier) -> list[Topic]:
    concepts = classifier.concepts(text)
    return [topic for topic in sorted(ACTIONS) if names(topic, concepts)]


def _one_matter(first: _Passage, second: _Passage) -> bool:
    """Goods with no request of their own belong to a list, and one order's goods go back together."""
    if first.topic is None or second.topic is None:
        return True
    alike = first.topic == second.topic or {first.topic, second.topic} == {Topic.REFUND, Topic.CANCEL}
    return alike and first.shares_an_order(second)
