"""Which sides of its subject a question asks about."""

from typing import cast

from nodes.dialogue.scene import Skill
from nodes.dialogue.slots import Aspect
from nodes.language.cues import has_cue
from nodes.language.slots import order_aspects, product_aspects

_CUES: dict[str, dict[Aspect, str]] = {
    "order_status": {"dearest": "dearest", "cheapest": "cheapest"},
    "product_question": {"range": "asks_the_range", "overview": "asks_for_overview", "buying": "would_order"},
    "recall": {
        "everything": "all_that_is_known",
        "order_id": "recalls_order_id",
        "reason": "recalls_reason",
        "trouble": "recalls_trouble",
    },
}
_OTHERS: dict[Aspect, str] = {"when": "asks_when", "in_general": "in_general"}


def read_aspects(text: str, question: Skill, concepts: frozenset[str]) -> list[Aspect]:
    found = {aspect for aspect, cue in _CUES.get(question.intent, _OTHERS).items() if has_cue(cue, text)}
    if question.intent == "order_status":
        found |= cast(set[Aspect], order_aspects(text) - {"all_orders"})
        found |= {"parcel"} if "parcel" in concepts and "dispatch" not in found else set()
    elif question.intent == "product_question":
        found |= set(product_aspects(text))
        found |= {"options"} if not found and (has_cue("dearest", text) or has_cue("cheapest", text)) else set()
    return sorted(found)
