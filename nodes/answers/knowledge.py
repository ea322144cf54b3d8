"""Answers from the shop's documents, with their sources."""

from memory.business.knowledge import Found, find_answers, search_knowledge
from memory.text.terms import terms
from nodes.reply import Source
from nodes.turn import Turn


def answer_from_knowledge(turn: Turn, question: str) -> bool:
    """False, with nothing said, if no document answers."""
    found = _search(turn, question)
    if found and say_by_model(turn, question, [f"{passage.title}\n{passage.text}" for passage in found], public=True):
        _cite(turn, [passage for passage in found if passage.answers] or found[:1])
        return True
    answers = find_answers(turn.services.database, turn.services.embedder, question, turn.language)
    for passage in answers:
        _quote(turn, [passage])
    return bool(answers)


def answer_follow_up(turn: Turn, earlier: str, question: str) -> bool:
    """A question that makes sense only after the earlier one. The passage may not cover it, and the reply says so."""
    found = [passage for passage in _search(turn, f"{question}\n{earlier}") if passage.answers] or _search(
        turn, earlier
    )
    if found and say_by_model(turn, question, [f"{passage.title}\n{passage.text}" for passage in found], public=True):
        _cite(turn, found[:1])
    elif _quote(turn, found):
        turn.say("unknown.beyond_the_rule")
    else:
        return False
    return True


def quote_knowledge(turn: Turn, question: str, *, touching: set[str] | None = None) -> bool:
    """The same without the model. With `touching`, only a passage that has one of these terms will do."""
    found = _search(turn, question)
    return _quote(turn, [p for p in found if touching is None or touching.intersection(terms(f"{p.title} {p.text}"))])


def say_by_model(turn: Turn, question: str, grounding: list[str], *, public: bool = False) -> bool:
    if not turn.services.assistant.has_model:
        return False
    answer = turn.model.answer(question, grounding, turn.stream_from_model, public=public)
    if answer:
        turn.say_text(answer)
    return bool(answer)


def admit_not_knowing(turn: Turn) -> None:
    turn.say("unknown.answer")
    turn.offer_staff()
    turn.draft.unanswered = True


def _search(turn: Turn, question: str) -> list[Found]:
    return search_knowledge(turn.services.database, turn.services.embedder, question, turn.language)


def _quote(turn: Turn, found: list[Found]) -> bool:
    if not found or not found[0].answers:
        return False
    turn.say_text(found[0].text)
    _cite(turn, found[:1])
    return True


def _cite(turn: Turn, passages: list[Found]) -> None:
    for passage in passages:
        if (source := Source(source=passage.source, title=passage.title)) not in turn.draft.sources:
            turn.draft.sources.append(source)
