"""Finding the passage of a manual that explains an error code or a symptom."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files

import numpy as np

from memory.business.knowledge.contrasts import contradicts
from memory.business.knowledge.documents import Passage
from memory.business.knowledge.index import Index, shelf_of
from memory.business.knowledge.phrases import Phrases, codes
from memory.business.knowledge.products import catalogue_names, label_of, name_of, name_terms, passages_about
from memory.business.knowledge.search import Found, prepared
from memory.business.knowledge.tables import without_other_rows
from memory.business.knowledge.vocabulary import SENTENCE_END, is_shop_rule, points, subjects_of
from memory.db.database import Database
from memory.text.embeddings import Embedder
from memory.text.normalize import HAN, Language, fold
from memory.text.terms import terms

_SYMPTOMS = Phrases(tomllib.loads(files(__package__).joinpath("symptoms.toml").read_text("utf-8")))
_GRAVE = frozenset({"burning", "damage"})
_REMEDIES = frozenset({"@return", "@refund", "@exchange", "@warranty"})
_WORD = re.compile(r"[\u3400-\u9fff]+|[^\W\u3400-\u9fff]+(?:'\w+)?")
# Between a complaint and a heading, each without the product's name, which would make any two look alike.
_SAME_MEANING = 0.72
_MOST_EMBEDDED = 32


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
    name = frozenset().union(*(name_of(title).terms for title in titles))
    asked_codes = codes(text).difference(*map(codes, titles))

    own = set(passages_about(database, index, titles))
    rows = [row for row, passage in enumerate(index.passages) if not is_shop_rule(passage.heading)]
    if asked_codes:
        coded = (
            row for row in rows if asked_codes & codes(f"{index.passages[row].heading} {index.passages[row].text}")
        )
        fits = {row: float(len(asked_codes & codes(_advice(index.passages[row])))) for row in coded}
    else:
        complaint = _without(name, text)
        # "Noise" in a product's name is no symptom, but "no mist" is one, even of a Cool Mist Humidifier.
        felt = _SYMPTOMS.named_in(complaint) | _SYMPTOMS.named_in(text) - _SYMPTOMS.named_in("\n".join(titles))
        fits = {row: _fit(complaint, felt, index.passages[row], name, is_own=row in own) for row in rows}
        if not any(fits[row] for row in own.intersection(rows)) and not felt:
            fits |= _fits_by_meaning(embedder, complaint, index, sorted(own.intersection(rows)), name)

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


def _advice(passage: Passage) -> str:
    """The heading and the sentences that do more than state a remedy: "A kettle that leaks can be returned"."""
    sentences = [sentence for sentence in SENTENCE_END.split(passage.text) if not subjects_of(sentence) & _REMEDIES]
    return "\n".join([passage.heading, *sentences]) if sentences else ""


def _fit(complaint: str, felt: set[str], passage: Passage, name: frozenset[str], *, is_own: bool) -> float:
    """0 unless the passage is on a symptom that the complaint has. Shared words then tell such passages apart."""
    if not is_own and not (felt and felt & _SYMPTOMS.named_in(passage.heading)):
        return 0
    advice = _advice(passage)
    explained, said = _SYMPTOMS.named_in(advice), set(terms(complaint))
    if not advice or _GRAVE & felt - explained or contradicts(complaint, advice):
        return 0
    in_common = len(set(name_terms(complaint)).intersection(terms(advice)))
    shared = in_common / (len(said) or 1)
    if felt:
        headed = _SYMPTOMS.named_in(passage.heading)
        # Under the heading of another symptom, this one is likely a cause to look for: "see if the float is stuck".
        if not felt & explained or (headed and not felt & headed and in_common < 2):
            return 0
        return len(felt & explained) + len(felt & headed) + shared
    own_words = [point for point in points(_without(name, passage.heading)) if point.kind in ("word", "character")]
    met = sum(not said.isdisjoint(point.terms) for point in own_words)
    return 1 + shared if met > len(own_words) / 2 else 0


def _fits_by_meaning(
    embedder: Embedder, complaint: str, index: Index, rows: list[int], name: frozenset[str]
) -> dict[int, float]:
    # "It is broken" is near every symptom, and is none of them.
    if not rows or all(point.kind not in ("word", "character") for point in points(complaint)):
        return {}
    rows = rows[:_MOST_EMBEDDED]
    vectors = embedder.embed([complaint, *(_without(name, index.passages[row].heading) for row in rows)])
    cosines = np.zeros(len(rows)) if vectors is None else vectors[1:] @ vectors[0]
    return {row: float(cosine) for row, cosine in zip(rows, cosines, strict=True) if cosine > _SAME_MEANING}


def _without(name: frozenset[str], text: str) -> str:
    def less_the_name(found: re.Match[str]) -> str:
        word = found[0]
        if not HAN.match(word):
            return "" if name.issuperset(terms(word)) else word
        starts = {place for place in range(len(word)) if word[place : place + 2] in name}
        return "".join(" " if {place, place - 1} & starts else letter for place, letter in enumerate(word))

    return " ".join(_WORD.sub(less_the_name, fold(text)).split())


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
    for named in (codes, _SYMPTOMS.named_in):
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
