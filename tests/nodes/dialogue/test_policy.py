"""The policy, on commands alone: no database, no reader and no words."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.business.actions import Action
from memory.business.records import Item, Order
from nodes.dialogue.commands import Agree, Ask, Chat, Drop, Fill, Handoff, Resume, Start, Unclear
from nodes.dialogue.policy import decide
from nodes.dialogue.records import Asked, Dialogue, Matter
from nodes.dialogue.scene import Arrival, Scene, Skill
from nodes.dialogue.slots import Grievance, Pick, Slots

NOW = datetime(2026, 3, 2, tzinfo=UTC)
FAULT = Grievance(text="r", faulty=True)


def order(order_id, status, *skus):
    return Order(order_id=order_id, status=status, items=[Item(sku=s, title=s, quantity=3, price=9) for s in skus])


def in_state(status):
    return lambda matter, order, scene: order.status == status


GOODS = ("order", "items", "reason")
BASE = Scene(
    now=NOW,
    orders=(order("A", "delivered", "x", "y"), order("B", "paid", "z"), order("C", "delivered", "w")),
    tasks={
        "refund": Skill(name="refund", slots=GOODS, suits=in_state("delivered")),
        "exchange": Skill(name="exchange", slots=(*GOODS, "variant"), suits=in_state("delivered")),
        "cancel": Skill(name="cancel", slots=GOODS, suits=in_state("paid")),
        "repair": Skill(name="repair", slots=GOODS),
    },
    questions={"policy": Skill(name="policy")},
)


def task(topic="refund", **slots):
    return Matter(topic=topic, started_at=NOW, **{"order_id": "A", "picks": [Pick(line="x")]} | slots)


def asking(awaiting, *tasks, **asked):
    return replace(BASE, dialogue=Dialogue(tasks=tasks or [task()], asked=Asked(awaiting=awaiting, **asked)))


def proposing(**asked):
    proposal = Action(
        id="p", kind="refund", order_id="A", user_id="u", session_id="s", status="proposed", amount=9, currency="CNY",
        created_at=NOW, updated_at=NOW,
    )  # fmt: skip
    scene = asking("confirmation", task(reason=FAULT, action_id="p"), **{"proposal_id": "p"} | asked)
    return replace(scene, proposal=proposal, actions=(proposal,))


def queue(dialogue):
    return [(matter.topic, matter.order_id, matter.lines) for matter in dialogue.tasks]


@pytest.mark.parametrize(("name", "order_id"), [("cancel", "B"), ("refund", None)])
def test_only_the_one_order_that_suits_is_filled_in(name, order_id):
    dialogue, plan = decide(BASE, [Start(task=name)])
    assert (queue(dialogue), plan.advance) == ([(name, order_id, [])], True)


def test_goods_that_were_never_bought_do_not_become_the_only_order():
    dialogue, _ = decide(BASE, [Start(task="cancel", slots=Slots(not_found="description"))])
    assert dialogue.task.order_id is None


def test_a_yes_settles_the_proposal_that_was_shown():
    assert decide(proposing(), [Agree()])[1].settle


@pytest.mark.parametrize(
    "scene",
    [
        replace(proposing(), arrival=Arrival(crossed=True)),
        replace(proposing(), arrival=Arrival(forked=True)),
        replace(proposing(), arrival=Arrival(interrupted=True)),
        replace(proposing(), arrival=Arrival(action_id="another", names_action=True)),
        proposing(proposal_id=None),
    ],
)
def test_a_yes_that_may_be_for_something_else_asks_again(scene):
    _, plan = decide(scene, [Agree()])
    assert (plan.settle, plan.advance) == (False, True)


def test_after_a_digression_only_a_firm_yes_counts():
    assert [decide(proposing(in_passing=True), [Agree(firm=firm)])[1].settle for firm in (False, True)] == [False, True]


def test_a_yes_with_a_question_gets_the_answer_and_the_question_again():
    _, plan = decide(proposing(), [Agree(), Ask(about="policy")])
    assert (plan.settle, [question.topic for question in plan.questions], plan.reminds) == (False, ["policy"], True)


@pytest.mark.parametrize(("mode", "lines"), [("replace", ["y"]), ("add", ["x", "y"])])
def test_a_correction_changes_one_part_and_keeps_the_rest(mode, lines):
    dialogue, plan = decide(proposing(), [Fill(slots=Slots(picks=[Pick(line="y")]), mode=mode)])
    assert (dialogue.task.lines, dialogue.task.reason, plan.settle) == (lines, FAULT, False)


def test_another_order_does_not_keep_the_first_ones_goods():
    assert queue(decide(proposing(), [Fill(slots=Slots(order_id="C"))])[0]) == [("refund", "C", [])]


def test_another_remedy_keeps_the_goods_and_the_reason_and_closes_the_proposal():
    dialogue, plan = decide(proposing(), [Start(task="exchange")])
    assert (queue(dialogue), dialogue.task.reason, plan.close_proposal) == ([("exchange", "A", ["x"])], FAULT, "lapsed")


@pytest.mark.parametrize(
    ("when", "topics"), [("now", ["cancel"]), ("first", ["cancel", "refund"]), ("after", ["refund", "cancel"])]
)
def test_where_a_second_request_goes(when, topics):
    dialogue, _ = decide(asking("reason"), [Start(task="cancel", slots=Slots(order_id="B"), when=when)])
    assert [matter.topic for matter in dialogue.tasks] == topics


def test_two_requests_are_taken_in_their_order():
    dialogue, _ = decide(BASE, [Start(task="cancel"), Start(task="refund", slots=Slots(order_id="C"))])
    assert queue(dialogue) == [("cancel", "B", []), ("refund", "C", [])]


def test_a_condition_is_only_priced():
    dialogue, plan = decide(BASE, [Start(task="cancel", when="if")])
    assert (dialogue.tasks, [matter.topic for matter in plan.estimates], plan.advance) == ([], ["cancel"], False)


def test_a_no_drops_only_the_task_under_way():
    dialogue, plan = decide(asking("reason", task(), task("cancel", order_id="B", picks=[])), [Drop()])
    assert (queue(dialogue), plan.close_proposal, plan.advance) == ([("cancel", "B", [])], "declined", True)


def test_an_unclear_message_fills_nothing_and_three_go_to_staff():
    scene, handoffs = asking("reason"), []
    for _ in range(3):
        dialogue, plan = decide(scene, [Unclear(words="w")])
        scene = replace(scene, dialogue=dialogue)
        handoffs.append(plan.handoff)
    assert (dialogue.task.reason, handoffs) == (None, [None, None, "stalled"])


def test_a_question_that_nothing_answers_is_unclear():
    assert [question.topic for question in decide(BASE, [Ask(about="weather")])[1].questions] == ["unclear"]


def test_waiting_is_no_stall():
    assert decide(asking("reason"), [Chat(kind="wait")])[0].task.stalls == 0


def test_a_yes_takes_an_offer_and_a_no_does_not():
    scene = replace(BASE, dialogue=Dialogue(asked=Asked(awaiting="confirmation", offered=task("repair"))))
    assert [queue(decide(scene, [command])[0]) for command in (Agree(), Drop())] == [[("repair", "A", ["x"])], []]


def test_a_task_is_taken_up_from_an_earlier_session():
    dialogue, _ = decide(replace(BASE, earlier=[Dialogue(unfinished=task(reason=FAULT))]), [Resume()])
    assert (queue(dialogue), dialogue.task.reason) == ([("refund", "A", ["x"])], FAULT)


def test_a_call_for_staff_outranks_the_rest_and_staff_silence_the_agent():
    dialogue, plan = decide(BASE, [Start(task="cancel"), Handoff(cause="hazard")])
    assert (dialogue.tasks, plan.handoff) == ([], "hazard")
    assert decide(replace(proposing(), is_held=True), [Agree()])[1].model_dump(exclude_defaults=True).keys() == {
        "topic",
        "silent",
    }


SLOTS = st.builds(Slots, order_id=st.sampled_from([None, "A", "B", "C"]), reason=st.sampled_from([None, FAULT]))
NO_YES = st.one_of(
    st.builds(
        Start,
        task=st.sampled_from(list(BASE.tasks)),
        slots=SLOTS,
        when=st.sampled_from(["now", "first", "after", "if"]),
    ),
    st.builds(Fill, slots=SLOTS),
    st.sampled_from([Ask(about="policy"), Drop(), Resume(), Chat(kind="acknowledge"), Unclear()]),
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(NO_YES, min_size=1, max_size=4), st.booleans())
def test_nothing_but_a_yes_on_its_own_settles_and_the_scene_is_left_as_it_was(commands, with_a_yes):
    scene = proposing()
    before = scene.dialogue.model_copy(deep=True)
    assert not decide(scene, [*([Agree()] if with_a_yes else []), *commands])[1].settle
    assert scene.dialogue == before
