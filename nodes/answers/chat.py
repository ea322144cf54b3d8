"""Messages that ask for nothing: greetings, thanks, small talk, and a photo on its own."""

from memory.customer.facts import Key
from nodes.answers.documents import quote_documents
from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.answers.photos import matter_for_photos
from nodes.dialogue.matters import unfinished_task
from nodes.dialogue.records import Matter
from nodes.replies.proposals import task_name
from nodes.turn import Turn

PLEASANTRIES = ("greeting", "thanks", "goodbye", "acknowledge", "small_talk", "wait")


def greeting(turn: Turn, message: Matter) -> None:
    voice, name, shop = turn.voice, turn.books.fact(Key.NAME), turn.scene.policy.shop.name
    if shop and turn.returning:
        turn.say("social.greeting_by_shop", shop=shop)
    turn.say("social.greeting", name=voice("social.name", name=name.value) if name else "")
    if turn.returning and not turn.dialogue.task and (left := unfinished_task(turn.scene)):
        turn.say("resume.offer", kind=task_name(voice, turn.scene, left.topic))
        turn.draft.asked.offer = "resume"


def pleasantry(turn: Turn, message: Matter) -> None:
    turn.say(f"social.{message.topic}")
    turn.draft.finished = message.topic in ("thanks", "goodbye") and not turn.dialogue.task


def nothing_to_fetch(turn: Turn, message: Matter) -> list[Excerpt]:
    return []


def photo(turn: Turn, message: Matter) -> None:
    if not turn.scene.arrival.photos:
        return
    if matter_for_photos(turn) or turn.books.action(turn.scene.asked.reported_id):
        turn.say("photo.added")
        turn.draft.asked.reported_id = turn.scene.asked.reported_id
    else:
        turn.ask("intent", "photo.kept")


def perhaps_staff(turn: Turn, message: Matter) -> None:
    """A message that may or may not ask for a person."""
    if not quote_documents(turn, message.text):
        turn.say("staff.ask")
        turn.draft.asked.offer = "staff"
        turn.draft.asked.awaiting = None if turn.dialogue.task else "confirmation"


KINDS = [
    AnswerKind(name="greeting", reply=greeting),
    *(AnswerKind(name=name, reply=pleasantry) for name in ("thanks", "goodbye", "acknowledge", "wait", "who")),
    AnswerKind(name="small_talk", reply=pleasantry, material=nothing_to_fetch),
    AnswerKind(name="photo", reply=photo),
    AnswerKind(name="human", intent="human", reply=perhaps_staff),
]
