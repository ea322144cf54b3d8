import pytest

from memory.context import ContextOptions, Prompter
from memory.context.prompter import placeholders_for
from memory.customer.facts import NewFact, remember
from memory.errors import BadSetting
from memory.session.pins import Pin
from memory.session.sessions import Session
from memory.session.transcript import add_message
from memory.text.embeddings import NoEmbedder
from memory.text.tokens import TokenCounter
from tests.support.conversation import CLOCK, NOW, Conversation


def prompt_for(conversation, question):
    prompter = Prompter(conversation.database, NoEmbedder(), CLOCK, conversation.options, TokenCounter(), "Help.")
    return prompter.build(conversation.session, conversation.facts, question)


@pytest.mark.parametrize(
    ("history", "turns", "holders"),
    [
        ("window", 12, {"recent"}),
        ("summary", 5, {"summary"}),
        ("retrieval", 3, {"memories"}),
        ("hybrid", 5, {"summary", "memories"}),
    ],
)
def test_each_strategy_carries_an_early_remark_its_own_way(database, history, turns, holders):
    conversation = Conversation(database, options=ContextOptions(history=history))
    conversation.say("我家的猫叫汤圆").pin("order_id", "20240815A1003").chat(11)
    prompt = prompt_for(conversation, "我的猫叫什么")
    assert {part.name for part in prompt.report().parts if "汤圆" in part.text} == holders
    assert prompt.part("recent").kept == turns
    assert "20240815A1003" in prompt.text_of("pins")


def test_memories_come_from_this_customers_other_sessions_and_repeat_nothing(database):
    Conversation(database, "old").say("猫粮要无谷的")
    Conversation(database, "theirs", "u2").say("猫粮要鸡肉味的")
    prompt = prompt_for(Conversation(database).say("猫粮到了"), "猫粮要哪种")
    memories = prompt.text_of("memories")
    assert "2026-03-10 user: 猫粮要无谷的" in memories
    assert "鸡肉" not in memories
    assert "到了" not in memories


def test_a_long_memory_is_cut_to_what_the_question_is_about(database):
    Conversation(database, "old").say("说来话长。" * 200 + "猫粮要无谷的。" + "就这样吧。" * 200)
    memories = prompt_for(Conversation(database), "猫粮要哪种").part("memories")
    assert "…猫粮要无谷的。" in memories.text
    assert memories.tokens < 150


def test_an_earlier_long_message_is_shortened_and_its_end_is_still_found(database):
    earlier, latest = "说来话长。" * 80 + "猫粮要无谷的。", "还有一件事。" * 70
    conversation = Conversation(database).say(earlier).say(latest)
    prompt = prompt_for(conversation, "猫粮要哪种")
    assert latest in prompt.text_of("recent")
    assert "无谷" not in prompt.text_of("recent")
    assert "猫粮要无谷的" in prompt.text_of("memories")

    conversation.options = ContextOptions(history="summary")
    assert earlier in prompt_for(conversation, "猫粮要哪种").text_of("recent")


def test_a_detail_on_record_is_hidden_everywhere(database):
    address = "老槐树旁边的红房子"
    with database.connection() as conn:
        remember(conn, "u1", None, [NewFact(key="address", value=address, memory_type="profile", source="stated")], NOW)
    prompt = prompt_for(Conversation(database).say(f"寄到{address}").chat(5), f"{address}能送吗")
    assert not any(address in message.content for message in prompt.messages)
    assert "address: <address_1>" in prompt.text_of("profile")


def test_a_card_number_that_was_taken_for_an_unknown_order_is_still_hidden():
    pins = [Pin(kind="unknown_order_id", value=value) for value in ("4111111111111111", "KX-20931")]
    session = Session(id="s", user_id="lin", created_at=NOW, updated_at=NOW, pins=pins)
    assert placeholders_for(session).hide("4111111111111111 or KX-20931") == "<card_1> or KX-20931"


def test_staff_speak_on_the_assistants_side(database):
    conversation = Conversation(database).say("找人工", "请稍等。")
    with database.connection() as conn:
        add_message(conn, "s1", "staff", "kefu", "周五前补发。", NOW)
    assert prompt_for(conversation, "好").messages[2] == ("assistant", "请稍等。\n[staff] 周五前补发。")


@pytest.mark.parametrize("options", [{"history": "all"}, {"summary_every": 0}, {"top_k": -1}, {"window": 100}])
def test_bad_options_are_refused(options):
    with pytest.raises(BadSetting):
        Prompter(None, NoEmbedder(), CLOCK, ContextOptions(**options), TokenCounter(), "Help.")
