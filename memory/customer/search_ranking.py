"""Scoring a customer's messages against a question, each in the light of the conversation around it."""

from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from memory.customer.search_pool import Candidate, term_counts
from memory.customer.search_text import Question, forms_of, hashed, speakers_named
from memory.text.embeddings import Vectors
from memory.text.halfvec import from_halfvecs
from memory.text.normalize import HAN
from memory.text.scoring import Scores, rarity, saturated, standardised

# How much of the message so many places earlier (or, if negative, later) counts as a message's own.
_WORD_WINDOW = {1: 0.7, 2: 0.4, -1: 0.4, -2: 0.2}
_MEANING_WINDOW = {1: 0.6, -1: 0.4}

# For each rare word that a message, its window or its session shares with the question.
_OWN_WORDS, _WINDOW_WORDS, _SESSION_WORDS = 0.2, 1.5, 0.95
# For a window that has every word of the question.
_COVERAGE = 1.5
# Weights of z-scores.
_OWN_MEANING, _WINDOW_MEANING = 0.42, 0.3
_ANSWER_TO_MATCH = 0.23
# Without vectors, words carry the weight of meaning too.
_WORDS_ALONE = 1.3

# Bonuses, on the same scale.
_ONLY_SPEAKER_NAMED, _FIRST_SPEAKER_NAMED, _ROLE_NAMED = 2.9, 0.65, 1.5
_IN_PERIOD = 3.1
_TELLS_TIME, _TELLS_WANTED_TIME = 0.4, 1.8
_LOG_LENGTH = 0.35
_ALL_NEW = 1.6
_ASKS = -0.5
_FROM_CATALOGUE = -1.0

# With no word or date in common, a message this unlike the question is no hit at all.
_LEAST_COSINE = 0.2


class _Thread:
    """Knows which candidates, in the order of conversation, follow one another."""

    def __init__(self, candidates: list[Candidate]) -> None:
        pairs = list(pairwise(candidates))
        self.session = np.cumsum([0, *(a.session_id != b.session_id for a, b in pairs)])
        self._run = self.session + np.cumsum([0, *(b.turn - a.turn > 1 for a, b in pairs)])

    def beside(self, values: Scores, places: int) -> Scores:
        """For each message, the value of the one `places` earlier; zero where there is none."""
        source = np.arange(len(values)) - places
        inside = source.clip(0, len(values) - 1)
        moved: Scores = values[inside]
        moved[(source != inside) | (self._run[inside] != self._run)] = 0
        return moved

    def spread(self, values: Scores, window: dict[int, float]) -> Scores:
        return sum((share * self.beside(values, places) for places, share in window.items()), values)

    def by_session(self, values: Scores) -> Scores:
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.session, prepend=-1)))


def score_candidates(user_id: str, candidates: list[Candidate], question: Question, vector: Vectors | None) -> Scores:
    """A score for each candidate, given in the order of conversation; minus infinity where nothing links the two."""
    thread = _Thread(candidates)
    speakers = speakers_named(question, {candidate.name for candidate in candidates if candidate.name})
    # A speaker's name stands mostly in what others say to them, so it picks the speaker and is no keyword.
    names = {term for parts in speakers.values() for term in parts}
    terms = [term for term in question.terms if term not in names] or question.terms

    counts = _counts(user_id, candidates, terms)
    lengths = np.array([len(candidate.terms) for candidate in candidates], np.float64)
    match, words = _by_words(thread, terms, counts, lengths)
    in_period = _in_period(candidates, question)
    linked = thread.spread(counts, _WORD_WINDOW).any(axis=1) | in_period

    if vector is not None and any(candidate.vector for candidate in candidates):
        cosines, meaning, window = _by_meaning(thread, candidates, vector, match)
        scores = words + _OWN_MEANING * meaning + _WINDOW_MEANING * window
        match = (match + meaning) / 2
        linked |= thread.spread((cosines >= _LEAST_COSINE).astype(np.float64), _MEANING_WINDOW) > 0
    else:
        scores = _WORDS_ALONE * words

    asks = np.array([candidate.asks for candidate in candidates])
    scores += _ANSWER_TO_MATCH * thread.beside(match * asks, 1) + _ASKS * asks + _IN_PERIOD * in_period
    scores += _priors(candidates, question, list(speakers), lengths) + _ALL_NEW * _newness(thread, candidates)
    return np.where(linked, scores, -np.inf)


def _counts(user_id: str, candidates: list[Candidate], terms: list[str]) -> Scores:
    """How often each candidate (a row) has each term (a column), in any of its forms."""
    forms = [forms_of(term) for term in terms]
    counts = term_counts(candidates, np.array(hashed(user_id, chain(*forms)), np.int32))
    return np.add.reduceat(counts, np.cumsum([0, *map(len, forms)])[:-1], axis=1)


