import pytest

from memory.context import ContextOptions, extract_summary, summary_due
from memory.context.summary import LOOK_UPS, SMALL_TALK
from memory.session.transcript import Message
from memory.text.tokens import TokenCounter
from nodes.language.topics import Topic
from tests.support.conversation import NOW

OPTIONS, COUNTER = ContextOptions(), TokenCounter()


def summary_of(*turns, previous=""):
    messages = [
        Message(id=0, public_id="", session_id="s", turn=number, role=role, text=text, topic=about, at=NOW)
        for number, (topic, words, reply) in enumerate(turns)
        for role, text, about in (("user", words, topic), ("assistant", reply, None))
    ]
    return extract_summary(previous, messages, OPTIONS, COUNTER)


def test_it_is_due_every_fifth_turn_and_leaves_the_last_three_whole():
    through, renewals = 0, {}
    for turns in range(16):
        if due := summary_due(turns, through, OPTIONS):
            renewals[turns] = through = due
    assert renewals == {5: 2, 10: 7, 15: 12}


def test_a_missed_renewal_is_caught_up():
    assert summary_due(12, 2, OPTIONS) == 7


@pytest.mark.parametrize("history", ["window", "retrieval"])
def test_other_strategies_never_summarise(history):
    assert summary_due(50, 0, ContextOptions(history=history)) is None


def test_small_talk_goes_and_what_was_agreed_stays():
    summary = summary_of(
        ("small_talk", "今天真热", "注意防暑。"),
        ("refund", "台灯不亮，要退", "可以退 89.00 元，确认吗？"),
        ("acknowledge", "好", "已提交，退款 89.00 元。"),
        ("acknowledge", "嗯", "还有别的需要吗？"),
    )
    assert summary.splitlines() == [
        "- [refund] 台灯不亮，要退 → 可以退 89.00 元，确认吗？",
        "- [acknowledge] 好 → 已提交，退款 89.00 元。",
    ]


def test_personal_details_are_masked():
    summary = summary_of(("statement", "电话13912345678，住在杭州市西湖区文三路88号2幢301室", "记下了"))
    assert "139****5678" in summary
    assert "文三路" not in summary


def test_a_full_summary_drops_look_ups_first_and_a_models_paragraph_last():
    summary = summary_of(("complaint", "客服态度很差", "很抱歉。"), previous="顾客在等台灯的退款。")
    for number in range(60):
        summary = summary_of(("policy", f"第{number}个问题，运费怎么算", "满额包邮。"), previous=summary)
        assert COUNTER.count(summary) <= OPTIONS.summary_tokens
    assert summary.startswith("顾客在等台灯的退款。\n- [complaint] 客服态度很差")
    assert "第59个" in summary
    assert "第0个" not in summary


def test_its_topic_names_are_real():
    assert set(Topic) >= SMALL_TALK | LOOK_UPS
