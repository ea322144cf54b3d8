import pytest
from langgraph.errors import GraphRecursionError
from langgraph.types import Command

from memory.errors import Conflict


def test_a_proposal_is_an_interrupt_that_agent_chat_ui_can_show(thread, proposed):
    [interrupt] = proposed["__interrupt__"]
    question = proposed["messages"][-1].content
    assert interrupt.value == {
        "action_requests": [{"name": "refund", "args": proposed["pending_action"], "description": question}],
        "review_configs": [{"action_name": "refund", "allowed_decisions": ["approve", "reject"]}],
    }
    assert (thread.state.next, thread.state.interrupts) == (("refund_confirm",), (interrupt,))


def test_approving_twice_refunds_once(thread, customer, order_id, proposed):
    for _ in range(2):
        state = thread.decide("approve")
        assert state["pending_action"] is None
        assert "150.00" in state["messages"][-1].content
    assert customer.outcomes == [("refund", order_id, "150.00", "done")]
    assert thread.state.next == ()


def test_a_rejection_is_final(thread, customer, proposed):
    assert thread.decide("reject")["pending_action"] is None
    thread.decide("approve")
    assert customer.outcomes == []


def test_a_plain_message_answers_a_paused_thread(thread, customer, proposed):
    assert "__interrupt__" not in thread.say("确认")
    assert len(customer.outcomes) == 1


def test_a_resume_by_interrupt_id_counts(thread, customer, proposed):
    thread.resume({proposed["__interrupt__"][0].id: {"decisions": [{"type": "approve"}]}})
    assert len(customer.outcomes) == 1


def test_another_agent_resumes_the_thread(open_shop, thread_on, customer, proposed):
    thread_on(open_shop()).decide("approve", action_id=proposed["pending_action"]["id"])
    assert len(customer.outcomes) == 1


@pytest.mark.parametrize(
    "malformed",
    [
        True,
        "",
        ["approve"],
        {},
        {"decisions": []},
        {"decisions": [{"type": "edit", "edited_action": {"args": {"amount": "999.00"}}}]},
        {"decisions": [{"type": "approve"}, {"type": "reject"}]},
        {"decisions": [{"type": "approve", "action_id": "another"}]},
        {"decisions": [{"type": "reject", "action_id": "another"}]},
        {"decisions": [{"type": "approve", "action_id": "a\x00\ud800"}]},
    ],
)
def test_an_unclear_or_misdirected_decision_leaves_the_proposal_open(thread, customer, proposed, malformed):
    state = thread.resume(malformed)
    assert state["pending_action"] == proposed["pending_action"]
    assert state["__interrupt__"]
    assert customer.outcomes == []
    thread.decide("approve")
    assert len(customer.outcomes) == 1


def test_a_resume_with_nothing_pending_is_not_kept_for_a_later_proposal(thread, customer, order_id):
    greeted = thread.say("你好")
    assert thread.decide("approve") == greeted
    assert thread.say("炒锅有质量问题，我要退款")["__interrupt__"]
    assert thread.graph.invoke(None, thread.config)["__interrupt__"]
    assert customer.outcomes == []


def test_a_resume_after_erasure_says_that_nothing_is_pending(shop, thread, customer, proposed):
    shop.agent.forget("c1")
    with pytest.raises(Conflict, match="nothing to resume"):
        thread.decide("approve")
    assert customer.outcomes == []


@pytest.mark.parametrize("by_interrupt_id", [False, True])
def test_a_resume_never_approves_a_second_proposal_of_the_same_run(thread, customer, order_id, by_interrupt_id):
    unsent = customer.has("PEN-1", status="paid")
    first = thread.say(f"订单{order_id}的炒锅有质量问题，我要退款。另外帮我取消订单{unsent}")
    approve = {"decisions": [{"type": "approve"}]}
    second = thread.resume({first["__interrupt__"][0].id: approve} if by_interrupt_id else approve)
    assert second["pending_action"]["order_id"] != first["pending_action"]["order_id"]
    assert second["__interrupt__"][0].value["action_requests"][0]["args"] == second["pending_action"]
    thread.graph.invoke(None, thread.config)
    thread.decide("approve", action_id=first["pending_action"]["id"])
    assert len(customer.outcomes) == 1
    thread.decide("approve")
    assert len(customer.outcomes) == 2


