"""Whether a message is about one of the shop's own tasks. The classifier is overruled only by a clear match."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from memory.business.actions import Action
from memory.text.embeddings import Embedder, LocalEmbedder
from memory.text.normalize import Language, fold
from nodes.dialogue.commands import Ask, Chat, Command, Drop, Fill, Remember, Resume, Start, Unclear, When
from nodes.dialogue.forms import Form
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene, Skill
from nodes.dialogue.slots import Slots
from nodes.language.cues import has_cue, parts_of
from nodes.language.intents.signals import asks, is_a_question, read_signals
from nodes.language.openings import MOST_GUESSES
from nodes.language.own_tasks.fields import Given, awaited_field, form_words, read_fields
from nodes.language.own_tasks.gist import CUES, all_words, gist, listed, meanings, synonyms, weight
from nodes.language.references import orders_named

# How near a message must be, from 0 to 1: to start a task, and to have it offered as a guess.
_SURE, _GUESSED = 0.75, 0.45
# By how much it must be nearer to one task than to the next.
_MARGIN = 0.1
# What a field's value in the message adds.
_A_VALUE = 0.25
# Cosines of the local embedding model: the same meaning, and the same subject. Other models have other scales.
_SAME_MEANING, _SAME_SUBJECT = 0.8, 0.55
_MOST_PARTS = 24
_OF_AN_ORDER = gist("order parcel package shipment 单 货 裹")


@dataclass(frozen=True)
class _Match:
    task: str
    form: Form
    nearness: float
    example: str
    # Only the embeddings make it so near.
    is_by_meaning: bool
    # The parts of the message that are about the task, and the others.
    words: str
    others: list[str]
    # What those words give the fields, and the rest of them.
    given: Given


@dataclass(frozen=True)
class OwnTaskReader:
    scene: Scene
    embedder: Embedder
    # Reads a text as if the shop had no tasks of its own.
    built_in: Callable[[str], list[Command]]

    def commands(self, text: str, usual: list[Command], *, agrees: bool) -> list[Command]:
        """The message's commands, given those that it would usually have. `agrees` is for what follows a yes."""
        forms = {name: task.form for name, task in self.scene.tasks.items() if task.form}
        if not forms or read_signals(text).injection:
            return usual
        facts: list[Command] = [command for command in usual if isinstance(command, Remember)]
        held = self.scene.dialogue.in_hand
        if held and held.topic in forms and (answer := self._answer(held, forms[held.topic], text, usual)):
            return answer
        ranked = sorted((self._match(name, form, text) for name, form in forms.items()), key=lambda m: -m.nearness)
        near = [match for match in ranked if match.nearness >= max(_GUESSED, ranked[0].nearness - _MARGIN)]
        own = self._about(near, text, [c for c in usual if not isinstance(c, Remember)], agrees) if near else None
        return [*facts, *own] if own else usual

    def _answer(self, held: Matter, form: Form, text: str, usual: list[Command]) -> list[Command] | None:
        """The commands of a message that is plainly about the fields of the task in hand."""
        given, asked = read_fields(form, text, self.scene), awaited_field(form, self.scene)
        is_about_it = gist(given.rest) <= form_words(form) and not CUES["asks_about_it"].search(given.rest)
        if given.values and is_about_it:
            return [Fill(slots=Slots(details=given.values), words=text)]
        if is_about_it and gist(given.rest) and _has("denies_task", given.rest, " ".join(form.examples)):
            return [Drop(words=text)]
        if gist(text) == {"cancel"} and not is_about_it and not is_a_question(text):
            # With no order named, "cancel it" is said of this task.
            return [Unclear(words=text) if CUES["negation"].search(fold(text)) else Drop(words=text)]
        if CUES["does_not_know"].fullmatch(fold(text)):
            return [Unclear(words=text)]
        if asked is None or given.values or not self.scene.asked.awaiting or is_a_question(text):
            return None
        if asked.kind == "text" and self._is_free_text(form, text, usual):
            return [Fill(slots=Slots(details={asked.name: text.strip()}), words=text)]
        # "A month", when weeks were asked for, is a try at an answer.
        return [Unclear(words=text)] if usual and all(map(_says_nothing, usual)) else None

    def _is_free_text(self, form: Form, text: str, usual: list[Command]) -> bool:
        """Any words may be a note or a reason, unless they stop the task, ask for it again or turn to an order."""
        for command in usual:
            if isinstance(command, Drop) or (isinstance(command, Chat) and command.kind == "wait"):
                return False
            is_on_an_order = orders_named(text, self.scene).orders or gist(text) & _OF_AN_ORDER
            if isinstance(command, Start | Ask) and asks(text) and is_on_an_order:
                return False
        return not has_cue("vague", text) and not (gist(text) and gist(text) <= gist(" ".join(form.examples)))

    def _match(self, task: str, form: Form, text: str) -> _Match:
        known, parts = form_words(form), parts_of(text)
        touches = [
            bool(gist(part) & known or read_fields(form, part, self.scene).values) for part in parts[:_MOST_PARTS]
        ]
        others = [part for part, near in zip(parts, touches, strict=False) if gist(part) and not near and any(touches)]
        words = "".join(part for part in parts if part not in others)
        deeds = meanings("deeds", " ".join(form.examples))
        given = read_fields(form, _without_other_denials(words, deeds), self.scene)
        said = gist(given.rest)

        def overlap(example: str) -> float:
            wanted = gist(read_fields(form, example, self.scene).rest)
            if not wanted & said:
                return float(fold(example) == fold(words))
            covered = min(1, weight(wanted & said) / weight(wanted) + _A_VALUE * len(given.values))
            explained = 1 - weight(said - known) / (weight(said) + len(given.values))
            return covered * min(1, 0.5 + explained * 0.75)

        nearness, example = max((overlap(example), example) for example in form.examples)
        is_by_meaning = nearness < _SURE
        if is_by_meaning and (cosines := self._cosines(words, list(form.examples))):
            scaled = _GUESSED + (max(cosines) - _SAME_SUBJECT) * (_SURE - _GUESSED) / (_SAME_MEANING - _SAME_SUBJECT)
            # Embeddings put "cancel my order" close to "cancel my plan", so an order's name leaves it a guess.
            is_on_an_order = orders_named(words, self.scene).orders or (said - known) & _OF_AN_ORDER
            nearness = max(nearness, min(scaled, _GUESSED if is_on_an_order else _SURE))
        if meanings("deeds", given.rest) - deeds:
            nearness = min(nearness, _GUESSED)
        return _Match(task, form, nearness, example, is_by_meaning, words, others, given)

    def _cosines(self, text: str, others: list[str]) -> list[float]:
        vectors = self.embedder.embed([text, *others]) if isinstance(self.embedder, LocalEmbedder) else None
        return [] if vectors is None else (vectors[1:] @ vectors[0]).tolist()

    def _about(self, near: list[_Match], text: str, usual: list[Command], agrees: bool) -> list[Command] | None:
        scene, match, held = self.scene, near[0], self.scene.dialogue.task
        given, is_in_hand = match.given, bool(held and held.topic == match.task)
        has_a_rival = not all(map(_finds_nothing, usual))
        is_sure = match.nearness >= _SURE and len(near) == 1 and not (match.is_by_meaning and has_a_rival)

        def has(cue: str) -> bool:
            return _has(cue, given.rest, match.example)

        is_asked_about = has("asks_about_it") or has("asks_after_it")
        is_a_query = is_a_question(match.words) and not is_a_question(match.example) and not has("asks_for_it")
        guesses = [one.task for one in near]
        if not is_sure:
            is_denied = has("denies_task") and meanings("deeds", given.rest)
            if is_in_hand or is_denied or has_a_rival or not usual:
                return None
            unclear = usual[0] if isinstance(usual[0], Unclear) else Unclear(words=text)
            return [unclear.model_copy(update={"guesses": [*guesses, *unclear.guesses][:MOST_GUESSES]})]
        asking = [part for part in match.others if asks(part) and not CUES["denies_task"].search(fold(part))]
        beside: list[Command] = [c for part in asking for c in self.built_in(part) if isinstance(c, Start | Ask)]
        if has("denies_task"):
            return [Drop(words=text), *beside] if is_in_hand else beside or [Chat(kind="acknowledge", words=text)]
        is_over = has("is_past") and not asks(match.words)
        if (has("asks_after_it") or is_over) and any(a.kind == match.task and a.was_agreed for a in scene.actions):
            return [Ask(about="request_progress", slots=Slots(subject=match.task), words=text), *beside]
        if is_asked_about or is_a_query or is_over or has_cue("what_if", match.words):
            # The shop's documents answer it if they can, and else the task is offered.
            guesses = [] if is_in_hand else guesses
            unclear = Unclear(guesses=guesses, is_question=not is_over, words=text)
            return beside if is_over and beside else [unclear, *beside]
        if is_in_hand and not has_cue("also", text):
            return [Fill(slots=Slots(details=given.values), words=text), *beside]
        when: When = "first" if has_cue("first_of_all", text) else "after" if agrees or has_cue("also", text) else "now"
        return [Start(task=match.task, slots=Slots(details=given.values), when=when, words=match.words), *beside]


