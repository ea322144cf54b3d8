"""The rolling summary: when it is due, and how it is extracted with no model.

A summary is at most one paragraph written by a model, followed by one extracted line for each later turn that mattered.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from memory.context.options import ContextOptions
from memory.session.transcript import Message
from memory.text.masking import mask
from memory.text.tokens import TokenCounter

SMALL_TALK = frozenset({"greeting", "thanks", "goodbye", "small_talk", "unrelated", "acknowledge", "who", "wait"})
# Questions whose answers can be looked up again. When the summary is full, their lines go first.
LOOK_UPS = frozenset(
    {"track", "order_details", "order_list", "product", "compare", "policy", "estimate", "terms"}
    | {"recall", "recall_promise", "return_how"}
)
# As much of a message as stands for it once it is no longer shown whole.
OPENING_TOKENS = 48

_LINE = re.compile(r"- \[(\w+)\] ")
_DIGIT = re.compile(r"\d")
_MOST_REPLY_TOKENS = 32


def summary_due(turns: int, summarised_through: int, options: ContextOptions) -> int | None:
    """The turn through which to summarise now that `turns` are finished, or None."""
    through = turns - turns % options.summary_every - options.keep_turns
    return through if options.summarises and through > summarised_through else None


def extract_summary(previous: str, messages: Sequence[Message], options: ContextOptions, counter: TokenCounter) -> str:
    """`previous` carried on through `messages`, within the summary's budget and with personal details masked."""
    fresh = [line for turn in telling_turns(messages) for line in _lines(turn, counter)]
    # A line that is said again moves to the end.
    lines = list(dict.fromkeys(reversed([*previous.splitlines(), *fresh])))[::-1]
    costs = {line: counter.count(line) + 1 for line in lines}
    excess = sum(costs.values()) - options.summary_tokens
    for line in sorted(lines, key=_worth)[:-1]:
        if excess <= 0:
            break
        excess -= costs.pop(line)
    return counter.cut("\n".join(costs), options.summary_tokens)


def telling_turns(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """The turns that are more than small talk."""
    for _, group in groupby(messages, key=lambda message: message.turn):
        turn = list(group)
        topic = next((message.topic for message in turn if message.role == "user"), None)
        # A bare yes matters when the reply reports what was done, which always has an id or an amount.
        settled = topic == "acknowledge" and any(_DIGIT.search(message.text) for message in turn)
        if topic not in SMALL_TALK or settled or any(message.role == "staff" for message in turn):
            yield turn


def _lines(turn: list[Message], counter: TokenCounter) -> Iterator[str]:
    def brief(message: Message, tokens: int) -> str:
        return counter.cut(mask(" ".join(message.text.split())), tokens)

    reply = next((message for message in turn if message.role == "assistant" and message.text), None)
    for message in turn:
        if message.role == "staff":
            yield f"- [staff] {brief(message, OPENING_TOKENS)}"
        elif message.role == "user":
            line = f"- [{message.topic or 'customer'}] {brief(message, OPENING_TOKENS)}"
            # The reply to a statement only repeats it.
            yield f"{line} → {brief(reply, _MOST_REPLY_TOKENS)}" if reply and message.topic != "statement" else line


def _worth(line: str) -> int:
    """Lines go in rising order of worth, and the oldest of equal worth first. A model's paragraph goes last."""
    label = _LINE.match(line)
    return 2 if label is None else int(label[1] not in LOOK_UPS)
