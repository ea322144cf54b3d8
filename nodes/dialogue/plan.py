"""What the policy has decided that a turn will do. The nodes take their parts of it in this order."""

from typing import Literal

from pydantic import BaseModel

from memory.business.tickets import Cause
from memory.customer.facts import NewFact
from nodes.dialogue.records import Matter


class Plan(BaseModel):
    # The task or question that the message is taken to be about.
    topic: str = "acknowledge"
    facts: list[NewFact] = []
    leave_queue: bool = False
    # Staff have the conversation, so nothing is said.
    silent: bool = False
    close_proposal: Literal["lapsed", "declined"] | None = None
    # Keys of replies that open the answer.
    notes: list[str] = []
    # An action that was agreed before, whose state is told again.
    report: str | None = None
    handoff: Cause | None = None
    # What the handoff is about, for the briefing.
    trouble: Matter | None = None
    settle: bool = False
    questions: list[Matter] = []
    # Tasks that are only priced, since the customer has not decided.
    estimates: list[Matter] = []
    # Take the task under way as far as it can go.
    advance: bool = False
    # The task only comes back after a digression; the message did nothing to it.
    reminds: bool = False
