import pytest

from nodes.language.detect import language_of


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (
            "zh",
            ["好", "請問運費", "我的order什么时候ship", "iPhone 15 Pro Max 手机壳", "wo yao tui huo", "kuaidi daonale"],
        ),
        (
            "en",
            [
                "hello",
                "Where is my 保温杯?",
                "Is “我的世界” in stock",
                "send it to 上海市静安区愚园路8号 please",
                "he made me wait",
            ],
        ),
        (
            None,
            [
                "",
                "ok",
                "XL",
                "20250311B2047",
                "１２３",
                "👍",
                "https://example.com/a/b",
                "lin@example.com",
                "iPhone 15 Pro",
            ],
        ),
    ],
)
def test_language_is_that_of_the_sentence_around_the_names(expected, texts):
    assert {text: language_of(text) for text in texts} == dict.fromkeys(texts, expected)
