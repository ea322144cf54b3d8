"""What a message says is wrong with some goods, and of which goods it says so."""

import re
from dataclasses import dataclass

from memory.business.records import Order
from nodes.dialogue.matters import LONGEST_REASON
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Grievance
from nodes.language.cues import clauses_of, has_cue, phrases_of
from nodes.language.faults import FaultJudge
from nodes.language.intents.classifier import Classifier
from nodes.language.intents.signals import asks
from nodes.language.slots import match_items, read_reason, rules_out_fault
from nodes.language.slots.goods import named_goods
from nodes.language.slots.words import plain
from nodes.language.topics import Topic

MOST_PHRASES = 6
_MINE = ("my ", "我的", "我")
_CONSEQUENCE = re.compile(r" so |所以|用不[上着到]")
_EXPLAINING = (Topic.COMPLAINT, Topic.FOLLOW_UP, Topic.STATEMENT, Topic.SMALL_TALK)
# Goods that never came are refunded with nothing sent back, so that reading must be likely.
_POSSIBLE, _NEVER_CAME = 0.25, 0.7


@dataclass(frozen=True)
class ReasonReader:
    classifier: Classifier
    judge: FaultJudge

    def read(self, matter: Matter, text: str, scene: Scene, *, asked: bool) -> Grievance | None:
        """With `asked`, the message is known to say why, whatever its words."""
        if has_cue("same_reason", text) and (before := next((a for a in scene.actions if a.reason), None)):
            return Grievance(text=before.reason or "", faulty=before.faulty, spoiled=before.spoiled)
        order = scene.order(matter.order_id)
        if matter.topic == Topic.MISSING_ITEM:
            return Grievance(text=text[:LONGEST_REASON], missing=True)
        found = read_reason(text, asked=asked or (matter.topic == Topic.COMPLAINT and order is not None))
        is_faulty = found is not None and found.faulty
        grievance = Grievance(text=found.text, faulty=found.faulty, spoiled=found.spoiled) if found else None
        if not (grievance and grievance.faulty) and matter.topic in (Topic.REFUND, Topic.EXCHANGE, Topic.MISSING_PART):
            grievance = self._by_its_phrases(text, grievance, matter)
        if grievance is None or order is None:
            return grievance
        if matter.topic in (Topic.REFUND, Topic.MISSING_PART) and (grievance.faulty or grievance.missing):
            grievance = self._missing_or_faulty(grievance, order, is_faulty=is_faulty)
        grievance.text = re.sub(rf"{re.escape(order.order_id)}[的里中\s]*", "", grievance.text) or grievance.text
        return self.placed(grievance, text, order, scene)

    def placed(self, grievance: Grievance, text: str, order: Order, scene: Scene) -> Grievance:
        """The grievance with the lines that a fault is claimed of, once it is known which order it is about."""
        claims = [clause for clause in clauses_of(grievance.text) if (own := read_reason(clause)) is None or own.faulty]
        if (
            not grievance.faulty
            and not grievance.missing
            and _needs_a_fault(order, scene)
            and not rules_out_fault(text)
        ):
            # Of "the blades barely turn, I don't want it", the rules keep only the half that they know.
            unknown = "".join(c for c in clauses_of(text) if read_reason(c) is None and not asks(c)).strip(" ,.;，。；")
            if said := next((one for one in (grievance.text, unknown) if one and self.judge.sounds_faulty(one)), None):
                grievance = grievance.model_copy(update={"text": said, "faulty": True})
                claims = list(filter(self.judge.sounds_faulty, clauses_of(said)))
        if grievance.faulty and _is_of_their_own_goods(text, order):
            return grievance.model_copy(update={"faulty": False, "spoiled": False})
        if grievance.faulty and len(order.lines) > 1:
            grievance.lines = [pick.key for pick in match_items("".join(claims), order.lines).picks]
        return grievance

    def _missing_or_faulty(self, grievance: Grievance, order: Order, *, is_faulty: bool) -> Grievance:
        """What is missing from an order of one unit is a part of it, so the goods are there."""
        is_short = grievance.missing or self._chance(grievance.text, Topic.MISSING_ITEM) > _NEVER_CAME
        has_several = sum(line.quantity for line in order.lines) > 1
        is_missing = (is_short and has_several) or self._chance(grievance.text, Topic.NOT_RECEIVED) > _NEVER_CAME
        return grievance.model_copy(update={"missing": is_missing, "faulty": is_faulty and not is_missing})

    def _chance(self, reason: str, *topics: Topic) -> float:
        """The embeddings are asked only when the n-grams think it possible."""
        chance = self.classifier.guess(reason, ["reason"], embed=False).chance_of(*topics)
        return self.classifier.guess(reason, ["reason"]).chance_of(*topics) if chance > _POSSIBLE else chance

    def _by_its_phrases(self, text: str, known: Grievance | None, matter: Matter) -> Grievance | None:
        """A phrase beside a request is its reason if, alone, it would be read as a complaint or as missing goods."""
        phrases = [phrase.strip(" ,.;!，。；！") for phrase in phrases_of(text)[:MOST_PHRASES] if not asks(phrase)]
        for phrase in phrases if len(phrases_of(text)) > 1 or known else ():
            guess = self.classifier.guess(phrase, ["reason"], embed=known is None)
            if self._chance(phrase, Topic.MISSING_ITEM, Topic.NOT_RECEIVED) > _NEVER_CAME:
                return Grievance(text=phrase[:LONGEST_REASON], missing=True)
            is_why = guess.chance_of(*_EXPLAINING) > 0.5 and not has_cue("correction", phrase)
            if known is None and is_why and matter.topic != Topic.MISSING_PART and read_reason(phrase, asked=True):
                known = Grievance(text=phrase[:LONGEST_REASON])
        return known


def _is_of_their_own_goods(text: str, order: Order) -> bool:
    """Whether the only fault is in "my laptop", which is not in the order, and is told apart from what is."""
    said = plain(text)
    own = next((goods for goods in named_goods(said) if said[: goods.start].endswith(_MINE)), None)
    if own is None or not (rest := _CONSEQUENCE.search(said, own.end)):
        return False
    remainder = read_reason(said[: own.start] + said[rest.start() :])
    told_apart = not match_items(said[own.start : rest.start()], order.lines).picks
    return (
        told_apart
        and not has_cue("involves_the_goods", said[own.end : rest.start()])
        and not (remainder and remainder.faulty)
    )


def _needs_a_fault(order: Order, scene: Scene) -> bool:
    """Whether some of the order can go back only if it is faulty. Only then is an embedding worth its cost."""
    if order.status != "delivered":
        return False
    ledger = scene.ledger(order)
    age = ledger.days_since_delivery or 0
    return any(not rules.returnable or age > rules.refund_days for rules in map(ledger.rules, ledger.lines))
