import pytest

from memory.text.entities import find_entities


@pytest.mark.parametrize(
    ("before", "kind", "value", "after"),
    [
        ("手机", "phone", "13800138000", "谢谢"),
        ("㈱…電話", "phone", "１３８ ００１３ ８０００", "。"),
        ("打", "phone", "+86 138-0013-8000", "吧"),
        ("", "phone", "0571-88886666", ""),
        ("座机是", "phone", "88886666", ""),
        ("ring ", "phone", "+44 20 7946 0958", " 2 times"),
        ("try ", "phone", "07911 123456", "."),
        ("it's ", "phone", "(415) 555-0132", "."),
        ("", "phone", "415.555.0132", ""),
        ("my phone number is ", "phone", "4155550132", ""),
        ("订单20240815A1003 ", "phone", "13800138000", ""),
        ("3栋502", "phone", "13800138000", ""),
        ("张三-", "phone", "13800138000", ""),
        ("", "id_number", "11010519491231002X", "是我的"),
        ("身份证号：", "id_number", "110105194912310021", ""),
        ("my SSN is ", "id_number", "078-05-1120", ""),
        ("use ", "card", "4111 1111 1111 1111", " please"),
        ("银行卡号", "card", "6222020200001234567", ""),
        ("paid with ", "card", "2223003122003222", " today"),
        ("to ", "card", "GB33 BUKB 2020 1555 5555 55", " when you can"),
        ("退到", "card", "fr1420041010050500013m02606", "吧"),
        ("a mistyped IBAN: ", "card", "NL00 ABNA 0417 1643 00", " thanks"),
        ("the CVV is ", "card", "737", "."),
        ("security code on my card: ", "card", "0419", ""),
        ("卡背面后三位是", "card", "208", ""),
        ("sort code ", "card", "20-20-15", ""),
        ("account number ", "card", "55779911", ""),
        ("passport no. ", "id_number", "C01X00T47", ""),
        ("my passport number is ", "id_number", "533380006", ""),
        ("护照号", "id_number", "EA1234567", "，清关用"),
        ("", "id_number", "AB123456", " is my passport"),
        ("邮箱", "email", "Lin.88@example.com", "。"),
        ("İ寄到", "address", "長沙市岳麓區楓林路８８號", "吧"),
    ],
)
def test_offsets_are_into_the_original_text(before, kind, value, after):
    assert find_entities(before + value + after) == [(kind, len(before), len(before + value), value)]


@pytest.mark.parametrize(
    "text",
    [
        "20240815A1003",
        "TB20231111001",
        "TB13800138000",
        "订单 6222020200001234565",
        "order 4111111111111111",
        "订单号11010519491231002X",
        "2881234567890123456",
        "运单号13800138000",
        "SF1380013800012",
        "773123456789012",
        "9400 1118 9922 3197 4284 90",
        "order 112-1234567-1234567",
        "#W2378156",
        "TB20231111001 is late again",
        "a passport holder 2024",
        "error code 404",
        "¥13800.00，共1,299,000.50元",
        "2026-08-15 10:30:00",
        "2026-08-15T10:00:00+08:00",
        "call me on 2026-08-15",
        "尺码 170 175 1800",
    ],
)
def test_other_numbers_are_left_alone(text):
    assert find_entities(text) == []


def test_a_shipping_label():
    label = "孙倩，13712345678，长沙市岳麓区枫林路88号 13900001111"
    assert [entity.text for entity in find_entities(label)] == ["13712345678", "长沙市岳麓区枫林路88号", "13900001111"]
