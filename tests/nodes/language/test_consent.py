import random
import re
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import get_args

import pytest

from memory.text.patterns import Patterns
from nodes.language.consent import ConsentKind, read_consent, split_consent

KINDS = get_args(ConsentKind)
VERBS = {
    "refund": ("退款", "refund it"),
    "exchange": ("换", "swap it"),
    "change_items": ("改", "modify it"),
    "cancel_order": ("取消", "cancel it"),
    "change_address": ("改", "change it"),
    "forget": ("删除", "erase everything"),
    "withdraw": ("撤回", "withdraw it"),
    "offer": ("转人工", "transfer me"),
}
AGREEMENTS = [
    *[
        "好的",
        "嗯嗯",
        "對的，確認",
        "可以的 谢谢亲",
        "这次没问题了",
        "行吧",
        "ＯＫ",
        "👍🏻",
        "好的^_^",
        "hao de",
        "那就这么办吧",
    ],
    *["Yes", "yesss!", "Yep, that's the plan", "That'll work nicely, thank you", "All the details look correct."],
    *[
        "就这样",
        "这下对了",
        "行，那就这么办吧",
        "就这么定了",
        "yep, that's the one, go for it",
        "Okay... that is perfect",
    ],
    *["I approve", "please go ahead", "no problem", "Sure thing :)", "That’s precisely what I asked for"],
]
NOT_AGREEMENTS = [
    *[
        "",
        "  ",
        "谢谢",
        "哦",
        "你好",
        "可以吗",
        "对吧",
        "好的？",
        "好的，但是运费你们出",
        "可以，两件",
        "1",
        "我确认一下",
    ],
    *["呵呵好啊", "行啊你们", "对了", "好贵", "要是免费就行", "好的 等一下", "确认收货", "没，问题", "好的§", "取消了"],
    *[
        "thanks",
        "is that right",
        "yes?",
        "yeah, right",
        "oh great",
        "that's okay, thanks",
        "yes if it's free",
        "right now",
    ],
    *["嗯……", "好的。。。", "嗯…好吧", "好吧…我再看看", "ok...", "that sounds fine…", "hmm ok?", "um ok", "ah ok"],
    *["就这样吧", "那就这样", "就这样，谢谢", "想好了"],
    *["yes but tomorrow", "yes, 2", "ok wait", "good morning", "It works now", "fine, whatever", "I want this order"],
]
REFUSALS = [
    "不",
    "不用了，谢谢",
    "算了吧",
    "不对，搞错单子了",
    "我再想想",
    "No",
    "nope, the other one",
    "not now",
    "please don't",
    "👎",
]


@pytest.mark.parametrize("kind", KINDS)
def test_plain_replies_mean_the_same_to_every_proposal(kind):
    assert [text for text in AGREEMENTS if read_consent(text, kind) != "yes"] == []
    assert [text for text in NOT_AGREEMENTS if read_consent(text, kind) == "yes"] == []
    assert [text for text in REFUSALS if read_consent(text, kind) != "no"] == []


