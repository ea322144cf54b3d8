"""The local reader: whether a message goes on with the matter in hand, or opens another subject."""

from nodes.dialogue.commands import Ask, Command, Drop, Fill, Start, Unclear
from nodes.dialogue.records import Matter
from nodes.language.consent import read_consent
from nodes.language.cues import clauses_of, has_cue, phrases_of
from nodes.language.intents.classifier import Guess
from nodes.language.intents.signals import asks, is_a_question, supposes
from nodes.language.needs import read_measurements
from nodes.language.openings import FILED, NAMED, OpeningReader, leads
from nodes.language.references import orders_named
from nodes.language.slots import match_items, read_reason
from nodes.language.topics import ACTIONS, CHAT, IN_MID_TASK, PARCELS, REQUESTS, Topic

# What a plain answer ("the lamp", "it broke", "ending 1003") is easily read as.
_NO_REQUEST = {Topic.FOLLOW_UP, Topic.COMPLAINT, Topic.MISSING_ITEM, Topic.STATEMENT, Topic.WITHDRAW, Topic.RESUME}


class LocalReader(OpeningReader):
    def commands(self, guess: Guess, text: str) -> list[Command]:
        """The commands for one request, which is the message or a part of it."""
        held = self.scene.dialogue.in_hand
        if held and (going_on := self._going_on(held, guess, text)) is not None:
            return going_on
        opened = self.opening(guess, text)
        if (
            held
            and held is not self.scene.dialogue.parked
            and guess.topic is not Topic.SIZE
            and not any(isinstance(one, Start) for one in opened)
        ):
            return [*self._beside_a_question(held, text), *opened]
        return opened

    def _going_on(self, held: Matter, guess: Guess, text: str) -> list[Command] | None:
        """The commands of a message that belongs to the matter in hand, or None if it changes the subject."""
        topic, is_parked = guess.topic, held is self.scene.dialogue.parked
        if leads(guess) and topic in IN_MID_TASK and not is_parked:
            return [Fill(words=text) if topic is Topic.TERMS else Unclear(words=text)]
        if self.scene.awaiting == "order" and held.topic in ACTIONS and has_cue("every_order", text):
            named = [order.order_id for order in orders_named(text, self.scene, held).orders]
            each = (self.slots.opening(held.topic, held.text, order_id=order_id) for order_id in named or held.listed)
            return [Start(task=held.topic, slots=slots, words=held.text) for slots in each]
        if held.topic == Topic.SIZE and read_measurements(text).known():
            return [Fill(slots=self.slots.changes(held, text, None), words=text)]
        if self._changes_the_subject(held, guess, text):
            return None
        # Dropping a proposal by mistake costs less than keeping one that was called off.
        is_clear = leads(guess) if self.scene.proposal and not self.agrees else guess.is_sure
        restates = topic == held.topic and guess.confidence == 1
        calls_off = (self.declines and not restates) or (is_clear and topic is Topic.WITHDRAW and held.topic != topic)
        awaiting = self.scene.awaiting
        is_an_answer = not calls_off and (
            awaiting not in ("reason", "detail") or self._answers_freely(held, guess, text)
        )
        slots = self.slots.changes(held, text, awaiting if is_an_answer else None)
        # "No, I changed my mind" is a no, although it holds a reason.
        is_a_reason = not calls_off and topic not in (Topic.WAIT, Topic.STATEMENT)
        idle = set() if is_a_reason else {"reason", "arrived"}
        # An order is cancelled whole, so naming one of its items corrects nothing.
        idle |= {"picks"} if calls_off and held.topic == Topic.CANCEL else set()
        only_a_reason = awaiting == "confirmation" and slots.given().keys() <= {"reason", "arrived"}
        if only_a_reason and not calls_off and guess.topic not in ACTIONS and (asked := self._questions_in(text)):
            return asked
        if slots.given().keys() - idle:
            return [Fill(slots=slots, words=text)]
        if calls_off:
            is_wrong = topic is not Topic.WITHDRAW and has_cue("correction", text)
            return [Drop(to_correct=is_wrong, words=text), *self._questions_in(text)]
        if (
            self._task_for(guess, text) == held.topic
            or held.is_like(topic)
            or (topic is Topic.RESUME and not is_parked)
        ):
            return [Fill(words=text)] if not is_parked or self._is_likely(guess) else None
        if is_parked or asks(text):
            return None
        if (match := orders_named(text, self.scene, held)).by == "id" and match.orders[0].order_id == held.order_id:
            return [Fill(words=text)]
        return [Unclear(corrects=has_cue("correction", text), words=text)] if topic is Topic.FOLLOW_UP else None

    def _changes_the_subject(self, held: Matter, guess: Guess, text: str) -> bool:
        topic = guess.topic
        if topic in _NO_REQUEST or topic is Topic.WAIT or not self._is_likely(guess):
            return False
        if held is self.scene.dialogue.parked and topic is Topic.POLICY and not supposes(text):
            # "Not even if it is mouldy?" claims the fault that lifts a refusal.
            reason = read_reason(text)
            return not (reason and reason.faulty and held.topic in ACTIONS)
        if held.is_like(topic) or self._task_for(guess, text) == held.topic:
            is_parked = held is self.scene.dialogue.parked
            if is_parked and topic != held.topic and topic in ACTIONS:
                return True
            is_added = self.agrees or has_cue("also", text) or has_cue("first_of_all", text)
            is_its_own = is_added or is_parked or topic != held.topic
            return is_its_own and not has_cue("correction", text) and self._names_other_goods(held, text, is_parked)
        if topic in ACTIONS | REQUESTS | {Topic.FORGET}:
            # "Cancel it" in answer to a proposal is a no, and no new request.
            return not (self.declines and topic is Topic.CANCEL and "order" not in guess.concepts)
        if topic in CHAT:
            return self.scene.awaiting is None
        is_its_question = held.topic in PARCELS and topic in PARCELS
        return (
            guess.is_sure
            and not is_its_question
            and not self.declines
            and asks(text)
            and (self.scene.awaiting != "order" or topic not in PARCELS or is_a_question(text))
        )

    def _answers_freely(self, held: Matter, guess: Guess, text: str) -> bool:
        """Whether a message is the reason or the detail that was asked for. Being next is not enough."""
        if has_cue("vague", text) or read_consent(text, "refund") == "yes" or guess.chance_of(Topic.WITHDRAW) > NAMED:
            return False
        if self.scene.awaiting == "reason" and read_reason(text):
            return True
        if is_a_question(text) or (self.slots.facts and self.scene.awaiting == "reason"):
            return False
        chance = guess.chance_of(Topic.FOLLOW_UP, Topic.COMPLAINT, Topic.MISSING_ITEM, Topic.STATEMENT, *ACTIONS)
        chance /= max(sum(guess.chances.values()), FILED)  # A reason is often in words that no example has.
        # Once the customer has talked of other things, only a plain answer is taken for one.
        return chance >= (NAMED if self.scene.asked.awaiting else FILED)

    def _names_other_goods(self, held: Matter, text: str, within_the_order: bool) -> bool:
        orders = orders_named(text, self.scene, held).orders
        if held.order_id is None or not orders:
            return held.not_found is not None and bool(orders)
        if (own := self.scene.order(held.order_id)) not in orders or own is None:
            return True
        named = {pick.key for pick in match_items(text, own.lines).picks}
        return within_the_order and bool(named) and named.isdisjoint(held.lines)

    def _beside_a_question(self, held: Matter, text: str) -> list[Command]:
        """The answer in "the blue one. And who pays the postage?"."""
        told = "".join(clause for clause in clauses_of(text) if not asks(clause))
        if not told or told == text or self.scene.awaiting in ("reason", "detail"):
            return []
        slots = self.slots.changes(held, told, self.scene.awaiting)
        is_an_answer = slots.given().keys() - {"reason", "arrived"} and not (held.order_id and slots.names_an_order)
        return [Fill(slots=slots, words=told)] if is_an_answer else []

    def _questions_in(self, text: str) -> list[Command]:
        """The question in "never mind, where is my other parcel?"."""
        asking = "".join(phrase for phrase in phrases_of(text) if asks(phrase))
        if not asking or not (own := self.slots.reasons.classifier.guess(asking)).is_sure:
            return []
        return [command for command in self.opening(own, asking) if isinstance(command, Ask)]
