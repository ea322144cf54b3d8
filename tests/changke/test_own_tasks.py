"""A task of one's own, from the customer's words to `run`, with no model and with one."""

import enum
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model, field_validator, model_validator

from changke import BadSetting, Refused, Task
from changke.background import send_next_action
from changke.postgres.folders import cache_folder
from changke.tasks import task_kind
from memory.business.audit import audit_trail
from memory.business.outbox import ATTEMPTS_BEFORE_STAFF
from memory.business.policy import load_policy
from memory.text.embeddings import NoEmbedder
from nodes.answers import ANSWERS
from nodes.dialogue.scene import Scene
from nodes.language.own_tasks.fields import read_fields
from nodes.language.reader import Reader
from nodes.tasks import built_in_tasks


class Pause(BaseModel):
    plan: Literal["tea", "coffee"] = Field(description="which plan to pause")
    weeks: int = Field(ge=1, le=12, description="for how many weeks")


class Room(enum.Enum):
    GARDEN = "garden"
    ROOF = "roof_garden"


class Tasting(BaseModel):
    day: date
    guests: int = Field(gt=0, alias="partySize")
    snacks: bool
    note: str
    room: Room = Room.GARDEN
    budget: Decimal | None = Field(default=None, description="in dollars")

    @field_validator("note")
    @classmethod
    def _is_accepted(cls, note):
        if note == "boom":
            raise ConnectionError
        return note

    @model_validator(mode="after")
    def _fits(self):
        if self.room is Room.ROOF and self.guests > 4:
            raise ValueError("The roof seats four.")
        return self


PAUSE = Task(
    name="pause_plan",
    description="Pause a subscription",
    slots=Pause,
    run=lambda slots, call: "Paused.",
    examples=["pause my subscription", "暂停我的订阅"],
)
TASTING = replace(PAUSE, name="tasting", description="Book a tasting", slots=Tasting, examples=["预约品鉴会"])
WHOLE = "pause my tea subscription for 2 weeks"


@pytest.fixture
def runs():
    return []


@pytest.fixture
def open_customer(open_shop, runs):
    def record(slots, call):
        runs.append((slots, call))
        return "All {done}."

    def open_one(run=record, user_id="c1", **settings):
        return open_shop(tasks=[replace(PAUSE, run=run), replace(TASTING, run=run)], **settings).customer(user_id)

    return open_one


@pytest.fixture
def customer(open_customer):
    return open_customer()


def test_it_asks_corrects_digresses_proposes_and_runs_once(customer, runs):
    reply = customer.say("pause subscription")
    assert "which plan to pause" in reply.answer
    assert (reply.awaiting, [choice.message for choice in reply.choices]) == ("detail", ["tea", "coffee"])
    reply = customer.say("the coffee one", "twenty weeks")
    assert (reply.awaiting, "at most 12" in reply.answer) == ("detail", True)
    assert "plan: coffee; weeks: 2" in customer.say("two").answer
    reply = customer.say("make it 3 weeks", "not coffee, tea", "what is the shipping fee?")
    proposal = reply.pending_action
    assert (proposal["kind"], proposal["order_id"]) == ("pause_plan", None)
    assert (proposal["details"], "$4" in reply.answer, runs) == ({"plan": "tea", "weeks": 3}, True, [])
    assert customer.say("yes, pause it").answer == "All {done}."
    customer.say("yes")
    [(slots, call)] = runs
    assert (slots, call.user_id, call.idempotency_key) == (Pause(plan="tea", weeks=3), "c1", proposal["id"])
    assert "All {done}." in customer.comes_back().say("has my subscription been paused yet?").answer
    assert "All {done}." not in customer.say("where is my refund?").answer
    trail = customer.shop.read(audit_trail)
    assert [(entry.event, entry.ids["task"]) for entry in trail] == [("run", "pause_plan"), ("agree", "pause_plan")]


def test_it_is_asked_and_answered_in_chinese(customer, runs):
    assert "套餐" in customer.say("别取消，帮我暂停一下订阅").answer
    assert "周数：2" in customer.say("咖啡", "三周", "改成两个星期吧").answer
    assert customer.say("确认").answer == "All {done}."
    assert [slots for slots, _ in runs] == [Pause(plan="coffee", weeks=2)]


