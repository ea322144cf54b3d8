"""Questions about the shop's rules, answered from its documents with their sources."""

from collections.abc import Sequence

from memory.business.knowledge import Found, find_answers, search_knowledge
from memory.text.masking import redact
from memory.text.terms import content_terms, terms
from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.dialogue.records import Matter
from nodes.reply import Source
from nodes.turn import Turn

LONGEST_QUESTION = 200
PASSAGES_FOR_A_MODEL = 4


def policy(turn: Turn, question: Matter) -> None:
    earlier = turn.scene.dialogue.rule_asked if "follow_up" in question.aspects else None
    if earlier and (quote_documents(turn, f"{question.text}\n{earlier}") or quote_documents(turn, earlier)):
        turn.say("unknown.beyond_the_rule")
    elif quote_documents(turn, question.text):
        turn.dialogue.rule_asked = question.text[:LONGEST_QUESTION]
    elif not _is_in_the_last_rule(turn, question):
        admit_not_knowing(turn, question)
    # After "can the lamp go back?", "return it" means the lamp.
    if (order := turn.books.order(question.order_id)) and not turn.dialogue.task:
        turn.select(order, question.lines)


def _is_in_the_last_rule(turn: Turn, question: Matter) -> bool:
    """Quote the rule that was just given if it has every word of the question, as it may of "and Hawaii?"."""
    before, services = turn.scene.dialogue, turn.services
    if before.last_topic != "policy" or not before.rule_asked or not (asked := set(content_terms(question.text))):
        return False
    found = find_answers(services.database, services.embedder, before.rule_asked, turn.voice.language)
    for passage in (found := [passage for passage in found if asked <= set(terms(passage.text))]):
        quote(turn, passage)
    return bool(found)


def quote_documents(turn: Turn, question: str, *, products: Sequence[str] = ()) -> bool:
    """Say the passages that answer the question. False, with nothing said, if none does."""
    services = turn.services
    found = find_answers(services.database, services.embedder, question, turn.voice.language, products=products)
    for passage in found:
        quote(turn, passage)
    return bool(found)


def quote(turn: Turn, passage: Found) -> None:
    turn.say_text(passage.text)
    if (source := Source(source=passage.source, title=passage.title)) not in turn.draft.sources:
        turn.draft.sources.append(source)


def admit_not_knowing(turn: Turn, question: Matter) -> None:
    """Beside another answer or a request, say which part of the message it is that has no answer."""
    plan, turn.draft.unanswered = turn.plan, True
    is_one_part = len(plan.questions) + len(plan.estimates) + (plan.advance and not plan.reminds) > 1
    if is_one_part and question.text != turn.message.text:
        turn.say("unknown.part", question=redact(question.text.strip()[:LONGEST_QUESTION]))
    else:
        turn.say("unknown.answer")
        turn.offer_staff()


def passages(turn: Turn, question: Matter) -> list[Excerpt] | None:
    """The passages nearest to the question, for a model."""
    services, language = turn.services, turn.voice.language
    found = search_knowledge(services.database, services.embedder, question.text, language, PASSAGES_FOR_A_MODEL)
    return [
        Excerpt(
            f"{passage.title}\n{passage.text}",
            Source(source=passage.source, title=passage.title),
            is_public=True,
            is_best=passage.answers or place == 0,
        )
        for place, passage in enumerate(found)
    ] or None


KINDS = [
    AnswerKind(
        name="policy",
        description="the shop's rules, promotions or manuals",
        intent="policy_question",
        slots=("order", "items"),
        reply=policy,
        material=passages,
    )
]
