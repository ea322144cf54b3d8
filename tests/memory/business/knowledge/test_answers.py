import pytest

from memory.business.catalogue import save_products
from memory.business.knowledge import (
    Passage,
    explain_symptom,
    find_answers,
    is_listed_question,
    replace_document,
    search_knowledge,
)
from memory.business.records import Product
from memory.text.embeddings import NoEmbedder
from memory.text.normalize import HAN

OFF = NoEmbedder()
FAQ = {
    "What does delivery cost on orders above £40?": "Nothing.",
    "What does delivery cost on orders below £40?": "£3.20.",
    "How long is the guarantee on clay pots?": "Two years.",
    "How long is the guarantee on steel pots?": "Ten years.",
    "Can I exchange a plant with the receipt?": "Yes, for any other.",
    "Can I exchange a plant without the receipt?": "Only for the same kind.",
    "Do you deliver to Ireland?": "Yes, for £9.",
    "Is there a discount for students?": "Yes, a tenth.",
    "发货前可以改地址吗？": "可以，随时改。",
    "发货后可以改地址吗？": "请联系快递。",
    "会员买花盆包邮吗？": "一律包邮。",
    "非会员买花盆包邮吗？": "满88元包邮。",
}
ZONES = ["地区: 甘肃、宁夏; 运费: 12元; 时效: 5天", "地区: 云南省; 运费: 9元; 时效: 4天", "节假日顺延。"]
MOWER, PUMP, LAMP = "青禾 割草机 Verdant Lawn Mower M20", "青禾 水泵 Verdant Pond Pump", "青禾 补光灯 Verdant Grow Lamp"
MANUALS = {
    "Verdant lawn mower › Codes": "Code: E3; Meaning: the blade is held\nCode: E4; Meaning: it is too warm",
    "Verdant lawn mower › It does not start": "Press the safety key home.",
    "Verdant pond pump › E3": "The pump has run dry.",
    "Verdant pond pump › Rattling": "Take the gravel out of the inlet.",
    "青禾割草机无法启动": "请插紧安全钥匙。",
    "青禾水泵显示E3": "水泵缺水，请加水。",
    "补光灯闪烁": "请插紧电源，并擦净灯罩。",
    "Troubleshooting › F7": "Unplug it for a minute.",
    "Returns": "A faulty lawn mower that leaks or shows E9 can be returned.",
}


def store(database, source, sections):
    with database.connection() as conn:
        replace_document(conn, source, [Passage(source, title, text) for title, text in sections.items()])


def quoted(database, question):
    return [found.text for found in find_answers(database, OFF, question, "zh" if HAN.search(question) else "en")]


@pytest.fixture
def manuals(database):
    store(database, "manuals.md", MANUALS)
    with database.connection() as conn:
        save_products(
            conn, [Product(sku=title, product_id=title, title=title, price=1) for title in (MOWER, PUMP, LAMP)]
        )
    return database


def test_questions_that_differ_by_a_word_get_their_own_answers(database):
    store(database, "faq.csv", FAQ)
    assert {question: quoted(database, question) for question in FAQ} == {q: [answer] for q, answer in FAQ.items()}
    expected = {
        "how much is delivery if I spend less than £40": ["£3.20."],
        "delivery cost for an order over £40?": ["Nothing."],
        "what warranty do steel pots have": ["Ten years."],
        "can I swap a plant if I have no receipt": ["Only for the same kind."],
        "已经发货了还能改地址不": ["请联系快递。"],
        "不是会员，花盆免邮吗": ["满88元包邮。"],
        "Do you deliver to Norway?": [],
        "Is there a discount for nurses?": [],
        "How long is the guarantee on wooden benches?": [],
    }
    last_lines = {asked: [text.splitlines()[-1] for text in quoted(database, asked)] for asked in expected}
    assert last_lines == expected


