"""Messages that point at what is already remembered."""

from typing import Literal

from memory.customer.facts import EVERY_KEY, Key, label_of
from memory.text.addresses import address_spans
from memory.text.normalize import fold
from nodes.language.statements.extract import OF_OTHERS, stated_facts
from nodes.language.statements.people import STRANGER, as_if_own
from nodes.language.statements.rules import RULES
from nodes.language.statements.sizes import SIZES

_KEYS = [key.value for key in Key]
# A question that names the first of a pair names the second too, and does not mean it.
_NARROWER = (
    (Key.AVOIDED_CARRIER, Key.CARRIER),
    (Key.AVOIDED_BRAND, Key.BRAND),
    (Key.DEVICE, Key.PHONE),
    (Key.FOOT_LENGTH, Key.SHOE_SIZE),
)
_LONGEST_QUESTION = 200


def asked_facts(text: str) -> list[str]:
    """The labels of the facts that a question names; none if it asks about everything."""
    about, folded = as_if_own(fold(text))
    return [label_of(key, about) for key in _keys_named(folded, about)]


def asks_own_fact(text: str) -> bool:
    """Whether the message asks for a stored detail, and not for advice, a change, or a detail of one order."""
    if len(text) > _LONGEST_QUESTION:
        return False
    about, folded = as_if_own(fold(text))
    if not RULES["asking"].search(folded) or RULES["not_recall"].search(folded) or RULES["stranger"].search(folded):
        return False
    keys = _keys_named(folded, about)
    return bool(keys and (RULES["kept_or_told"].search(folded) or _only_asks(folded, keys)) and not stated_facts(text))


def facts_to_forget(text: str) -> list[str]:
    """The labels that the customer asks to have forgotten; none if they ask that of everything, or don't ask."""
    folded = fold(text)
    if not RULES["forget_cue"].search(folded):
        return []
    labels: list[str] = []
    for clause in RULES["forget_break"].split(folded):
        if len(clause) > _LONGEST_QUESTION or RULES["not_forgetting"].search(clause):
            continue
        if RULES["forget_request"].search(clause):
            about, words = as_if_own(clause)
            everything = RULES["everything"].search(clause)
            if everything and about is None:
                return []
            keys = [] if everything else _keys_named(words, about)
            if about not in (None, STRANGER) and not _keys_named(words, None):
                keys = [EVERY_KEY]
            labels += [label_of(key, about) for key in keys]
    return list(dict.fromkeys(labels))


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


def _only_asks(folded: str, keys: list[str]) -> bool:
    """Whether the question has no words but the keys' nouns, the customer, and the asking."""
    rest = list(folded)
    for key in (*keys, "size"):
        for noun in RULES[f"{key}_noun"].finditer(folded):
            rest[slice(*noun.span())] = " " * len(noun[0])
    return bool(RULES["mentions_self"].search(folded)) and not RULES["recall_word"].sub("", "".join(rest))


def _keys_named(folded: str, about: str | None) -> list[str]:
    keys = [key for key in _KEYS if RULES[f"{key}_noun"].search(folded)]
    keys = [key for key in keys if not any(narrow in keys and key == wide for narrow, wide in _NARROWER)]
    if Key.WORK_ADDRESS in keys and not RULES["address_noun"].search(RULES["work_address_noun"].sub(" ", folded)):
        keys = [key for key in keys if key != Key.ADDRESS]
    if RULES["size_noun"].search(folded) and set(keys).isdisjoint(SIZES):
        keys += [Key.SHOE_SIZE.value, Key.CLOTHING_SIZE.value]
    return [key for key in keys if about is None or (about != STRANGER and key in OF_OTHERS)]
