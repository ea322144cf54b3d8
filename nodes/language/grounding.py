"""A chat model's commands, checked against the scene and the message.

An id must be the customer's, a variant the catalogue's, and a quote in the text. What fails is left out or marked as
not found, so that the customer is asked. There is no command for a yes.
"""

from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from memory.business.records import Order, Product
from memory.business.tickets import Cause
from memory.customer.facts import Key, NewFact
from memory.text.entities import find_entities
from memory.text.normalize import fold
from nodes.dialogue import commands as typed
from nodes.dialogue.commands import ChatKind, Command, When
from nodes.dialogue.matters import LONGEST_REASON, begun, likely_orders
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Grievance, Pick, Slots
from nodes.language.aspects import read_aspects
from nodes.language.destinations import amend_address, read_destination
from nodes.language.own_tasks.fields import grounded_fields
from nodes.language.products import read_products
from nodes.language.references import known_codes
from nodes.language.shopping import read_shopping
from nodes.language.slots import match_variants
from nodes.language.statements import retractions, stated_facts

MOST_COMMANDS = 10
LONGEST_QUERY = 300
_CAUSES = ("person", "manager", "formal_complaint", "regulator", "chargeback", "injury", "hazard")


class _Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


class ModelItem(_Lenient):
    line: int
    quantity: int = 0
    sku: str = ""
    options: dict[str, str] = {}
    want: Literal["", "cheapest", "dearest", "same"] = ""


class ModelFact(_Lenient):
    key: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    value: str
    about: str = ""


class ModelCommand(_Lenient):
    do: Literal["start", "fill", "ask", "drop", "resume", "remember", "handoff", "chat", "unclear"]
    name: str = ""
    when: When = "now"
    query: str = ""
    order: str = ""
    unknown: bool = False
    items: list[ModelItem] = []
    one_of: list[int] = []
    add: bool = False
    other_product: bool = False
    reason: str = ""
    problem: Literal["", "fault", "spoiled", "missing"] = ""
    arrived: bool = False
    address: str = ""
    address_of: str = ""
    address_edit: bool = False
    recipient: str = ""
    phone: str = ""
    tracking_number: str = ""
    product: str = ""
    details: dict[str, Any] = {}
    subject: str = ""
    keys: list[str] = []
    facts: list[ModelFact] = []
    guesses: list[str] = []


class ModelReading(_Lenient):
    commands: list[ModelCommand]


def grounded(reading: ModelReading, text: str, scene: Scene) -> list[Command]:
    """The commands that the scene and the message bear out. Empty if the reading is nonsense."""
    ground = _Ground(text, scene)
    return [command for proposed in reading.commands[:MOST_COMMANDS] if (command := ground.command(proposed))]


