"""Finding personal details in text: phones, addresses, id, card and bank numbers, and emails."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from stdnum import iban, luhn
from stdnum.iso7064 import mod_11_2

from memory.text.addresses import address_spans
from memory.text.patterns import Patterns, aligned

Kind = Literal["phone", "address", "id_number", "card", "email"]
_Found = tuple[Kind, int, int]

_RULES = Patterns(__package__, "entities.toml")
_DIGITS = re.compile(r"\d+")
_GROUP = re.compile(r"[a-z\d]+")
_FREE = re.compile(rb"\x00+")
_CUE_REACH = 32
# Where a number with a leading 0 and no country code may be from.
_REGIONS = ("CN", "GB", "AU", "TW")


class Entity(NamedTuple):
    kind: Kind
    start: int
    end: int
    text: str


def find_entities(text: str) -> list[Entity]:
    """The personal details in the text, in order and without overlaps. Offsets are into `text` itself."""
    folded = aligned(text)
    found: list[_Found] = []
    if "@" in folded:
        found += (("email", *email.span()) for email in _RULES["email"].finditer(folded))
    addresses = address_spans(text)
    if _RULES["number"].search(folded):
        found += (*_ibans(folded), *_id_numbers(folded), *_card_secrets(folded))
    if _RULES["long_number"].search(folded):
        found += (*_cards(folded), *_phones(folded))
        after = (_RULES["phone_after_address"].match(folded, span.end) for span in addresses)
        found += (("phone", *number.span("number")) for number in after if number)

    # Of two readings of the same characters, the one found first stands.
    taken = bytearray(len(text))
    entities = []
    for kind, start, end in found:
        if not any(taken[start:end]):
            taken[start:end] = b"\x01" * (end - start)
            entities.append(Entity(kind, start, end, text[start:end]))
    # An address that runs into a number is still an address on either side of it.
    for start, end in (free.span() for span in addresses for free in _FREE.finditer(taken, *span)):
        entities.append(Entity("address", start, end, text[start:end]))
    return sorted(entities, key=lambda entity: entity.start)


def _follows(cue: str, number: re.Match[str]) -> bool:
    return _RULES[cue].search(number.string, max(0, number.start() - _CUE_REACH), number.start()) is not None


def _is_reference(number: re.Match[str]) -> bool:
    """Whether the words around a number call it an order, a parcel or an amount."""
    return _follows("reference_cue", number) or bool(_RULES["reference_after"].match(number.string, number.end()))


def _id_numbers(folded: str) -> Iterator[_Found]:
    for number in _RULES["id_number"].finditer(folded):
        checks_out = mod_11_2.is_valid(number[0].replace(" ", "").upper())
        if _follows("id_cue", number) or (checks_out and not _is_reference(number)):
            yield "id_number", *number.span()
    for number in _RULES["cued_id_number"].finditer(folded):
        if _follows("id_cue", number) or _RULES["id_after"].match(folded, number.end()):
            yield "id_number", *number.span()


def _ibans(folded: str) -> Iterator[_Found]:
    position = 0
    while number := _RULES["iban"].search(folded, position):
        # The shape runs on into the next words, so shorter readings are tried too.
        ends = [group.end() for group in _GROUP.finditer(folded, *number.span())]
        end = next((end for end in ends if iban.is_valid(folded[number.start() : end], check_country=False)), None)
        if end is None and _follows("iban_cue", number):
            end = max(digits.end() for digits in _DIGITS.finditer(folded, *number.span()))
        if end is not None:
            yield "card", number.start(), end
        position = end or number.start() + 1


def _cards(folded: str) -> Iterator[_Found]:
    for number in _RULES["card"].finditer(folded):
        digits = "".join(_DIGITS.findall(number[0]))
        # One order id in ten passes Luhn's check, so the issuer and the length must fit too.
        shaped = _RULES["card_issuer"].match(digits) and (len(digits) in (15, 16) or digits.startswith(("62", "36")))
        if _follows("card_cue", number) or (shaped and luhn.is_valid(digits) and not _is_reference(number)):
            yield "card", *number.span()
            if expiry := _RULES["card_expiry"].match(folded, number.end()):
                yield "card", *expiry.span("number")


def _card_secrets(folded: str) -> Iterator[_Found]:
    for rule in _RULES.each("card_secret"):
        yield from (("card", *found.span("number")) for found in rule.finditer(folded))


def _phones(folded: str) -> Iterator[_Found]:
    for number in _RULES["plain_phone"].finditer(folded):
        if not _follows("reference_cue", number):
            yield "phone", *number.span()
    for number in _RULES["international_phone"].finditer(folded):
        # Digits after a space may belong to what follows, so shorter readings are tried too.
        ends = [group.end() for group in _DIGITS.finditer(folded, *number.span())]
        valid = (end for end in reversed(ends) if _is_phone(folded[number.start() : end], None))
        yield "phone", number.start(), next(valid, number.end())
    for number in _RULES["national_phone"].finditer(folded):
        if not _is_reference(number) and any(_is_phone(number[0], region) for region in _REGIONS):
            yield "phone", *number.span()
    for number in _RULES["cued_phone"].finditer(folded):
        if _follows("phone_cue", number):
            yield "phone", *number.span()


def _is_phone(number: str, region: str | None) -> bool:
    import phonenumbers  # slow to load, and most messages never need it

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number, region))
    except phonenumbers.NumberParseException:
        return False
