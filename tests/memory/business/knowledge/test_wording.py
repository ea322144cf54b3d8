"""Everyday wording, against documents that do not use the customer's words."""

from types import SimpleNamespace

import pytest

from evals.knowledge.shops import answered, explained, load_shops, open_shop, tally
from memory.business.knowledge import Passage, find_answers, index_knowledge, replace_document
from memory.business.knowledge.topics import topics_of
from memory.text.embeddings import NoEmbedder, current_space
from memory.text.normalize import HAN

TERMS = {
    "寄送": "福建省内1天，邻省2天，北方4-5天。",
    "区域": "只发内地，海外暂不配送。",
    "退钱": "收到退件后3天内原路退款。",
    "Checkout": "Visa, Mastercard and PayPal.",
    "Reach": "We serve addresses in Ireland only.",
    "Refunds": "You are repaid within 6 days of our getting the parcel.",
}


@pytest.fixture(params=["local", "off"])
def any_embedder(request):
    return request.getfixturevalue("embedder") if request.param == "local" else NoEmbedder()


def test_a_passage_is_known_by_what_it_says_whatever_its_heading(database, any_embedder):
    with database.connection() as conn:
        replace_document(conn, "terms.md", [Passage("terms.md", *section) for section in TERMS.items()])
    index_knowledge(database, any_embedder)
    expected = {
        "寄到长春要几天": ["寄送"],
        "退款要几天": ["退钱"],
        "可以寄到新加坡吗": ["区域"],
        "Can you deliver to Belgium?": ["Reach"],
        "The site was slow this morning. Which cards do you accept?": ["Checkout"],
        "保修几年": [],
        "Can you wrap it for me?": [],
    }
    found = {text: find_answers(database, any_embedder, text, "zh" if HAN.search(text) else "en") for text in expected}
    assert {text: [passage.title for passage in passages] for text, passages in found.items()} == expected


def test_most_questions_get_their_section_and_few_get_another(database, any_embedder):
    outcomes = []
    for shop in load_shops("fitting")[::2]:
        open_shop(database, any_embedder, shop)
        outcomes += answered(database, any_embedder, shop)
    counts = tally(outcomes)
    assert counts["right"] >= 2 * (counts["wrong"] + counts["unanswered"])
    assert counts["wrong"] <= 0.06 * counts["right"]
    assert counts["false"] <= 0.15 * counts["silent"]


def test_most_symptoms_get_their_explanation_and_few_get_another(database, any_embedder):
    outcomes = []
    for shop in load_shops("fitting"):
        if shop.name in ("household", "kitchen"):
            open_shop(database, any_embedder, shop)
            outcomes += explained(database, any_embedder, shop)
    counts = tally(outcomes)
    assert counts["right"] >= counts["wrong"] + counts["unanswered"]
    assert counts["wrong"] + counts["false"] <= 0.15 * counts["right"]


def test_another_model_s_vectors_serve_without_the_learnt_ones(database, embedder):
    other = SimpleNamespace(name="another model", embed=lambda texts: embedder.embed(texts)[:, ::-1])
    (shop,) = (shop for shop in load_shops("fitting") if shop.name == "kitchen")
    open_shop(database, other, shop)
    counts = tally([*answered(database, other, shop), *explained(database, other, shop)])
    assert counts["right"] >= 2 * (counts["wrong"] + counts["unanswered"])
    assert counts["wrong"] + counts["false"] <= 0.15 * counts["right"]


def test_the_fitted_topics_are_those_of_the_local_model(embedder):
    assert {topics_of(name).space for name in ("questions", "symptoms")} == {current_space(embedder)}