@dataclass(frozen=True)
class _Ground:
    text: str
    scene: Scene

    def command(self, given: ModelCommand) -> Command | None:
        scene, text, name, held = self.scene, self.text, given.name, self.scene.dialogue.in_hand
        match given.do:
            case "start" if name in scene.tasks:
                return typed.Start(task=name, slots=self._slots(given, name), when=given.when, words=text)
            case "fill" if held:
                slots = self._slots(given, held.topic, held)
                return typed.Fill(slots=slots, mode="add" if given.add else "replace", words=text)
            case "fill" if offered := scene.asked.offered:
                return typed.Start(task=offered.topic, slots=self._slots(given, offered.topic), words=text)
            case "fill" if (last := scene.dialogue.last_topic) in scene.policy.requests and last in scene.tasks:
                return typed.Start(task=last, slots=self._slots(given, last), words=text)
            case "ask" if name in scene.questions and scene.questions[name].description:
                # Only what searches or answers by a question may use the model's wording of it.
                is_searched = name in ("policy", "product", "compare", "order_details", "recall")
                query = given.query[:LONGEST_QUERY] if is_searched and given.query else text
                aspects = read_aspects(f"{text}\n{given.query}", scene.questions[name], frozenset())
                return typed.Ask(about=name, slots=self._slots(given, name), aspects=aspects, words=query)
            case "drop":
                return typed.Drop(words=text)
            case "resume":
                return typed.Resume(slots=self._slots(given, "resume"), words=text)
            case "remember":
                facts = self._facts(given.facts)
                return typed.Remember(facts=facts, words=text) if facts else typed.Chat(kind="acknowledge", words=text)
            case "handoff":
                cause = cast(Cause, name if name in _CAUSES else "person")
                return typed.Handoff(cause=cause, slots=self._slots(given, "complaint"), words=text)
            case "chat":
                kind = cast(ChatKind, name if name in get_args(ChatKind) else "small_talk")
                return typed.Chat(kind=kind, words=text)
            case "unclear":
                guesses = [guess for guess in given.guesses if scene.skill(guess).description]
                return typed.Unclear(guesses=guesses[:3], words=text)
            case _:
                return None

    def _slots(self, given: ModelCommand, topic: str, held: Matter | None = None) -> Slots:
        scene = self.scene
        if form := scene.skill(topic).form:
            return Slots(details=grounded_fields(form, given.details, self.text, scene))
        if (arguments := scene.skill(topic).arguments) is not None:
            return Slots(details={name: value for name, value in given.details.items() if name in arguments})
        slots = Slots(arrived=given.arrived or given.problem in ("fault", "spoiled"), other_product=given.other_product)
        wanted = given.order.lstrip("#").lower()
        if named := next((one for one in scene.orders if one.order_id.lstrip("#").lower() == wanted), None):
            slots.order_id = named.order_id
        elif wanted or given.unknown:
            slots.not_found = "id" if wanted and self._quote(wanted) else "description"
        matter = begun(scene, topic, slots, self.text) if held is None or slots.names_an_order else held
        order = likely[0] if len(likely := likely_orders(scene, matter)) == 1 else None
        if order and (given.items or given.one_of):
            slots.order_id = order.order_id
            slots.listed_lines = [line.key for place, line in enumerate(order.lines, 1) if place in given.one_of]
            self._take_items(slots, given.items, order)
        if reason := self._quote(given.reason) or (self.text if given.problem and not given.reason else None):
            slots.reason = Grievance(
                text=reason[:LONGEST_REASON],
                faulty=given.problem in ("fault", "spoiled"),
                spoiled=given.problem == "spoiled",
                missing=given.problem == "missing" or topic == "missing_item",
            )
        slots.address = self._address(given, (held.address if held else None) or (order.address if order else None))
        slots.lacks_saved_address = given.address_of == "saved" and slots.address is None
        slots.recipient, slots.phone = self._quote(given.recipient), self._quote(given.phone)
        number = self._quote(given.tracking_number)
        slots.tracking_number = number.upper() if number and number not in known_codes(scene) else None
        slots.details = self._details(given.details, topic)
        slots.subject, slots.fact_keys = self._subject(given.subject, topic), given.keys[:MOST_COMMANDS]
        if "product" in scene.skill(topic).slots:
            about = Matter(topic=topic, started_at=scene.now, skus=held.skus if held else [])
            read_products(about, given.product or given.query or self.text, scene)
            slots.skus, slots.order_id, slots.not_found = about.skus, None, about.not_found
        if scene.skill(topic).intent == "product_question" and topic not in scene.tasks:
            about = Matter(topic=topic, started_at=scene.now, shopping=held.shopping if held else None)
            said = given.query if topic == "advice" and given.query else f"{self.text}\n{given.query}"
            slots.shopping = read_shopping(about, said, scene, stated_facts(self.text))
        return slots

    def _take_items(self, slots: Slots, items: list[ModelItem], order: Order) -> None:
        picks = {}
        for item in items:
            if not 1 <= item.line <= len(order.lines):
                slots.picks, slots.listed_lines = [], [line.key for line in order.lines]
                return
            line = order.lines[item.line - 1]
            pick = picks[line.key] = Pick(line=line.key, quantity=max(item.quantity, 0) or None)
            if item.sku or item.options or item.want:
                ledger = self.scene.ledger(order)
                _choose(pick, item, ledger.variants.get(line.key, []), line.options, ledger.bought(line.key))
        slots.picks = list(picks.values())

    def _address(self, given: ModelCommand, current: str | None) -> str | None:
        scene = self.scene
        if given.address_of:
            wanted = given.address_of.lstrip("#").lower()
            source = next((one for one in scene.orders if one.order_id.lstrip("#").lower() == wanted), None)
            return source.address if source else scene.fact(Key.ADDRESS) if wanted == "saved" else None
        if current and (given.address_edit or given.address) and (edited := amend_address(current, self.text)):
            return edited
        known = [*(pin.value for pin in scene.pins if pin.kind == "address"), *(fact.value for fact in scene.facts)]
        if not (said := self._quote(given.address) or (given.address if given.address in known else None)):
            return None
        whole = read_destination(said, asked=True)
        return whole.address if whole else None

    def _details(self, given: dict[str, Any], topic: str) -> dict[str, Any]:
        kind = self.scene.policy.requests.get(topic)
        keys = [detail.key for detail in kind.details] if kind else []
        return {key: quote for key in keys if (quote := self._quote(str(given.get(key, ""))))}

    def _subject(self, given: str, topic: str) -> str | None:
        if given in self.scene.policy.requests or given == "change_address":
            return given
        return "any" if topic == "withdraw" else None

    def _facts(self, given: list[ModelFact]) -> list[NewFact]:
        """A statement that the rules read too is stored in their spelling, so that later look-ups find it."""
        facts = stated_facts(self.text) or [
            NewFact(
                key=fact.key,
                value=value,
                about=fact.about.lower() or None,
                memory_type=Key(fact.key).memory_type if fact.key in tuple(Key) else "preference",
                source="stated",
                evidence=self.text[:LONGEST_REASON],
            )
            for fact in given
            if (value := self._quote(fact.value))
            and not (fact.about and (fact.key == Key.NAME or find_entities(value)))
        ]
        return [*facts, *retractions(facts, {fact.label: fact.value for fact in self.scene.facts})]

    def _quote(self, value: str) -> str | None:
        """The value, if this message or an earlier one on the same matter has it."""
        held = self.scene.dialogue.in_hand
        wanted = "".join(fold(value).split())
        said = ("".join(fold(text).split()) for text in (self.text, *(held.words if held else ())))
        return value.strip() if wanted and any(wanted in text for text in said) else None


