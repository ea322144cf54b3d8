"""The example messages that the classifier learns from, and the templates they are written in."""

import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import product

from memory.text.normalize import Language
from nodes.language.intents.situations import SITUATIONS
from nodes.language.topics import Topic

LANGUAGES: tuple[Language, ...] = ("zh", "en")

_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")
_EMBEDDED_WORDINGS = 3  # further wordings of a template add little meaning, and cost time
_WRAPPED_SHARE = 0.3
_SITUATED_SHARE = 0.6
_SOCIAL = {Topic.GREETING, Topic.THANKS, Topic.GOODBYE, Topic.ACKNOWLEDGE}


@dataclass(frozen=True)
class Example:
    text: str
    topic: Topic
    embedded: bool  # whether the embedding half learns from it too
    situation: str | None = None
    # It was written for that situation, and was not merely put in one to show that the situation changes nothing.
    is_situated: bool = False


def example_files(language: Language) -> list[Traversable]:
    return sorted(files("nodes.language").joinpath("examples", language).iterdir(), key=lambda file: file.name)


def load_examples() -> list[Example]:
    """Every plain line, and a fixed sample of each template's wordings."""
    examples: list[Example] = []
    for language in LANGUAGES:
        sections = _sections("\n".join(file.read_text("utf-8") for file in example_files(language)))
        slots = {name.strip("{}"): lines for name, lines in sections.items() if name.startswith("{")}
        for heading, lines in sections.items():
            if not heading.startswith("{"):
                topic, *situations = heading.replace("@", "").split()
                if unknown := set(situations) - set(SITUATIONS):
                    raise ValueError(f"examples under {heading!r}: no such situation: {', '.join(unknown)}")
                plain = (example for line in lines for example in _sample(line, Topic(topic), slots))
                examples += [situated for example in plain for situated in _situated(example, situations)]
    return examples


def _situated(example: Example, situations: list[str]) -> list[Example]:
    """The example in each situation that its heading names. With none named, it means the same in any."""
    if situations:
        return [replace(example, situation=situation, is_situated=True) for situation in situations]
    chance = random.Random(example.text)
    return [replace(example, situation=chance.choice(SITUATIONS)) if chance.random() < _SITUATED_SHARE else example]


def wordings(template: str) -> Iterator[str]:
    """All that a template of `(a|b)` choices stands for."""
    return ("".join(chosen) for chosen in product(*_pieces(template)))


def _pieces(template: str) -> list[list[str]]:
    return [piece.split("|") if index % 2 else [piece] for index, piece in enumerate(_CHOICE.split(template))]


def _sample(line: str, topic: Topic, slots: Mapping[str, list[str]]) -> Iterator[Example]:
    # Seeded by the line, so that editing one line leaves the others' examples as they were.
    chance = random.Random(line)
    pieces = [chance.sample(options, len(options)) for options in _pieces(line)]
    # Taking each choice's options in turn uses every one of them.
    wanted = max(map(len, pieces)) + line.count("(") + line.count("{")
    drafts = ("".join(options[turn % len(options)] for options in pieces) for turn in range(wanted))
    for variant, text in enumerate(dict.fromkeys(_fill(draft, slots, chance) for draft in drafts)):
        yield Example(text.strip(), topic, embedded=variant < _EMBEDDED_WORDINGS)
        # People wrap a request in greetings and thanks, which must not decide its topic.
        if chance.random() < _WRAPPED_SHARE and topic not in _SOCIAL:
            wrapped = _fill("{wrapped}", slots, chance).replace("…", text.strip())
            yield Example(wrapped, topic, embedded=False)


def _fill(template: str, slots: Mapping[str, list[str]], chance: random.Random) -> str:
    chosen = _CHOICE.sub(lambda choice: chance.choice(choice[1].split("|")), template)
    return _SLOT.sub(lambda slot: _fill(chance.choice(slots[slot[1]]), slots, chance), chosen)


def _sections(text: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in text.splitlines():
        if line.startswith("## "):
            lines = sections.setdefault(line.removeprefix("## "), [])
        elif line and not line.startswith("# "):
            lines.append(line)
    return sections