def test_only_a_clear_yes_runs_it(customer, runs):
    for reply in (WHOLE, "yes, if it's free", "yes, pause it tomorrow", "yes, pause it?", "yes, pause the coffee"):
        customer.say(WHOLE, reply)
        customer.comes_back()
    assert customer.say(WHOLE, "yes, for 5 weeks").pending_action["details"]["weeks"] == 5
    for no in ("don't pause it", "cancel"):
        reply = customer.say(WHOLE, no)
        assert (reply.pending_action, "leave things as they are" in reply.answer, runs) == (None, True, [])


def test_every_type_of_field_is_collected_and_validators_speak(customer, runs):
    customer.say("book a tasting on 2031-03-05 for six people", "no", "we are celebrating")
    reply = customer.say("make it the roof garden")
    assert (reply.awaiting, reply.pending_action, "The roof seats four." in reply.answer) == ("detail", None, True)
    reply = customer.say("4 guests", "change the note to Window seat")
    assert 'snacks: no; note: "Window seat"; room: roof garden; budget: none' in reply.answer
    customer.say("yes")
    assert runs[0][0] == Tasting(day=date(2031, 3, 5), partySize=4, snacks=False, note="Window seat", room=Room.ROOF)


def test_a_validator_that_crashes_loses_no_turn(customer):
    reply = customer.say("book a tasting tomorrow for 2 people, with snacks", "boom")
    assert ("something went wrong" in reply.answer, reply.awaiting) == (True, None)


def test_a_guest_must_sign_in(open_customer):
    assert "sign in" in open_customer(user_id="guest:1").say(WHOLE).answer


def test_an_async_run_may_refuse(open_customer):
    async def refuse(slots, call):
        raise Refused(f"You have no {slots.plan} plan.")

    customer = open_customer(refuse)
    assert (customer.say(WHOLE, "yes").answer, customer.tickets) == ("You have no tea plan.", [])


def test_one_that_keeps_failing_is_told_plainly_and_reaches_staff(open_customer):
    customer = open_customer(lambda slots, call: 1 / 0)
    assert "(Pause a subscription) is recorded, but" in customer.say(WHOLE, "yes").answer
    for _ in range(ATTEMPTS_BEFORE_STAFF - 1):
        assert not customer.tickets
        customer.shop.clock.advance(hours=1)
        send_next_action(customer.shop.agent.services)
    assert "ZeroDivisionError" in str(customer.tickets[0].briefing)


def test_a_task_that_is_no_longer_registered(open_customer, open_shop):
    failing, bare = open_customer(lambda slots, call: 1 / 0).shop, open_shop()
    before = {"proposed": [WHOLE], "parked": [WHOLE, "no, that's wrong"], "guessed": ["can I pause my subscription?"]}
    for name, messages in before.items():
        customer = failing.customer(name)
        customer.say(*messages)
        customer.shop = bare
        reply = customer.say({"proposed": "yes", "parked": "3 weeks", "guessed": "1"}[name])
        assert (reply.pending_action, customer.actions) == (None, [])
        assert ("no longer open" in reply.answer) == (name == "proposed")
    agreed = failing.customer("agreed")
    agreed.say(WHOLE, "yes")
    bare.clock.advance(hours=1)
    send_next_action(bare.agent.services)
    assert (agreed.actions[0].status, "not registered" in str(agreed.tickets[0].briefing)) == ("needs_approval", True)


