from pathlib import Path

import pytest

from nodes.language.statements import likely_facts, person_meant, retractions, stated_facts

LINES = Path(__file__).with_name("stated.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.partition(" => ")[::2] for line in LINES if not line.startswith("#")]


def values(facts):
    return {fact.label + "-" * (fact.change == "remove"): fact.value for fact in facts}


@pytest.mark.parametrize(("message", "expected"), CASES)
def test_what_a_message_states(message, expected):
    assert values(stated_facts(message)) == dict(pair.split("=") for pair in expected.split("; ") if pair)


def test_the_evidence_is_the_customers_own_sentence():
    [fact] = stated_facts("東西收到了。對了，我穿４２碼！謝謝")
    assert (fact.evidence, fact.source, fact.memory_type) == ("對了，我穿４２碼", "stated", "profile")


def test_a_statement_is_found_at_the_end_of_the_longest_message():
    [fact] = stated_facts("天气不错，" * 1590 + "我穿42码")
    assert (fact.value, fact.evidence) == ("42", "我穿42码")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("42码穿着正合适", {"shoe_size": "42"}),
        ("上次买的L码刚刚好", {"clothing_size": "L"}),
        ("顺丰一直挺靠谱的", {"carrier": "顺丰"}),
        ("韵达老是丢件", {"avoided_carrier": "韵达"}),
        ("放快递柜就行", {"delivery_note": "放快递柜"}),
        ("我白天不在家", {"delivery_time": "白天不在家"}),
        ("I'm never home before 6", {"delivery_time": "never home before 6"}),
        ("The medium fits perfectly", {"clothing_size": "M"}),
        ("DHL has always been reliable", {"carrier": "DHL"}),
        ("我爸说42码穿着正合适", {}),
        ("要是42码正合适就好了", {}),
        ("42码合适吗", {}),
        ("42码不合适", {}),
        ("It's for my niece, the small fits perfectly", {}),
        ("我穿41码，42码也正好", {}),
    ],
)
def test_softer_evidence(message, expected):
    facts = likely_facts(message)
    assert values(facts) == expected
    assert all(fact.source == "derived" for fact in facts)


def test_avoiding_the_preferred_carrier_retracts_the_preference():
    facts = stated_facts("别再发中通了")
    assert values(retractions(facts, {"carrier": "中通"})) == {"carrier-": ""}
    assert retractions(facts, {"carrier": "顺丰"}) == []


def test_a_new_liking_takes_one_member_out_of_the_dislikes():
    facts = stated_facts("My son loves trains")
    held = {"dislikes@son": "Trains, peas", "dislikes": "trains"}
    assert values(retractions(facts, held)) == {"dislikes@son-": "Trains"}


def test_the_shops_brands_tell_a_brand_from_any_other_thing():
    assert values(stated_facts("我喜欢云鹿")) == {"likes": "云鹿"}
    assert values(stated_facts("我喜欢云鹿的锅", brands=["云鹿"])) == {"brand": "云鹿"}
    assert values(stated_facts("i hate hart and lowe", brands=["Hart and Lowe"])) == {"avoided_brand": "Hart and Lowe"}


def test_an_answer_that_names_nobody_is_about_whom_was_asked_after():
    assert values(stated_facts("身高112", about="son")) == {"height@son": "112"}
    assert values(stated_facts("she's 6, and I'm 170 cm", about="niece")) == {"age@niece": "6", "height": "170 cm"}


def test_no_evidence_holds_another_persons_name_or_phone():
    facts = stated_facts("I wear a medium, my daughter Maisie is 6, her number is 415-555-0132")
    assert [fact.evidence for fact in facts] == ["I wear a medium", "daughter … 6"]


@pytest.mark.parametrize(
    ("message", "person"),
    [
        ("想给我爸挑双布鞋", "father"),
        ("闺女穿哪个码", "daughter"),
        ("有没有适合宝宝的", "child"),
        ("我妈让我给外婆买个杯子", "maternal grandmother"),
        ("a scarf for my wife, please", "wife"),
        ("what would my mum like?", "mother"),
        ("something for a friend", "friend"),
        ("我自己再来一件，跟我妈那件一样", None),
        ("朋友推荐的那款还有吗", None),
        ("my sister recommended the kettle", None),
        ("do you sell cat food", None),
        ("猫粮有吗", None),
    ],
)
def test_whom_a_message_shops_for(message, person):
    assert person_meant(message) == person
