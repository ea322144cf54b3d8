from pathlib import Path

import pytest

from nodes.language.statements import likely_facts, retractions, stated_facts

LINES = Path(__file__).with_name("stated.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.partition(" => ")[::2] for line in LINES if not line.startswith("#")]


def values(facts):
    return {fact.key: fact.value for fact in facts}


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
    assert values(retractions(facts, {"carrier": "中通"})) == {"carrier": ""}
    assert retractions(facts, {"carrier": "顺丰"}) == []
