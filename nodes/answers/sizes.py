"""Which size fits, by the shop's chart or by the size that is remembered. With no chart there is no guess."""

from memory.business.product_text import has
from memory.business.records import Product
from memory.business.size_charts import SizeChart, find_chart, in_size, size_for, size_of
from nodes.answers import showing
from nodes.answers.documents import quote_documents
from nodes.answers.kinds import AnswerKind
from nodes.answers.products import product
from nodes.dialogue.records import Matter
from nodes.dialogue.slots import Shopping
from nodes.reply import Source
from nodes.turn import Turn


def size(turn: Turn, question: Matter) -> None:
    wish = question.shopping or Shopping()
    families = [variants for variants in showing.families_of(turn, question) if size_of(variants[0])]
    if not families:
        product(turn, question.model_copy(update={"aspects": question.aspects or ["price"]}))
        return
    with turn.services.database.connection() as conn:
        charted = [(variants, find_chart(conn, variants[0])) for variants in families]
    # Of several products with one name, the one that can fit is meant, and else the one that is not for children.
    variants, chart = min(charted, key=lambda pair: (not _sizes(wish, *pair), has(pair[0][0], "kids")))
    if sizes := _sizes(wish, variants, chart):
        _recommend(turn, question, variants, sizes)
        turn.draft.sources += [Source(source=chart.source, title=chart.source)] if chart and chart.source else []
        return
    voice, title = turn.voice, variants[0].title
    if chart is None:
        if not quote_documents(turn, question.text, products=[title]):
            turn.say(
                "size.no_chart", title=title, sizes=voice.series(dict.fromkeys(filter(None, map(size_of, variants))))
            )
            turn.offer_staff()
    elif wish.body.known().keys() & set(chart.dimensions):
        turn.say("size.off_the_chart", title=title)
        turn.offer_staff()
    else:
        wanted = voice.series(voice(f"size.{dimension}") for dimension in chart.dimensions)
        turn.ask("detail", "size.ask", title=title, measurements=wanted)
    showing.keep_in_mind(turn, question, [variants])


def _sizes(wish: Shopping, variants: list[Product], chart: SizeChart | None) -> tuple[str, ...]:
    usual = tuple(filter(None, map(size_of, in_size(variants, wish.sizes))))[:1]
    return usual or (size_for(chart, wish.body) if chart else ())


def _recommend(turn: Turn, question: Matter, variants: list[Product], sizes: tuple[str, ...]) -> None:
    voice, title = turn.voice, variants[0].title
    if question.shopping and in_size(variants, question.shopping.sizes):
        turn.say("size.usual", title=title, size=sizes[0])
    elif len(sizes) == 1:
        turn.say("size.fits", title=title, size=sizes[0])
    else:
        turn.say("size.between", title=title, smaller=sizes[0], larger=sizes[1])
    fitting = in_size(variants, sizes[-1:])
    if in_stock := [variant for variant in fitting if variant.stock != 0]:
        turn.say("product.one", name=voice.name(title, in_stock[0].options), **showing.terms(turn, in_stock[0]))
    else:
        turn.say("size.sold_out", size=sizes[-1])
        turn.say_text(voice("product.can_alert") if fitting and "restock" in turn.scene.tasks else "")
    showing.warn_of_allergies(turn, question, [variants])
    showing.show(turn, question, [(in_stock or fitting)[:1] or variants])


KINDS = [
    AnswerKind(name="size", description="which size fits", intent="product_question", slots=("product",), reply=size)
]
