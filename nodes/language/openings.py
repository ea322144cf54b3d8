"""The local reader's commands for a message that opens a subject: a task, a question, chat, or its best guesses."""

from dataclasses import dataclass
from typing import cast

from memory.business.knowledge import subjects_of
from memory.business.product_search import Need
from memory.business.product_text import goods_in
from memory.text.terms import terms
from nodes.dialogue.commands import Ask, Chat, ChatKind, Command, Drop, Handoff, Resume, Start, Unclear, When
from nodes.dialogue.matters import unfinished_task
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Slots
from nodes.language.aspects import read_aspects
from nodes.language.cues import has_cue, phrases_of
from nodes.language.details import request_called, request_named
from nodes.language.filling import SlotReader
from nodes.language.intents.classifier import Guess
from nodes.language.intents.signals import asks, is_a_question, supposes
from nodes.language.needs import read_need
from nodes.language.references import names_of_goods, orders_named
from nodes.language.slots import match_items, read_reason
from nodes.language.statements import person_meant
from nodes.language.topics import ACTIONS, CHAT, IN_MID_TASK, PARCELS, REQUESTS, Topic

# How likely a topic must be: to start a task that the message has a word for, to file a request, to answer a question,
# and to be offered as a guess.
NAMED, FILED, _ANSWERED, _GUESSED = 0.3, 0.5, 0.45, 0.12
# A request for staff that is less likely than this gets a second look.
_PLAINLY = 0.85
# A "never mind" no longer than this takes back only what was just done.
_BARE_WORDS = 6
_SHOPPING = 0.2
MOST_GUESSES = 3
_GUESSABLE = ACTIONS | REQUESTS - {Topic.SERVICE_REQUEST} | {Topic.TRACK, Topic.REFUND_PROGRESS}
_GUESSABLE |= {Topic.PRODUCT, Topic.ADVICE, Topic.SIZE, Topic.POLICY, Topic.COMPLAINT}
# The guess that stands for a topic too fine to be offered.
_COARSER = dict.fromkeys(PARCELS, Topic.TRACK) | {Topic.RETURN_HOW: Topic.REFUND_PROGRESS, Topic.COMPARE: Topic.PRODUCT}
_REPORTS = (Topic.COMPLAINT, Topic.MISSING_ITEM, Topic.PAYMENT_TROUBLE, Topic.DELIVERY_WISH)
# These open a case, so on an unsure reading they only give the status.
_CHASING = (Topic.CHASE, Topic.NOT_RECEIVED)


