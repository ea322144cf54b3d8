"""Words into commands. The closed grammars read first, then a chat model if there is one, and else the local reader."""

from dataclasses import replace
from pathlib import Path

from memory.business.product_text import goods_in
from memory.business.tickets import Cause
from memory.customer.facts import Key, NewFact
from memory.text.embeddings import Embedder
from memory.text.entities import find_entities
from memory.text.normalize import fold
from nodes.dialogue.commands import Ask, Command, Fill, Handoff, LeaveQueue, Reading, Remember, Start, Unclear
from nodes.dialogue.scene import Scene
from nodes.language.briefing import scene_lines
from nodes.language.cues import clauses_of, phrases_of
from nodes.language.details import in_known_words
from nodes.language.faults import FaultJudge
from nodes.language.filling import SlotReader
from nodes.language.grammars import Verdict, is_a_bare_id, place_picked, read_closed, read_verdict
from nodes.language.grounding import ModelReading, grounded
from nodes.language.intents.causes import Causes, read_causes
from nodes.language.intents.classifier import Classifier, Guess
from nodes.language.intents.clauses import request_in_a_story
from nodes.language.intents.signals import asks, is_a_question, read_signals, supposes
from nodes.language.intents.situations import situations_of
from nodes.language.local import LocalReader
from nodes.language.own_tasks.matching import OwnTaskReader
from nodes.language.reasons import ReasonReader
from nodes.language.references import known_codes, names_of_goods, orders_named
from nodes.language.requests import several_requests
from nodes.language.slots import order_ids, read_reason, return_tracking_number
from nodes.language.statements import asks_own_fact, corrected_facts, facts_to_forget, retractions, stated_facts
from nodes.language.statements.loose import loosely_stated
from nodes.language.statements.sizes import SIZES
from nodes.language.topics import ACTIONS, CHAT, REQUESTS, Topic
from nodes.model import TurnModel

# For a call for staff that no rule knows. A wrong handoff silences the agent.
_SURE_OF_STAFF = 0.8
# A hazard needs less, once the message has a word for one: missing it costs more than a false alarm.
_HAZARD_NAMED = 0.2
# For an injury or a fire that the goods had no part in.
_ONLY_CHAT = 0.6
# For a request that follows a no.
_INSTEAD = 0.45
# For a clause that outweighs a surer reading of its whole message.
_PLAIN_DEMAND = 0.95
_IDLE = (Topic.SMALL_TALK, Topic.STATEMENT, Topic.WAIT)
_DESTINATIONS = (Key.ADDRESS, Key.WORK_ADDRESS, Key.PHONE)
_GIVING_UP = ("drop", "no_refund", "no_exchange", "no_cancel")
LONGEST_EVIDENCE = 200


