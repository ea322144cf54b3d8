"""Finding conversations, and counting them honestly."""

from urllib.parse import quote

import pytest

from memory.customer import directory
from memory.db.database import connect


def found(api, query="", path="/conversations", **more):
    response = api.get(path, params={"q": query} | more)
    assert response.status_code == 200, response.text
    return [entry["user_id"] for entry in response.json()]


def test_only_what_was_resolved_counts_as_resolved(api):
    talks = {
        "resolved": [
            ["运费怎么算？", "谢谢"],
            ["炒锅不想要了，退款", "确认"],
            ["我有哪些订单", "稍等一下"],
            ["推荐一款风扇"],
        ],
        "staff": [["运费怎么算？", "转人工"], ["电视不想要了，退款", "确认"], ["炒锅帮我开张发票", "样板商贸有限公司"]],
        "unresolved": [
            ["你好", "谢谢"],
            ["你们的会员积分政策是什么？", "运费怎么算？", "谢谢"],
            ["运费怎么算？", "炒锅不想要了，退款"],
            ["鲜花饼不想要了，退款", "再见"],
        ],
    }
    for outcome, conversations in talks.items():
        for number, messages in enumerate(conversations):
            customer = api.shop.customer(f"{outcome} {number}")
            for sku in ("PAN-1", "TV-1", "CAKE-1"):
                customer.has(sku)
            customer.say(*messages)
    history = {"started_at": api.shop.clock().isoformat(), "messages": [{"role": "user", "text": "以前的事"}]}
    api.call("POST", "/users/imported/conversations", history)

    for outcome, conversations in talks.items():
        assert sorted(found(api, outcome=outcome, days=7)) == [f"{outcome} {n}" for n in range(len(conversations))]
    overview = api.read("/overview")
    assert overview["outcomes"] == {outcome: len(conversations) for outcome, conversations in talks.items()}
    assert round(overview["settled_without_staff"], 2) == 0.36
    assert (len(found(api, days=7)), len(found(api))) == (overview["conversations"], 12)

    session_id = api.read("/conversations?outcome=resolved")[0]["session_id"]
    api.call("POST", f"/sessions/{session_id}/rating", {"rating": 1})
    assert [(entry["session_id"], entry["outcome"]) for entry in api.read("/conversations?rated=true")] == [
        (session_id, "unresolved")
    ]


@pytest.mark.parametrize("few", [1, directory.FEW_MATCHES], ids=["common words", "rare words"])
def test_conversations_are_found_by_words_name_and_order_until_they_are_erased(api, urls, monkeypatch, few):
    monkeypatch.setattr(directory, "FEW_MATCHES", few)
    mei, emma = api.shop.customer("c1"), api.shop.customer("c2")
    order_id = mei.has("PAN-1", recipient="周小梅")
    silent = api.shop.customer("never wrote").has("PEN-1")
    mei.say("你好", "我的炒锅到哪了，回我13912345678", "你们的会员积分政策是什么？")
    emma.say("My name is Emma Stone", "Are the tents waterproof?")

    for query in ("炒锅", "积分 炒锅", order_id, order_id.lower(), "小梅", "c1"):
        assert found(api, query) == ["c1"], query
    for query in ("TENT", "stone", "Emma Stone"):
        assert found(api, query) == ["c2"], query
    for query in ("锅炒", "炒锅 tent", "nobody", "%", "'; --", ".", "\0x"):
        assert found(api, query) == found(api, query, "/customers") == [], query
    assert found(api, silent, "/customers") == found(api, "never wrote", "/customers") == ["never wrote"]
    assert (found(api), found(api, limit=1, offset=1)) == (["c2", "c1"], ["c1"])
    [entry] = api.read(f"/conversations?q={quote('炒锅')}")
    assert "炒锅" in entry["opening"] and "13912345678" not in entry["opening"]
    assert api.get("/conversations", params={"q": "x" * 201}).status_code == 422
    assert "search" in api.get("/audit").text and "炒锅" not in api.get("/audit").text

    emma.say("What about the zeppelin?")
    assert found(api, "zeppelin") == ["c2"]
    for user_id in ("c1", "c2"):
        api.call("DELETE", f"/users/{user_id}/memory")
    directory.list_words(api.shop.database)
    assert [found(api, query) for query in ("", "炒锅", "小梅", "emma")] == [[]] * 4
    assert api.read("/unanswered")["groups"] == []
    with connect(urls.admin) as conn:
        assert conn.execute("SELECT FROM conversation_words").rowcount == 0
