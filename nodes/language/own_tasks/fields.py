"""The values that a message gives to a form's fields, each read by its type."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from itertools import islice
from typing import Any

from memory.text.normalize import HAN, fold
from memory.text.patterns import aligned
from memory.text.thesaurus import NAMED, pieces
from memory.text.thesaurus import synonyms as names_for
from nodes.dialogue.forms import Form, FormField
from nodes.dialogue.scene import Scene
from nodes.language.consent import read_consent
from nodes.language.cues import has_cue
from nodes.language.own_tasks.gist import CUES, gist, meanings, synonyms
from nodes.language.own_tasks.values import days_in, numbers_in

_NUMERIC = ("integer", "number")
# How many characters before a value may name its field, or deny it.
_NEARBY = 24
# Bounds the work on a long message.
_MOST_MENTIONS = 12
_QUOTES = " \"'“”‘’「」"


@dataclass
class Given:
    """What a message says of the fields, and the rest of it, folded."""

    rest: str
    values: dict[str, Any] = field(default_factory=dict)


def awaited_field(form: Form, scene: Scene) -> FormField | None:
    held = scene.dialogue.task
    is_asking = held and scene.awaiting == "detail" and scene.skill(held.topic).form is form
    return form.field_at(form.fault(held.details)) if held and is_asking else None


def form_words(form: Form) -> frozenset[str]:
    names = (name for one in form.fields.values() for name in (one.name, *one.label.values(), *one.question.values()))
    return gist(" ".join([*form.examples, *names]).replace("_", " "))


def read_fields(form: Form, text: str, scene: Scene) -> Given:
    """Free text is taken only after its field's name; `matching` decides when a whole message is its value."""
    return _FieldReader(form, text, scene).read()


def grounded_fields(form: Form, proposed: Mapping[str, Any], text: str, scene: Scene) -> dict[str, Any]:
    """Those of a model's values that the customer's words bear out, over those that are read by type."""
    held, asked = scene.dialogue.in_hand, awaited_field(form, scene)
    said, values = aligned("\n".join([*(held.words if held else ()), text])), read_fields(form, text, scene).values
    for name, value in proposed.items():
        if (one := form.fields.get(name)) is None or not isinstance(value, str | int | float):
            continue
        quoted = bool(str(value).strip()) and "".join(fold(str(value)).split()) in "".join(fold(said).split())
        if one.kind in _NUMERIC:
            with suppress(InvalidOperation):
                if (number := Decimal(str(value))) in (found for _, found in numbers_in(said)):
                    values[name] = _as_json(number)
        elif one.kind == "choice":
            option = next((option for option in one.options if fold(option) == fold(str(value))), None)
            is_translated = HAN.search(said) and not HAN.search("".join(one.options.get(option, {}).values()))
            if quoted or (option and (one is asked or is_translated or _option_pattern(one, option).search(said))):
                values[name] = option or value
        elif one.kind == "boolean":
            names = " ".join([*one.label.values(), *one.question.values()])
            is_translated = HAN.search(said) and not HAN.search(names)
            if isinstance(value, bool) and (one is asked or is_translated or gist(names) & gist(said)):
                values[name] = value
        elif quoted or (one.kind == "date" and (one is asked or _has_a_day(said, scene))):
            values[name] = str(value).strip()
    return values


