"""The ways of building a prompt that are compared."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, product

from changke import Agent
from evals.memory_quality.probes import Probe
from evals.scratch_agent import exact_counter, rows_of
from memory.context import ContextOptions, Prompt, Prompter, extract_summary, summary_due
from memory.context.assembly import Material, assemble
from memory.context.prompt import ChatMessage
from memory.session.sessions import Session
from memory.session.transcript import Message, session_messages
from memory.text.masking import Placeholders
from memory.text.normalize import HAN
from nodes.model.prompts import Prompts, fill
from nodes.model.turn import answer_note

WINDOWS = (1000, 2000, 4000)
TOP_KS = (2, 4, 8)
LAST_MESSAGES = (10, 40)
_UNLIMITED = ContextOptions(window=10**7)


@dataclass(frozen=True)
class Strategy:
    name: str
    window: int | None
    top_k: int | None
    build: Callable[[Probe], Prompt]


class Strategies:
    def __init__(self, agent: Agent, words: Prompts) -> None:
        self._agent = agent
        self._words = words
        self._system = fill(words.answer, shop="the shop")
        self._counter = exact_counter()
        self._transcript = cache(self._load_transcript)

    def grid(self) -> Iterator[Strategy]:
        """The two baselines, then strategy × window × top-k."""
        yield self._baseline("full history", None)
        for most in LAST_MESSAGES:
            yield self._baseline(f"last {most} messages", most)
        for history, window in product(("window", "summary"), WINDOWS):
            yield self.of(ContextOptions(window=window, history=history))
        for history, window, top_k in product(("retrieval", "hybrid"), WINDOWS, TOP_KS):
            yield self.of(ContextOptions(window=window, history=history, top_k=top_k))

    def of(self, options: ContextOptions) -> Strategy:
        services = self._agent.services
        prompter = Prompter(services.database, services.embedder, services.clock, options, self._counter, self._system)

        def build(probe: Probe) -> Prompt:
            session, facts = rows_of(self._agent, probe.sessions[-1])
            return prompter.build(self._summarised(session, options), facts, probe.question, note=self._note(probe))

        return Strategy(options.history, options.window, options.top_k if options.retrieves else None, build)

    def _baseline(self, name: str, most: int | None) -> Strategy:
        """The messages of all the customer's sessions, and nothing else."""

        def build(probe: Probe) -> Prompt:
            said = [message for session_id in probe.sessions for message in self._transcript(session_id)]
            turns = [
                [ChatMessage("user" if message.role == "user" else "assistant", message.text) for message in turn]
                for _, turn in groupby(said[-most:] if most else said, key=lambda message: message.turn)
            ]
            material = Material(self._system, Placeholders(), probe.question, self._note(probe), turns=turns)
            return assemble(material, _UNLIMITED, self._counter)

        return Strategy(name, None, None, build)

    def _summarised(self, session: Session, options: ContextOptions) -> Session:
        """The session with the extracted summary that it would have had under these options."""
        summary, done = "", 0
        for turns in range(session.turns + 1):
            if through := summary_due(turns, done, options):
                messages = [message for message in self._transcript(session.id) if done < message.turn <= through]
                summary, done = extract_summary(summary, messages, options, self._counter), through
        return session.model_copy(update={"summary": summary, "summarised_through": done})

    def _note(self, probe: Probe) -> str:
        return answer_note(self._words, self._agent.services.clock, "zh" if HAN.search(probe.question) else "en")

    def _load_transcript(self, session_id: str) -> list[Message]:
        with self._agent.services.database.connection() as conn:
            return session_messages(conn, session_id)
