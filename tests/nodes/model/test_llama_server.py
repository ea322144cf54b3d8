"""The protocol against a real server. The model is too weak for its answers to be judged."""

import pytest

from nodes.language.grounding import ModelReading

pytestmark = pytest.mark.llama


@pytest.fixture
def llama_url(tmp_path):
    from tests.support.llama import convert, llama_server

    convert(tmp_path / "model.gguf")
    with llama_server(tmp_path / "model.gguf", context=1024) as url:
        yield url
    (tmp_path / "model.gguf").unlink()


def test_a_real_server_reads_answers_and_overflows(llama_url, make_assistant, conversation, tmp_path):
    prompts = tmp_path / "prompts.toml"
    prompts.write_text('answer = "Answer the question in one sentence."')
    assistant = make_assistant(prompts_file=prompts, base_url=llama_url, structured_output="json_schema", timeout=120)

    def new_turn():
        return assistant.for_turn(conversation.session, [], "en")

    assert "answered" in assistant.check()

    # So weak a model writes nonsense, but the server must take the schema and the turn must survive the reply.
    turn = new_turn()
    turn.understand("Where is my parcel?", [], ModelReading)
    assert turn.calls[0].fallback in (None, "invalid", "cut_off")

    passages = [("The mug is made of stoneware.", True)]
    assert "stoneware" in new_turn().answer("What is the mug made of?", passages).text

    # Our window is 4,000 tokens, and the server's is not.
    for _ in range(4):
        conversation.say("It has been raining here all week long. " * 30, "I hope it clears up.", "small_talk")
    turn = new_turn()
    turn.answer("What is the mug made of?", passages)
    first, second = turn.calls
    assert first.fallback == "overflow"
    assert second.fallback in (None, "ungrounded", "invalid")