class _FieldReader:
    """Each value that is read is blanked out, so that the 5 of "March 5" is no number."""

    def __init__(self, form: Form, text: str, scene: Scene) -> None:
        self._form, self._text, self._today = form, text, scene.clock.day_of(scene.now)
        self._asked = awaited_field(form, scene)
        self._is_in_hand = bool((held := scene.dialogue.in_hand) and scene.skill(held.topic).form is form)
        self._folded = self._rest = aligned(text).replace("’", "'")
        self._mentions: dict[str, list[tuple[int, Any]]] = {}

    def read(self) -> Given:
        for one in self._fields("text"):
            self._read_text(one)
        self._read_days()
        for one in self._fields("choice"):
            self._read_choice(one)
        self._read_numbers()
        for one in self._fields("boolean"):
            self._read_boolean(one)
        corrects = has_cue("correction", self._text) or re.search(r"\b(change|switch)\b|改|换", self._folded)
        return Given(
            self._rest,
            {
                name: max(mentions, key=lambda mention: mention[0])[1]
                for name, mentions in self._mentions.items()
                if corrects or len({value for _, value in mentions}) == 1
            },
        )

    def _read_text(self, one: FormField) -> None:
        for _, end in self._names_of(one):
            if (link := CUES["is"].match(self._rest, end)) and (value := self._text[link.end() :].strip(_QUOTES)):
                self._take(one, link.end(), len(self._text), value)
                return

    def _read_days(self) -> None:
        fields = self._fields("date")
        days = sorted(days_in(self._rest, self._today), key=lambda day: day[0].start()) if fields else []
        for place, (found, day) in enumerate(days[:_MOST_MENTIONS]):
            in_turn = fields[place] if len(days) == len(fields) else None
            if one := self._named_before(fields, found.start()) or in_turn or self._only(fields):
                self._take(one, *found.span(), day.isoformat())

    def _read_choice(self, one: FormField) -> None:
        # Longer names first, since "green tea" holds "tea".
        for option in sorted(one.options, key=len, reverse=True):
            for found in islice(_option_pattern(one, option).finditer(self._rest), _MOST_MENTIONS):
                rivals = [other for other in self._fields("choice") if option in other.options]
                # An option such as "a" or "in" is an everyday word too.
                is_plain = gist(found[0]) or (one is self._asked and not gist(self._rest))
                if is_plain and (self._named_before(rivals, found.start()) or self._only(rivals)) is one:
                    self._take(one, *found.span(), option)

    def _read_numbers(self) -> None:
        fields, bare = self._fields(*_NUMERIC), []
        for found, number in islice(numbers_in(self._rest), _MOST_MENTIONS if fields else 0):
            (start, end), is_an_article = found.span(), found[0] in ("a", "an", "another")
            after = re.match(r" ?(?:more |extra )?", self._rest[end:])
            unit = synonyms("units").match(self._rest, end + (after.end() if after else 0))
            sign = {"money"} if self._rest[start - 1 : start] in tuple("$¥€£") else set()
            counted = [one for one in fields if _units_of(one) & ({unit.lastgroup} if unit else sign)]
            counted = counted or [one for one in fields if any(0 <= at - end <= 1 for at, _ in self._names_of(one))]
            if one := (self._named_before(counted, start) or self._only(counted)) if counted else None:
                self._take(one, start, unit.end() if unit else end, _as_json(number))
            elif is_an_article or (unit and unit.lastgroup != "count"):
                continue
            elif not self._is_a_pronoun(found):
                bare.append((start, unit.end() if unit else end, _as_json(number)))
        others = "".join(c for at, c in enumerate(self._rest) if not any(start <= at < end for start, end, _ in bare))
        stands_alone = self._is_in_hand and gist(others) <= form_words(self._form)
        for start, end, value in bare:
            if one := self._named_before(fields, start) or (self._only(fields) if stands_alone else None):
                self._take(one, start, end, value)

    def _is_a_pronoun(self, found: re.Match[str]) -> bool:
        """As in "the coffee one"."""
        follows = self._rest != self._folded or CUES["pronoun"].search(self._folded[: found.start()])
        return found[0] in ("one", "一") and bool(follows)

    def _read_boolean(self, one: FormField) -> None:
        # The task's own words ask for the task, and say nothing of this field.
        is_its_own = not gist(one.label["en"]) <= gist(" ".join(self._form.title.values()))
        for start, end in self._names_of(one) if is_its_own else ():
            denied = CUES["denies_field"].search(self._folded[:start][-_NEARBY:])
            after = re.split("[,.;。]", self._rest[end:])[0]
            self._take(one, start, end, not (denied or (CUES["negation"].search(after) and not gist(after))))
        if one is self._asked and one.name not in self._mentions:
            verdict = "yes" if has_cue("takes_offer", self._text) else read_consent(self._text, "offer")
            if verdict == "yes" or (verdict == "no" and not gist(self._rest) and "算了" not in self._rest):
                self._take(one, 0, len(self._rest), verdict == "yes")

    def _fields(self, *kinds: str) -> list[FormField]:
        return [one for one in self._form.fields.values() if one.kind in kinds]

    def _only(self, fields: list[FormField]) -> FormField | None:
        return fields[0] if len(fields) == 1 else self._asked if self._asked in fields else None

    def _names_of(self, one: FormField) -> Iterator[tuple[int, int]]:
        """Where the message names the field, by a label or by a synonym of a word in one."""
        labels = {fold(label) for label in (one.name.replace("_", " "), *one.label.values())}
        spans = {found.span() for label in labels for found in re.finditer(_whole(label), self._rest)}
        meant = {name for label in labels for group in ("things", "units") for name in meanings(group, label)}
        spans |= {
            found.span() for found in synonyms("things", "units").finditer(self._rest) if found.lastgroup in meant
        }
        yield from sorted(spans)[:_MOST_MENTIONS]

    def _named_before(self, fields: list[FormField], start: int) -> FormField | None:
        """The one field whose name stands just before this place."""
        named = [
            one
            for one in fields
            if any(
                0 <= start - end < _NEARBY and _only_links(self._folded[end:start]) for _, end in self._names_of(one)
            )
        ]
        return named[0] if len(named) == 1 else None

    def _take(self, one: FormField, start: int, end: int, value: Any) -> None:
        if one.kind == "boolean" or not CUES["denies_value"].search(self._folded[:start][-_NEARBY:]):
            self._mentions.setdefault(one.name, []).append((start, value))
        self._rest = self._rest[:start] + " " * (end - start) + self._rest[end:]


def _only_links(between: str) -> bool:
    return not gist(between) and not re.search("[,.;。]", between)


def _units_of(one: FormField) -> set[str]:
    named = meanings("units", " ".join([one.name.replace("_", " "), *one.label.values()]))
    return named or meanings("units", " ".join(one.question.values()))


def _option_pattern(one: FormField, option: str) -> re.Pattern[str]:
    names = {fold(name) for name in (option, *one.options[option].values())}
    if len(known := pieces(option)) == 1 and known[0].role in NAMED:
        # Goods and colours are known in Chinese with no label.
        names |= {name for name in names_for(known[0].key) if HAN.search(name) and not HAN.search(option)}
    return re.compile("|".join(_whole(name) for name in sorted(names, key=len, reverse=True)))


def _whole(name: str) -> str:
    return (
        rf"(?<![a-z0-9']){re.escape(name)}{'s?' if len(name) > 2 else ''}(?![a-z0-9])"
        if name.isascii()
        else re.escape(name)
    )


def _has_a_day(folded: str, scene: Scene) -> bool:
    return any(days_in(folded, scene.clock.day_of(scene.now))) or bool(meanings("units", folded) & {"week", "month"})


def _as_json(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)
