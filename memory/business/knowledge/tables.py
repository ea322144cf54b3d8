"""Tables in a passage. Each row is a line that carries its headers: "Area: Isles; Fee: 9"."""

import re
from collections import Counter
from functools import lru_cache

from memory.business.knowledge.phrases import codes, spaced
from memory.text.terms import content_terms

_CELL = re.compile(r"(?:^|; )([^:;]+): ([^;]+)")
_NAME_SEPARATOR = re.compile(r"[、，,/()（）]| and | or ")
_KIND_OF_PLACE = re.compile(r"(?<=..)(?:省|市|(?:壮族|回族|维吾尔)?自治区)$")


def rows_named(text: str, question: str) -> set[str]:
    """The rows of the text's tables whose first cell the question names."""
    said, said_codes = f" {spaced(question)} ", codes(question)
    return {
        row
        for row, label in _rows(text).items()
        if codes(label) & said_codes or any(f" {name} " in said for name in _names(label))
    }


def without_other_rows(text: str, question: str) -> str:
    """The text less the rows that the question does not name, or all of it if the question names none."""
    if not (named := rows_named(text, question)):
        return text
    headers = {_header(row) for row in named}
    others = {row for row in _rows(text).keys() - named if _header(row) in headers}
    return "\n".join(line for line in text.splitlines() if line not in others)


@lru_cache(maxsize=1024)
def _rows(text: str) -> dict[str, str]:
    """Each row, with its first cell."""
    rows = {line: cells[0][1] for line in text.splitlines() if len(cells := _CELL.findall(line)) > 1}
    uses = Counter(map(_header, rows))
    return {row: label for row, label in rows.items() if uses[_header(row)] > 1 or len(rows) == 1}


def _header(row: str) -> str:
    return row.partition(": ")[0]


def _names(label: str) -> list[str]:
    """A cell may list several. A bare number names nothing: the question's 2 may be days, where the cell's is kilos."""
    names = (_KIND_OF_PLACE.sub("", name.strip()) for name in _NAME_SEPARATOR.split(label))
    return [spaced(name) for name in names if len(name) > 1 and not name[0].isdigit() and content_terms(name)]
