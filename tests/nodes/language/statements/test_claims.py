import pytest

from nodes.language.statements import quoted_fact

TRAINS = "My son Leo never puts down his toy trains"


@pytest.mark.parametrize(
    ("message", "key", "value", "about", "label"),
    [
        (TRAINS, "likes", "toy trains", "son", "likes@son"),
        ("她一碰金属就起疹子", "allergy", "金属", "mum", "allergy@mother"),
        ("I run marathons most weekends", "hobby", "marathons", None, "hobby"),
        (TRAINS, "likes", "toy trains", None, None),
        (TRAINS, "likes", "dinosaurs", "son", None),
        (TRAINS, "likes", "toy trains", "Leo", None),
        (TRAINS, "name", "Leo", "son", None),
        (TRAINS, "child_name", "Leo", "son", None),
        ("I run marathons most weekends", "hobby", "marathons", "son", None),
        ("If I ran marathons I would need these", "hobby", "marathons", None, None),
        ("my mum is on 415-555-0132", "landline", "415-555-0132", "mother", None),
        ("I am a gold member", "level", "gold", None, None),
    ],
)
def test_a_models_claim_is_kept_only_as_the_customer_said_it(message, key, value, about, label):
    fact = quoted_fact(message, key, value, message, about)
    assert (fact and fact.label) == label
    assert fact is None or (fact.value == value and "Leo" not in fact.evidence)
