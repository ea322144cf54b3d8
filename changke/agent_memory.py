"""The four layers of memory, for an agent of the caller's own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, convert_to_messages

from memory.context import Prompt, Prompter
from memory.context.assembly import least_budget
from memory.context.summary import extract_summary, summary_due
from memory.customer.facts import Change, Fact, NewFact, current_facts, memory_type_of, remember, with_changes
from memory.customer.search import Hit, search_messages
from memory.db.database import Connection
from memory.erasure import hold_off_erasure
from memory.errors import Forbidden, InvalidInput, TooLarge
from memory.offload import offload
from memory.session.pins import Pin
from memory.session.recording import Said, append_messages
from memory.session.sessions import Session, add_pins, get_session, save_summary
from memory.session.transcript import session_messages
from memory.text.entities import find_entities
from memory.text.limits import checked_id, checked_text
from memory.text.normalize import clean
from nodes.language.slots import order_ids
from nodes.language.statements import retractions, stated_facts
from nodes.services import Services

Recordable = BaseMessage | tuple[str, str]

_MESSAGE_TYPES = {"system": SystemMessage, "user": HumanMessage, "assistant": AIMessage}
_NOT_A_MESSAGE = "each message must be a LangChain message, or a pair such as ('user', 'hello')"
_LONGEST_TEXT = 100_000
# A larger budget brings back more of the past: about as many messages as could fill it.
_TOKENS_A_MEMORY = 32
_MOST_MEMORIES = 80


class MemoryContext(list[BaseMessage]):
    """The messages for one model call. Phones, addresses and the like stand in them as `<phone_1>`."""

    def __init__(self, prompt: Prompt) -> None:
        super().__init__(_MESSAGE_TYPES[role](content) for role, content in prompt.messages)
        self.tokens = prompt.tokens
        self._placeholders = prompt.placeholders

    def reveal(self, text: str) -> str:
        """The model's reply, or a tool's argument, with the real values in place of the placeholders."""
        return self._placeholders.reveal(text)


class Memory:
    """What `agent.memory` is. It shares its rows with the agent's own turns, so `agent.forget` erases both."""

    def __init__(self, services: Services) -> None:
        self._services = services

    def record(self, user_id: str, session_id: str, messages: Iterable[Recordable]) -> None:
        """Store messages at the end of a session, with the facts, pins and summary that follow from them.

        System and tool messages are left out, and so is a message whose id the session already has.
        """
        user_id, session_id = checked_id(user_id, "user_id"), checked_id(session_id, "session_id")
        spoken = list(_spoken(messages))
        if not spoken:
            return
        now = self._services.clock.now()
        with self._services.database.transaction() as conn:
            hold_off_erasure(conn, user_id)
            session, stored = append_messages(conn, user_id, session_id, spoken, now)
            words = [said.text for said in stored if said.role == "user"]
            remember(conn, user_id, session_id, _learnt(conn, user_id, words), now)
            if pins := [pin for text in words for pin in _pins(text)]:
                add_pins(conn, session_id, pins)
            self._summarise(conn, session)

    def context(self, user_id: str, session_id: str, question: str, *, system: str, budget: int) -> MemoryContext:
        """The messages for answering `question`, which is not recorded yet, in at most `budget` tokens."""
        user_id, session_id = checked_id(user_id, "user_id"), checked_id(session_id, "session_id")
        question, system, services = _text(question, "question"), _text(system, "system"), self._services
        if budget < (least := least_budget(system, services.counter)):
            raise InvalidInput(f"budget must be at least {least} tokens, to hold the system text and a question")
        with services.database.connection() as conn:
            session, facts = get_session(conn, session_id), current_facts(conn, user_id)
        if session is None:
            now = services.clock.now()
            session = Session(id=session_id, user_id=user_id, created_at=now, updated_at=now)
        elif session.user_id != user_id:
            raise Forbidden("this session belongs to another customer")
        options = services.context
        top_k = options.top_k and max(options.top_k, min(budget // _TOKENS_A_MEMORY, _MOST_MEMORIES))
        options = replace(options.with_budget(budget), top_k=top_k, thrifty=False)
        prompter = Prompter(services.database, services.embedder, services.clock, options, services.counter, system)
        return MemoryContext(prompter.build(session, facts, question))

    def facts(self, user_id: str) -> list[Fact]:
        """The current facts, the customer's own first."""
        with self._services.database.connection() as conn:
            return current_facts(conn, checked_id(user_id, "user_id"))

    def remember(self, user_id: str, key: str, value: str, *, about: str | None = None, change: Change = "add") -> None:
        """Set a fact, as if the customer had stated it. An empty value retracts it, and a list grows by default."""
        user_id, key = checked_id(user_id, "user_id"), checked_id(key, "key").strip()
        value, about = checked_text(value, "value", may_be_empty=True), about and checked_id(about, "about")
        fact = NewFact(
            key=key, value=value, about=about, change=change, memory_type=memory_type_of(key), source="stated"
        )
        with self._services.database.transaction() as conn:
            hold_off_erasure(conn, user_id)
            remember(conn, user_id, None, [fact], self._services.clock.now())

    def search(self, user_id: str, query: str, k: int = 5) -> list[Hit]:
        """At most `k` of the customer's past messages, best first."""
        user_id, query = checked_id(user_id, "user_id"), checked_text(query, "query", may_be_empty=True)
        services = self._services
        return search_messages(services.database, services.embedder, services.clock, user_id, query, k)

    async def arecord(self, user_id: str, session_id: str, messages: Iterable[Recordable]) -> None:
        await offload(self.record, user_id, session_id, messages)

    async def acontext(
        self, user_id: str, session_id: str, question: str, *, system: str, budget: int
    ) -> MemoryContext:
        return await offload(self.context, user_id, session_id, question, system=system, budget=budget)

    async def afacts(self, user_id: str) -> list[Fact]:
        return await offload(self.facts, user_id)

    async def aremember(
        self, user_id: str, key: str, value: str, *, about: str | None = None, change: Change = "add"
    ) -> None:
        await offload(self.remember, user_id, key, value, about=about, change=change)

    async def asearch(self, user_id: str, query: str, k: int = 5) -> list[Hit]:
        return await offload(self.search, user_id, query, k)

    def _summarise(self, conn: Connection, session: Session) -> None:
        options = self._services.context
        if through := summary_due(session.turns, session.summarised_through, options):
            unsummarised = session_messages(conn, session.id, session.summarised_through)
            older = [message for message in unsummarised if message.turn <= through]
            summary = extract_summary(session.summary, older, options, self._services.counter)
            save_summary(conn, session.id, summary, through)


def _spoken(messages: Iterable[Recordable]) -> Iterator[Said]:
    for given in messages:
        # LangChain would take a bare string for the customer's, and so one pair for two messages.
        if isinstance(given, str):
            raise InvalidInput(_NOT_A_MESSAGE)
        try:
            [message] = convert_to_messages([given])
        except (ValueError, NotImplementedError):
            raise InvalidInput(_NOT_A_MESSAGE) from None
        blocks = (block["text"] for block in message.content_blocks if block["type"] == "text")
        if isinstance(message, HumanMessage | AIMessage) and (text := _text("\n".join(blocks), "message")):
            public_id, name = checked_id(message.id or str(uuid4()), "id"), message.name and clean(message.name)
            yield Said(public_id, "user" if isinstance(message, HumanMessage) else "assistant", name, text)


def _text(text: str, name: str) -> str:
    """Another agent's texts may be far longer than a customer's message to this one."""
    if not isinstance(text, str):
        raise InvalidInput(f"{name} must be text")
    if len(text) > _LONGEST_TEXT:
        raise TooLarge(f"{name} is longer than {_LONGEST_TEXT} characters")
    return clean(text).strip()


def _learnt(conn: Connection, user_id: str, words: list[str]) -> list[NewFact]:
    statements = [facts for facts in map(stated_facts, words) if facts]
    held = current_facts(conn, user_id) if statements else []
    learnt: list[NewFact] = []
    for facts in statements:
        learnt += [*facts, *retractions(facts, {fact.label: fact.value for fact in with_changes(held, learnt)})]
    return learnt


def _pins(text: str) -> Iterator[Pin]:
    yield from (Pin(kind="order_id", value=order_id) for order_id in order_ids(text))
    for entity in find_entities(text):
        if entity.kind == "address" or entity.kind == "phone":
            yield Pin(kind=entity.kind, value=entity.text)