class Reader:
    """Safe to share between threads. The first use on a machine trains the classifier into `cache`."""

    def __init__(self, embedder: Embedder, cache: Path) -> None:
        self._embedder = embedder
        self._classifier = Classifier(embedder, cache)
        self._reasons = ReasonReader(self._classifier, FaultJudge(embedder, cache))

    @property
    def ready(self) -> bool:
        """Whether readings are as good as they will get: the embeddings are in use, or never will be."""
        return self._classifier.ready

    def warm(self) -> None:
        """Prepare the n-grams and the rules and, if the embedder is ready, the models that rest on it."""
        self.read("你好啊朋友, hello")
        self._classifier.warm()
        self._reasons.judge.warm()

    def read(self, text: str, scene: Scene | None = None) -> list[Command]:
        """The message's commands, with no chat model. With no scene, it is read as a stranger's first message."""
        return self.reading(text, scene or Scene(), None).commands

    def reading(self, text: str, scene: Scene, model: TurnModel | None) -> Reading:
        verdict = read_verdict(text, scene)
        if commands := self._closed(text, scene, verdict):
            return Reading(by="grammar", commands=commands)
        causes = read_causes(text)
        if cause := self._cause(text, causes, scene):
            return Reading(by="local", commands=[self._handoff(cause, text, scene), *_remembered(text, scene)])
        if model and not scene.is_held:
            proposed = model.understand(text, scene_lines(text, scene), ModelReading)
            if proposed and (commands := grounded(proposed, text, scene)):
                # A plain statement is kept even if the model attended only to the request beside it.
                stated = [] if any(isinstance(one, Remember) for one in commands) else _remembered(text, scene)
                commands = _put_after(commands) if verdict.consent == "yes" else commands
                return Reading(by="model", commands=[*stated, *commands])
            if proposed and not proposed.commands and scene.proposal and _holds_a_yes(text, scene):
                # It found nothing but a yes, which it may not give. That is no failure for the local reader to mend.
                return Reading(by="model", commands=[Unclear(words=text)])
        own = OwnTaskReader(
            scene, self._embedder, lambda part: self._local(part, scene, Verdict("unclear", part), causes)
        )
        usual, agrees = self._local(text, scene, verdict, causes), verdict.consent == "yes"
        return Reading(by="local", commands=own.commands(verdict.rest if agrees else text, usual, agrees=agrees))

    def _closed(self, text: str, scene: Scene, verdict: Verdict) -> list[Command] | None:
        commands = read_closed(text, scene, verdict)
        if commands and isinstance(commands[0], LeaveQueue) and len(clauses := clauses_of(text)) > 1:
            rest = self.read("".join(clauses[1:]), replace(scene, is_queued=False))
            return [*commands, *(command for command in rest if isinstance(command, Start | Ask))]
        if commands:
            return commands
        local, held, asked = LocalReader(scene, SlotReader(scene, self._reasons)), scene.dialogue.in_hand, scene.asked
        place = place_picked(text, asked.choices)
        if place is not None and asked.unclear:
            return local.chosen(asked.unclear, place)
        is_an_id = is_a_bare_id(text, scene)
        if held and (is_an_id or place is not None):
            slots = local.slots.changes(held, text if place is None else asked.choices[place], scene.awaiting)
            return [Fill(slots=slots, words=text)]
        if is_an_id:
            about = Topic.RETURN_SENT if _gives_a_returns_number(text, scene) else Topic.TRACK
            return [local.ask(about, text, Guess(about, 1.0))]
        return None

    def _cause(self, text: str, causes: Causes, scene: Scene) -> Cause | None:
        """Hazards and calls for staff are read here whether or not there is a model."""
        if read_signals(text).injection:
            return None
        if causes.escalation == "injury":
            is_idle = self._classifier.guess(text).chance_of(*_IDLE) >= _ONLY_CHAT
            return None if is_idle and not orders_named(text, scene).orders else "injury"
        if "danger" in self._classifier.concepts(text) and not (supposes(text) and is_a_question(text)):
            happened = [p for p in phrases_of(text) if "danger" in self._classifier.concepts(p) and not supposes(p)]
            whole, parts = self._classifier.guess(text), map(self._classifier.guess, happened)
            is_named = any(guess.chance_of(Topic.HAZARD) >= _HAZARD_NAMED for guess in (whole, *parts))
            if happened and is_named and whole.chance_of(*CHAT) < _ONLY_CHAT:
                return "hazard"
        return causes.escalation

    def _handoff(self, cause: Cause, text: str, scene: Scene) -> Handoff:
        slots = SlotReader(scene, self._reasons).opening(Topic.COMPLAINT, text)
        # "Get me a person" is no grievance, and goods that were not found are for staff to look into.
        reason = slots.reason if cause != "person" or len(phrases_of(text)) > 1 else None
        return Handoff(cause=cause, slots=slots.model_copy(update={"reason": reason, "not_found": None}), words=text)

    def _local(self, text: str, scene: Scene, verdict: Verdict, causes: Causes, agrees: bool = False) -> list[Command]:
        remembered = _remembered(text, scene)
        facts = [fact for command in remembered for fact in command.facts]
        slots = SlotReader(scene, self._reasons, facts)
        local = LocalReader(scene, slots, declines=verdict.consent == "no", agrees=agrees)
        if verdict.consent == "yes":
            return self._after_a_yes(verdict.rest, scene, causes)
        if topic := _closed_topic(text, scene):
            return [*remembered, *local.opening(Guess(topic, 1.0, self._classifier.concepts(text) | {"erase"}), text)]
        requests = [] if read_signals(text).injection else several_requests(text, scene, self._classifier)
        commands: list[Command] = []
        for request in requests:
            chances = {request.topic: request.confidence}
            guess = Guess(request.topic, request.confidence, self._classifier.concepts(request.text), chances)
            goes_on = not any(isinstance(command, Fill) for command in commands)
            commands += (local.commands if goes_on else local.opening)(guess, request.text)
        if requests:
            return [*remembered, *_sharing_their_goods(commands, scene)]
        guess = self._guess(text, scene, facts, causes)
        if verdict.consent == "no" and (instead := self._guess(verdict.rest, scene, facts, causes)).topic in ACTIONS:
            guess = replace(instead, confidence=1.0) if instead.confidence >= _INSTEAD else guess
        if guess.topic in (Topic.HUMAN, Topic.HAZARD) and guess.chance_of(guess.topic) >= _SURE_OF_STAFF:
            return [self._handoff("person" if guess.topic is Topic.HUMAN else "hazard", text, scene), *remembered]
        if guess.topic is Topic.SIZE and _only_tells_sizes(text, facts, scene):
            return [*remembered]
        if not facts and (loose := _loose_facts(text, guess, scene)):
            return [Remember(facts=loose, words=text)]
        commands = local.commands(guess, text)
        is_only_a_fact = facts and all(isinstance(command, Unclear) and not command.is_question for command in commands)
        return [*remembered, *([] if is_only_a_fact else commands)]

    def _after_a_yes(self, rest: str, scene: Scene, causes: Causes) -> list[Command]:
        """A yes that goes on is no consent. What it goes on to say is dealt with, and the question is put again."""
        commands = self._local(rest, scene, Verdict("unclear", rest), causes, agrees=True)
        held = scene.dialogue.task
        if held is None and (offered := scene.asked.offered) and not any(isinstance(c, Start) for c in commands):
            # An offer changes no order, so it may be taken with more words.
            questions: list[Command] = [
                command for command in commands if isinstance(command, Ask) and is_a_question(rest)
            ]
            return questions or [Start(task=offered.topic, words=f"{offered.text}\n{rest}")]
        return _put_after(commands)

    def _only_tells_a_fault(self, text: str) -> bool:
        """A fault with no word for giving up is the reason that was asked for, however hopeless it sounds."""
        reason = read_reason(text)
        return bool(reason and reason.faulty) and self._classifier.concepts(text).isdisjoint(_GIVING_UP)

    def _guess(self, text: str, scene: Scene, facts: list[NewFact], causes: Causes) -> Guess:
        match = orders_named(text, scene)
        named = match.orders if match.by == "product" else []
        situations, goods = situations_of(scene, named), names_of_goods(text, named)
        excluded = [Topic.HUMAN] if causes.refuses_staff or causes.mentions_staff else []
        if scene.awaiting == "reason" and self._only_tells_a_fault(text):
            excluded.append(Topic.WITHDRAW)
        if read_signals(text).injection:  # Its talk of rules is no question about the shop's.
            return self._classifier.guess(text, situations, excluded=[Topic.HUMAN, Topic.POLICY])
        # A fact beside a request would colour how the request is read.
        rest = "".join(clause for clause in clauses_of(text) if not any(fold(f.value) in fold(clause) for f in facts))
        if rest and rest != text and facts and all(fact.key not in _DESTINATIONS for fact in facts):
            apart = self._classifier.guess(rest, situations, excluded=excluded)
            is_clear = apart.is_sure or (apart.topic.intent == "product_question" and asks(rest))
            if is_clear and apart.topic.intent not in ("other", "recall", "complaint"):
                return apart
        guess = self._classifier.guess(in_known_words(scene.policy, text), situations, excluded=excluded, goods=goods)
        can_move = match.orders or any(order.status in ("unpaid", "paid") for order in scene.orders)
        only_tells = not guess.is_sure or (guess.topic is Topic.CHANGE_ADDRESS and not asks(text) and not can_move)
        if (
            facts
            and only_tells
            and not is_a_question(text)
            and guess.topic in ACTIONS | REQUESTS
            and not scene.awaiting
        ):
            return Guess(Topic.STATEMENT, 1.0)
        is_only_told = guess.topic.intent in ("complaint", "order_status") or guess.topic in CHAT
        asked = request_in_a_story(text, self._classifier, situations) if is_only_told or not guess.is_sure else None
        if asked and asked.topic not in excluded and _outweighs(asked, guess, text):
            return replace(asked, confidence=max(asked.confidence, guess.confidence), concepts=guess.concepts)
        return guess


