"""One model call for all of a message's open questions, on the rows and passages that were fetched for them."""

from collections.abc import Sequence

from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.answers.showing import MOST_PRODUCTS, families_of, warn_of_allergies
from nodes.dialogue.records import Matter
from nodes.turn import Turn


def answer_by_model(turn: Turn, questions: Sequence[tuple[Matter, AnswerKind]]) -> list[Matter]:
    """The questions that the model has answered: none if there is no model, or its answer failed a check."""
    if not turn.services.assistant.has_model or turn.reading.by == "local":
        return []
    fetched = [(question, kind.material(turn, question)) for question, kind in questions if kind.material]
    asked = [question for question, material in fetched if material is not None]
    excerpts = list({excerpt.text: excerpt for _, material in fetched for excerpt in material or ()}.values())
    if not asked:
        return []
    passages = [(excerpt.text, excerpt.is_public) for excerpt in excerpts]
    if (answer := turn.model.answer("\n".join(dict.fromkeys(q.text for q in asked)), passages)) is None:
        return []
    turn.say_text(answer.text)
    _cite(turn, [excerpts[place] for place in answer.cited] or [excerpt for excerpt in excerpts if excerpt.is_best])
    for question in asked:
        if question.shopping:
            warn_of_allergies(turn, question, families_of(turn, question))
    return asked


def _cite(turn: Turn, cited: list[Excerpt]) -> None:
    draft, dialogue = turn.draft, turn.dialogue
    for excerpt in cited:
        if excerpt.source and excerpt.source not in draft.sources:
            draft.sources.append(excerpt.source)
    draft.products = [*draft.products, *(excerpt.product for excerpt in cited if excerpt.product)][:MOST_PRODUCTS]
    if skus := [excerpt.sku for excerpt in cited if excerpt.sku]:
        dialogue.shown, dialogue.product_sku = list(dict.fromkeys([*skus, *dialogue.shown]))[:MOST_PRODUCTS], skus[0]
    orders = {excerpt.order_id for excerpt in cited if excerpt.order_id}
    if len(orders) == 1 and (order := turn.books.order(orders.pop())) and not dialogue.task:
        turn.select(order)
