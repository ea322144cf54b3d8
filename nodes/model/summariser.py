"""Having a model rewrite an extracted summary, off the reply's path."""

from collections.abc import Sequence

from memory.context.assembly import Material, require_room
from memory.context.options import ContextOptions
from memory.context.prompt import Prompt
from memory.context.prompter import fitted, placeholders_for
from memory.context.summary import telling_turns
from memory.customer.facts import Fact
from memory.session.transcript import Message
from memory.text.masking import mask
from memory.text.tokens import TokenCounter
from nodes.model.calls import Calls, without_thinking
from nodes.model.evidence import Evidence
from nodes.model.faults import CallFailed
from nodes.model.prompts import NO_ANSWER, Prompts, fill


class Summariser:
    def __init__(self, words: Prompts, options: ContextOptions, counter: TokenCounter) -> None:
        require_room(words.summarise, options, counter)
        self._words = words
        self._options = options
        self._counter = counter
        # The rest of the summary's budget is for the lines that are extracted before the next rewrite.
        self._most_tokens = options.summary_tokens * 2 // 3

    def rewrite(self, calls: Calls, facts: Sequence[Fact], messages: Sequence[Message]) -> str | None:
        """The session's summary as one paragraph, given the `messages` that no model has summarised yet."""
        session = calls.session
        # After a backlog, the extracted lines stand in for the older turns.
        turns = list(telling_turns(messages))[-self._options.summary_every :]
        if not turns:
            return None
        placeholders = placeholders_for(session, facts)
        newer = [message for turn in turns for message in turn if message.text]
        each = self._options.budget // 2 // max(1, len(newer))
        material = Material(
            system=self._words.summarise,
            placeholders=placeholders,
            summary=placeholders.hide(session.summary).splitlines(),
            memories=[self._counter.cut(f"{said.role}: {placeholders.hide(said.text)}", each) for said in newer],
            note=fill(self._words.summarise_note, words=self._most_tokens // 2),
            summarised_turns=session.summarised_through,
        )
        return calls.ask(
            "summarise", lambda overflowed: fitted(material, self._options, self._counter, overflowed), self._read
        )

    def _read(self, prompt: Prompt, reply: str) -> str:
        paragraph = " ".join(without_thinking(reply).split()).removeprefix("- ")
        if not paragraph or NO_ANSWER in paragraph:
            raise CallFailed("invalid")
        if not Evidence(prompt.text_of("summary", "memories")).has_figures_of(paragraph):
            raise CallFailed("ungrounded")
        return self._counter.cut(mask(prompt.placeholders.masked(paragraph)), self._most_tokens)
