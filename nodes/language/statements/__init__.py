"""What customers say, and ask, about themselves."""

from nodes.language.statements.corrections import corrected_facts
from nodes.language.statements.extract import likely_facts, retractions, stated_facts
from nodes.language.statements.recall import (
    address_reference,
    asked_facts,
    asks_own_fact,
    facts_to_forget,
    means_work_address,
    usual_size_wanted,
)

__all__ = [
    "address_reference",
    "asked_facts",
    "asks_own_fact",
    "corrected_facts",
    "facts_to_forget",
    "likely_facts",
    "means_work_address",
    "retractions",
    "stated_facts",
    "usual_size_wanted",
]
