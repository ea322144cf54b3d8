"""The conversations to remember, put into the agent, and the questions to ask about them."""

import json
import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from changke import Agent
from evals.scratch_agent import chatter
from memory.customer.conversations import ImportedConversation, ImportedMessage, import_conversation
from memory.text.normalize import HAN

# How many turns of small talk lie between the facts and the question, case by case in rotation.
DEPTHS = (4, 15, 35, 60)
SENTENCES_A_MESSAGE = 4
LOCOMO_QUESTIONS_EACH = 40
# Enough of a LoCoMo message to know it by. A prompt may cut the rest.
_OPENING = 40
_LOCOMO_KINDS = {1: "multi_hop", 2: "temporal", 3: "open_domain", 4: "single_hop"}


@dataclass(frozen=True)
class Probe:
    kind: str
    # The customer's sessions, oldest first. The question is asked in the last.
    sessions: tuple[str, ...]
    question: str
    # What must reach the prompt. Empty when nothing answers the question.
    evidence: tuple[str, ...]
    answer: str | None
    wrong: str | None = None


class Case(BaseModel, extra="forbid"):
    kind: str
    said: list[str]
    question: str
    answer: str | None = None
    wrong: str | None = None
    earlier: bool = False


def own_cases() -> list[Case]:
    text = Path(__file__).with_name("cases.toml").read_text(encoding="utf-8")
    return [Case(**case) for case in tomllib.loads(text)["cases"]]


def play(agent: Agent, case: Case, number: int) -> Probe:
    """Hold the case's conversation through the agent, so that facts, topics and pins are the real ones."""
    user_id, rng = f"customer{number}", random.Random(number)
    language = "zh" if HAN.search(case.question) else "en"
    sessions = [f"{user_id}-first"]

    def small_talk(turns: int) -> None:
        for _ in range(turns):
            agent.chat(user_id, chatter(rng, language, SENTENCES_A_MESSAGE), session_id=sessions[-1])

    for text in case.said:
        small_talk(2)
        agent.chat(user_id, text, session_id=sessions[-1])
    if case.earlier:
        sessions.append(f"{user_id}-second")
    small_talk(DEPTHS[number % len(DEPTHS)])
    evidence = (case.answer,) if case.answer else ()
    return Probe(case.kind, tuple(sessions), case.question, evidence, case.answer, case.wrong)


def locomo_probes(agent: Agent, path: Path) -> Iterator[Probe]:
    """Import each conversation of a LoCoMo file, and sample its answerable questions."""
    services = agent.services
    for sample in json.loads(path.read_text(encoding="utf-8")):
        user_id, conversations = sample["sample_id"], list(_locomo_sessions(sample["conversation"]))
        sessions = tuple(
            import_conversation(services.database, services.embedder, services.clock, user_id, conversation)
            for conversation in conversations
        )
        openings = {
            message.id: " ".join(message.text.split())[:_OPENING]
            for conversation in conversations
            for message in conversation.messages
        }
        probes = [
            Probe(_LOCOMO_KINDS[qa["category"]], sessions, qa["question"], evidence, str(qa["answer"]))
            for qa in sample["qa"]
            if qa["category"] in _LOCOMO_KINDS
            and (evidence := tuple(openings[name] for name in qa["evidence"] if name in openings))
        ]
        yield from random.Random(user_id).sample(probes, min(len(probes), LOCOMO_QUESTIONS_EACH))


def _locomo_sessions(conversation: dict[str, Any]) -> Iterator[ImportedConversation]:
    for number in count(1):
        if not (lines := conversation.get(f"session_{number}")):
            return
        started = datetime.strptime(conversation[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y")  # noqa: DTZ007
        messages = [
            ImportedMessage(
                id=line["dia_id"],
                role="user" if line["speaker"] == conversation["speaker_a"] else "assistant",
                name=line["speaker"],
                text=line["text"],
            )
            for line in lines
        ]
        yield ImportedConversation(started_at=started, messages=messages)