@dataclass(frozen=True)
class OpeningReader:
    scene: Scene
    slots: SlotReader
    # The message opens with a no to what awaits a yes.
    declines: bool = False
    # It opens with a yes, so what follows adds to the matter in hand and does not take its place.
    agrees: bool = False

    def opening(self, guess: Guess, text: str) -> list[Command]:
        topic, follows_up = guess.topic, guess.topic is Topic.FOLLOW_UP
        if follows_up and leads(guess) and (same := self._same_again(guess, text)):
            return same
        if follows_up:
            alone = self.slots.reasons.classifier.guess(text)
            if guess.is_sure and alone.topic in CHAT and has_cue("correction", text):
                return [self._unclear(guess, text)]
            guess, topic = alone, alone.topic
        if self._is_still_shopping(guess) or self._has_nothing_to_change(guess, text):
            return [self.ask(Topic.ADVICE, text, guess)]
        if self._takes_a_request_back(guess, text):
            return self._starts(Topic.WITHDRAW.value, guess, text)
        if task := self._task_for(guess, text):
            if topic in REQUESTS and is_a_question(text) and has_cue("in_general", text):
                return [self.ask(Topic.POLICY, text, guess)]
            if topic in REQUESTS and guess.chance_of(topic) < _PLAINLY and (milder := self._milder(task, guess, text)):
                return milder
            gives_an_address = task == Topic.CHANGE_ADDRESS and self.slots.opening(task, text).address
            is_meant = self._is_likely(guess) or (
                gives_an_address and guess.confidence >= _ANSWERED and not supposes(text)
            )
            return self._starts(task, guess, text) if is_meant else [self._unclear(guess, text)]
        if (topic in CHAT or not leads(guess)) and (sibling := self._another_model(guess, text)):
            return [sibling]
        if topic is Topic.ADVICE and self.scene.dialogue.last_topic == Topic.SIZE and not goods_in(text):
            topic = Topic.SIZE if person_meant(text) or has_cue("oneself", text) else topic
        if topic in _REPORTS and guess.chance_of(*_REPORTS, *REQUESTS) >= FILED:
            # Whether or not a remedy was asked for, the answer to the report offers it.
            return [self.ask(topic, text, guess)]
        if topic in CHAT or topic in (Topic.WAIT, Topic.STATEMENT):
            return self._chat(guess, text)
        if topic is Topic.UNRELATED or topic in IN_MID_TASK or not leads(guess):
            return [self._unclear(guess, text)]
        if topic is Topic.RESUME:
            return [Resume(slots=self.slots.opening(topic, text), words=text)]
        if topic is Topic.ESTIMATE:
            return self._estimates(guess, text)
        if topic in _CHASING and guess.chance_of(*_CHASING) < FILED:
            topic = Topic.TRACK
        about = {Topic.HAZARD: Topic.COMPLAINT, Topic.SERVICE_REQUEST: Topic.POLICY}.get(topic, topic)
        return [self.ask(about, text, guess)]

    def ask(self, about: str, text: str, guess: Guess, *, follows_up: bool = False) -> Command:
        skill, slots = self.scene.skill(about), self.slots.opening(about, text, follows_up=follows_up)
        aspects = read_aspects(text, skill, guess.concepts)
        if about == Topic.POLICY and orders_named(text, self.scene).by != "product":
            slots = Slots()
        # What something costs is asked of the catalogue, by one who has not bought it.
        is_not_theirs = about == Topic.ORDER_DETAILS and (slots.not_found == "description" or not self.scene.orders)
        if is_not_theirs and self.slots.opening(Topic.PRODUCT, text).skus:
            return self.ask(Topic.PRODUCT, text, guess)
        need = read_need(text) if about in (Topic.SIZE, Topic.PRODUCT) else Need()
        is_a_wish = about == Topic.PRODUCT and need.ruled_out and goods_in(need.query) and not is_a_question(text)
        if is_a_wish or (need.max_price and (about == Topic.SIZE or goods_in(need.query))):
            return self.ask(Topic.ADVICE, text, guess)
        if about == Topic.PRODUCT and not aspects and (follows_up or "variant" in guess.concepts):
            aspects = ["price"]
        if about == Topic.ORDER_DETAILS and {"tracking_number", "carrier", "arrival", "dispatch"} & set(aspects):
            about = Topic.TRACK
        is_about_an_earlier_one = about.endswith("_progress") and not self.scene.dialogue.task
        left = unfinished_task(self.scene, slots.order_id) if is_about_an_earlier_one else None
        if left and about.startswith(left.topic) and all(a.created_at < left.started_at for a in self.scene.actions):
            return Resume(slots=slots.model_copy(update={"subject": left.topic}), words=text)
        return Ask(
            about=str(about), slots=slots, aspects=[*aspects, *(["follow_up"] if follows_up else [])], words=text
        )

    def _same_again(self, guess: Guess, text: str) -> list[Command]:
        """A follow-up is about whatever the last message was."""
        scene, last = self.scene, self.scene.dialogue.last_topic or ""
        if last in scene.policy.requests and last in scene.tasks:
            return [] if is_a_question(text) else self._starts(last, guess, text)
        if last in ACTIONS:
            return self._starts(last, guess, text) if orders_named(text, scene).orders else []
        if last == Topic.POLICY:
            is_new = not subjects_of(text) <= subjects_of(scene.dialogue.rule_asked or "")
            return [self.ask(last, text, guess, follows_up=not is_new)]
        about = Topic.TRACK if last in (*_CHASING, Topic.ORDER_LIST) else last
        if about == Topic.COMPARE or (about == Topic.ADVICE and not goods_in(text)):
            about = Topic.PRODUCT
        if about not in scene.questions or not scene.skill(about).slots:
            return []
        question = self.ask(about, text, guess, follows_up=True)
        if not isinstance(question, Ask):
            return []
        if about in PARCELS and not question.slots.names_an_order and has_cue("correction", text):
            # Whichever order is meant, it is not the one just told of.
            others = [order.order_id for order in scene.orders if order.order_id != scene.dialogue.selected_order]
            question = question.model_copy(update={"slots": Slots(candidates=others)})
        return [question] if question.slots.given() else []

    def _another_model(self, guess: Guess, text: str) -> Command | None:
        """The question in a message that is little more than the model number of a product like the one shown."""
        dialogue = self.scene.dialogue
        if self.scene.skill(dialogue.last_topic or "").intent != "product_question" or not any(map(str.isdigit, text)):
            return None
        question = self.ask(Topic.PRODUCT, text, guess, follows_up=True)
        is_another = (
            isinstance(question, Ask) and question.slots.skus and dialogue.product_sku not in question.slots.skus
        )
        return question if is_another else None

    def _is_still_shopping(self, guess: Guess) -> bool:
        """After advice, what the customer says of themselves, or what is unclear, is more to choose by."""
        dialogue = self.scene.dialogue
        if not dialogue.shown or dialogue.last_topic not in (Topic.ADVICE, Topic.COMPARE) or dialogue.task:
            return False
        if guess.topic is Topic.STATEMENT:
            return len(dialogue.shown) > 1
        return not leads(guess) and guess.chance_of(Topic.ADVICE, Topic.PRODUCT, Topic.FOLLOW_UP) >= _SHOPPING

    def _has_nothing_to_change(self, guess: Guess, text: str) -> bool:
        """One with no orders who wants "a new pillow" is shopping, unless they speak of an order or a fault."""
        if self.scene.orders or self.scene.catalogue is None or guess.topic not in (Topic.EXCHANGE, Topic.COMPLAINT):
            return False
        is_about_a_purchase = guess.concepts & {"exchange", "order", "bought", "fault", "misfit", "anger", "complain"}
        return not is_about_a_purchase and not read_reason(text) and bool(self.slots.opening(Topic.PRODUCT, text).skus)

    def _takes_a_request_back(self, guess: Guess, text: str) -> bool:
        is_filed = request_called(self.scene.policy, text) in {case.subject for case in self.scene.open_requests()}
        return is_filed and guess.chance_of(Topic.CANCEL, Topic.WITHDRAW) >= NAMED

    def _milder(self, task: str, guess: Guess, text: str) -> list[Command]:
        """Another reading of what may be a request for staff, since a request is filed with no yes."""
        scene, last = self.scene, self.scene.dialogue.last_topic
        filed = {case.subject for case in scene.open_requests()}
        if last in filed and last != task and last is not None:
            return self._starts(last, guess, text)
        *before, closing = phrases_of(text)
        if before and is_a_question(closing) and self.slots.reasons.classifier.guess(closing).topic not in REQUESTS:
            return [self.ask(Topic.POLICY, text, guess)]
        return [] if asks(text) or task in filed else [self._unclear(guess, text)]

    def _task_for(self, guess: Guess, text: str) -> str | None:
        if guess.topic is Topic.SERVICE_REQUEST:
            return request_named(self.scene.policy, text)
        return guess.topic.value if guess.topic in ACTIONS | REQUESTS | {Topic.FORGET, Topic.WITHDRAW} else None

    def _is_likely(self, guess: Guess) -> bool:
        """Whether to act on the guess. A request is filed with no yes, so its own topic must be likely."""
        if guess.topic in REQUESTS:
            return guess.chance_of(*REQUESTS) >= FILED and guess.chance_of(guess.topic) >= NAMED
        if guess.topic is Topic.FORGET:
            return guess.names_its_topic
        undoes = guess.topic in (Topic.REFUND, Topic.CANCEL) and guess.chance_of(Topic.REFUND, Topic.CANCEL) >= FILED
        return guess.is_sure or undoes or (guess.names_its_topic and _is_ahead(guess))

    def _starts(self, task: str, guess: Guess, text: str) -> list[Command]:
        scene = self.scene
        if task == Topic.WITHDRAW and (scene.asked.offered or scene.asked.unclear):
            return [Drop(words=text)]
        slots = self.slots.opening(task, text)
        if task == Topic.WITHDRAW and scene.open_requests() and len(terms(text)) > _BARE_WORDS:
            slots.subject = slots.subject or "any"
        order = scene.order(slots.order_id)
        has_come = order and (order.status == "delivered" or (order.status == "shipped" and slots.arrived))
        if task == Topic.CANCEL and has_come and ("refund" in guess.concepts or "cancel" not in guess.concepts):
            # "I don't want it" means a return once the goods are there.
            task, slots = Topic.REFUND.value, self.slots.opening(Topic.REFUND, text)
        filed = [case for case in scene.open_requests() if case.subject == task]
        is_a_correction = guess.topic is Topic.FOLLOW_UP or has_cue("correction", text)
        if len(filed) == 1 and is_a_correction and (own := scene.order(filed[0].order_id)):
            named = orders_named(text, scene)
            if not named.orders or own in named.orders or (named.by != "id" and names_of_goods(text, [own])):
                slots = self.slots.opening(task, text, order_id=own.order_id)
        when: When = "now"
        if scene.dialogue.task and not self.declines:
            # A request about other goods leaves a proposal that is only waiting for its yes to be taken up again.
            is_apart = scene.proposal and not has_cue("correction", text) and _is_apart(slots, scene.dialogue.task)
            is_added = self.agrees or has_cue("also", text)
            goes_first = has_cue("first_of_all", text) or (is_apart and not is_added)
            when = "first" if goes_first else "after" if is_added else "now"
        each = [self.slots.opening(task, text, order_id=order_id) for order_id in self._orders_listed(task, text)]
        for pick in (pick for one in each for pick in one.picks):
            # In "the mat and the coat, send both back", the two are the goods and not units of each.
            pick.quantity = None if pick.quantity == len(each) else pick.quantity
        return [Start(task=task, slots=one, when=when, words=text) for one in each or [slots]]

    def _orders_listed(self, task: str, text: str) -> list[str]:
        """The orders of "the lamp and the kettle" or "all my orders", where "the phone case" is a choice to make."""
        scene, match = self.scene, orders_named(text, self.scene)
        if task not in ACTIONS or (not match.orders and not has_cue("every_order", text)):
            return []
        matter = Matter(topic=task, started_at=scene.now)
        if has_cue("every_order", text) and match.by != "product":
            orders = [order for order in match.orders or scene.orders if scene.skill(task).suits(matter, order, scene)]
            return [order.order_id for order in orders] if len(orders) > 1 else []
        candidates = self.slots.named_orders(task, text)
        titles = [
            line.title.lower()[-2:]
            for order in filter(None, map(scene.order, candidates))
            for line in order.lines
            if line.key in {pick.key for pick in match_items(text, order.lines).picks}
        ]
        # Two titles that end alike, such as two kinds of phone case, may both answer to one name.
        is_a_list = has_cue("every_order", text) or (has_cue("joined", text) and len(set(titles)) == len(titles) > 1)
        return candidates if match.by == "id" or is_a_list else []

    def _estimates(self, guess: Guess, text: str) -> list[Command]:
        tasks = [task for task in ("refund", "exchange", "cancel") if any(task in name for name in guess.concepts)]
        if not (self.scene.dialogue.selected_order or orders_named(text, self.scene).orders):
            return [self.ask(Topic.PRODUCT if self.scene.dialogue.shown else Topic.POLICY, text, guess)]
        return [Start(task=t, slots=self.slots.opening(t, text), when="if", words=text) for t in tasks or ["refund"]]

    def _chat(self, guess: Guess, text: str) -> list[Command]:
        if self.slots.facts:
            return []
        if guess.is_sure or (guess.confidence >= _ANSWERED and (guess.topic is Topic.GREETING or not asks(text))):
            kind = "small_talk" if guess.topic is Topic.STATEMENT else guess.topic.value
            is_more = guess.topic in (Topic.STATEMENT, Topic.ACKNOWLEDGE) and self._unclear(guess, text).slots.given()
            if not is_more and not (guess.topic is Topic.STATEMENT and is_a_question(text)):
                return [Chat(kind=cast(ChatKind, kind), words=text)]
        return [self._unclear(guess, text)]

    def _unclear(self, guess: Guess, text: str) -> Unclear:
        chances: dict[Topic, float] = {}
        for topic, chance in guess.chances.items():
            coarse = _COARSER.get(topic, topic)
            chances[coarse] = chances.get(coarse, 0) + chance
        likely = sorted((t for t in _GUESSABLE if chances.get(t, 0) >= _GUESSED), key=lambda t: -chances[t])
        guesses = [topic.value for topic in likely if topic not in REQUESTS or topic in self.scene.tasks]
        if guess.topic is Topic.SERVICE_REQUEST and (named := self._task_for(guess, text)):
            guesses.insert(0, named)
        question = is_a_question(text)
        slots = self.slots.opening("unanswered" if question else "unclear", text)
        slots = slots.model_copy(update={"not_found": None, "reason": slots.reason if slots.order_id else None})
        return Unclear(guesses=guesses[:MOST_GUESSES], slots=slots, is_question=question, words=text)

    def chosen(self, unclear: Matter, place: int) -> list[Command]:
        """The commands of an unclear message, now that the customer has said which guess is right."""
        name, text = unclear.guesses[place], unclear.text
        if name == Topic.HUMAN:
            return [Handoff(cause="person", words=text)]
        guess = self.slots.reasons.classifier.guess(text, embed=False)
        return self._starts(name, guess, text) if name in self.scene.tasks else [self.ask(name, text, guess)]


def leads(guess: Guess) -> bool:
    """Whether the guess is good enough to answer on: likely, or far ahead of any other reading."""
    rivals = (chance for topic, chance in guess.chances.items() if topic.intent != guess.topic.intent)
    return guess.confidence >= _ANSWERED or guess.confidence >= max(NAMED, 2.5 * max(rivals, default=0))


def _is_apart(slots: Slots, task: Matter) -> bool:
    if slots.order_id != task.order_id:
        return slots.order_id is not None
    return bool(slots.picks and task.picks) and set(slots.lines).isdisjoint(task.lines)


def _is_ahead(guess: Guess) -> bool:
    """Whether a task that the message has a word for is clearly likelier than any question."""
    questions = (chance for topic, chance in guess.chances.items() if topic.intent not in ("other", guess.topic.intent))
    return guess.confidence >= max(NAMED, 1.5 * max(questions, default=0))