@pytest.mark.parametrize("kind", VERBS)
def test_every_rule_compiles_and_each_kind_knows_its_verbs(kind):
    names = ["agreement/any.toml", f"agreement/{kind}.toml"]
    grammar = Patterns("nodes.language", *names)
    for name in names:
        for rule in tomllib.loads(files("nodes.language").joinpath(name).read_text("utf-8")):
            assert not re.search(r"\{[a-z_]+\}", grammar[rule].pattern), rule
    chinese, english = VERBS[kind]
    assert {read_consent(text, kind) for text in (f"好，{chinese}吧", f"yes, {english}")} == {"yes"}
    assert {read_consent(text, kind) for text in (f"先别{chinese}", f"don't {english}")} == {"no"}
    assert "yes" not in {read_consent(text, kind) for text in (f"能{chinese}吗", f"{english}...")}


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("差价我认，换吧", "exchange", "yes"),
        ("差价你们出，换吧", "exchange", "unclear"),
        ("取消", "cancel_order", "yes"),
        ("取消", "refund", "no"),
        ("cancel it", "cancel_order", "yes"),
        ("cancel it", "exchange", "no"),
        ("don't cancel it", "cancel_order", "no"),
        ("不要了", "cancel_order", "unclear"),
        ("不要了", "refund", "unclear"),
        ("是的，不要了", "cancel_order", "yes"),
        ("嗯，给我退了吧", "refund", "yes"),
        ("嗯，给我退了吧", "exchange", "unclear"),
        ("好，退款吧", "cancel_order", "yes"),
        ("好，我要退货", "cancel_order", "unclear"),
        ("yes, exchange it", "refund", "unclear"),
        ("yes, exchange it", "exchange", "yes"),
        ("确认不退了", "refund", "no"),
        ("对，不退了", "withdraw", "yes"),
        ("暂时别换", "exchange", "no"),
        ("I'll keep it", "refund", "no"),
        ("地址没错，改吧", "change_address", "yes"),
        ("yes, delete everything", "forget", "yes"),
        ("forget it", "forget", "no"),
        ("好，转人工吧", "offer", "yes"),
        ("I'm good", "offer", "no"),
        ("it's fine, thanks", "offer", "unclear"),
        ("no problem, but when?", "refund", "unclear"),
        ("不能退吗", "refund", "unclear"),
    ],
)
def test_a_verb_counts_for_its_own_action_alone(text, kind, expected):
    assert read_consent(text, kind) == expected


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("yes, return the tent", ["Dome Tent (2 person)"], "yes"),
        ("yes, return the stove", ["Dome Tent"], "unclear"),
        ("yes, return the tent", ["Dome Tent", "Camp Stove"], "unclear"),
        ("yes, return the tent and the stove", ["Dome Tent", "Camp Stove"], "yes"),
        ("对，就退这个电水壶", ["不锈钢电水壶 1.5L"], "yes"),
        ("对，只退电水壶", ["不锈钢电水壶"], "unclear"),
        ("对，退手机", ["磨砂手机壳"], "unclear"),
        ("确认，20250311B2047", ["20250311B2047"], "yes"),
        ("确认，20250311B2048", ["20250311B2047"], "unclear"),
        ("好的，59元", ["59.00"], "yes"),
        ("好的，159元", ["159.00"], "yes"),
        ("好的，590元", ["59.00"], "unclear"),
        ("好的，59.5元", ["59.00"], "unclear"),
        ("yes, 2", ["2.00"], "unclear"),
        ("the tent", ["Dome Tent"], "unclear"),
        ("ok, not", ["Forget Me Not"], "unclear"),
    ],
)
def test_a_yes_may_restate_the_proposal_and_nothing_else(text, names, expected):
    assert read_consent(text, "refund", names) == expected


def test_anything_added_to_a_yes_undoes_it():
    additions = ["?", "吗", "不", "not", "3", "但是", "if", "only", "明天", "blue", "别", "wait", "half"]
    chance = random.Random(4)
    for _ in range(500):
        parts = [*chance.sample(AGREEMENTS, 2), chance.choice(additions)]
        chance.shuffle(parts)
        text = chance.choice([" ", ", "]).join(parts)
        assert read_consent(text, chance.choice(KINDS)) != "yes", text


def test_a_very_long_reply_is_no_yes():
    assert read_consent("yes " * 2000, "refund") == "unclear"


@pytest.mark.parametrize(
    "reply", ["that's looks fine", "it suit me well", "Yes, a hundred percent right", "都说了，确认"]
)
def test_a_slip_of_grammar_or_some_impatience_is_still_a_yes(reply):
    assert read_consent(reply, "refund") == "yes"


@pytest.mark.parametrize("reply", ["it's fine thanks", "is it good for me", "都说了"])
def test_words_that_only_resemble_approval_are_no_yes(reply):
    assert read_consent(reply, "refund") != "yes"


