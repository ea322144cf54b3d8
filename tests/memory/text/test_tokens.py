import time

import pytest
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.errors import BadSetting
from memory.text.tokens import TokenCounter


def loaded(encoding):
    counter = TokenCounter(encoding)
    counter.load()
    return counter


@pytest.mark.parametrize(
    "text",
    [
        "你好，我想退掉昨天买的手机壳，颜色和图片差太多了。",
        "請問這個包裹什麼時候會送到？",
        "Hi, my parcel hasn't moved since Tuesday. Could you chase the courier?",
        "订单 20240815A1003，实付 ¥1,059.00，单号 SF1234567890123",
        "気に入りました 😀🎉 Спасибо",
        '{"topic": "refund", "order_id": null}\n\n',
    ],
)
def test_the_estimate_errs_high(text):
    exact = loaded("o200k_base").count(text)
    assert TokenCounter("estimate").count(text) >= exact


def test_the_estimate_serves_until_the_vocabulary_has_loaded():
    counter, text = TokenCounter("o200k_base"), "我想退掉昨天买的手机壳"
    assert counter.count(text) == TokenCounter("estimate").count(text)
    counter.start()
    while counter.name == "estimate":
        time.sleep(0.01)
    assert counter.count(text) == len(tiktoken.get_encoding("o200k_base").encode(text))


def test_a_failed_download_leaves_the_estimate(monkeypatch, caplog):
    def offline(_):
        raise ConnectionError

    monkeypatch.setattr(tiktoken, "get_encoding", offline)
    assert loaded("o200k_base").name == "estimate"
    assert "estimates" in caplog.text


def test_a_special_token_is_ordinary_text():
    assert loaded("o200k_base").count("<|endoftext|>") > 1


def test_an_unknown_encoding_is_refused():
    with pytest.raises(BadSetting, match="o200k_base"):
        TokenCounter("o200k")


@pytest.mark.parametrize("encoding", ["estimate", "o200k_base"])
@settings(derandomize=True, deadline=None)
@given(text=st.text(max_size=200), tokens=st.integers(0, 80))
def test_a_cut_fits_and_keeps_the_start(encoding, text, tokens):
    counter = loaded(encoding)
    cut = counter.cut(text, tokens)
    assert counter.count(cut) <= tokens
    assert cut == text if counter.count(text) <= tokens else text.startswith(cut.removesuffix("…"))