def test_a_models_values_are_grounded_and_validated(open_customer, scripted_model, runs):
    customer = open_customer(openai_api_key="test", openai_base_url=scripted_model.url)
    scripted_model.script(
        {"commands": [{"do": "start", "name": "pause_plan", "details": {"plan": "coffee", "weeks": 4, "free": True}}]},
        {"commands": [{"do": "fill", "details": {"plan": "Tea", "weeks": "40"}}]},
        {"commands": [{"do": "fill", "details": {"weeks": 6}}]},
    )
    assert "which plan" in customer.say("no boxes while I'm abroad").answer
    assert "plan: tea | coffee, which plan to pause" in scripted_model.requests[0].text
    assert "at most 12" in customer.say("the leafy stuff, and forty should cover it").answer
    customer.say("six should cover my trip", "yes")
    assert [slots for slots, _ in runs] == [Pause(plan="tea", weeks=6)]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        *(({"name": name}, "taken by something built in") for name in ("refund", "cancel_order", "invoice", "track")),
        ({"name": "tasting"}, "taken by another"),
        ({"name": "Pause plan"}, "lower-case"),
        ({"slots": create_model("Slots", days=list[int])}, "days .* cannot be asked for"),
        ({"slots": create_model("Slots", at=datetime)}, "at .* cannot be asked for"),
        ({"slots": create_model("Slots", inner=Pause)}, "inner .* cannot be asked for"),
        ({"slots": create_model("Slots", user_id=str)}, "call.user_id"),
        ({"slots": dict}, "Pydantic"),
        ({"run": lambda slots: ""}, r"\(slots, call\)"),
        ({"examples": "pause it"}, "list of sentences"),
        ({"labels": {"zh": {"week": "周"}}}, "labels has week"),
    ],
)
def test_a_task_that_cannot_work_is_refused_with_the_reason(open_shop, changes, reason):
    with pytest.raises(BadSetting, match=reason):
        open_shop(tasks=[TASTING, replace(PAUSE, **changes)])


@pytest.fixture(scope="module")
def scene():
    tasks = built_in_tasks(load_policy()) | {task.name: task_kind(task) for task in (PAUSE, TASTING)}
    # A Wednesday.
    return Scene(tasks=tasks, questions=ANSWERS, now=datetime(2031, 3, 12, tzinfo=UTC))


@pytest.mark.parametrize("embeds", [False, True])
def test_it_is_started_only_by_a_request_for_it(request, scene, embeds):
    reader = Reader(request.getfixturevalue("embedder") if embeds else NoEmbedder(), cache_folder())

    def taken(text):
        commands = reader.read(text, scene)
        started = any(getattr(command, "task", None) == "pause_plan" for command in commands)
        return "started" if started else any("pause_plan" in getattr(c, "guesses", ()) for c in commands) and "guessed"

    expected = {
        "started": [
            "can you put my tea plan on hold for two weeks",
            "I'm not home in May, please suspend my membership",
            "where is my order? Also pause my subscription",
            "订阅能不能帮我停一阵子",
            "don't cancel my subscription, just pause it",
            "pause my subscription, I don't need coffee for 3 weeks",
        ],
        "guessed": ["how long can I pause my subscription for?", "I paused my subscription once", "订阅可以暂停吗"],
        False: [
            "where is my order",
            "cancel my order",
            "取消订单",
            "do you sell tea?",
            "I don't want to pause my plan",
        ],
    }
    assert [(text, taken(text)) for how, texts in expected.items() for text in texts if taken(text) != how] == []
    assert "started" not in map(
        taken, ("cancel my subscription", "resume my tea plan", "我不想暂停订阅", "恢复订阅", "暂停发货")
    )


@pytest.mark.parametrize(
    ("task", "text", "values"),
    [
        ("pause_plan", "a couple of weeks of the coffee one", {"plan": "coffee", "weeks": 2}),
        ("pause_plan", "十二周，不是茶是咖啡", {"plan": "coffee", "weeks": 12}),
        ("pause_plan", "twenty-five weeks", {"weeks": 25}),
        ("pause_plan", "2 weeks, no, I mean 1.5 weeks", {"weeks": 1.5}),
        ("pause_plan", "tea or coffee, 2 months, I have 3 cats", {}),
        ("pause_plan", "2 or 3 weeks, 两三周, 两周半, in 2 weeks, 改一下", {}),
        ("tasting", "a $49.90 one on 5 March", {"budget": 49.9, "day": "2032-03-05"}),
        ("tasting", "下周一，三个人，备注：少冰", {"day": "2031-03-17", "guests": 3, "note": "少冰"}),
        ("tasting", "on Wednesday, without snacks", {"day": "2031-03-19", "snacks": False}),
        ("tasting", "February 30", {}),
    ],
)
def test_fields_are_read_by_their_type(scene, task, text, values):
    assert read_fields(scene.tasks[task].form, text, scene).values == values
