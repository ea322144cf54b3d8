"""Importing documents: each replaces the passages that it gave before."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from changke.importers.documents import DOCUMENT_SUFFIXES, read_sections
from changke.importers.files import check_file
from changke.importers.passages import to_passages
from changke.importers.report import BadValue, ImportOptions, ImportReport
from changke.importers.rows import Reading
from changke.importers.run import importing
from memory.business.knowledge import Passage, list_documents, passages_of, replace_document
from memory.business.order_updates import Counts
from memory.clock import Clock
from memory.db.database import Connection, Database
from memory.errors import InvalidInput

# Hidden files, and the lock files that Word and Excel leave beside an open document.
_NOT_DOCUMENTS = (".", "~$")


def import_knowledge(
    database: Database, clock: Clock, paths: Iterable[Path | str], options: ImportOptions | None = None
) -> ImportReport:
    """Import files, and every document under a folder. With `skip_bad`, an unreadable file keeps its old passages."""
    found = dict(pair for path in paths for pair in _files(Path(path)))
    depths = {path: depth for path, depth in found.items() if path.suffix.lower() in DOCUMENT_SUFFIXES}
    if not depths:
        raise InvalidInput(f"No documents were found. Their names must end in one of {', '.join(DOCUMENT_SUFFIXES)}.")
    for path in depths:
        check_file(path)
    with importing(database, clock, options) as run:
        run.report.warnings.extend(
            f"{path.name}: not a kind of file that is read" for path in found if path not in depths
        )
        known = {document.source for document in list_documents(run.conn)}
        for done, (path, source) in enumerate(_sources(depths, known).items(), 1):
            reading = run.reading(source)
            if passages := _passages(path, reading):
                reading.report.counts = _save(run.conn, source, passages)
                reading.report.passages = [passage.title for passage in passages]
            if run.options.progress and done % 20 == 0:
                run.options.progress(source, f"of {len(depths):,} documents done", done)
    return run.report


def _save(conn: Connection, source: str, passages: list[Passage]) -> Counts:
    before = passages_of(conn, source)
    if before == passages:
        return Counts(unchanged=1)
    replace_document(conn, source, passages)
    return Counts(updated=1) if before else Counts(added=1)


def _passages(path: Path, reading: Reading) -> list[Passage]:
    try:
        if passages := to_passages(
            reading.report.name, _name(path, 1).rpartition(".")[0], read_sections(path, reading)
        ):
            return passages
        raise BadValue("the document holds no text; to drop it, use `changke import remove`")
    except BadValue as fault:
        reading.report.skip(fault)
        return []


def _files(given: Path) -> Iterator[tuple[Path, int]]:
    """Each file, with the number of parts in its name below the folder given."""
    path = Path(os.path.abspath(given))  # noqa: PTH100 - a link keeps its own name
    if not path.is_dir():
        check_file(given)
        yield path, 1
        return
    for file in sorted(path.rglob("*")):
        parts = file.relative_to(path).parts
        if file.is_file() and not any(part.startswith(_NOT_DOCUMENTS) for part in parts):
            yield file, len(parts)


def _name(path: Path, depth: int) -> str:
    return unicodedata.normalize("NFC", os.fsencode("/".join(path.parts[-depth:])).decode(errors="replace"))


def _sources(depths: dict[Path, int], known: Collection[str]) -> dict[Path, str]:
    """A file keeps the name that it was first imported under, whether it now comes alone or with its folder."""
    depths = dict(depths)
    while True:
        names = {path: _name(path, depth) for path, depth in depths.items()}
        uses = Counter(names.values())
        if not (namesakes := [path for path in names if uses[names[path]] > 1 and depths[path] < len(path.parts)]):
            break
        depths |= {path: depths[path] + 1 for path in namesakes}
    taken = set(names.values())
    for path, name in names.items():
        endings = (_name(path, depth) for depth in range(len(path.parts), 0, -1))
        names[path] = next((end for end in endings if end in known and (end == name or end not in taken)), name)
        taken.add(names[path])
    return names
