"""Shortening a remembered message to the part that a question is about."""

import re

from memory.text.terms import content_terms
from memory.text.tokens import ELLIPSIS, TokenCounter

_SENTENCE_BREAK = re.compile(r"(?<=[。！？；])|(?<=[.!?] )")


def excerpt(text: str, question: str, tokens: int, counter: TokenCounter) -> str:
    """The text if it fits; otherwise from the sentence that has most in common with the question."""
    if counter.count(text) <= tokens:
        return text
    wanted, sentences = set(content_terms(question)), _SENTENCE_BREAK.split(text)
    shared = [len(wanted.intersection(content_terms(sentence))) for sentence in sentences]
    best = shared.index(max(shared))
    return counter.cut((ELLIPSIS if best else "") + "".join(sentences[best:]), tokens)
