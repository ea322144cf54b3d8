"""The shop's documents, and finding the passage that answers a question."""

from memory.business.knowledge.documents import (
    Document,
    Passage,
    index_knowledge,
    list_documents,
    remove_document,
    replace_document,
)
from memory.business.knowledge.search import Found, search_knowledge
from memory.business.knowledge.vocabulary import subjects_of

__all__ = [
    "Document",
    "Found",
    "Passage",
    "index_knowledge",
    "list_documents",
    "remove_document",
    "replace_document",
    "search_knowledge",
    "subjects_of",
]
