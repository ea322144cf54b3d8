"""A document's sections as passages of plain text, each short enough to be quoted as an answer."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from changke.importers.files import tidy
from memory.business.knowledge import Passage
from memory.text.normalize import HAN

# In Latin letters. A Chinese character says about as much as two.
_LONGEST_PASSAGE = 600
# The level of a heading that is only bold, or a question: below any true heading.
MINOR_HEADING = 7
_SENTENCE_END = re.compile(r"(?<=[。！？；])|(?<=[.!?] )")
_WIDE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")
# Text struck out with a combining stroke, which any format can carry.
_STRUCK = re.compile("(?:.?[\u0335\u0336])+")


@dataclass
class Section:
    level: int
    heading: str
    paragraphs: list[str] = field(default_factory=list)


def to_passages(source: str, fallback_title: str, sections: Sequence[Section]) -> list[Passage]:
    """Titles read "Document › Heading". The document's title is its first heading, if that outranks the others."""
    headed = [section for section in sections if section.heading]
    has_title = bool(headed) and all(section.level > headed[0].level for section in headed[1:])
    title = headed[0].heading if has_title else fallback_title
    passages = []
    trail: list[Section] = []
    for position, section in enumerate(sections):
        if section.heading and not (has_title and section is headed[0]):
            trail = [*(above for above in trail if above.level < section.level), section]
        # A heading with nothing under it, not even another heading, is a statement.
        is_leaf = position + 1 == len(sections) or sections[position + 1].level <= section.level
        paragraphs = section.paragraphs or ([section.heading] if section.heading and is_leaf else [])
        heading = tidy(" › ".join([title, *(above.heading for above in trail)]))
        passages += [
            Passage(source=source, title=heading, text=tidy(_STRUCK.sub("", text))) for text in _packed(paragraphs)
        ]
    return passages


def join_lines(lines: Sequence[str]) -> str:
    """Undo wrapping: a break stands for a space, except beside Chinese."""
    parts: list[str] = []
    for line in filter(None, lines):
        parts += [line] if not parts or _WIDE.match(parts[-1][-1]) or _WIDE.match(line) else [" ", line]
    return "".join(parts)


def _length(text: str) -> int:
    return len(text) + len(HAN.findall(text))


def _packed(paragraphs: Sequence[str]) -> Iterator[str]:
    passage = ""
    for part in (part for paragraph in paragraphs for part in _parts(f"{paragraph}\n")):
        if passage.strip() and _length(passage + part) > _LONGEST_PASSAGE:
            yield passage
            passage = ""
        passage += part
    if passage.strip():
        yield passage


def _parts(paragraph: str) -> Iterator[str]:
    """A paragraph whole if it fits, else by lines, else by sentences."""
    if _length(paragraph) <= _LONGEST_PASSAGE:
        yield paragraph
        return
    for line in paragraph.splitlines(keepends=True):
        for sentence in [line] if _length(line) <= _LONGEST_PASSAGE else _SENTENCE_END.split(line):
            if _length(sentence) <= _LONGEST_PASSAGE:
                yield sentence
            else:
                yield from textwrap.wrap(sentence, _LONGEST_PASSAGE // 2, drop_whitespace=False)
