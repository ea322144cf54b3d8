"""Keeping personal details out of replies and prompts."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from memory.text.addresses import city_of, one_line
from memory.text.entities import Kind, find_entities
from memory.text.normalize import HAN
from memory.text.patterns import aligned, narrow
from memory.text.recipients import recipient_spans

Detail = Kind | Literal["recipient"]
_Found = tuple[Detail, int, int]

_STARS = "***"
_PLACEHOLDER = re.compile(r"<(?:phone|address|recipient|id_number|card|email)_\d+>")
_NOT_DIGIT = re.compile(r"\D")
# A shorter known or kept value would be found inside unrelated words and numbers.
_SHORTEST_VALUE = 5
_SHORTEST_NAME = 2
# What is left of an email or a long number when a quote starts or ends inside it.
_REMNANT = re.compile(
    r"[\w.+-]{1,64}@[a-z][\w.-]*|(?<![\w#-])(?!\d{4}-\d\d-\d\d\b)\+?\d(?:[ ()-]{0,2}\d){6,}", re.ASCII
)


def mask(text: str, *, keep: Iterable[str] = ()) -> str:
    """The text with its personal details masked, but for the `keep` strings."""
    return _replace(text, [entity[:3] for entity in find_entities(_without(text, keep))], _masked)


def redact(text: str, *, keep: Iterable[str] = ()) -> str:
    """A quote of a customer's words with stars for each personal detail, even one that the quote cuts short."""
    exposed = _without(text, keep)
    found: list[_Found] = [entity[:3] for entity in find_entities(exposed)]
    found += (("card", *remnant.span()) for remnant in _REMNANT.finditer(aligned(exposed)))
    return re.sub(r"\*{4,}", _STARS, _replace(text, found, lambda *_: _STARS))


def mask_phone(value: str) -> str:
    """138****5678 for a Chinese mobile; of any other number, less than half of its digits."""
    digits = _phone_digits(value)
    if len(digits) == 11 and digits[0] == "1" and not narrow(value).lstrip().startswith(("+1", "1 ", "1-")):
        return f"{digits[:3]}****{digits[-4:]}"
    shown = 4 if len(digits) >= 9 else 2 if len(digits) >= 5 else 0
    return "****" + digits[len(digits) - shown :] if value else ""


def mask_address(value: str) -> str:
    """The city alone, or nothing of the address when its city cannot be told."""
    city = city_of(value.strip())
    if not city:
        return _STARS if value else ""
    return city + _STARS if HAN.search(city) else f"{_STARS}, {city}"


class Placeholders:
    """Stands `<phone_1>` and the like in for personal details, the same one for the same value throughout."""

    def __init__(self, *, keep: Iterable[str] = ()) -> None:
        self._keep = tuple(keep)
        self._names: dict[tuple[Detail, str], str] = {}
        self._values: dict[str, tuple[Detail, str]] = {}
        self._known: dict[str, Detail] = {}

    def know(self, kind: Detail, value: str) -> None:
        """Hide this value wherever it appears, even where no rule would find it."""
        self._known[aligned(value.strip())] = kind

    def hide(self, text: str, *, keep: Iterable[str] = ()) -> str:
        exposed = _without(text, (*self._keep, *keep))
        folded, entities = aligned(exposed), find_entities(exposed)
        found: list[_Found] = [
            (kind, start, end)
            for value, kind in self._known.items()
            for start, end in (_mentions(folded, value) if kind == "recipient" else _occurrences(folded, value))
        ]
        found += (entity[:3] for entity in entities)
        found += (("recipient", *span) for span in recipient_spans(exposed, entities))
        return _replace(text, found, self._name)

    def reveal(self, text: str) -> str:
        """Put the values back. A placeholder that was never given out stays as it is."""
        return self._restore(text, lambda _, value: value)

    def masked(self, text: str) -> str:
        """Put the values back in their masked form."""
        return self._restore(text, _masked)

    def _name(self, kind: Detail, value: str) -> str:
        identity = kind, _phone_digits(value) if kind == "phone" else "".join(aligned(value).split())
        if identity not in self._names:
            name = f"<{kind}_{1 + sum(other == kind for other, _ in self._names)}>"
            self._names[identity] = name
            self._values[name] = kind, value
        return self._names[identity]

    def _restore(self, text: str, form: Callable[[Detail, str], str]) -> str:
        return _PLACEHOLDER.sub(lambda name: form(*self._values[name[0]]) if name[0] in self._values else name[0], text)


def _masked(kind: Detail, value: str) -> str:
    if kind == "recipient":
        return value[:1] + _STARS
    if kind == "phone":
        return mask_phone(value)
    if kind == "address":
        return mask_address(one_line(value))
    if kind == "email":
        name, _, domain = narrow(value).partition("@")
        return f"{name[:1] if len(name) > 1 else ''}{_STARS}@{domain}"
    # The last four characters of a security code or a passport number are too much of it.
    compact = narrow(value).replace(" ", "")
    return "****" + (compact[-4:] if len(compact) >= 13 else "")


def _phone_digits(value: str) -> str:
    digits = _NOT_DIGIT.sub("", narrow(value))
    return digits[-11:] if digits[:-11] in ("86", "0086") else digits


def _occurrences(folded: str, value: str) -> Iterator[tuple[int, int]]:
    """Where a value stands whole, and not as part of a longer number."""
    start = folded.find(value) if len(value) >= _SHORTEST_VALUE else -1
    while start >= 0:
        end = start + len(value)
        if not any(0 < edge < len(folded) and folded[edge - 1 : edge + 1].isdigit() for edge in (start, end)):
            yield start, end
        start = folded.find(value, end)


def _mentions(folded: str, name: str) -> Iterator[tuple[int, int]]:
    """Where a person's name stands whole, and not inside a longer word."""
    if len(name) >= _SHORTEST_NAME and name in folded:
        yield from (found.span() for found in re.finditer(rf"(?<![a-z]){re.escape(name)}(?![a-z])", folded))


def _without(text: str, keep: Iterable[str]) -> str:
    """The text with the kept strings struck out, so that no rule finds them. Offsets stay."""
    spans = [span for value in keep for span in _occurrences(aligned(text), aligned(value))]
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "|" * (end - start)
    return "".join(characters)


def _replace(text: str, found: Sequence[_Found], form: Callable[[Detail, str], str]) -> str:
    pieces: list[str] = []
    position = 0
    for kind, start, end in sorted(found, key=lambda one: (one[1], -one[2])):
        start = max(start, position)
        if start < end:
            pieces += text[position:start], form(kind, text[start:end])
            position = end
    return "".join(pieces) + text[position:]
