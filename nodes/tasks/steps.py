"""What a task is, and the steps that it can take next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memory.business.actions import Request
from memory.business.assessment import Ledger, Refusal
from memory.business.cases import Case
from memory.business.own_tasks import Runner
from memory.customer.facts import NewFact
from nodes.dialogue.records import Awaiting, Matter
from nodes.dialogue.scene import Scene, Skill
from nodes.reply import Choice

if TYPE_CHECKING:
    from nodes.books import Books
    from nodes.turn import Turn


@dataclass(frozen=True)
class Need:
    """Ask for a slot, or for a yes that changes no order. `key` is the reply, and `values` fill it."""

    awaiting: Awaiting
    key: str
    values: Mapping[str, object] = field(default_factory=dict)
    choices: list[Choice] = field(default_factory=list)
    # Said before the question, and listed after it.
    lead: str = ""
    listing: str = ""


@dataclass(frozen=True)
class Refuse:
    """The shop's policy rules this kind of action out."""

    kind: str
    refusal: Refusal
    ledger: Ledger


@dataclass(frozen=True)
class Propose:
    request: Request
    ledger: Ledger
    lead: str = ""


@dataclass(frozen=True)
class ProposeOwn:
    """Propose a shop's own task, which has no order. `text` states its every field."""

    request: Request
    text: str


@dataclass(frozen=True)
class File:
    """File a request for staff, or add to the one that is open."""

    details: dict[str, str]
    facts: list[NewFact] = field(default_factory=list)


@dataclass(frozen=True)
class Withdraw:
    """Take a request for staff back, which needs no yes."""

    case: Case


@dataclass(frozen=True)
class Become:
    """Go on as another task, with the same slots."""

    topic: str
    lead: str = ""


@dataclass(frozen=True)
class End:
    """Stop with these words."""

    text: str
    offers_staff: bool = False
    # A correction can take the task up again.
    is_open_to_correction: bool = False


Step = Need | Refuse | Propose | ProposeOwn | File | Withdraw | Become | End


@dataclass(frozen=True, kw_only=True)
class TaskKind(Skill):
    # It may fill in its own matter, and reads the rest.
    next_step: Callable[[Matter, Scene, "Books"], Step]
    # The order is settled before `next_step` is called.
    needs_order: bool = False
    # What a yes does, for a task that asks for one with no proposal.
    on_yes: Callable[["Turn", Matter], None] | None = None
    # What the outbox calls, for a shop's own task.
    run: Runner | None = None
