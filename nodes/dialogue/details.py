"""Requests for staff, as the shop's policy defines them: telling which is meant, and reading its details."""

import re

from memory.business.policy import Detail, Policy
from memory.text.normalize import fold
from memory.text.patterns import aligned
from nodes.dialogue.reading import has_cue
from nodes.dialogue.records import Task
from nodes.turn import Turn

LONGEST_DETAIL = 200
_CLAUSE = re.compile(r"[\s:：]*(?:(?:就?(?:是|写成?|开成?|填|用|为)|is\b)[\s:：]*)?([^，。；;！？!?\n,]*)")


def request_named(policy: Policy, text: str) -> str | None:
    """The kind whose longest word is in the text."""
    folded = fold(text)
    words = ((name, word) for name, kind in policy.requests.items() if kind.is_on for word in kind.words or [])
    named = [(len(word), name) for name, word in words if fold(word) in folded]
    return max(named)[1] if named else None


def missing_details(turn: Turn, task: Task) -> list[Detail]:
    kind = turn.services.policy.requests.get(task.request or "")
    return [detail for detail in kind.details if detail.key not in task.details] if kind else []


def take_details(turn: Turn, task: Task, text: str, *, asked: bool) -> None:
    task.request = task.request or request_named(turn.services.policy, text)
    stated = {fact.key: fact.value for fact in turn.reading.facts}
    for position, detail in enumerate(missing_details(turn, task)):
        value = stated.get(detail.key) or _value_after(text, [*detail.name.values(), *detail.after])
        if not value and asked and position == 0 and not has_cue("dont_know", text):
            value = text.strip(" \n。.!！")
        if value:
            task.details[detail.key] = value[:LONGEST_DETAIL]


def _value_after(text: str, leads: list[str]) -> str | None:
    folded = aligned(text)
    for lead in leads:
        if (start := folded.find(fold(lead))) >= 0 and (clause := _CLAUSE.match(text, start + len(lead))):
            value = clause[1].strip(" .")
            if value and not has_cue("says_nothing", value):
                return value
    return None