def restates(proposal: Action, text: str, scene: Scene) -> bool:
    """Whether the words after a yes only say the proposal again, as in "yes, pause it"."""
    if (form := scene.skill(proposal.kind).form) is None or is_a_question(text):
        return False
    given = read_fields(form, text, scene)
    own = gist(
        " ".join([*form.title.values(), *(label for one in form.fields.values() for label in one.label.values())])
    )
    is_the_same = given.values.items() <= proposal.details.items() and (given.values or gist(given.rest) == gist(text))
    return bool(is_the_same) and all_words(given.rest) <= own | listed("beside_a_yes")


def language_of_a_task(text: str, tasks: Iterable[Skill]) -> Language | None:
    """English, if a message too short to tell otherwise has a task's English words, as "pause subscription" does."""
    return "en" if text.isascii() and any(gist(text) & form_words(task.form) for task in tasks if task.form) else None


def _without_other_denials(text: str, deeds: set[str]) -> str:
    """In "don't cancel my plan, just pause it", neither the denial nor what it denies bears on the pause."""

    def plain(part: str) -> str:
        if not CUES["denies_task"].search(fold(part)) or not gist(part) or deeds & meanings("deeds", part):
            return part
        return synonyms("deeds").sub(" ", CUES["denies_task"].sub(" ", fold(part)))

    parts = parts_of(text)
    return "".join(map(plain, parts)) if len(parts) > 1 and deeds & meanings("deeds", text) else text


def _has(cue: str, folded: str, example: str) -> bool:
    """What the example has too is part of the request, as in "don't send me emails"."""
    return bool(CUES[cue].search(folded)) and not CUES[cue].search(fold(example))


def _says_nothing(command: Command) -> bool:
    return isinstance(command, Unclear) or (isinstance(command, Chat) and command.kind == "small_talk")


def _finds_nothing(command: Command) -> bool:
    """Whether the classifier took the task's subject for goods that were never bought, or for an earlier request."""
    if isinstance(command, Start):
        return command.task == "withdraw" or command.slots.not_found == "description"
    return isinstance(command, Resume) or _says_nothing(command)
