"""The pages' files against each other and against the service's vocabulary. No browser is needed."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest

import changke
from memory.business import actions, cases, records, tickets
from memory.business.measurements import Measurements
from memory.business.product_search import Need
from memory.context.prompt import PartName
from memory.customer import facts
from memory.session.outcomes import Outcome
from memory.session.pins import PinKind
from nodes.answers import ANSWERS
from nodes.dialogue.commands import ChatKind, Command, Reading, When
from nodes.dialogue.plan import Plan
from nodes.dialogue.records import Awaiting
from nodes.dialogue.slots import Aspect, Shopping, Slots
from nodes.language.topics import Topic

WEB = Path(changke.__file__).parent / "web"
WORDS = {
    code: {
        group: words
        for path in WEB.glob(f"*words.{code}.json")
        for group, words in json.loads(path.read_bytes()).items()
    }
    for code in ("zh", "en")
}
SOURCE = "\n".join(path.read_text("utf-8") for path in WEB.iterdir() if path.suffix in (".js", ".html"))
COMMANDS = get_args(get_args(Command)[0])
SLOTS = {name for model in (*COMMANDS, Slots, Shopping, Need, Measurements) for name in model.model_fields}
VOCABULARY = {
    "action": get_args(actions.ActionKind),
    "action_status": get_args(actions.ActionStatus),
    "approval": get_args(actions.Approval),
    "aspect": get_args(Aspect),
    "awaiting": get_args(Awaiting),
    "case": get_args(cases.CaseKind),
    "cause": get_args(tickets.Cause),
    "command": [command.model_fields["type"].default for command in COMMANDS],
    "fact": facts.Key,
    "outcome": get_args(Outcome),
    "order_status": get_args(records.OrderStatus),
    "part": get_args(PartName),
    "pin": get_args(PinKind),
    "reader": get_args(Reading.model_fields["by"].annotation),
    # The others head a command's line, only group slots, or are never sent.
    "slot": SLOTS - {"type", "task", "kind", "cause", "slots", "shopping", "body", "need", "words"},
    "source": get_args(facts.Source),
    "stage": get_args(cases.Stage),
    "step": Plan.model_fields.keys() - {"topic", "notes", "trouble"},
    "ticket": get_args(tickets.TicketStatus),
    "when": get_args(When),
}


def blanks(words):
    return {
        f"{group}.{name}": set(re.findall(r"{\w+}", text)) for group in words for name, text in words[group].items()
    }


def test_both_languages_have_the_same_words_and_blanks():
    assert blanks(WORDS["zh"]) == blanks(WORDS["en"])


def test_every_word_that_the_pages_name_exists():
    named = set(re.findall(r'(?:\bt\(|data-(?:word|label|hint)=)"([\w.]+)"', SOURCE))
    assert named
    assert named <= blanks(WORDS["zh"]).keys()


@pytest.mark.parametrize("group", VOCABULARY)
def test_every_value_that_the_service_sends_has_a_name(group):
    assert set(VOCABULARY[group]) <= WORDS["zh"][group].keys()


def test_every_topic_has_a_name_of_its_own_or_that_of_its_case():
    assert {*Topic, *ANSWERS, *get_args(ChatKind)} <= WORDS["zh"]["topic"].keys() | WORDS["zh"]["subject"].keys()


def test_every_cause_of_a_conflict_has_words():
    sources = [
        path.read_text("utf-8") for name in ("changke", "memory") for path in (WEB.parents[1] / name).rglob("*.py")
    ]
    causes = {
        cause for source in sources for cause in re.findall(r'Conflict\((?:[^()]|\([^()]*\))*cause="(\w+)"', source)
    }
    assert "held" in causes
    assert causes <= WORDS["zh"]["refusal"].keys()


def test_no_script_turns_text_into_markup():
    assert re.findall(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|srcdoc|\beval\(", SOURCE) == []
