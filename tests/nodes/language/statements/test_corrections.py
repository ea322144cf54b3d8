import pytest

from nodes.language.statements import corrected_facts

SIZES = ["shoe_size", "clothing_size"]


@pytest.mark.parametrize(
    ("message", "keys", "expected"),
    [
        ("说错了，是43码", SIZES, {"shoe_size": "43"}),
        ("不是42，是43", SIZES, {"shoe_size": "43"}),
        ("10.5, not 10", SIZES, {"shoe_size": "10.5"}),
        ("actually make that XL", SIZES, {"clothing_size": "XL"}),
        ("Sorry, I meant a medium", SIZES, {"clothing_size": "M"}),
        ("不对，是圆通", ["name", "carrier"], {"carrier": "圆通"}),
        ("no wait, UPS", ["name", "carrier"], {"carrier": "UPS"}),
        ("Robin", ["name"], {"name": "Robin"}),
        ("It's Ingrid, not Inga", ["name"], {"name": "Ingrid"}),
        ("打错了，是林晚秋", ["name"], {"name": "林晚秋"}),
        ("哦不对，13900001111才对", ["phone"], {"phone": "13900001111"}),
        ("说错了，是118", ["age@son", "height@son"], {"height@son": "118"}),
        ("不是羊毛，是羽绒", ["allergy"], {"allergy-": "羊毛", "allergy": "羽绒"}),
        ("是43码吗", SIZES, {}),
        ("43?", SIZES, {}),
        ("不是43", SIZES, {}),
        ("我老公是43码", SIZES, {}),
        ("这单换成43码", SIZES, {}),
        ("42 43", SIZES, {}),
        ("43", ["name", "level"], {}),
        ("Thanks", ["name"], {}),
        ("谢谢", ["name"], {}),
        ("Refund", ["name"], {}),
        ("包裹", ["name"], {}),
        ("谢了", ["name"], {}),
        ("Cancel my order", ["name"], {}),
    ],
)
def test_a_value_given_alone(message, keys, expected):
    assert {fact.label + "-" * fact.retracts: fact.value for fact in corrected_facts(message, keys)} == expected
