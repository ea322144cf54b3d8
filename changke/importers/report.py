"""What an import was asked to do, and what came of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from memory.business.order_updates import Counts
from memory.errors import InvalidInput

Kind = Literal["orders", "products", "customers"]
DateOrder = Literal["dmy", "mdy", "ymd"]

_PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class ImportOptions:
    dry_run: bool = False
    skip_bad: bool = False
    user_column: str | None = None
    # A TOML file of the shop's own column names and status words.
    columns: Path | None = None
    currency: str | None = None
    date_order: DateOrder | None = None
    # Called now and then with a file's name, a step such as "rows read", and a count.
    progress: Callable[[str, str, int], None] | None = None


@dataclass(frozen=True)
class Problem:
    """Something that could not be read. Rows are numbered as an editor or a spreadsheet shows them."""

    file: str
    cause: str
    row: int | None = None
    column: str | None = None

    def __str__(self) -> str:
        place = [self.file, self.row and f"row {self.row}", self.column and f'column "{self.column}"']
        return f"{', '.join(part for part in place if part)}: {self.cause}"


class BadValue(ValueError):
    """One value cannot be read. Whoever knows the file turns this into a `Problem`."""

    def __init__(self, cause: str, column: str | None = None, row: int | None = None) -> None:
        super().__init__(cause)
        self.column, self.row = column, row


@dataclass
class FileReport:
    name: str
    counts: Counts = field(default_factory=Counts)
    # A sheet's headers, each with the field that it was read as, or None.
    columns: dict[str, str | None] = field(default_factory=dict)
    # A document's passages, by title.
    passages: list[str] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    repeated_rows: int = 0

    def skip(self, fault: BadValue, row: int | None = None) -> None:
        self.skipped.append(Problem(self.name, str(fault), fault.row or row, fault.column))


@dataclass(frozen=True)
class ImportReport:
    files: list[FileReport] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def counts(self) -> Counts:
        return sum((file.counts for file in self.files), Counts())

    @property
    def skipped(self) -> list[Problem]:
        return [problem for file in self.files for problem in sorted(file.skipped, key=lambda found: found.row or 0)]


class BadRecords(InvalidInput):
    """The import was refused. Its report says how far the reading got, and lists every problem."""

    def __init__(self, report: ImportReport) -> None:
        self.report = report
        problems = report.skipped
        lines = [str(problem) for problem in problems[:_PROBLEMS_SHOWN]]
        if len(problems) > _PROBLEMS_SHOWN:
            lines.append(f"... and {len(problems) - _PROBLEMS_SHOWN} more.")
        super().__init__("\n".join([*lines, "Nothing was imported."]))
