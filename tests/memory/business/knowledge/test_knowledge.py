import pytest

from memory.business.knowledge import (
    Document,
    Passage,
    index_knowledge,
    list_documents,
    remove_document,
    replace_document,
    search_knowledge,
)
from memory.db.database import Database
from memory.text.embeddings import NoEmbedder
from memory.text.normalize import HAN

OFF = NoEmbedder()


def store(database, source, *sections):
    with database.connection() as conn:
        replace_document(conn, source, [Passage(source, title, text) for title, text in sections])


def answer(database, question, embedder=OFF):
    found = search_knowledge(database, embedder, question, "zh" if HAN.search(question) else "en")
    return found[0] if found and found[0].answers else None


def test_another_process_s_changes_are_seen_at_once(database):
    other = Database(database.url)
    assert answer(database, "How much is shipping?") is None
    for fee in ("$5", "$6"):
        store(other, "shipping.md", ("Shipping cost", fee))
        assert answer(database, "How much is shipping?").text == fee
    with other.connection() as conn:
        assert list_documents(conn) == [Document("shipping.md", 1)]
        assert [remove_document(conn, "shipping.md") for _ in range(2)] == [True, False]
    other.close()
    assert answer(database, "How much is shipping?") is None


def test_the_customer_s_language_is_preferred_but_not_required(database):
    store(database, "en.md", ("Shipping cost", "Postage is $5."), ("Warranty", "Two years."))
    store(database, "zh.md", ("运费", "每单8元。"))
    sources = [answer(database, question).source for question in ("邮费多少", "how much is postage", "保修多久")]
    assert sources == ["zh.md", "en.md", "en.md"]


def test_only_changed_passages_are_embedded_again(database, embedder):
    store(database, "faq.md", ("Noise", "It is quiet."), ("Power", "220 volts."))
    assert [index_knowledge(database, model) for model in (OFF, embedder, embedder)] == [0, 2, 0]
    store(database, "faq.md", ("Power", "110 volts."), ("Noise", "It is quiet."))
    assert index_knowledge(database, embedder) == 1


def test_meaning_answers_once_the_vectors_are_there(database, embedder):
    store(database, "faq.md", ("Are dogs allowed?", "Dogs are welcome."), ("Power", "220 volts."))
    assert answer(database, "可以带狗吗", embedder) is None
    index_knowledge(database, embedder)
    assert answer(database, "可以带狗吗", embedder).text == "Dogs are welcome."


@pytest.mark.parametrize("question", ["", "\x00\ud800", "？", "the", "长" * 8000])
def test_an_empty_question_is_not_answered(database, question):
    store(database, "faq.md", ("", "Returns are free."), ("运费", ""))
    assert answer(database, question) is None


@pytest.mark.parametrize(
    ("question", "heading"),
    [
        ("how many days do I have to return it", "Changed your mind"),
        ("My neighbour swears by your socks, anyway, how many days do I have to return it", "Changed your mind"),
        ("If I return it, who pays?", "Return postage"),
        ("Can I cancel once it has been dispatched?", "Cancellations"),
        ("when?", None),
    ],
    ids=["general rule", "lead-in", "subject in an earlier clause", "circumstance", "no subject"],
)
def test_the_point_of_the_question_picks_the_section(database, question, heading):
    sections = {
        "Exchanges": "Return it within 30 days for another size.",
        "Changed your mind": "You have 14 days.",
        "Return postage": "The buyer pays.",
        "Dispatch": "Orders are dispatched in two days.",
        "Cancellations": "Only until we pack the order.",
    }
    store(database, "faq.md", *sections.items())
    found = answer(database, question)
    assert (found and found.title) == heading
