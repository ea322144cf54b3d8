"""What to buy: the catalogue's products that suit a need, in view of what is remembered."""

from memory.business.product_search import Match, Need
from nodes.answers import showing
from nodes.answers.documents import quote_documents
from nodes.answers.kinds import AnswerKind, Excerpt
from nodes.dialogue.records import Matter
from nodes.dialogue.slots import Shopping
from nodes.replies.facts import fact_entries
from nodes.turn import Turn

MOST_OFFERED = 3


def advise(turn: Turn, question: Matter) -> None:
    voice, wish = turn.voice, question.shopping or Shopping()
    need = wish.need or Need()
    matches, used = _suitable(turn, wish)
    if not matches:
        _nothing_suits(turn, question, need)
        return
    if facts := [fact for fact in turn.rows.facts if fact.label in used]:
        entries = fact_entries(voice, turn.scene.policy, facts)
        turn.say("advice.remembered", facts=voice("format.separator").join(entries))
    turn.say(f"advice.{need.sort}" if len(matches) > 1 or need.sort != "best" else "advice.only")
    families = [match.variants for match in matches]
    for variants in families:
        turn.say_text(showing.outline(turn, variants))
    if matches[0].unmet:
        turn.say("advice.unmet", qualities=voice.series(matches[0].unmet))
    showing.warn_of_allergies(turn, question, families)
    showing.show(turn, question, families)


def rows(turn: Turn, question: Matter) -> list[Excerpt] | None:
    if not (matches := _suitable(turn, question.shopping or Shopping())[0]):
        return None
    showing.keep_in_mind(turn, question, [match.variants for match in matches])
    return [showing.excerpt(turn, match.variants, is_best=match is matches[0]) for match in matches]


def _suitable(turn: Turn, wish: Shopping) -> tuple[list[Match], list[str]]:
    """The products that suit, and the labels of the remembered facts that made a difference to them.

    What is ruled out stays out. A remembered brand or budget gives way if nothing would be left.
    """
    need = wish.need or Need()
    used: list[str] = []
    matches = turn.books.find(need, among=wish.among)
    for label, added in sorted(wish.remembered.items(), key=lambda pair: not pair[1].ruled_out) if matches else ():
        changes = added.model_dump(exclude_defaults=True) | {"ruled_out": (*need.ruled_out, *added.ruled_out)}
        narrowed = turn.books.find(narrower := need.model_copy(update=changes), among=wish.among)
        if narrowed != matches and (narrowed or added.ruled_out):
            need, matches, used = narrower, narrowed, [*used, label]
    return matches[:MOST_OFFERED], used


def _nothing_suits(turn: Turn, question: Matter, need: Need) -> None:
    """Say why, where that can be told: the budget, the stock, or something that is ruled out."""
    unwanted = [
        quality for added in (question.shopping or Shopping()).remembered.values() for quality in added.ruled_out
    ]
    need = need.model_copy(update={"ruled_out": (*need.ruled_out, *unwanted)})
    at_any_price = need.model_copy(update={"min_price": None, "max_price": None, "sort": "cheapest"})
    if need.max_price and (dearer := turn.books.find(at_any_price)):
        turn.say("advice.over_budget", price=showing.terms(turn, dearer[0].product)["price"])
    elif sold_out := turn.books.find(need, sold_out=True):
        turn.say("advice.sold_out", title=sold_out[0].product.title)
        turn.say_text(turn.voice("product.can_alert") if "restock" in turn.scene.tasks else "")
        showing.keep_in_mind(turn, question, [sold_out[0].variants])
    elif need.ruled_out and turn.books.find(need.model_copy(update={"ruled_out": ()})):
        turn.say("advice.all_ruled_out", qualities=turn.voice.series(dict.fromkeys(need.ruled_out)))
    elif nearest := [match.variants for match in turn.books.nearest(need)]:
        turn.say("advice.perhaps")
        for variants in nearest:
            turn.say_text(showing.outline(turn, variants))
        showing.show(turn, question, nearest)
    elif not quote_documents(turn, question.text):
        turn.say("advice.none")
        turn.draft.unanswered = True


KINDS = [
    AnswerKind(
        name="advice",
        description="what to buy; query: the kind of goods, qualities, budget and what is ruled out",
        intent="product_question",
        slots=("need",),
        reply=advise,
        material=rows,
    )
]