def _by_words(thread: _Thread, terms: list[str], counts: Scores, lengths: Scores) -> tuple[Scores, Scores]:
    """BM25 of the message itself as a z-score, and the weighted sum of its own, its window's and its session's.

    The sum is not standardised, so that one common word in common counts for little even when it is the best match.
    """
    # A Chinese word is matched as its two characters and their pair, which together count as one word.
    worth = np.array([0.5 / (3 - len(term)) if HAN.match(term) else 1 for term in terms])

    def weights(table: Scores) -> Scores:
        """1 for a word that only one row has, however long the customer's history is."""
        holders = np.count_nonzero(table, axis=0).astype(np.float64).clip(1)
        return np.asarray(worth * rarity(holders, len(table)) / rarity(np.ones(1), len(table)), np.float64)

    weight, nearby, session_counts = weights(counts), thread.spread(counts, _WORD_WINDOW), thread.by_session(counts)
    own = saturated(counts, lengths) @ weight
    window = saturated(nearby, thread.spread(lengths, _WORD_WINDOW)) @ weight
    session = (saturated(session_counts, thread.by_session(lengths)) @ weights(session_counts))[thread.session]
    coverage = (nearby > 0) @ weight / (weight.sum() or 1)
    total = _OWN_WORDS * own + _WINDOW_WORDS * window + _SESSION_WORDS * session + _COVERAGE * coverage
    return standardised(own), total


def _newness(thread: _Thread, candidates: list[Candidate]) -> Scores:
    """The share of each message's words, by rarity, that its session has not used before. The rest is an echo."""
    size = len(candidates)
    holder = np.repeat(np.arange(size), [len(candidate.terms) for candidate in candidates])
    # Each term of each message once, sorted by term and then in the order of conversation.
    pairs = np.sort(np.concatenate([candidate.terms for candidate in candidates], dtype=np.int64) * size + holder)
    term, holder = np.divmod(pairs[_changes(pairs)], size)
    number = np.cumsum(_changes(term)) - 1
    weight = rarity(np.bincount(number).astype(np.float64), size)[number]
    first = _changes(term) | _changes(thread.session[holder])
    return np.asarray(np.bincount(holder, weight * first, size) / (np.bincount(holder, weight, size) + 1), np.float64)


def _changes(values: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.diff(values, prepend=values[:1] - 1).astype(np.bool_)


def _by_meaning(
    thread: _Thread, candidates: list[Candidate], vector: Vectors, by_words: Scores
) -> tuple[Scores, Scores, Scores]:
    """Each message's cosine with the question, that as a z-score, and its window's z-score."""
    embedded = np.array([candidate.vector is not None for candidate in candidates])
    vectors = from_halfvecs([candidate.vector for candidate in candidates], len(vector))
    cosines = (vectors @ vector).astype(np.float64)
    # A message with no vector is taken to be half as near in meaning as it is in words.
    own = by_words / 2
    own[embedded] = standardised(cosines[embedded])

    # Taking out what all of a customer's messages share leaves what each is about.
    usual = vectors[embedded].mean(axis=0)
    vectors[embedded] -= usual
    sizes = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-6
    distinctive = (vectors @ (vector - usual) / sizes).astype(np.float64)
    return cosines, own, standardised(thread.spread(distinctive, _MEANING_WINDOW))


def _in_period(candidates: list[Candidate], question: Question) -> NDArray[np.bool_]:
    days = {candidate.day for candidate in candidates}
    named = {day for day in days if any(first <= day <= last for first, last in question.periods)}
    return np.array([candidate.day in named for candidate in candidates])


def _priors(candidates: list[Candidate], question: Question, speakers: list[str], lengths: Scores) -> Scores:
    """What makes a message likelier whatever its subject: who said it, how much it says, and whether it says when."""
    for_speaker = {speakers[0]: _FIRST_SPEAKER_NAMED if speakers[1:] else _ONLY_SPEAKER_NAMED} if speakers else {}
    for_time = _TELLS_TIME + _TELLS_WANTED_TIME * question.wants_time
    bonuses = [
        for_speaker.get(candidate.name or "", 0)
        + _ROLE_NAMED * (candidate.role in question.roles)
        + for_time * candidate.tells_time
        + _FROM_CATALOGUE * candidate.from_catalogue
        for candidate in candidates
    ]
    return np.asarray(bonuses + _LOG_LENGTH * np.log1p(lengths), np.float64)