AS_TYPED = [
    ("any", "ok go | yes ta | 嗯 赶紧的 | 好 搞快点 | 确认 越快越好 | 定了 就它 | 好确认 | 行赶紧的"),
    ("any", "好麻烦你了 | Yes I am agree | yes please do the needful | yse | confrim | 确人 | 行嘞 安排"),
    ("any", "好嘞 谢谢老铁 | yeah cheers bro | yes 100% | yes ffs | yes already"),
    ("any", "for the third time, yes | 确定啊 问几遍了 | 对 不用再问了 | fine, whatever, do it"),
    ("any", "好吧 也只能这样了 确认 | yes please confirm"),
    ("refund", "退啊 不退留着过年吗 | 不退干嘛 退 | 算了 退吧 | 退了得了 | 废话 当然要退 | yep send it"),
    ("refund", "yes I want return it"),
    ("exchange", "补就补吧 确认换 | 换啊 不换怎么穿 | 换 赶紧发 | yes send the new one"),
    ("exchange", "yes the difference is fine"),
    ("cancel_order", "关吧 | 作废吧 | 对 整单取消 | 确认 别发货了 | yep kill it | yeah cancel all of it"),
    ("change_address", "对 就是这里 | address is correct | yes ship there"),
    ("withdraw", "yes im keeping it | 算了 不退了 | 是的 留着自己用 | yep no need to return it"),
    ("withdraw", "yes drop the request"),
    ("forget", "删干净 | 删 一条别留 | yes all of it | yes remove everything you have on me"),
]
LOOKALIKES = [
    ("any", "赶紧的 | go | please go | ok go back | fine go then | ok you can go | 好快啊 | 好麻烦"),
    ("any", "好辛苦 | 可以快点 | 要快点 | 可以是可以 | 好是好 | 都行 | 行了行了 | 行了 别废话"),
    ("any", "ok stop asking | great, ffs | 确认 算了 | 算了 好吧 | whatever ok | 嗯 明白了"),
    ("any", "ok got it thanks | sure buddy | yeah right mate | of course you do | ok too fast"),
    ("any", "nice and quick | yes already done | yes that one too | yes and | 可以 那就 | 要我确认"),
    ("any", "需要确认 | 麻烦你确认一下 | please confirm the amount | I need to confirm it"),
    ("any", "i am agree but later"),
    ("refund", "不退留着 | 你退了 | 必须退货 | 关吧 | yes im keeping it | it's fine, I like it"),
    ("refund", "yes send it to my office"),
    ("exchange", "补就补 | 要补差价 | 好 换成 | 差价你们补 换吧 | yes you pay the difference"),
    ("cancel_order", "关了 | 算了 取消吧 | 嗯 赶紧发 | yep send it | yes I want it | yes I need it"),
    ("change_address", "好 寄原来的 | yes send it back"),
    ("withdraw", "好 申请留着 | 对 不退干嘛 | 好 撤销订单 | yes cancel the order | yes keep it open"),
    ("withdraw", "yep send it"),
    ("forget", "我忘了 | 删订单 | yes delete my order | yes keep everything"),
]


def read_as(kind, replies):
    kinds = KINDS if kind == "any" else [kind]
    return {(text, one): read_consent(text, one) for text in replies.split(" | ") for one in kinds}


@pytest.mark.parametrize(("kind", "replies"), AS_TYPED)
def test_haste_slang_and_grumbling_leave_a_yes_a_yes(kind, replies):
    assert [case for case, consent in read_as(kind, replies).items() if consent != "yes"] == []


@pytest.mark.parametrize(("kind", "replies"), LOOKALIKES)
def test_the_same_words_in_another_sense_are_no_yes(kind, replies):
    assert [case for case, consent in read_as(kind, replies).items() if consent == "yes"] == []


@pytest.mark.parametrize(
    ("text", "counts"), [("yep both", {2}), ("两个都退", {2}), ("yes all of it", {2, 3}), ("对 全退", {2, 3})]
)
def test_both_and_all_restate_only_a_proposal_of_that_many_products(text, counts):
    titles = ["Dome Tent", "Camp Stove", "Lantern"]
    read = {count: read_consent(text, "refund", ["20250311B2047", "59.00", *titles[:count]]) for count in (1, 2, 3)}
    assert {count for count, consent in read.items() if consent == "yes"} == counts


def test_a_rhetorical_question_is_no_refusal():
    assert read_consent("不退留着过年吗", "refund") == "unclear"
    assert read_consent("不退了，留着吧", "refund") == "no"


REPLIES = Path(__file__).with_name("replies.txt").read_text(encoding="utf-8").splitlines()[1:]


def names_of(kind, reply):
    tent, stove = ("Dome Tent", "Camp Stove") if reply.isascii() else ("露营帐篷", "便携炉子")
    return ["20250311B2047", *{"exchange": ["5.00", tent], "change_address": []}.get(kind, ["59.00", tent, stove])]


@pytest.mark.parametrize("line", REPLIES, ids=range(len(REPLIES)))
def test_everyday_replies_of_many_regions_and_registers(line):
    head, _, replies = line.partition(": ")
    kind, label = head.split()
    allowed = {"no", "unclear"} if label == "other" else {label}
    for one in ["refund", "exchange", "cancel_order", "change_address"] if kind == "any" else [kind]:
        wrong = [text for text in replies.split(" | ") if read_consent(text, one, names_of(one, text)) not in allowed]
        assert wrong == [], one


def test_a_bare_number_is_the_amount_only_where_it_cannot_be_a_count():
    assert read_consent("行，按35退吧", "refund", ["35.00"]) == "yes"
    assert read_consent("行，退2", "refund", ["2.00"]) == "unclear"
    assert read_consent("行，退35件", "refund", ["35.00"]) == "unclear"


