"""Keeping personal details out of replies and prompts."""

import re
from collections.abc import Callable, Iterable, Iterator

from memory.text.addresses import city_of
from memory.text.entities import Entity, Kind, find_entities
from memory.text.normalize import HAN
from memory.text.patterns import aligned, narrow

_STARS = "***"
_PLACEHOLDER = re.compile(r"<(?:phone|address|id_number|card|email)_\d+>")
_NOT_DIGIT = re.compile(r"\D")
# A shorter known or kept value would be found inside unrelated words and numbers.
_SHORTEST_VALUE = 5


def mask(text: str, *, keep: Iterable[str] = ()) -> str:
    """The text with its personal details masked, but for the `keep` strings."""
    return _replace(text, find_entities(_without(text, keep)), lambda entity: _masked(entity.kind, entity.text))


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
        self._names: dict[tuple[Kind, str], str] = {}
        self._values: dict[str, tuple[Kind, str]] = {}
        self._known: dict[str, Kind] = {}

    def know(self, kind: Kind, value: str) -> None:
        """Hide this value wherever it appears, even where no rule would find it."""
        self._known[aligned(value.strip())] = kind

    def hide(self, text: str, *, keep: Iterable[str] = ()) -> str:
        exposed = _without(text, (*self._keep, *keep))
        folded = aligned(exposed)
        entities = [
            Entity(kind, start, end, text[start:end])
            for value, kind in self._known.items()
            for start, end in _occurrences(folded, value)
        ]
        return _replace(text, entities + find_entities(exposed), self._name)

    def reveal(self, text: str) -> str:
        """Put the values back. A placeholder that was never given out stays as it is."""
        return self._restore(text, lambda _, value: value)

    def masked(self, text: str) -> str:
        """Put the values back in their masked form."""
        return self._restore(text, _masked)

    def _name(self, entity: Entity) -> str:
        kind = entity.kind
        identity = kind, _phone_digits(entity.text) if kind == "phone" else "".join(aligned(entity.text).split())
        if identity not in self._names:
            name = f"<{kind}_{1 + sum(other == kind for other, _ in self._names)}>"
            self._names[identity] = name
            self._values[name] = kind, entity.text
        return self._names[identity]

    def _restore(self, text: str, form: Callable[[Kind, str], str]) -> str:
        return _PLACEHOLDER.sub(lambda name: form(*self._values[name[0]]) if name[0] in self._values else name[0], text)


def _masked(kind: Kind, value: str) -> str:
    if kind == "phone":
        return mask_phone(value)
    if kind == "address":
        return mask_address(value)
    if kind == "email":
        name, _, domain = narrow(value).partition("@")
        return f"{name[:1] if len(name) > 1 else ''}{_STARS}@{domain}"
    return "****" + narrow(value)[-4:]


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


def _without(text: str, keep: Iterable[str]) -> str:
    """The text with the kept strings struck out, so that no rule finds them. Offsets stay."""
    spans = [span for value in keep for span in _occurrences(aligned(text), aligned(value))]
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "|" * (end - start)
    return "".join(characters)


def _replace(text: str, entities: list[Entity], form: Callable[[Entity], str]) -> str:
    pieces: list[str] = []
    position = 0
    for kind, start, end, _ in sorted(entities, key=lambda entity: (entity.start, -entity.end)):
        start = max(start, position)
        if start < end:
            pieces += text[position:start], form(Entity(kind, start, end, text[start:end]))
            position = end
    return "".join(pieces) + text[position:]
