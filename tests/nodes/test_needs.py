import pytest

from nodes.language.needs import read_measurements, read_need


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("身高1米72，体重130斤", {"height_cm": 172, "weight_kg": 65}),
        ("一米六三 一百零五斤", {"height_cm": 163, "weight_kg": 52.5}),
        ("一米八，一百六", {"height_cm": 180, "weight_kg": 80}),
        ("1.58m 47.5公斤", {"height_cm": 158, "weight_kg": 47.5}),
        ("175/70", {"height_cm": 175, "weight_kg": 70}),
        ("１６５ １１０ 穿啥", {"height_cm": 165, "weight_kg": 55}),
        ("我171", {"height_cm": 171}),
        ("女儿三岁半，身高98", {"age_years": 3.5, "height_cm": 98}),
        ("9个月", {"age_years": 0.75}),
        ("脚长255mm", {"foot_cm": 25.5}),
        ("胸围92 腰围两尺一", {"chest_cm": 92, "waist_cm": 70}),
        ("I'm 5'6\" and 140 lbs", {"height_cm": 167.64, "weight_kg": 63.5}),
        ("6 foot 1, 13 stone 4", {"height_cm": 185.42, "weight_kg": 84.36}),
        ("5ft10 180", {"height_cm": 177.8, "weight_kg": 81.65}),
        ("32 inch waist, chest is 40", {"waist_cm": 81.28, "chest_cm": 101.6}),
        ("my feet are 26 cm, he's a seven-year-old", {"foot_cm": 26, "age_years": 7}),
        ("体重80", {}),
        ("穿140还是150", {}),
        ("预算200，要30cm的", {}),
        ("the 160 one, with a 2 year warranty", {}),
        ("1" * 5000, {}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_measurements(text, expected):
    assert read_measurements(text).known() == expected


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [
        ("三百块以内的台灯", None, 300),
        ("台灯不超过1.5k", None, 1500),
        ("两三百的台灯", 200, 300),
        ("预算一千二，台灯", None, 1200),
        ("500左右的台灯", 400, 600),
        ("a lamp between $20 and $45", 20, 45),
        ("lamp, no more than 1,200", None, 1200),
        ("a lamp over 80 dollars", 80, None),
        ("X20台灯，2个，给5岁孩子", None, None),
        ("a lamp under 2kg for a room of about 20 sqm", None, None),
        ("体重120左右 台灯", None, None),
    ],
)
def test_budgets(text, least, most):
    need = read_need(text)
    assert (need.min_price, need.max_price, need.ruled_out) == (least, most, ())
    assert "lamp" in need.query or "台灯" in need.query


@pytest.mark.parametrize(
    ("text", "ruled_out", "kept"),
    [
        ("有没有不含酒精的湿巾", ["酒精"], "湿巾"),
        ("买个包 真皮的不要", ["真皮"], "包"),
        ("我对花生过敏，推荐点饼干", ["花生"], "饼干"),
        ("无糖饼干", ["糖"], "饼干"),
        ("有没有无线的不锈钢水壶，带不带滤网", [], "不锈钢水壶"),
        ("a hat, not wool or silk please", ["wool or silk"], "hat"),
        ("gluten-free biscuits without nuts", ["gluten", "nuts"], "biscuits"),
        ("not sure which non-stick pan", [], "non-stick pan"),
    ],
)
def test_what_is_ruled_out(text, ruled_out, kept):
    need = read_need(text)
    assert list(need.ruled_out) == ruled_out
    assert kept in need.query
    assert not any(term in need.query for term in ruled_out)
