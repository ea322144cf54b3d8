"""A shop's own read-only tool, as a kind of question. Its result goes to the model, never to the customer."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from memory.business.own_tasks import within
from memory.text.entities import find_entities
from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.dialogue.records import Matter
from nodes.turn import Turn

log = logging.getLogger("changke.tools")

# Takes the customer's id and the model's arguments.
LookUp = Callable[[str, Mapping[str, Any]], str]

# Far beyond any budget. It bounds the work of counting and masking.
_LONGEST_RESULT = 100_000
_LONGEST_DETAIL = 300


def own_tool(name: str, description: str, arguments: tuple[str, ...], look_up: LookUp, *, personal: bool) -> AnswerKind:
    """A `personal` tool is given the customer's id, and so is not called for a guest."""

    def material(turn: Turn, question: Matter) -> list[Excerpt] | None:
        if personal and turn.books.is_guest:
            return None
        try:
            # The other half of the time is for the answer.
            result = within(turn.model.seconds_left / 2, partial(look_up, turn.user_id, question.details))
        except BaseException as error:  # The tool's own thread hands over SystemExit too.
            # Only the kind: the message may quote the customer.
            log.warning("a tool gave no result", extra={"tool": name, "error": type(error).__name__})
            return None
        return [Excerpt(_cut(turn, f"{name} ({description}) {question.details or ''}\n{result[:_LONGEST_RESULT]}"))]

    def reply(turn: Turn, question: Matter) -> None:
        if personal and turn.books.is_guest:
            turn.say("own.sign_in")
        elif turn.voice("own.no_lookup") not in turn.draft.parts:
            turn.say("own.no_lookup")
            turn.offer_staff()

    return AnswerKind(name=name, description=description, arguments=arguments, reply=reply, material=material)


def _cut(turn: Turn, text: str) -> str:
    """The text within its share of the budget. Half of a phone or an address would no longer be masked."""
    share = turn.services.context.budget // (4 * len(turn.plan.questions))
    if (kept := turn.services.counter.cut(text, share)) == text:
        return text
    end = len(kept.rstrip("…"))
    return text[: min([end, *(e.start for e in find_entities(text[: end + _LONGEST_DETAIL]) if e.end > end)])] + "…"
