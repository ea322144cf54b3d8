"""Messages that point at what is already remembered."""

from typing import Literal

from memory.customer.facts import Key
from memory.text.addresses import address_spans
from memory.text.normalize import fold
from nodes.language.statements.clauses import RULES
from nodes.language.statements.extract import stated_facts
from nodes.language.statements.sizes import SIZES

_KEYS = [key.value for key in Key]
_LONGEST_QUESTION = 200


def asked_facts(text: str) -> list[str]:
    """The keys that a question about the customer's own details names; none if it asks about everything."""
    return _keys_named(fold(text))


def asks_own_fact(text: str) -> bool:
    """Whether the message asks for a stored detail, and not for advice, a change, or a detail of one order."""
    folded = fold(text)
    return bool(
        len(folded) <= _LONGEST_QUESTION
        and (RULES["own_question"].search(folded) or _asks_of_memory(folded))
        and not RULES["not_recall"].search(folded)
        and not RULES["other_person"].search(folded)
        and _keys_named(folded)
    )


def facts_to_forget(text: str) -> list[str]:
    """The keys that the customer asks to have forgotten; none if they ask that of everything, or don't ask."""
    folded = fold(text)
    if not RULES["forget_cue"].search(folded):
        return []
    keys: list[str] = []
    for clause in RULES["forget_break"].split(folded):
        if len(clause) > _LONGEST_QUESTION or RULES["not_forgetting"].search(clause):
            continue
        if RULES["forget_request"].search(clause):
            if RULES["everything"].search(clause):
                return []
            keys += _keys_named(clause)
    return list(dict.fromkeys(keys))


def address_reference(text: str) -> Literal["saved", "mentioned"] | None:
    """Whether the message points at the customer's saved address, or at one given earlier in the conversation."""
    folded = RULES["refused_address"].sub(" ", fold(text))
    if RULES["saved_address"].search(folded):
        reference: Literal["saved", "mentioned"] = "saved"
    elif RULES["mentioned_address"].search(folded):
        reference = "mentioned"
    else:
        return None
    # "Send it to my new address, 9 Elm Road" gives the address, and points at no other.
    return None if address_spans(text) else reference


def means_work_address(text: str) -> bool:
    """Whether the message points at the customer's workplace, without giving an address."""
    folded = RULES["refused_address"].sub(" ", fold(text))
    return bool(RULES["work_reference"].search(folded) and not address_spans(text))


def usual_size_wanted(text: str) -> bool:
    folded = fold(text)
    return bool(RULES["usual_size"].search(folded) and not RULES["not_usual_size"].search(folded))


def _asks_of_memory(folded: str) -> bool:
    """A question, however it is put, about what was told or kept, in a message that gives no value itself."""
    return bool(RULES["kept_or_told"].search(folded) and RULES["asking"].search(folded) and not stated_facts(folded))


def _keys_named(folded: str) -> list[str]:
    keys = [key for key in _KEYS if RULES[f"{key}_topic"].search(folded)]
    if Key.AVOIDED_CARRIER in keys and Key.CARRIER in keys:
        keys.remove(Key.CARRIER)
    if Key.WORK_ADDRESS in keys and not RULES["address_topic"].search(RULES["work_address_topic"].sub(" ", folded)):
        keys = [key for key in keys if key != Key.ADDRESS]
    if RULES["size_topic"].search(folded) and set(keys).isdisjoint(SIZES):
        keys += [Key.SHOE_SIZE.value, Key.CLOTHING_SIZE.value]
    return keys
