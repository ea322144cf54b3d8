"""Remembered facts in words, with personal details masked."""

from collections.abc import Iterable

from memory.business.policy import Policy
from memory.customer.facts import EVERY_KEY, Key, NewFact, split_label
from memory.text.masking import mask, mask_address, mask_phone
from nodes.replies.voice import Voice


def masked_value(fact: NewFact) -> str:
    if fact.key in (Key.ADDRESS, Key.WORK_ADDRESS):
        return mask_address(fact.value)
    if fact.key == Key.PHONE:
        return mask_phone(fact.value)
    # A long order id can look like a card number.
    names_an_order = fact.key == Key.LAST_ORDER or fact.key.startswith("after_sales:")
    return fact.value if names_an_order else mask(fact.value)


def person_name(voice: Voice, about: str) -> str:
    return voice(entry) if voice.knows(entry := f"person.{about.replace(' ', '_')}") else about


def fact_name(voice: Voice, policy: Policy, label: str) -> str:
    """The words for a key, with whom it is about if the label names somebody."""
    key, about = split_label(label)
    name = _key_name(voice, policy, key)
    if about is None:
        return name
    person = person_name(voice, about)
    return (
        voice("format.all_about", person=person)
        if key == EVERY_KEY
        else voice("format.about", name=name, person=person)
    )


def fact_entries(voice: Voice, policy: Policy, facts: Iterable[NewFact]) -> list[str]:
    return [
        voice(
            "format.removed" if fact.change == "remove" else "format.entry",
            name=fact_name(voice, policy, fact.label),
            value=_value(voice, fact),
        )
        for fact in facts
    ]


def _key_name(voice: Voice, policy: Policy, key: str) -> str:
    if voice.knows(entry := f"fact.{key.partition(':')[0]}"):
        return voice(entry)
    details = (detail for kind in policy.requests.values() for detail in kind.details if detail.key == key)
    return next((detail.name_in(voice.language) for detail in details), key.replace("_", " "))


def _value(voice: Voice, fact: NewFact) -> str:
    translated = f"{fact.key}.{fact.value}"
    return voice(translated) if fact.key == Key.LEVEL and voice.knows(translated) else masked_value(fact)
