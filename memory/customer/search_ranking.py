"""Scoring a customer's messages against a question, each in the light of the conversation around it."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from memory.customer.search_pool import Candidate, term_counts
from memory.customer.search_text import Question, hashed, speakers_named
from memory.text.embeddings import Vectors
from memory.text.halfvec import from_halfvecs
from memory.text.normalize import HAN
from memory.text.scoring import Scores, rarity, saturated, standardised

# How much of the message so many places earlier (or, if negative, later) counts as a message's own.
_WORD_WINDOW = {1: 0.7, 2: 0.4, -1: 0.4, -2: 0.2}
_MEANING_WINDOW = {1: 0.6, -1: 0.4}

# Weights of z-scores.
_OWN_WORDS, _WINDOW_WORDS, _SESSION_WORDS = 0.1, 0.35, 0.4
_OWN_MEANING, _WINDOW_MEANING = 0.5, 0.35
_ANSWER_TO_MATCH = 0.15
# Without vectors, words carry the weight of meaning too.
_WORDS_ALONE = 1.5

# Bonuses, on the same scale.
_ONLY_SPEAKER_NAMED, _FIRST_SPEAKER_NAMED, _ROLE_NAMED = 2.8, 0.6, 1.5
_IN_PERIOD = 2.3
_TELLS_TIME, _TELLS_WANTED_TIME = 0.5, 1.5
_LOG_LENGTH = 0.6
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

    counts = term_counts(candidates, np.array(hashed(user_id, terms), np.int32))
    lengths = np.array([len(candidate.terms) for candidate in candidates], np.float64)
    match, context = _by_words(thread, terms, counts, lengths)
    in_period = _in_period(candidates, question)
    linked = thread.spread(counts, _WORD_WINDOW).any(axis=1) | in_period

    if vector is not None and any(candidate.vector for candidate in candidates):
        cosines, meaning, window = _by_meaning(thread, candidates, vector, match)
        scores = _OWN_WORDS * match + context + _OWN_MEANING * meaning + _WINDOW_MEANING * window
        match = (match + meaning) / 2
        linked |= thread.spread((cosines >= _LEAST_COSINE).astype(np.float64), _MEANING_WINDOW) > 0
    else:
        scores = _WORDS_ALONE * (_OWN_WORDS * match + context)

    asks = np.array([candidate.asks for candidate in candidates])
    scores += _ANSWER_TO_MATCH * thread.beside(match * asks, 1) + _ASKS * asks + _IN_PERIOD * in_period
    scores += _priors(candidates, question, list(speakers), lengths)
    return np.where(linked, scores, -np.inf)


def _by_words(thread: _Thread, terms: list[str], counts: Scores, lengths: Scores) -> tuple[Scores, Scores]:
    """BM25 of the message itself, and the weighted sum of its window's and its session's."""
    # One Chinese character says less than a pair.
    worth = np.array([0.5 if HAN.fullmatch(term) else 1 for term in terms])

    def weights(table: Scores) -> Scores:
        return np.asarray(worth * rarity(np.count_nonzero(table, axis=0).astype(np.float64), len(table)), np.float64)

    own = saturated(counts, lengths) @ weights(counts)
    window = saturated(thread.spread(counts, _WORD_WINDOW), thread.spread(lengths, _WORD_WINDOW)) @ weights(counts)
    session_counts = thread.by_session(counts)
    session = (saturated(session_counts, thread.by_session(lengths)) @ weights(session_counts))[thread.session]
    return standardised(own), _WINDOW_WORDS * standardised(window) + _SESSION_WORDS * standardised(session)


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
