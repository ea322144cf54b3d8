"""The last touches to a reply: not saying the same thing again, unheard news, and the message's photos."""

from hashlib import blake2b

from nodes.answers.chat import PLEASANTRIES
from nodes.answers.photos import file_photos
from nodes.answers.reports import unheard_news
from nodes.turn import Turn


def finish_reply(turn: Turn) -> None:
    draft = turn.draft
    file_photos(turn)
    if not draft.parts or turn.erased:
        return
    if turn.plan.topic not in PLEASANTRIES:
        turn.dialogue.last_topic = turn.plan.topic
    _avoid_repeating(turn)
    if not draft.handoff and (news := unheard_news(turn)):
        draft.parts.append(turn.voice("news.lead", news=turn.voice.sentences(*news)))


def _avoid_repeating(turn: Turn) -> None:
    """The second time says that it is the second; after that come choices, then staff."""
    draft, dialogue = turn.draft, turn.dialogue
    gist = blake2b("\n".join(draft.gist).encode(), digest_size=8).hexdigest()
    dialogue.repeats = dialogue.repeats + 1 if gist == dialogue.gist else 0
    dialogue.gist = gist
    if dialogue.repeats == 0 or turn.plan.topic in PLEASANTRIES:
        return
    if dialogue.repeats == 1:
        if not draft.varies:
            draft.parts[0] = turn.voice.sentences(turn.voice("repeat.again"), draft.parts[0])
    elif dialogue.repeats % 2:
        draft.parts.append(turn.voice("repeat.staff"))
        draft.asked.offer = "staff"
    elif draft.asked.awaiting is None:
        draft.parts.append(turn.voice("repeat.choices"))
        draft.asked.awaiting = "intent"
    else:
        draft.parts.append(turn.voice("repeat.way_out"))
