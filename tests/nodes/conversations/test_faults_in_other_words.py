"""Faults that no rule knows, which the embeddings are asked about only where a refund hangs on them."""

import pytest

from nodes.language.faults import FaultJudge
from nodes.language.slots import read_reason

UNKNOWN_FAULTS = ["扇叶转两圈就歇着", "the blades crawl round and then stall"]


@pytest.fixture
def listener(open_shop, embedder, monkeypatch):
    """A customer of a shop that has the local embeddings."""
    monkeypatch.setattr("changke.assembly.LocalEmbedder", lambda cache, mirror: embedder)
    shop = open_shop(embeddings="local")
    assert shop.agent.wait_until_ready(600)
    return shop.customer()


@pytest.mark.parametrize("reason", UNKNOWN_FAULTS)
def test_a_fault_in_other_words_widens_the_window(listener, reason):
    assert not read_reason(reason, asked=True).faulty
    listener.has("FAN-白色", days_ago=10)
    listener.say("风扇我要退货", reason, "确认")
    assert [(action.reason, action.faulty) for action in listener.actions] == [(reason, True)]


@pytest.mark.parametrize("reason", UNKNOWN_FAULTS)
def test_without_embeddings_the_rules_decide(customer, reason):
    customer.has("FAN-白色", days_ago=10)
    assert customer.say("风扇我要退货", reason).pending_action is None


def test_it_lets_goods_go_back_that_otherwise_cannot(listener):
    listener.has("CAKE-1")
    listener.say("鲜花饼我要退货", "掰开里面有活的东西在爬", "确认")
    assert [action.faulty for action in listener.actions] == [True]


def test_it_is_heard_beside_a_reason_that_the_rules_know(listener):
    listener.has("FAN-白色", days_ago=10)
    listener.say("The fan blades crawl round and then stall, I don't want it. Refund please", "yes")
    assert [action.faulty for action in listener.actions] == [True]


def test_it_covers_only_the_goods_that_it_is_said_of(listener):
    listener.has("FAN-白色", "CAKE-1", days_ago=10)
    listener.say("风扇和鲜花饼都退货", "风扇的扇叶转两圈就歇着，鲜花饼不想要了", "确认")
    assert [item.sku for action in listener.actions for item in action.items] == ["FAN-白色"]


@pytest.mark.parametrize(
    "reason",
    [
        "家里已经装了空调",
        "the green looks odd in my study",
        "我摔了一下，扇叶转两圈就歇着",
        "it isn't faulty, the blades just crawl round on the low setting",
    ],
)
def test_other_reasons_are_still_refused(listener, reason):
    listener.has("FAN-白色", days_ago=10)
    reply = listener.say("风扇我要退货", reason)
    assert reply.pending_action is None
    assert "7" in reply.answer


@pytest.mark.parametrize(("days_ago", "asked"), [(3, False), (10, True), (20, False)])
def test_it_is_asked_only_where_the_outcome_hangs_on_it(customer, monkeypatch, days_ago, asked):
    heard = []
    monkeypatch.setattr(FaultJudge, "sounds_faulty", lambda self, reason: heard.append(reason))
    customer.has("FAN-白色", days_ago=days_ago)
    customer.say("风扇我要退货", UNKNOWN_FAULTS[0])
    assert bool(heard) is asked


@pytest.mark.parametrize("reason", ["I no like them.", "I no like.", "me no want it", "I no need them."])
def test_a_learners_no_is_an_answer_to_why(listener, reason):
    listener.has("BOOTS-8")
    assert listener.say("I want to return the boots").awaiting == "reason"
    assert listener.say(reason).awaiting == "confirmation"


def test_a_hopeless_fault_is_a_reason_unless_the_customer_gives_up(listener):
    listener.has("FAN-白色")
    for reason in ("嗯，拿到手就坏了，没法用！", "The thing is, it turned up broken!"):
        assert listener.comes_back().say("风扇我要退货", reason).pending_action
    for giving_up in ("是坏了，不过算了，不退了", "it is cracked, but never mind"):
        assert listener.comes_back().say("风扇我要退货", giving_up).pending_action is None
