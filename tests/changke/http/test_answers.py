QUESTION, ANSWER = "你们的会员积分政策是什么？", "<b>每十元</b>积一分。"


def test_an_unanswered_question_is_taught_edited_and_removed(api):
    mei, lin = api.as_staff("mei"), api.as_staff("lin")
    asked = [QUESTION, "请问你们的会员积分政策是什么", "会员积分有什么规则？回我13912345678", "你们的批发政策是什么？"]
    for number, question in enumerate(asked):
        api.shop.customer(f"c{number}").say(question)
    page = mei.read("/unanswered?limit=1")
    [group] = page["groups"]
    assert (page["total"], group["count"], group["customers"]) == (2, 3, 3)
    assert "积分" in group["question"] and "13912345678" not in str(group)

    body = {"question": QUESTION, "answer": ANSWER}
    taught = mei.call("POST", "/answers", body)
    path = f"/answers/{taught['id']}"
    assert mei.call("POST", "/answers", body) == taught
    assert lin.post("/answers", json=body | {"answer": "没有积分。"}).status_code == 409
    assert [group["question"] for group in mei.read("/unanswered")["groups"]] == asked[-1:]
    api.call("DELETE", "/users/c3/memory")
    assert mei.read("/unanswered") == {"total": 0, "groups": []}

    # A document of the same name as their source comes and goes, and leaves taught answers alone.
    assert api.put("/knowledge/staff", content="# 值班\n周一至周五。").status_code == 200
    api.call("DELETE", "/knowledge/staff")
    assert api.shop.customer("next").say("会员积分有什么规则？").answer == ANSWER

    lin.call("PUT", path, body | {"answer": "每五元积一分。"})
    assert api.shop.customer("later").say(QUESTION).answer == "每五元积一分。"
    assert [(answer["id"], answer["author"]) for answer in mei.read("/answers")] == [(taught["id"], "lin")]
    assert [mei.delete(path).status_code for _ in range(2)] == [200, 404]
    assert mei.read("/unanswered")["groups"][0]["count"] == 3
    events = [entry["event"] for entry in api.read("/audit") if entry["ids"].get("answer_id") == taught["id"]]
    assert events == ["remove_answer", "edit_answer", "teach_answer"]

    for bad in ({"question": " "}, {"question": "？"}, {"question": "长" * 301}, {"answer": 5}):
        assert mei.post("/answers", json=body | bad).status_code in (413, 422)
    assert (mei.put("/answers/x", json=body).status_code, mei.read("/answers")) == (404, [])
