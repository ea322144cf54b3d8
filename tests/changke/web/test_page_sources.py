"""The pages' files against each other and against the service's vocabulary. No browser is needed."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest

import changke
from memory.business import actions, cases, records, tickets
from memory.context.prompt import PartName
from memory.customer import facts
from memory.session.outcomes import Outcome
from memory.session.pins import PinKind
from nodes.dialogue.records import Awaiting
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
VOCABULARY = {
    "action": get_args(actions.ActionKind),
    "action_status": get_args(actions.ActionStatus),
    "approval": get_args(actions.Approval),
    "awaiting": get_args(Awaiting),
    "case": get_args(cases.CaseKind),
    "cause": get_args(tickets.Cause),
    "fact": facts.Key,
    "outcome": get_args(Outcome),
    "order_status": get_args(records.OrderStatus),
    "part": get_args(PartName),
    "pin": get_args(PinKind),
    "source": get_args(facts.Source),
    "stage": get_args(cases.Stage),
    "ticket": get_args(tickets.TicketStatus),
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
    assert set(Topic) <= WORDS["zh"]["topic"].keys() | WORDS["zh"]["subject"].keys()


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
