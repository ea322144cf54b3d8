"""The last touches to a reply: news that the customer has not heard, and not saying the same thing again."""

from hashlib import blake2b

from nodes.dialogue.records import SOCIAL
from nodes.dialogue.reporting import unheard_news
from nodes.turn import Turn


def finish_reply(turn: Turn) -> None:
    draft = turn.draft
    if not draft.parts or turn.erased:
        return
    turn.dialogue.last_topic = turn.reading.taken_as
    _avoid_repeating(turn)
    if not draft.handoff and (news := unheard_news(turn)):
        lead = turn.voice("news.lead", news=turn.voice.sentences(*news))
        draft.parts.insert(len(draft.parts) if draft.streamed else 0, lead)


def _avoid_repeating(turn: Turn) -> None:
    """The second time says that it is the second; after that come choices, then staff."""
    draft, dialogue = turn.draft, turn.dialogue
    gist = blake2b("\n".join(draft.gist).encode(), digest_size=8).hexdigest()
    dialogue.repeats = dialogue.repeats + 1 if gist == dialogue.gist else 0
    dialogue.gist = gist
    if dialogue.repeats == 0 or (turn.reading.taken_as in SOCIAL and not draft.streamed):
        return
    if dialogue.repeats == 1:
        if not draft.streamed and not draft.varies:
            draft.parts[0] = turn.voice.sentences(turn.voice("repeat.again"), draft.parts[0])
    elif dialogue.repeats % 2:
        draft.parts.append(turn.voice("repeat.staff"))
        draft.asked.offer = "staff"
    elif draft.asked.awaiting is None:
        draft.parts.append(turn.voice("repeat.choices"))
        draft.asked.awaiting = "intent"
    else:
        draft.parts.append(turn.voice("repeat.way_out"))
