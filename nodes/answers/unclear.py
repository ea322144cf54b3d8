"""Messages that were not understood. The customer gets the best guesses to choose from, and nothing is done."""

from nodes.answers.documents import admit_not_knowing, passages, quote_documents
from nodes.answers.kinds import AnswerKind
from nodes.answers.products import product_if_known
from nodes.dialogue.records import Matter
from nodes.replies.orders import named_goods
from nodes.replies.proposals import task_name
from nodes.reply import Choice
from nodes.turn import Turn


def unanswered(turn: Turn, question: Matter) -> None:
    """A question on no clear subject, which the catalogue or the documents may answer all the same."""
    if quote_documents(turn, question.text) or product_if_known(turn, question):
        if (order := turn.books.order(question.order_id)) and not turn.dialogue.task:
            turn.select(order, question.lines)
        return
    if question.guesses:
        unclear(turn, question)
    else:
        admit_not_knowing(turn, question)


def unclear(turn: Turn, message: Matter) -> None:
    """What the message names is kept for the one that follows."""
    turn.draft.unanswered = True
    if order := turn.books.order(message.order_id):
        turn.select(order, message.lines)
        turn.note_grievance(message)
    if message.address:
        turn.dialogue.loose_address = message.address
        turn.ask("intent", "unknown.about_address")
    elif message.guesses:
        if len(message.guesses) > 1 or not turn.offer(message.guesses[0], message):
            _offer_guesses(turn, message)
    elif order:
        turn.ask(
            "intent", "unknown.about_order", order=order.order_id, goods=named_goods(turn.voice, order, message.lines)
        )
    else:
        turn.ask("intent", "unknown.meaning")


def _offer_guesses(turn: Turn, message: Matter) -> None:
    voice, draft = turn.voice, turn.draft
    guesses = [*(guess for guess in message.guesses if guess != "human"), "human"]
    names = [
        voice(key)
        if voice.knows(key := f"guess.{guess}")
        else voice("guess.any", kind=task_name(voice, turn.scene, guess))
        for guess in guesses
    ]
    turn.ask("intent", "unknown.guesses")
    turn.say_text("\n".join(voice("ask.item_line", number=number, goods=name) for number, name in enumerate(names, 1)))
    draft.choices = [Choice(message=name, title=name) for name in names]
    draft.asked.unclear = message.model_copy(update={"guesses": guesses})


KINDS = [
    AnswerKind(name="unclear", slots=("order", "items", "reason", "address"), reply=unclear),
    AnswerKind(name="unanswered", slots=("order", "items", "product"), reply=unanswered, material=passages),
]