def _holds_a_yes(text: str, scene: Scene) -> bool:
    return any(read_verdict(phrase, scene).consent == "yes" for phrase in phrases_of(text))


def _put_after(commands: list[Command]) -> list[Command]:
    """What is asked for after a yes waits its turn, and does not take the place of what the yes was for."""
    return [
        command.model_copy(update={"when": "after"})
        if isinstance(command, Start) and command.when == "now"
        else command
        for command in commands
    ]


def _outweighs(clause: Guess, whole: Guess, text: str) -> bool:
    """Whether what one clause asks for is a better reading than that of the whole message."""
    if whole.topic is Topic.WITHDRAW or (clause.topic in REQUESTS and is_a_question(phrases_of(text)[-1])):
        return False
    if clause.topic in ACTIONS | REQUESTS and whole.topic not in REQUESTS:
        return clause.confidence >= min(whole.confidence, _PLAIN_DEMAND)
    is_weak = whole.topic in CHAT or (not whole.is_sure and not whole.names_its_topic)
    return is_weak and (clause.topic.intent != whole.topic.intent or whole.topic in REQUESTS)


def mood_of(text: str) -> NewFact | None:
    mood = read_signals(text).mood
    evidence = text[:LONGEST_EVIDENCE]
    return (
        NewFact(key=Key.MOOD, value=mood, memory_type="emotion", source="derived", evidence=evidence) if mood else None
    )


