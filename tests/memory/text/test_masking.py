import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.text.addresses import one_line
from memory.text.masking import Placeholders, mask, mask_address, mask_phone, redact

HOME = "湖南省长沙市岳麓区枫林路88号"


def test_a_reply_is_masked():
    reply = f"寄到{HOME}，电话13712345678，邮箱lin@example.com，卡号4111111111111111。"
    assert mask(reply) == "寄到湖南省长沙市***，电话137****5678，邮箱l***@example.com，卡号****1111。"
    assert mask(mask(reply)) == mask(reply)


def test_kept_strings_stay_and_shield_nothing_else():
    reply = f"13800138000 将改寄到{HOME}，电话13712345678"
    assert mask(reply, keep=["13800138000", HOME, "137", ""]) == f"13800138000 将改寄到{HOME}，电话137****5678"


@pytest.mark.parametrize("address", ["岳麓区枫林路88号", "孙倩 长沙市岳麓区枫林路88号"])
def test_a_kept_address_stays_when_more_is_read_around_it(address):
    reply = f"确认寄往新的收货点{address}门口"
    assert mask(reply, keep=[address]) == reply


@pytest.mark.parametrize(
    ("address", "masked"),
    [
        ("北京市朝阳区望湖北街5号", "北京市***"),
        ("深圳南山区科苑路15号", "深圳***"),
        ("广西壮族自治区桂林市七星区栖霞路2号", "广西壮族自治区桂林市***"),
        ("南京东路100号", "***"),
        ("22 Heron Street, Apt 4, Salem, OR 97301", "***, Salem, OR"),
        ("14 Mill Road, Cambridge CB1 2AD, UK", "***, Cambridge"),
        ("12 Oak Ave, Portland, Oregon 97205, USA", "***, Portland, Oregon"),
        ("86 Aspen Drive Madison WI 53703", "***, Madison WI"),
        ("86 Aspen Drive Apt 4 Madison WI 53703", "***"),
        ("Rose Cottage, Mill Lane", "***"),
        ("behind the old mill", "***"),
        ("", ""),
    ],
)
def test_an_address_keeps_its_city_at_most(address, masked):
    assert mask_address(address) == masked


@pytest.mark.parametrize(
    ("phone", "masked"),
    [
        ("+86 137 1234 5678", "137****5678"),
        ("+1 415 555 0132", "****0132"),
        ("88886666", "****66"),
        ("110", "****"),
        ("ask at the desk", "****"),
    ],
)
def test_a_phone_is_never_shown_whole(phone, masked):
    assert mask_phone(phone) == masked


def test_placeholders_are_stable_and_reversible():
    placeholders = Placeholders(keep=["13800138000"])
    assert placeholders.hide(f"13712345678，{HOME}，13800138000") == "<phone_1>，<address_1>，13800138000"
    assert placeholders.hide("13900001111 或 +86 137 1234 5678") == "<phone_2> 或 <phone_1>"
    assert placeholders.reveal("<address_1> <phone_9>") == f"{HOME} <phone_9>"
    assert placeholders.masked("<address_1>，<phone_1>") == "湖南省长沙市***，137****5678"


def test_a_known_value_is_hidden_where_no_rule_finds_it():
    placeholders = Placeholders()
    placeholders.know("address", "Rose Cottage")
    placeholders.know("phone", "55501")
    assert placeholders.hide("rose cottage, 55501, order 9555012") == "<address_1>, <phone_1>, order 9555012"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.characters(exclude_categories=["Nd", "Cs"]), max_size=20), st.sampled_from(["谢谢", "。", " ok", ""]))
def test_a_phone_is_hidden_whatever_comes_before(before, after):
    text = f"{before}，电话13712345678{after}"
    placeholders = Placeholders()
    hidden = placeholders.hide(text)
    assert "13712345678" not in hidden + mask(text)
    assert placeholders.reveal(hidden) == text


def test_no_part_of_a_cards_expiry_or_code_shows():
    assert mask("4111 1111 1111 1111 09/28 737") == "****1111 ****"
    assert mask("4111111111111111, exp 09/28, cvc 737") == "****1111, exp ****, cvc ****"


@pytest.mark.parametrize(
    ("reason", "quoted"),
    [
        ("it broke, ring +44 20 7946 0958 or lin@example", "it broke, ring *** or ***"),
        (f"坏了，电话13712345678，我在{HOME}", "坏了，电话***，我在***"),
        ("charged twice on 4111 1111 11", "charged twice on ***"),
        (
            "20240815001 came on 2024-08-17 with 2 of 300 missing",
            "20240815001 came on 2024-08-17 with 2 of 300 missing",
        ),
    ],
)
def test_a_quoted_reason_shows_no_detail_even_one_cut_short(reason, quoted):
    assert redact(reason, keep=["20240815001"]) == quoted


def test_a_model_can_point_at_an_address_a_recipient_and_a_phone():
    placeholders = Placeholders()
    placeholders.know("recipient", "Ann")
    assert placeholders.hide("Ann cannot take it") == "<recipient_1> cannot take it"
    pasted = "收件人：何青\n手机：13912345678\n所在地区：南京市玄武区\n详细地址：云杉路6号"
    assert placeholders.hide(pasted) == "收件人：<recipient_2>\n手机：<phone_1>\n<address_1>"
    assert placeholders.reveal("<recipient_2> <phone_1> <address_2>") == "何青 13912345678 <address_2>"
    assert one_line(placeholders.reveal("<address_1>")) == "南京市玄武区云杉路6号"
