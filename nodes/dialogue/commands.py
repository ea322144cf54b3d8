"""What a message means. A reader gives a list of these, and nothing after it interprets the words again."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from memory.business.tickets import Cause
from memory.customer.facts import NewFact
from nodes.dialogue.slots import Aspect, Slots

ChatKind = Literal["greeting", "thanks", "goodbye", "acknowledge", "small_talk", "who", "wait", "photo"]
When = Literal["now", "first", "after", "if"]


class _Command(BaseModel):
    model_config = ConfigDict(frozen=True)

    # The customer's own words for it, which are only ever quoted, stored or searched by.
    words: str = ""


class Start(_Command):
    """Begin a task: in place of the one under way (`now`), before it, after it, or only `if` it comes to that."""

    type: Literal["start"] = "start"
    task: str
    slots: Slots = Slots()
    when: When = "now"


class Fill(_Command):
    """Answer or correct the matter in hand. With no slots, it only comes back to it."""

    type: Literal["fill"] = "fill"
    slots: Slots = Slots()
    # Whether the goods that it names take the place of those already chosen, or join them.
    mode: Literal["replace", "add"] = "replace"


class Ask(_Command):
    """Ask a question, or report a problem without naming a remedy."""

    type: Literal["ask"] = "ask"
    about: str
    slots: Slots = Slots()
    aspects: list[Aspect] = []


class Agree(_Command):
    """A clear yes. Only a button or the consent grammar gives one; a model cannot."""

    type: Literal["agree"] = "agree"
    # More than an "ok", which could be for whatever else the reply said.
    firm: bool = True


class Drop(_Command):
    """Call off the matter in hand, or turn an offer down."""

    type: Literal["drop"] = "drop"
    # Something in it is wrong, and what is right is likely to follow.
    to_correct: bool = False


class Resume(_Command):
    """Go back to what was left unfinished, in this session or an earlier one."""

    type: Literal["resume"] = "resume"
    slots: Slots = Slots()


class Remember(_Command):
    type: Literal["remember"] = "remember"
    facts: list[NewFact]


class Handoff(_Command):
    type: Literal["handoff"] = "handoff"
    cause: Cause
    slots: Slots = Slots()


class LeaveQueue(_Command):
    type: Literal["leave_queue"] = "leave_queue"


class Chat(_Command):
    type: Literal["chat"] = "chat"
    kind: ChatKind


class Unclear(_Command):
    """The reader is not sure. `guesses` are names of tasks and questions, likeliest first."""

    type: Literal["unclear"] = "unclear"
    guesses: list[str] = []
    slots: Slots = Slots()
    is_question: bool = False
    # It seems to correct the matter in hand, but not in a way that could be read.
    corrects: bool = False


Command = Annotated[
    Start | Fill | Ask | Agree | Drop | Resume | Remember | Handoff | LeaveQueue | Chat | Unclear,
    Field(discriminator="type"),
]


class Reading(BaseModel):
    """A message's commands, and which reader gave them."""

    by: Literal["grammar", "model", "local"] = "grammar"
    commands: list[Command] = []

    def view(self) -> dict[str, object]:
        """The reading as the graph's state and the inspector show it."""
        commands = [
            {"type": command.type} | command.model_dump(mode="json", exclude={"words"}, exclude_defaults=True)
            for command in self.commands
        ]
        return {"by": self.by, "commands": commands}