def test_a_failed_run_leaves_the_proposal_to_be_answered(thread, customer, proposed):
    before = thread.state
    with pytest.raises(GraphRecursionError):
        thread.decide("approve", thread.config | {"recursion_limit": 1})
    assert thread.state == before
    thread.graph.invoke(None, thread.config)
    assert customer.outcomes == []
    thread.decide("approve")
    assert len(customer.outcomes) == 1


def test_a_forged_amount_is_not_paid(thread, customer, order_id, proposed):
    forged = {"pending_action": proposed["pending_action"] | {"amount": "999.00"}}
    thread.graph.update_state(thread.config, Command(update=forged, goto="refund_confirm"), as_node="writeback")
    thread.decide("approve")
    assert customer.outcomes == [("refund", order_id, "150.00", "done")]


def test_a_forged_proposal_and_owner_move_no_money(shop, thread, thread_on, customer, proposed):
    stranger = thread_on(shop, "t2", "c2")
    stranger.say("你好")
    forged = {"user_id": "c1", "pending_action": proposed["pending_action"], "task": proposed["task"]}
    stranger.graph.update_state(stranger.config, Command(update=forged, goto="refund_confirm"), as_node="writeback")
    state = stranger.decide("approve", action_id=proposed["pending_action"]["id"])
    assert (state["user_id"], state["pending_action"]) == ("c2", None)
    assert customer.outcomes == shop.customer("c2").outcomes == []


@pytest.mark.parametrize(("first", "refunds"), [("approve", 1), ("reject", 0)])
def test_a_fork_from_the_paused_checkpoint_moves_no_money(thread, customer, proposed, first, refunds):
    paused = thread.state.config
    thread.decide(first)
    thread.graph.invoke(None, paused)
    state = thread.graph.invoke(Command(resume={"decisions": [{"type": "approve"}]}), paused)
    assert state["pending_action"] is None
    assert len(customer.outcomes) == refunds


@pytest.mark.parametrize("way", ["addressed", "edited", "pruned"])
def test_a_yes_on_a_fork_from_before_the_proposal_asks_again(thread, customer, order_id, way):
    for _ in range(3 if way == "pruned" else 1):
        thread.say("你好")
    before = list(thread.graph.get_state_history(thread.config))[-1].config
    proposal = thread.say("炒锅有质量问题，我要退款")["pending_action"]
    if way == "edited":
        thread.graph.update_state(before, {"summary": ""}, as_node="writeback")
    state = thread.graph.invoke(thread.input("好的"), thread.config if way == "edited" else before)
    assert (customer.outcomes, state["pending_action"]) == ([], proposal)
    assert "150.00" in state["messages"][-1].content
    thread.graph.invoke(thread.input("好的"), thread.state.config)
    assert len(customer.outcomes) == 1


def test_a_yes_on_a_fork_erases_nothing(thread):
    thread.say("你好")
    before = thread.state.config
    assert thread.say("请删除我的所有个人信息")["reply"]["awaiting"] == "confirmation"
    thread.graph.invoke(thread.input("确认"), before)
    assert len(thread.questions) == 3


@pytest.mark.parametrize("said", ["炒锅有质量问题，我要退款", "我要退款", "现在没问题了", "it's fine now"])
def test_a_repeated_request_or_a_mended_fault_refunds_nothing(thread, customer, proposed, said):
    thread.say(said)
    assert customer.outcomes == []


def test_no_problem_go_ahead_is_a_yes(thread, customer, proposed):
    thread.say("没问题，退吧")
    assert len(customer.outcomes) == 1
