"""How often the reader gets a message's intent right, by n-grams alone and with the local embeddings.

usage: python -m evals.intents [FILE.jsonl]

A line of FILE is {"text", "intent"}, or {"text", "must_not_start"} for a message that only mentions an action.
"""

import argparse
import json
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from statistics import mean

from changke.postgres.folders import cache_folder
from memory.text.embeddings import LocalEmbedder, NoEmbedder
from nodes.dialogue.commands import Ask, Chat, Command, Handoff, Remember, Start, Unclear
from nodes.language.reader import Reader
from nodes.language.topics import Topic

_DOWNLOAD_SECONDS = 600


@dataclass(frozen=True)
class Case:
    group: str
    text: str
    intent: str
    trap: bool = False  # right when the intent is any other

    def is_met_by(self, commands: list[Command]) -> bool:
        return (topic_of(commands).intent == self.intent) != self.trap


def topic_of(commands: list[Command]) -> Topic:
    """What a stranger's first message asks for first, or the best guess at that."""
    match next((command for command in commands if not isinstance(command, Remember)), commands[0]):
        case Start(task=name) | Ask(about=name) | Chat(kind=name) | Unclear(guesses=[name, *_]):
            return Topic(name) if name in set(Topic) else Topic.SERVICE_REQUEST
        case Handoff(cause=cause):
            return Topic.HUMAN if cause == "person" else Topic.COMPLAINT
        case other:
            return {"remember": Topic.STATEMENT, "resume": Topic.RESUME}.get(other.type, Topic.UNRELATED)


def is_sure(commands: list[Command]) -> bool:
    return not any(isinstance(command, Unclear) for command in commands)


def held_out() -> list[Case]:
    sets = tomllib.loads(files("evals").joinpath("intents.toml").read_text("utf-8"))
    return [
        Case(group, text, intent, trap=group == "traps")
        for group, intents in (sets["intents"] | {"traps": sets["traps"]}).items()
        for intent, texts in intents.items()
        for text in texts
    ]


def read_cases(path: Path) -> list[Case]:
    rows = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    return [
        Case(path.stem, row["text"], row["intent"])
        if "intent" in row
        else Case(path.stem, row["text"], row["must_not_start"], trap=True)
        for row in rows
    ]


def report(title: str, reader: Reader, cases: list[Case]) -> None:
    print(title)
    for group in dict.fromkeys(case.group for case in cases):
        readings = [(case, reader.read(case.text)) for case in cases if case.group == group]
        right = [case.is_met_by(reading) for case, reading in readings]
        sure = [case.is_met_by(reading) for case, reading in readings if is_sure(reading)]
        print(f"  {group}: {mean(right):.3f} of {len(right)}; sure of {len(sure)}, and right in {sum(sure)} of those")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path)
    path = parser.parse_args().file
    try:
        cases = read_cases(path) if path else held_out()
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {path}: {error!r}")
    report("n-grams alone", Reader(NoEmbedder(), cache_folder()), cases)
    embedder = LocalEmbedder(cache_folder())
    if not embedder.wait(_DOWNLOAD_SECONDS):
        parser.exit(1, "The embedding model could not be loaded.\n")
    reader = Reader(embedder, cache_folder())
    reader.warm()
    report("with embeddings", reader, cases)


if __name__ == "__main__":
    main()
