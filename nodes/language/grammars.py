"""The closed grammars: messages whose whole meaning is certain, so that neither a model nor a classifier is asked."""

import re
from dataclasses import dataclass
from typing import cast, get_args

from memory.business.actions import Action, ActionKind
from memory.text.normalize import fold
from nodes.dialogue.commands import Agree, Chat, ChatKind, Command, Drop, Fill, LeaveQueue
from nodes.dialogue.records import FLEETING
from nodes.dialogue.scene import Scene
from nodes.language.consent import Consent, ConsentKind, read_consent, split_consent
from nodes.language.cues import CUES, has_cue
from nodes.language.own_tasks.matching import restates
from nodes.language.slots import order_ids

_NOT_A_WORD = re.compile(r"[\W_]+")
_PLACE_IN_A_LIST = re.compile(
    r"(?:the|第)?(?:number|no)?([1-9一二三四五六]|first|second|third|fourth|fifth)(?:one|个|单|件)?"
)
_NUMBERS = "一 二 三 四 五 六", "first second third fourth fifth", "1 2 3 4 5 6 7 8 9"
_PLACES = {word: place for words in _NUMBERS for place, word in enumerate(words.split())}


@dataclass(frozen=True)
class Verdict:
    """How a message opens, as a reply to what awaits a yes, and what it goes on to say."""

    consent: Consent
    rest: str


def read_closed(text: str, scene: Scene, verdict: Verdict) -> list[Command] | None:
    """The commands of a button, a clear yes or no, or a plain pleasantry. None for any other message."""
    if not text.strip():
        return [Chat(kind="photo")]
    if scene.is_queued and has_cue("leaves_queue", text):
        return [LeaveQueue(words=text)]
    if not verdict.rest and verdict.consent == "yes":
        task = scene.dialogue.task
        if task and not scene.arrival.action_id and _bare(text) in map(_bare, task.words):
            # The request that led to the proposal, sent again.
            return [Fill(words=text)]
        return [Agree(firm=has_cue("firm_yes", text) or has_cue("takes_offer", text), words=text)]
    if not verdict.rest and verdict.consent == "no":
        return [
            Drop(
                to_correct=has_cue("correction", text) and len(_bare(text)) > len("nope" if text.isascii() else "不"),
                words=text,
            )
        ]
    if found := CUES["pleasantry"].search(fold(text)):
        return [Chat(kind=next(kind for kind in get_args(ChatKind) if found.groupdict().get(kind)), words=text)]
    return [Chat(kind="acknowledge", words=text)] if has_cue("bare_ok", text) else None


def read_verdict(text: str, scene: Scene) -> Verdict:
    task, asked, button = scene.dialogue.task, scene.asked, scene.arrival.action_id
    if task and scene.proposal:
        verdict = _on(scene.proposal, text)
        return (
            Verdict("yes", "")
            if verdict.consent == "yes" and restates(scene.proposal, verdict.rest, scene)
            else verdict
        )
    if task and asked.awaiting == "confirmation":
        return Verdict(*split_consent(text, cast(ConsentKind, task.topic) if task.topic in FLEETING else "task"))
    if not task and not button and (asked.offered or asked.offer):
        verdict = Verdict("yes", "") if has_cue("takes_offer", text) else Verdict(*split_consent(text, "offer"))
        if verdict.consent != "unclear" and (verdict.consent == "yes" or asked.awaiting or asked.offer == "resume"):
            return verdict
    # A yes to something that is no longer open is told how that stands.
    was_asked = bool(button or asked.proposal_id)
    if action := scene.action(button or asked.proposal_id or (None if task else asked.reported_id)):
        is_yes = (was_asked or _only_confirms(text)) and _on(action, text) == Verdict("yes", "")
    else:
        is_yes = was_asked and any(read_consent(text, k) == "yes" for k in get_args(ActionKind))
    return Verdict("yes", "") if is_yes else Verdict("unclear", text)


def place_picked(text: str, choices: list[str]) -> int | None:
    """Where in the list just shown the message points, if it does nothing else."""
    bare = _bare(text)
    if bare in (names := list(map(_bare, choices))):
        return names.index(bare)
    if any(name.isdigit() and len(name) < 4 for name in names):  # Among small numbers, a number is no place.
        return None
    place = _PLACES[found[1]] if (found := _PLACE_IN_A_LIST.fullmatch(bare)) else None
    return place if place is not None and place < len(choices) else None


def is_a_bare_id(text: str, scene: Scene) -> bool:
    return _bare(text) in map(_bare, (*order_ids(text), *(order.order_id for order in scene.orders)))


def _on(action: Action, text: str) -> Verdict:
    names = [action.order_id or "", f"{abs(action.amount):.2f}", *(item.title for item in action.items)]
    wanted = (action.items[0].new_options or {}).values() if len(action.items) == 1 else ()
    return Verdict(*split_consent(text, action.category, names, variant=wanted))


def _only_confirms(text: str) -> bool:
    """After an action is done, "yes" repeats the yes, while "refund it" may be about something else."""
    return has_cue("firm_yes", text) and read_consent(text, "task") == "yes"


def _bare(text: str) -> str:
    return _NOT_A_WORD.sub("", fold(text))
