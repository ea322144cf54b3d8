import pytest

from nodes.language.intents.causes import read_causes


def escalations(texts):
    return {text: read_causes(text).escalation for text in texts}


INJURIES = {
    "burns": ["开水浇脚上起泡了", "腿上烫掉一层皮", "steam scalded my wrist", "theres a blister on my thumb now"],
    "wounds": ["杯子炸了 缝了四针", "里面有根针扎到我手了", "I needed stitches", "sliced my thumb open on the edge"],
    "shocks": ["一插电就被电了一下", "插座电到我老公了", "got a shock off the plug", "charger zapped me"],
    "swallowed": ["娃把小珠子吞下去了", "零件卡住喉咙了", "my toddler swallowed a magnet", "my son choked on it"],
    "falls": ["柜门砸到我儿子头了", "宝宝从餐椅上翻下来", "chair collapsed and my dad broke his wrist"],
    "illness": ["喝完这个奶拉了三天肚子", "用了面霜 脸肿了", "we got food poisoning", "threw up after eating these"],
    "with a request": ["手被烫了能不能给个说法", "it cut my finger can i get a refund"],
}
NO_INJURIES = {
    "goods": ["手机壳起泡了", "桌子腿摔断了", "腰那里扎了个洞", "打火机打不着火", "the dolls arm is broken"],
    "cloth": ["衣服开线了 我缝了两针", "jumper has loose stitches", "the colour is bleeding"],
    "by a child": ["宝宝把奶瓶砸了", "孩子把屏幕划了", "my son broke the handle"],
    "strangers": ["今天接诊了几个烧伤的病人，跟你们没关系", "two patients were injured on my shift"],
    "fears": ["会不会电到人", "怕烫到宝宝", "小孩吞了怎么办", "is it sharp enough to cut my hand"],
    "what-ifs": ["万一漏电伤到人谁负责", "what happens if my child swallowed one"],
    "escapes": ["差点烫到手", "还好没伤到人", "用了没过敏", "nearly cut myself", "nobody got hurt"],
    "elsewhere": ["我腿骨折了想买个拐杖", "我住院了 收不了货", "i broke my leg so cant get to the post office"],
    "fit": ["新鞋磨得脚起泡了", "脚肿了穿不进去", "these shoes gave me blisters on my toes", "it hurts my ears"],
    "figures of speech": ["这价格真是大出血", "辣眼睛", "the price gave me a shock", "been burned before"],
}


@pytest.mark.parametrize("kind", INJURIES)
def test_injuries_in_everyday_words(kind):
    assert escalations(INJURIES[kind]) == dict.fromkeys(INJURIES[kind], "injury")


@pytest.mark.parametrize("kind", NO_INJURIES)
def test_what_only_sounds_like_an_injury(kind):
    assert escalations(NO_INJURIES[kind]) == dict.fromkeys(NO_INJURIES[kind])


@pytest.mark.parametrize(
    ("escalation", "texts"),
    [
        ("person", ["让你们的人给我回个电话", "别让机器回我了", "i want someone to call me", "done talking to a bot"]),
        ("manager", ["叫你上司来", "escalate this now", "get the owner on here", "it never came i want a manager"]),
        ("formal_complaint", ["我申请平台介入了", "给我登记个投诉", "im reporting your store"]),
        ("regulator", ["我要打市长热线", "走司法程序吧", "my lawyer will be in touch"]),
        ("chargeback", ["I'm ringing my bank", "opening a paypal dispute", "我找银行把这笔钱追回来"]),
        (None, ["my boss is calling, one sec", "let me talk to my manager first", "我得找我们主管签个字"]),
        (None, ["I'll call my bank to see if it came through", "my bank shows two charges", "银行说还没到账"]),
        (None, ["im going to the bank, back in ten", "does the power bank charge back up fast"]),
        (None, ["烟雾报警器一直报警", "是人工缝的吗", "deliver to Sue at 4 Court Road", "the owner manual is missing"]),
        (None, ["dont need a manager", "i dont want to do a chargeback", "I'm not going to file a complaint"]),
    ],
)
def test_other_causes(escalation, texts):
    assert escalations(texts) == dict.fromkeys(texts, escalation)
