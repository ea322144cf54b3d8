"""Finding the passage of a manual that explains an error code or a symptom."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memory.business.knowledge.complaints import GRAVE, SYMPTOMS, Complaint, advice
from memory.business.knowledge.contrasts import contradicts
from memory.business.knowledge.documents import Passage
from memory.business.knowledge.index import shelf_of
from memory.business.knowledge.phrases import codes
from memory.business.knowledge.products import catalogue_names, label_of, name_of, name_terms, passages_about
from memory.business.knowledge.search import Found, prepared
from memory.business.knowledge.tables import without_other_rows
from memory.business.knowledge.vocabulary import is_shop_rule
from memory.db.database import Database
from memory.text.embeddings import Embedder
from memory.text.normalize import HAN, Language

# The log-odds from which a passage is quoted, and those from which its words leave no doubt.
_LIKELY, _SURE = 1.0, 4.0
_MOST_EMBEDDED = 12


def explain_symptom(
    database: Database, embedder: Embedder, text: str, product_titles: Sequence[str], language: Language | None = None
) -> Found | None:
    """The passage that explains this error code or symptom of one of these products, or None.

    If the text names some of the products, only those count. With no titles, the text itself must name the goods.
    """
    index, _ = shelf_of(database).index(database)
    text = prepared(text)
    said = frozenset(name_terms(text))
    titles = [title for title in product_titles if name_of(title).found_in(said)] or list(product_titles)
    titles = titles or _products_named(database, said)
    asked_codes = codes(text).difference(*map(codes, titles))

    own = set(passages_about(database, index, titles))
    rows = [row for row, passage in enumerate(index.passages) if not is_shop_rule(passage.heading)]
    if asked_codes:
        coded = (
            row for row in rows if asked_codes & codes(f"{index.passages[row].heading} {index.passages[row].text}")
        )
        fits = {row: float(len(asked_codes & codes("\n".join(advice(index.passages[row]))))) for row in coded}
    else:
        complaint = Complaint(text, titles)
        # A passage that is not the product's own must be headed by the very symptom.
        fits = {
            row: 1.0
            for row in rows
            if row not in own
            and complaint.felt
            and complaint.felt & SYMPTOMS.named_in(index.passages[row].heading)
            and _may_explain(complaint, index.passages[row])
        }
        manual = {
            row: index.passages[row] for row in rows if row in own and _may_explain(complaint, index.passages[row])
        }
        fits |= _likely(embedder, complaint, manual)

    chinese = language == "zh" if language else bool(HAN.search(text))
    fitting = filter(fits.__getitem__, fits)
    for row in sorted(fitting, key=lambda row: (row not in own, index.chinese[row] != chinese, -fits[row])):
        passage = index.passages[row]
        if row in own or _suits_any_product(database, passage, titles):
            return Found(**vars(replace(passage, text=_part_on(text, passage))), score=fits[row], answers=True)
    return None


def _products_named(database: Database, said: frozenset[str]) -> list[str]:
    """The titles of the shop's products that the text names most fully."""
    shared = {name.terms & said: name.title for name in catalogue_names(database, said) if name.found_in(said)}
    return [title for terms, title in shared.items() if not any(terms < other for other in shared)]


def _may_explain(complaint: Complaint, passage: Passage) -> bool:
    advised = "\n".join(advice(passage))
    is_graver = GRAVE & complaint.felt - SYMPTOMS.named_in(advised)
    return bool(advised) and not is_graver and not contradicts(complaint.text, advised)


def _likely(embedder: Embedder, complaint: Complaint, manual: dict[int, Passage]) -> dict[int, float]:
    """The log-odds of those passages that are likely to explain the complaint, by row."""
    if not manual:
        return {}
    rows, odds = list(manual), complaint.by_words(list(manual.values())).odds("symptoms")
    if odds.max() < _SURE:
        best = [rows[place] for place in np.argsort(-odds, kind="stable")[:_MOST_EMBEDDED]]
        if measures := complaint.by_meaning([manual[row] for row in best], embedder):
            rows, odds = best, measures.odds("symptoms")
    return {row: float(value) for row, value in zip(rows, odds, strict=True) if value > _LIKELY}


def _suits_any_product(database: Database, passage: Passage, titles: Sequence[str]) -> bool:
    """Whether a passage that is not headed by one of these products is about no other either."""
    label = label_of(passage)
    if any(name.found_in(label) for name in catalogue_names(database, label)):
        return False
    said = frozenset(name_terms(passage.text))
    if any(name_of(title).found_in(said) for title in titles):
        return True
    return not any(name.found_in(said) for name in catalogue_names(database, said))


def _part_on(text: str, passage: Passage) -> str:
    """Of a list or a table of codes or symptoms, only the lines on this one."""
    for named in (codes, SYMPTOMS.named_in):
        asked, lines = named(text), passage.text.splitlines()
        if asked and not any(found in asked for found in named(passage.heading)):
            # A line that names none belongs to the one above it.
            kept, keeping = [], True
            for line in lines:
                keeping = any(found in asked for found in named(line)) if named(line) else keeping
                kept += [line] if keeping else []
            if any(map(named, kept)):
                return "\n".join(kept)
    return without_other_rows(passage.text, text)
