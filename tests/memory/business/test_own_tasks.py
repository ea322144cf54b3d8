"""A shop's own task runs under one key until it answers, whatever its code does."""

from asyncio import CancelledError
from threading import Event

import pytest

from changke.exports import export
from memory.business.actions import actions_with_status
from memory.business.audit import audit_trail
from memory.business.outbox import ATTEMPTS_BEFORE_STAFF
from memory.business.settlement import TermsChanged
from memory.erasure import erase_customer, export_customer
from memory.errors import Conflict, Refused
from tests.support.service import eventually

DETAILS = {"plan": "tea", "weeks": 2}


def test_it_runs_once_and_is_audited_exported_and_erased(open_till):
    calls = []
    till = open_till(runners={"pause": lambda action: calls.append((action.id, action.details)) or "Paused.\0"})
    proposal = till.propose("pause", details=DETAILS)
    action = [till.agree(proposal) for _ in range(2)][-1]
    assert (calls, action.status, action.outcome) == ([(proposal.id, DETAILS)], "done", "Paused.")
    assert [(entry.event, entry.ids["task"]) for entry in till.read(audit_trail)] == [
        ("run", "pause"),
        ("agree", "pause"),
    ]
    assert "weeks: 2" in till.read(export, till.clock, "actions", "csv").content.decode()
    [shown] = till.read(export_customer, "c1", till.clock.now())["actions"]
    assert (shown["order_id"], shown["details"], shown["outcome"]) == (None, DETAILS, "Paused.")
    erase_customer(till.database, "c1")
    assert (till.now(action).details, till.now(action).outcome) == ({}, None)


def test_its_refusal_ends_it_and_needs_no_staff(open_till):
    def refuse(_):
        raise Refused("You have no such plan.")

    till = open_till(runners={"pause": refuse})
    action = till.ask("pause")
    assert (action.status, action.outcome, till.problems) == ("failed", "You have no such plan.", [])


def test_one_that_keeps_failing_reaches_staff_and_outlives_an_erasure(open_till, time):
    calls = []

    def flaky(action):
        calls.append((action.id, action.details))
        if len(calls) <= ATTEMPTS_BEFORE_STAFF:
            raise TimeoutError("the tea plan of Ann")
        return "Paused."

    till = open_till(runners={"pause": flaky})
    action = till.ask("pause", details=DETAILS)
    erase_customer(till.database, "c1")
    while not till.problems:
        time.advance(hours=1)
        assert till.outbox.send_next().status == "sending"
    assert "raised TimeoutError." in till.problems[0]
    time.advance(hours=1)
    assert till.outbox.send_next().status == "done"
    assert calls == [(action.id, DETAILS)] * (ATTEMPTS_BEFORE_STAFF + 1)
    assert (till.now(action).details, till.now(action).outcome) == ({}, None)


def test_one_that_hangs_is_left_running_and_its_late_answer_counts(open_till):
    released = Event()
    till = open_till(runners={"pause": lambda _: released.wait(30) and "Paused."}, run_time_limit=0.05)
    action = till.ask("pause")
    assert action.status == "sending"
    released.set()
    eventually(lambda: till.now(action).outcome == "Paused.")


def test_one_that_always_hangs_or_exits_reaches_staff_too(open_till, time):
    released = Event()

    def fail_with(error):
        def run(_):
            raise error

        return run

    runners = {"hang": lambda _: released.wait(30), "exit": fail_with(SystemExit), "cancel": fail_with(CancelledError)}
    for name, fault in (("hang", "did not return within"), ("exit", "SystemExit"), ("cancel", "CancelledError")):
        till = open_till(runners=runners, run_time_limit=0.01 if name == "hang" else 30)
        action = till.ask(name)
        for _ in range(ATTEMPTS_BEFORE_STAFF - 1):
            time.advance(hours=1)
            till.outbox.send(action)
        assert (till.now(action).status, sum(fault in problem for problem in till.problems)) == ("sending", 1)
    released.set()
    eventually(lambda: till.read(actions_with_status, "done"))


def test_without_its_runner_a_proposal_lapses_and_an_agreed_one_waits_for_staff(open_till, time):
    registered, bare = open_till(runners={"pause": lambda _: "Paused."}), open_till()
    proposal = registered.propose("pause")
    with pytest.raises(TermsChanged):
        bare.agree(proposal)
    assert bare.now(proposal).status == "lapsed"
    registered.settlement.agree(registered.propose("pause"), "yes", None)
    time.advance(minutes=1)
    held = bare.outbox.send_next()
    assert (held.status, bare.problems) == ("needs_approval", ["It was agreed, but the task pause is not registered."])
    with pytest.raises(Conflict, match="not registered"):
        bare.approve(held)
    assert registered.approve(held).outcome == "Paused."
