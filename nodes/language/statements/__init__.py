"""What customers say, and ask, about themselves and those whom they shop for."""

from nodes.language.statements.claims import quoted_fact
from nodes.language.statements.corrections import corrected_facts
from nodes.language.statements.extract import STATABLE, likely_facts, retractions, stated_facts
from nodes.language.statements.people import person_meant
from nodes.language.statements.recall import (
    address_reference,
    asked_facts,
    asks_own_fact,
    facts_to_forget,
    means_work_address,
    usual_size_wanted,
)

__all__ = [
    "STATABLE",
    "address_reference",
    "asked_facts",
    "asks_own_fact",
    "corrected_facts",
    "facts_to_forget",
    "likely_facts",
    "means_work_address",
    "person_meant",
    "quoted_fact",
    "retractions",
    "stated_facts",
    "usual_size_wanted",
]