def test_a_question_that_fits_both_twins_gets_both_with_their_questions(database):
    store(database, "faq.csv", FAQ)
    assert sorted(quoted(database, "How long is the guarantee on pots?")) == [
        "How long is the guarantee on clay pots?\nTwo years.",
        "How long is the guarantee on steel pots?\nTen years.",
    ]
    store(database, "faq.csv", {"faq › Seeds › Can I return it?": "No.", "faq › Tools › Can I return it?": "Yes."})
    assert quoted(database, "Can I return it?") == ["Seeds › Can I return it?\nNo.", "Tools › Can I return it?\nYes."]
    assert quoted(database, "Can I return tools?") == ["Yes."]


def test_a_listed_question_is_known_whatever_its_courtesies(database):
    store(database, "faq.csv", FAQ)
    texts = ["请问，發貨前可以改地址嗎", "hi, do you deliver to ireland", "改地址", ""]
    assert [is_listed_question(database, text) for text in texts] == [True, True, False, False]


def test_a_table_gives_the_row_that_was_asked_about(database):
    store(database, "配送.md", {"配送 › 各地运费和时效": "\n".join(ZONES), "配送 › 发票": "随包裹寄出。"})
    assert quoted(database, "寄宁夏要几天") == [f"{ZONES[0]}\n{ZONES[2]}"]
    assert quoted(database, "云南运费多少") == [f"{ZONES[1]}\n{ZONES[2]}"]
    assert quoted(database, "运费怎么算？能开发票吗？") == ["\n".join(ZONES), "随包裹寄出。"]
    assert quoted(database, "云南天气怎么样") == []


def test_a_symptom_gets_its_own_product_s_explanation_or_none(manuals):
    everything = (MOWER, PUMP, LAMP)
    expected = {
        ("it says e-03", (MOWER,)): "Code: E3; Meaning: the blade is held",
        ("error 4 on the screen", (MOWER,)): "Code: E4; Meaning: it is too warm",
        ("my pump shows E3", everything): "The pump has run dry.",
        ("水泵报E3了", everything): "水泵缺水，请加水。",
        ("水泵报E3了", ()): "水泵缺水，请加水。",
        ("my M20 won't turn on", everything): "Press the safety key home.",
        ("割草机按了没反应", (MOWER,)): "请插紧安全钥匙。",
        ("it is really noisy", (PUMP,)): "Take the gravel out of the inlet.",
        ("the lamp keeps flickering", everything): "请插紧电源，并擦净灯罩。",
        ("it shows F7", (LAMP,)): "Unplug it for a minute.",
        ("it shows E4", (PUMP,)): None,
        ("it shows E3", (LAMP,)): None,
        ("it shows E9", (MOWER,)): None,
        ("it shows E3", ()): None,
        ("the mower is noisy", everything): None,
        ("the mower is faulty, it leaks", (MOWER,)): None,
        ("割草机坏了", (MOWER,)): None,
        ("补光灯灯罩裂了，还一直闪", (LAMP,)): None,
    }
    found = {asked: explain_symptom(manuals, OFF, *asked) for asked in expected}
    assert {asked: passage and passage.text for asked, passage in found.items()} == expected


def test_a_manual_answers_only_for_its_own_goods_and_matter(database):
    store(
        database, "care.md", {"Cleaning the pond pump": "Rinse the sponge.", "割草机换刀片": "先拔电源，再拧下螺母。"}
    )
    assert quoted(database, "How do I clean my pond pump?") == ["Rinse the sponge."]
    assert quoted(database, "How do I clean it?") == ["Cleaning the pond pump\nRinse the sponge."]
    assert quoted(database, "割草机的刀片怎么换") == ["先拔电源，再拧下螺母。"]
    others = [
        "How do I clean the lawn mower?",
        "Is the pond pump safe for frogs?",
        "割草机能割湿草吗",
        "电锯怎么换刀片",
    ]
    assert [quoted(database, question) for question in others] == [[]] * 4


def test_a_search_can_be_kept_to_some_products(manuals):
    found = search_knowledge(manuals, OFF, "what does E3 mean", "en", k=5, products=[PUMP])
    assert [passage.title for passage in found] == ["Verdant pond pump › E3", "青禾水泵显示E3"]