def typed_order_ids(text: str, scene: Scene) -> list[str]:
    """What looks like an order id and is none of the scene's."""
    unknown = orders_named(text, scene).unknown_id if order_ids(text) else None
    is_private = unknown and any(unknown in entity.text for entity in find_entities(text))
    return [unknown] if unknown and not is_private else []


def _remembered(text: str, scene: Scene) -> list[Remember]:
    facts = stated_facts(text) or (corrected_facts(text, scene.asked.fact_keys) if scene.asked.fact_keys else [])
    held = {fact.label: fact.value for fact in scene.facts}
    return [Remember(facts=[*facts, *retractions(facts, held)], words=text)] if facts else []


def _only_tells_sizes(text: str, facts: list[NewFact], scene: Scene) -> bool:
    """Whether the message states sizes, with no goods named or in sight to ask them of."""
    # "In shoes I take 38" names goods only to say which size it is. Beside a measurement, they are what is asked of.
    stated = fold(" ".join(fact.evidence for fact in facts if fact.key in SIZES))
    is_asked = asks(text) or scene.awaiting or scene.dialogue.shown
    return bool(facts) and not is_asked and all(name in stated for name in goods_in(text))


def _loose_facts(text: str, guess: Guess, scene: Scene) -> list[NewFact]:
    """A measurement that is only told reads like a question on sizes, until there is a product to ask it of."""
    is_told = guess.topic is Topic.STATEMENT or (guess.topic is Topic.SIZE and not scene.dialogue.shown)
    if not is_told or scene.awaiting or asks(text) or (guess.topic is Topic.SIZE and goods_in(text)):
        return []
    products = scene.catalogue.products_like(text) if scene.catalogue else []
    return loosely_stated(text, {product.brand for product in products if product.brand})


def _closed_topic(text: str, scene: Scene) -> Topic | None:
    """The topic of a message that holds a closed thing: a fact's name, a listed question or a tracking number."""
    if asks_own_fact(text):
        return Topic.RECALL
    if facts_to_forget(text):
        return Topic.FORGET
    if scene.catalogue and scene.awaiting is None and scene.catalogue.lists_question(text):
        return Topic.POLICY
    return Topic.RETURN_SENT if not scene.dialogue.in_hand and _gives_a_returns_number(text, scene) else None


def _gives_a_returns_number(text: str, scene: Scene) -> bool:
    stages = {case.stage for case in scene.cases if case.kind == "return"}
    is_awaited = "awaiting_parcel" in stages or ("in_transit" in stages and scene.dialogue.last_topic == "return_sent")
    return is_awaited and not is_a_question(text) and return_tracking_number(text, known_codes(scene)) is not None


def _sharing_their_goods(commands: list[Command], scene: Scene) -> list[Command]:
    """In "where is the lamp? cancel it", the request that names no order is about the other's."""
    named = [c for c in commands if isinstance(c, Start | Ask) and orders_named(c.words, scene).orders]
    if len(named) != 1 or not named[0].slots.order_id:
        return commands
    shared = {"order_id": named[0].slots.order_id, "candidates": [], "picks": named[0].slots.picks}
    return [
        command.model_copy(update={"slots": command.slots.model_copy(update=shared)})
        if isinstance(command, Start)
        and command is not named[0]
        and command.slots.order_id != shared["order_id"]
        and command.when == "now"
        and isinstance(named[0], Ask)
        else command
        for command in commands
    ]
