"""Whatever the provider does, a turn gets None in time and can say why."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory.context import ContextOptions
from memory.errors import BadSetting, ModelFault
from nodes.language.grounding import ModelReading
from tests.support.scripted_model import OVERFLOWS, Reply, ScriptedModel

POLICY = [("签收后 7 天内可以退货。", True)]


def answer(turn):
    given = turn.answer("能退吗", POLICY)
    return given and given.text


def understand(turn):
    return turn.understand("能退吗", [], ModelReading)


def fallbacks(turn):
    return [call.fallback for call in turn.calls]


@pytest.mark.parametrize("ask", [answer, understand])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=429), "rate_limited"),
        (Reply(status=500), "server_error"),
        (Reply(status=401), "unauthorised"),
        (Reply(status=400), "rejected"),
        (Reply("可以退的，请放心好了", broken=True), "unreachable"),
        (Reply(raw=b"<html>Bad gateway</html>"), "broken_reply"),
        (Reply('{"commands": [{"do": "st', finish_reason="length"), "cut_off"),
        (Reply("可以退", finish_reason="insufficient_system_resource"), "cut_off"),
        (Reply("可以退", finish_reason="content_filter"), "cut_off"),
        (Reply("啊" * 7000), "cut_off"),
        (Reply(""), "invalid"),
    ],
)
def test_a_fault_is_not_retried(new_turn, scripted_model, ask, reply, cause):
    scripted_model.default = reply
    turn = new_turn()
    assert ask(turn) is None
    assert fallbacks(turn) == [cause]
    assert len(scripted_model.requests) == 1


@pytest.mark.parametrize(("first", "second"), [(answer, understand), (understand, answer)])
@pytest.mark.parametrize("reply", [Reply(hang=True), Reply(trickle=True)])
def test_one_deadline_covers_the_turn(new_turn, scripted_model, reply, first, second):
    scripted_model.default = reply
    turn = new_turn(timeout=0.2)
    assert (first(turn), second(turn)) == (None, None)
    assert fallbacks(turn) == ["timeout", "timeout"]
    assert len(scripted_model.requests) <= 1
    assert turn.calls[1].tokens == 0


def test_a_server_that_is_down(new_turn):
    with ScriptedModel() as stopped:
        pass
    turn = new_turn(base_url=stopped.url)
    assert answer(turn) is None
    assert fallbacks(turn) == ["unreachable"]


@pytest.mark.parametrize("provider", OVERFLOWS)
def test_an_overflow_shrinks_the_prompt_and_keeps_the_pins(new_turn, conversation, scripted_model, provider):
    conversation.pin("order_id", "20240815A1003")
    for _ in range(4):
        conversation.say("这件事说来话长。" * 30)
    scripted_model.script(OVERFLOWS[provider], "可以退。")
    turn = new_turn()
    assert answer(turn) == "可以退。"
    assert fallbacks(turn) == ["overflow", None]
    assert turn.calls[1].prompt.total <= turn.calls[0].prompt.total / 2
    assert "20240815A1003" in scripted_model.requests[1].text


def test_a_turn_never_makes_a_third_request(new_turn, scripted_model):
    scripted_model.default = OVERFLOWS["openai"]
    turn = new_turn()
    assert (understand(turn), answer(turn)) == (None, None)
    assert fallbacks(turn) == ["overflow", "overflow", "call_limit"]
    assert len(scripted_model.requests) == 2


def test_past_the_cap_a_turn_does_not_wait(make_assistant, new_turn, scripted_model):
    scripted_model.script(Reply(hang=True))
    scripted_model.default = "可以退。"
    assistant = make_assistant(max_concurrent=1)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(answer, new_turn(assistant))
        while not scripted_model.requests:
            time.sleep(0.01)
        crowded = new_turn(assistant)
        assert answer(crowded) is None
        assert fallbacks(crowded) == ["busy"]
        assistant.close()
        assert waiting.result() is None


def test_a_fault_frees_its_place(make_assistant, new_turn, scripted_model):
    scripted_model.script(Reply(status=500), "90 天内都行。再见。", "可以退。")
    assistant = make_assistant(max_concurrent=1)
    assert [answer(new_turn(assistant)) for _ in range(3)] == [None, None, "可以退。"]


def test_more_calls_than_database_connections_wait_together(make_assistant, new_turn, conversation, scripted_model):
    def once_all_have_arrived(_):
        while len(scripted_model.requests) < 40 and not scripted_model.stopped.wait(0.01):
            pass
        return "可以退。"

    conversation.say("在吗")
    scripted_model.default = once_all_have_arrived
    assistant = make_assistant()
    with ThreadPoolExecutor(40) as pool:
        assert set(pool.map(answer, [new_turn(assistant) for _ in range(40)])) == {"可以退。"}


def test_each_call_is_logged_without_the_customers_words(new_turn, scripted_model, caplog):
    scripted_model.script(Reply(status=400, error={"message": "Bad input: 林夏"}))
    with caplog.at_level(logging.INFO, "changke.model"):
        new_turn().answer("我是林夏" + "啊" * 7000, [])
    (record,) = (record for record in caplog.records if record.name == "changke.model")
    assert (record.session, record.customer, record.message_count) == ("s1", "u1", 2)
    assert (record.trimmed, record.fallback) == (["question"], "rejected")
    assert "林夏" not in str(vars(record))


def test_the_check_tries_both_models_and_names_a_fault(make_assistant, scripted_model):
    scripted_model.default = {"ok": True}
    assistant = make_assistant(summary_model="cheap", api_key="sk-secret")
    assert "cheap answered" in assistant.check()
    scripted_model.script(Reply(status=401, error={"message": "Incorrect key sk-secret"}))
    with pytest.raises(ModelFault, match=r"chat failed .*unauthorised.*Incorrect key \*\*\*"):
        assistant.check()


def test_a_window_too_small_is_refused_at_start(make_assistant):
    with pytest.raises(BadSetting, match="at least"):
        make_assistant(ContextOptions(window=200), model=None)


@pytest.mark.parametrize(("text", "named"), [("anser = 'x'", "anser"), ("answer = 3", "answer"), ("= =", "read")])
def test_a_wrong_prompts_file_is_refused_at_start(make_assistant, tmp_path, text, named):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(BadSetting, match=named):
        make_assistant(prompts_file=tmp_path / "p.toml")
