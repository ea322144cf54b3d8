"""A sheet of questions and answers as sections."""

from collections.abc import Iterable, Set
from pathlib import Path

from changke.importers.documents.workbooks import read_workbook
from changke.importers.passages import Section
from changke.importers.report import BadValue
from changke.importers.rows import Reading, Row, read_rows
from changke.importers.sheets import WORKBOOK_SUFFIXES
from changke.importers.values import quoted

_FIELDS = ["question", "answer"]
_FILE, _WORKSHEET, _GROUP, _QUESTION = 1, 2, 3, 4


def question_sections(path: Path, reading: Reading) -> list[Section]:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sections = _worksheets(path, reading)
    else:
        sections = _entries(read_rows(path, "questions", _FIELDS, reading), reading)
    return [Section(_FILE, path.stem), *sections] if sections else []


def _worksheets(path: Path, reading: Reading) -> list[Section]:
    """Every visible worksheet that has the two columns, under its name if there are several."""
    found: dict[str, list[Section]] = {}
    faults: dict[str, BadValue] = {}
    for sheet in read_workbook(path):
        if not sheet.cells:
            continue
        if sheet.hidden:
            reading.warn(f"the worksheet {quoted(sheet.name)} is hidden, and was not read")
            continue
        try:
            rows = read_rows(path, "questions", _FIELDS, reading, worksheet=sheet.rows())
            found[sheet.name] = _entries(rows, reading, sheet.struck_rows, f" in the worksheet {quoted(sheet.name)}")
        except BadValue as fault:
            faults[sheet.name] = fault
    if faults and not found:
        raise next(iter(faults.values()))
    for name, cause in faults.items():
        reading.warn(f"the worksheet {quoted(name)} was not read: {cause}")
    if len(found) == 1:
        return found.popitem()[1]
    return [section for name, entries in found.items() if entries for section in [Section(_WORKSHEET, name), *entries]]


def _entries(
    rows: Iterable[Row], reading: Reading, struck_rows: Set[int] = frozenset(), where: str = ""
) -> list[Section]:
    sections: list[Section] = []
    for row in rows:
        question, answer = " ".join(row.text("question").split()), row.text("answer")
        try:
            row.check_width()
            if empty := [field for field in _FIELDS if not row.text(field)]:
                if row.number in struck_rows:
                    continue
                raise row.fault(empty[0], f"a value is required{where}")
        except BadValue as fault:
            reading.report.skip(fault)
            continue
        if row.text("question") == answer:  # One cell merged across both columns.
            sections.append(Section(_GROUP, question))
        elif sections and sections[-1].heading == question:  # One question merged down beside several answers.
            sections[-1].paragraphs += (line for line in answer.splitlines() if line not in sections[-1].paragraphs)
        else:
            sections.append(Section(_QUESTION, question, answer.splitlines()))
    return sections
