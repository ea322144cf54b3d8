"""A process that dies after the yes: the task still runs under one key, and the customer is told once."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import changke
from changke.background import send_next_action
from examples.own_task import PAUSE
from memory.session.transcript import session_messages

# Sends the same yes twice over, as a client that got no reply would. The first copy of it dies just before the outbox
# is asked, and the second inside `run`.
DYING = """
import os, signal, sys
from dataclasses import replace
from changke import open_agent
from examples.own_task import PAUSE
from memory.business.outbox import Outbox

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def run(slots, call):
    print(call.idempotency_key, flush=True)
    die()

if sys.argv[1] == "before":
    Outbox.send = die
with open_agent(tasks=[replace(PAUSE, run=run)], background=False, embeddings="off", tokenizer="estimate") as agent:
    agent.chat("c1", "yes", sys.argv[2], message_id="the yes")
"""


@pytest.mark.parametrize("finished_by", ["the outbox", "a retry"])
def test_killed_before_run_and_again_during_it(open_shop, urls, finished_by):
    keys = []
    task = replace(PAUSE, run=lambda slots, call: keys.append(call.idempotency_key) or "It is paused.")
    customer = open_shop(tasks=[task]).customer()
    proposal = customer.say("pause my tea subscription for 2 weeks").pending_action
    environment = os.environ | {"CHANGKE_DATABASE_URL": urls.service}
    for moment in ("before", "during"):
        command = [sys.executable, "-c", DYING, moment, customer.session_id]
        died = subprocess.run(command, env=environment, cwd=Path(changke.__file__).parents[1], capture_output=True)
        keys += died.stdout.decode().split()
        assert (died.returncode, customer.actions[0].status) == (-signal.SIGKILL, "sending"), died.stderr
        assert len(keys) == (moment == "during")

    customer.shop.clock.advance(minutes=2)
    if finished_by == "a retry":
        assert customer.say("yes", message_id="the yes").answer == "It is paused."
    while send_next_action(customer.shop.agent.services):
        pass
    customer.say("thanks")
    assert (keys, [action.status for action in customer.actions]) == ([proposal["id"]] * 2, ["done"])
    transcript = customer.shop.read(session_messages, customer.session_id)
    assert sum("It is paused." in message.text for message in transcript) == 1
