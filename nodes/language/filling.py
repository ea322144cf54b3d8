"""Reading a matter's slots from a message. A first request, an answer and a correction all come through here."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.business.records import Order
from memory.customer.facts import Key, NewFact
from nodes.dialogue.matters import begun, likely_orders, placed, suitable
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Pick, Slots
from nodes.language import slots as words
from nodes.language.cues import CUES, has_cue, phrases_of, without_cue
from nodes.language.destinations import amend_address, read_destination
from nodes.language.details import read_details, request_called
from nodes.language.intents.signals import asks
from nodes.language.needs import without_measurements
from nodes.language.own_tasks.fields import read_fields
from nodes.language.picks import take_items
from nodes.language.products import read_products
from nodes.language.reasons import ReasonReader
from nodes.language.references import going_to_city, known_codes, orders_named, take_order
from nodes.language.shopping import read_shopping
from nodes.language.statements import address_reference, asked_facts, facts_to_forget, means_work_address

# Each is read with all that follows it, so without a limit a long message would take quadratic time.
_MOST_LEADS = 6


@dataclass(frozen=True)
class SlotReader:
    scene: Scene
    reasons: ReasonReader
    # What the same message states about the customer.
    facts: Sequence[NewFact] = ()

    def opening(self, topic: str, text: str, *, order_id: str | None = None, follows_up: bool = False) -> Slots:
        """The slots of a new task or question."""
        scene = self.scene
        matter = Matter(topic=topic, started_at=scene.now, words=[text], order_id=order_id)
        if order_id is None:
            self._take_order(matter, text, None, follows_up=follows_up)
        if topic in scene.tasks:
            matter.arrived = words.says_arrived(text)
            before = placed(scene, begun(scene, topic, _slots(matter), text))
            # The policy decides whether an earlier reason still holds, once the goods are known.
            matter = before.model_copy(update={"reason": None})
        self._take_the_rest(matter, text, None)
        return _slots(matter)

    def named_orders(self, topic: str, text: str) -> list[str]:
        """The orders that the text names for this topic, if there are several."""
        matter = Matter(topic=topic, started_at=self.scene.now)
        self._take_order(matter, text, None, follows_up=False)
        return matter.candidates

    def changes(self, held: Matter, text: str, awaiting: str | None) -> Slots:
        """The slots to which the message gives a new value. With `awaiting`, it is known to answer that question."""
        matter = held.model_copy(deep=True, update={"words": [*held.words, text]})
        corrects = held.order_id is not None and awaiting not in ("address", "detail") and has_cue("correction", text)
        self._take_order(matter, text, awaiting, follows_up=corrects)
        moved = matter.order_id != held.order_id
        if moved and matter.order_id:
            # The goods and the address may have been named before it was known which order they belong to.
            for earlier in matter.words[:-1]:
                self._take_the_rest(matter, earlier, None)
        is_about_the_order = moved and (awaiting == "order" or held.order_id is not None)
        self._take_the_rest(matter, text, "order" if is_about_the_order else awaiting)
        changed = {name: value for name, value in matter.given().items() if moved or value != getattr(held, name)}
        if "listed_lines" in changed or held.listed_lines != matter.listed_lines:
            changed |= {"picks": matter.picks, "listed_lines": matter.listed_lines}
        return Slots(**changed)

    def _take_order(self, matter: Matter, text: str, awaiting: str | None, *, follows_up: bool) -> None:
        wanted = self.scene.skill(matter.topic).slots
        if "address" in wanted:
            # A street's name and numbers, or the order whose address is to be used, say nothing about this order.
            destination = read_destination(text, asked=awaiting == "address")
            text = text.replace(destination.address, " ") if destination and destination.address else text
            source, text = self._source_order(text)
            if source and has_cue("another_order", text):
                # "The other order should go where the lamp goes" is about any order but the lamp's.
                others = [order for order in suitable(self.scene, matter, list(self.scene.orders)) if order != source]
                named = [order for order in orders_named(text, self.scene, matter).orders if order in others]
                if ids := [order.order_id for order in named or others]:
                    matter.order_id, matter.candidates = (ids[0], []) if len(ids) == 1 else (None, ids)
                    return
        if "order" in wanted or "subject" in wanted:
            take_order(matter, text, self.scene, awaiting, follows_up=follows_up)

    def _take_the_rest(self, matter: Matter, text: str, awaiting: str | None) -> None:
        scene = self.scene
        wanted = scene.skill(matter.topic).slots
        likely = likely_orders(scene, matter) if "items" in wanted or "address" in wanted else []
        order = likely[0] if len(likely) == 1 else None
        if "address" in wanted:
            self._take_destination(matter, text, order, asked=awaiting == "address")
        if "items" in wanted and order:
            if matter.topic in scene.tasks and "details" not in wanted:
                take_items(matter, scene, order, without_measurements(text), awaiting)
            elif picks := words.match_items(text, order.lines).picks:
                matter.picks = [Pick(line=pick.key, quantity=pick.quantity or None) for pick in picks]
        if "reason" in wanted or matter.topic == "missing_part":
            about = matter.model_copy(update={"order_id": order.order_id}) if order else matter
            reason = self.reasons.read(about, text, scene, asked=awaiting == "reason")
            is_news = reason and (matter.reason is None or reason.faulty or reason.missing)
            matter.reason = reason if is_news else matter.reason
            # A parcel that is "stuck" is no faulty zip.
            shows_arrival = reason and reason.faulty and not (order and scene.outline(order).is_stalled)
            matter.arrived = matter.arrived or words.says_arrived(text) or bool(shows_arrival)
            if order and reason and reason.missing:
                _leave_out_what_came(matter, text, order)
        if "tracking_number" in wanted:
            matter.tracking_number = words.return_tracking_number(text, known_codes(scene)) or matter.tracking_number
        if "details" in wanted and (kind := scene.policy.requests.get(matter.topic)):
            stated = {fact.key: fact.value for fact in self.facts}
            matter.details |= read_details(kind.details, matter.details, text, stated, asked=awaiting == "detail")
        if form := scene.skill(matter.topic).form:
            matter.details |= read_fields(form, text, scene).values
        if "product" in wanted:
            read_products(matter, text, scene)
        if "need" in wanted or ("product" in wanted and matter.topic not in scene.tasks):
            matter.shopping = read_shopping(matter, text, scene, self.facts)
        if "subject" in wanted:
            matter.subject = self._subject(text)
        if "fact_keys" in wanted:
            matter.fact_keys = facts_to_forget(text) if matter.topic == "forget" else asked_facts(text)

    def _subject(self, text: str) -> str | None:
        """The kind of request that the text names; "any" if it only says that there is one."""
        concepts = self.reasons.classifier.concepts(text)
        if "address" in concepts:
            return "change_address"
        names_one = any(c.endswith(("refund", "refunded", "exchange", "cancel")) for c in concepts)
        return request_called(self.scene.policy, text) or (
            "any" if names_one or has_cue("leaves_alone", text) else None
        )

    def _take_destination(self, matter: Matter, text: str, order: Order | None, *, asked: bool) -> None:
        current = matter.address or (order.address if order else None)
        destination = read_destination(text, asked=asked)
        source = self._source_order(text)[0]
        # Beside "my usual address", a postcode or a street says which one that is, and corrects nothing.
        means_saved = address_reference(text) == "saved" or means_work_address(text)
        given = (
            (amend_address(current, text) if current and not means_saved else None)
            or (destination.address if destination else None)
            or (source.address if source and source is not order else None)
            or self._known_address(text, order)
        )
        matter.address = given or matter.address
        matter.lacks_saved_address = not given and (means_saved or matter.lacks_saved_address)
        if destination:
            matter.recipient, matter.phone = (
                destination.recipient or matter.recipient,
                destination.phone or matter.phone,
            )
        own = next((fact for fact in self.scene.facts if fact.label == Key.ADDRESS and fact.source == "stated"), None)
        gives_nothing = not (matter.address or matter.recipient or matter.phone or means_work_address(text))
        if gives_nothing and own and order and own.value != order.address and matter.topic == "change_address":
            matter.address = own.value

    def _source_order(self, text: str) -> tuple[Order | None, str]:
        """The order whose address the text says to use, and the text without those words."""
        # "The same address" is also how people say that it should stay.
        is_about_an_address = {"address", "no_address", "place"} & self.reasons.classifier.concepts(text)
        if read_destination(text, asked=False) or not (is_about_an_address or has_cue("likewise", text)):
            return None, text
        for lead in reversed(list(CUES["going_to"].finditer(text.lower()))[-_MOST_LEADS:]):
            tail = text[lead.end() :]
            if has_cue("already_going", text[: lead.end()]):
                break
            is_alike = "same" in lead[0] + tail or has_cue("compared_with", text[lead.start() :])
            if not {"address", "place"} & self.reasons.classifier.concepts(tail) and not is_alike:
                continue
            match = orders_named(tail, self.scene)
            named = going_to_city(tail, match.orders or list(self.scene.orders)) or (
                match.orders if match.by in ("id", "digits", "product") else []
            )
            # In "I want to change the address of the lamp", the lamp's order is the one to change.
            is_a_source = "same" in lead[0] or "change" not in self.reasons.classifier.concepts(tail)
            if is_a_source and len({order.address for order in named}) == 1:
                return named[0], text[: lead.start()]
        return None, text

    def _known_address(self, text: str, order: Order | None) -> str | None:
        scene = self.scene
        if means_work_address(text):
            return scene.fact(Key.WORK_ADDRESS)
        others = {other.address for other in scene.orders if order and other.address not in (None, order.address)}
        if has_cue("another_order", without_cue("order_to_move", text)) and len(others) == 1:
            return others.pop()
        reference = address_reference(text)
        likewise = has_cue("likewise", text) and scene.dialogue.last_topic == "change_address"
        if reference is None and not likewise and not has_cue("compared_with", text):
            return None
        mentioned = next((pin.value for pin in reversed(scene.pins) if pin.kind == "address"), None)
        agreed = next((action.address for action in scene.actions if action.address and action.is_live), None)
        return scene.fact(Key.ADDRESS) if reference == "saved" else mentioned or agreed or scene.fact(Key.ADDRESS)


def _leave_out_what_came(matter: Matter, text: str, order: Order) -> None:
    """In "only the lamp was in the box", the lamp is not what is missing."""
    telling = [phrase for phrase in phrases_of(text) if has_cue("only", phrase) and not asks(phrase)]
    came = {pick.key for phrase in telling for pick in words.match_items(phrase, order.lines).picks}
    came = {line.key for line in order.lines if line.key in came and line.quantity == 1}
    if came and (others := [Pick(line=line.key) for line in order.lines if line.key not in came]):
        matter.picks = [pick for pick in matter.picks if pick.line not in came] or others[: len(others) == 1]


def _slots(matter: Matter) -> Slots:
    return Slots(**matter.given())