def _choose(
    pick: Pick, item: ModelItem, variants: list[Product], current: dict[str, str], bought: Product | None
) -> None:
    """Give the pick the variants that are wanted. Options that are not named stay, unless the price is to decide."""
    wanted = {fold(value) for value in item.options.values()}
    fitting = [one for one in variants if wanted <= {fold(value) for value in one.options.values()}]
    if item.options and not fitting:
        fitting = match_variants(", ".join(item.options.values()), variants, current)
    priced = [one for one in fitting if one.price is not None and (one.stock != 0 or one == bought)]
    if item.want in ("cheapest", "dearest") and priced:
        chosen = [(min if item.want == "cheapest" else max)(priced, key=lambda one: one.price or 0)]
        pick.already = item.want if chosen == [bought] else None
    elif named := [one for one in variants if one.sku == item.sku or (item.want == "same" and one == bought)]:
        chosen = named
    elif item.options:
        kept = [one for one in fitting if all(fold(v) in wanted or current.get(n) == v for n, v in one.options.items())]
        chosen, pick.instead = kept or fitting, [one.sku for one in fitting if kept and one not in kept]
    else:
        # An invented sku leaves every variant open, so that the customer is asked.
        chosen = variants
    pick.skus, pick.unavailable = [variant.sku for variant in chosen], not chosen
