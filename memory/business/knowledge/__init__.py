"""The shop's documents and taught answers, and finding the passage that answers a question."""

from memory.business.knowledge.answers import find_answers, is_listed_question
from memory.business.knowledge.documents import (
    Document,
    Passage,
    index_knowledge,
    list_documents,
    passages_of,
    remove_document,
    replace_document,
)
from memory.business.knowledge.search import Found, search_knowledge
from memory.business.knowledge.symptoms import explain_symptom
from memory.business.knowledge.vocabulary import subjects_of

__all__ = [
    "Document",
    "Found",
    "Passage",
    "explain_symptom",
    "find_answers",
    "index_knowledge",
    "is_listed_question",
    "list_documents",
    "passages_of",
    "remove_document",
    "replace_document",
    "search_knowledge",
    "subjects_of",
]