@pytest.mark.parametrize(
    ("option", "reply"),
    [("yes", "Yes, please"), ("Y", "y"), ("是", "是的"), ("no", "ok no"), ("No", "no thanks"), ("不要", "不要吧")],
)
def test_an_option_spelled_like_an_answer_does_not_change_the_answer(option, reply):
    assert read_consent(reply, "exchange", variant=["42", option]) == read_consent(reply, "exchange")


TWO_GOODS = ["#W2047001", "59.00", "Dome Tent", "Camp Stove"]


@pytest.mark.parametrize(
    ("kind", "replies"),
    [
        ("refund", "it's fine now | ok it works now | all good now, thanks | no problem now | now it's fine"),
        ("refund", "现在没问题了 | 已经可以了 | 嗯，现在好了 | 没问题了，谢谢 | it works | yes, it's fine now"),
        ("refund", "我要退款 | 帮我退款 | 申请退款 | 我想退货，不想要了 | #W2047001 退款 | I want to return it"),
        ("refund", "refund my order | please refund order #W2047001 | return the tent and the stove"),
        ("cancel_order", "cancel my order | Please cancel order #W2047001, thanks | I'd like to cancel"),
        ("cancel_order", "取消订单 | 取消订单 W2047001 | 帮我把这个订单取消了吧 | order #W2047001, cancel"),
        ("cancel_order", "cancel the order, I don't need it anymore | 我要取消订单，拍错了 | ok bye"),
        ("exchange", "我要换货 | I want to exchange it | it's working now"),
        ("change_address", "change my address | 修改收货地址"),
        ("refund", "yes, refund to my gift card | yes if it goes to my original payment method | 好，退到支付宝"),
        ("task", "yes, cancel it | yes, refund it | 好，退吧"),
    ],
)
def test_a_mended_fault_a_bare_request_or_a_new_term_is_no_yes(kind, replies):
    assert [text for text in replies.split(" | ") if read_consent(text, kind, TWO_GOODS) != "unclear"] == []


@pytest.mark.parametrize(
    ("kind", "replies"),
    [
        ("refund", "没问题，退吧 | 现在没问题了，退吧 | 对，我要退款 | 好的，原路退回就行 | 确认，谢谢你的帮助，再见"),
        ("refund", "yes, refund to my original payment method is fine | Yes, back to the same card please"),
        ("cancel_order", "yes, cancel it | yes cancel my order | go ahead and cancel the order | 确认取消订单"),
        ("task", "yes please, thanks for your help, have a nice day | 好的麻烦了，辛苦 | Yes. That's all, bye"),
        ("exchange", "Yes, I confirm. Please go ahead with the exchange for both items"),
        ("change_items", "Yes, please proceed with the modification for both items | 对，改吧 | yes, swap them"),
        ("change_address", "now it's correct | 这下对了"),
    ],
)
def test_harmless_words_leave_a_yes_a_yes(kind, replies):
    assert [text for text in replies.split(" | ") if read_consent(text, kind, TWO_GOODS) != "yes"] == []


@pytest.mark.parametrize(
    ("text", "verdict", "rest"),
    [
        ("yes, and when will I get the money?", "yes", "when will I get the money?"),
        ("Yes please and how long does it take", "yes", "how long does it take"),
        ("好的，退吧，另外我的耳机到哪了？", "yes", "我的耳机到哪了？"),
        ("确认多久到账", "yes", "多久到账"),
        ("ok, but only the tent", "yes", "but only the tent"),
        ("Yes, thank you!", "yes", ""),
        ("no, I meant the blue one", "no", "I meant the blue one"),
        ("不用了，谢谢", "no", ""),
        ("不退了，换个大一码的", "no", "换个大一码的"),
        ("不是这个是蓝色的", "no", "不是这个是蓝色的"),
        ("ok, never mind", "no", ""),
        ("yeah, right", "unclear", "yeah, right"),
        ("ok... what else is there", "unclear", "ok... what else is there"),
        ("ok, I see, when is it due?", "unclear", "ok, I see, when is it due?"),
        ("yes if it's free", "unclear", "yes if it's free"),
        ("when will it come? yes", "unclear", "when will it come? yes"),
        ("", "unclear", ""),
    ],
)
def test_a_reply_splits_into_its_verdict_and_the_rest(text, verdict, rest):
    assert split_consent(text, "refund", TWO_GOODS) == (verdict, rest)
