"""Gathering a prompt's material from the rows: the session, its transcript, the customer's facts and past messages."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from typing import get_args

from memory.clock import Clock
from memory.context.assembly import Material, assemble, least_budget, require_room
from memory.context.excerpt import excerpt
from memory.context.options import ContextOptions
from memory.context.prompt import ChatMessage, Prompt, Role
from memory.context.summary import OPENING_TOKENS
from memory.customer.facts import Fact
from memory.customer.search import Hit, search_messages
from memory.db.database import Connection, Database
from memory.session.sessions import Session
from memory.session.transcript import Message, session_messages
from memory.text.embeddings import Embedder
from memory.text.entities import Kind
from memory.text.masking import Placeholders
from memory.text.tokens import TokenCounter

_PERSONAL_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_PIN_NAMES = {"unknown_order_id": "order id that the customer gave, which is not on their account"}
_LONGEST_NAME = 40
# Hardly any turn is shorter, which bounds how many are worth loading.
_LEAST_TURN_TOKENS = 20


class Prompter:
    def __init__(
        self,
        database: Database,
        embedder: Embedder,
        clock: Clock,
        options: ContextOptions,
        counter: TokenCounter,
        system_text: str,
    ) -> None:
        require_room(system_text, options, counter)
        self._database = database
        self._embedder = embedder
        self._clock = clock
        self._options = options
        self._counter = counter
        self._system_text = system_text

    def build(
        self,
        session: Session,
        facts: Sequence[Fact],
        question: str,
        grounding: Sequence[str] = (),
        *,
        note: str = "",
        public: bool = False,
        overflowed: Prompt | None = None,
    ) -> Prompt:
        """The prompt for the turn after the session's last.

        `grounding` is the best passage first. If `public`, it is the shop's own text, whose phones and addresses are
        no secret. `overflowed` is an earlier prompt that the provider found too long.
        """
        placeholders = placeholders_for(session, facts)
        hide = placeholders.hide
        after_turn = self._last_turn_left_out(session)
        with self._database.connection() as conn:
            recent = [message for message in session_messages(conn, session.id, after_turn) if message.text]
            whole = self._verbatim(recent)
            older_through = whole[0].turn - 1 if len(whole) < len(recent) else after_turn
            searches = self._options.retrieves and _has_older_messages(conn, session, older_through)
        summarised = session.summarised_through if self._options.summarises else 0
        hits = self._memories(session, question, whole) if searches and question else []
        # Placeholders are numbered as they are met, so the stable parts are hidden first.
        material = Material(
            system=self._system_text,
            placeholders=placeholders,
            profile=[f"{_fact_name(fact)}: {hide(fact.value)}" for fact in facts if fact.value],
            pins=[f"{_PIN_NAMES.get(pin.kind, pin.kind)}: {hide(pin.value)}" for pin in session.pins],
            summary=hide(session.summary).splitlines() if summarised else (),
            turns=[
                [self._spoken(message, placeholders, whole=number > older_through) for message in turn]
                for number, turn in groupby(recent, key=lambda message: message.turn)
            ],
            memories=[self._dated_line(hit, question, placeholders) for hit in hits],
            memory_order=sorted(range(len(hits)), key=lambda place: _when_said(hits[place])),
            knowledge=grounding if public else [hide(passage) for passage in grounding],
            question=hide(question),
            note=note,
            summarised_turns=summarised,
            older_turns=max(0, after_turn - summarised),
        )
        return fitted(material, self._options, self._counter, overflowed)

    def _last_turn_left_out(self, session: Session) -> int:
        options = self._options
        most = session.turns - options.budget // _LEAST_TURN_TOKENS
        if options.summarises:
            return max(most, session.summarised_through)
        return max(0, most if options.history == "window" else session.turns - options.keep_turns)

    def _verbatim(self, recent: list[Message]) -> list[Message]:
        """The messages of the last turn, and of as many turns before it as the allowance holds."""
        if (room := self._options.verbatim_tokens) is None:
            return recent
        for message in reversed(recent):
            room -= self._counter.count(message.text)
            if room < 0:
                first_turn = min(message.turn + 1, recent[-1].turn)
                return [kept for kept in recent if kept.turn >= first_turn]
        return recent

    def _spoken(self, message: Message, placeholders: Placeholders, *, whole: bool) -> ChatMessage:
        text = placeholders.hide(message.text)
        if message.role == "staff":
            return ChatMessage("assistant", f"[staff] {text}")
        role: Role = "user" if message.role == "user" else "assistant"
        return ChatMessage(role, text if whole else self._counter.cut(text, OPENING_TOKENS))

    def _memories(self, session: Session, question: str, whole: Sequence[Message]) -> list[Hit]:
        """The past messages that the question bears on, best first, without repeats."""
        top_k = self._options.top_k
        # The verbatim turns may be found too, and are in the prompt already.
        hits = search_messages(
            self._database, self._embedder, self._clock, session.user_id, question, top_k + len(whole)
        )
        shown, distinct = {message.text for message in whole}, dict[str, Hit]()
        for hit in hits:
            if hit.text not in shown:
                distinct.setdefault(hit.text, hit)
        return list(distinct.values())[:top_k]

    def _dated_line(self, hit: Hit, question: str, placeholders: Placeholders) -> str:
        said = placeholders.hide(" ".join(hit.text.split()))
        words = excerpt(said, question, self._options.memory_tokens, self._counter)
        return f"{self._clock.day_of(hit.at)} {_speaker(hit)}: {words}"


def placeholders_for(session: Session, facts: Iterable[Fact] = ()) -> Placeholders:
    """Also hides the details on record that no rule would recognise."""
    placeholders = Placeholders(keep=[pin.value for pin in session.pins if pin.kind == "order_id"])
    on_record = [(fact.key, fact.value) for fact in facts] + [(pin.kind, pin.value) for pin in session.pins]
    for key, value in on_record:
        if key in _PERSONAL_KINDS:
            placeholders.know(_PERSONAL_KINDS[key], value)
    return placeholders


def fitted(material: Material, options: ContextOptions, counter: TokenCounter, overflowed: Prompt | None) -> Prompt:
    """Within the budget; or, after an overflow, within half of the prompt that caused it."""
    budget = max(overflowed.tokens // 2, least_budget(material.system, counter)) if overflowed else None
    return assemble(material, options, counter, budget)


def _has_older_messages(conn: Connection, session: Session, after_turn: int) -> bool:
    """Far cheaper than embedding a question, only to find that all there is to find is in the prompt."""
    sql = "SELECT FROM messages WHERE user_id = %s AND (session_id <> %s OR turn <= %s) ORDER BY id LIMIT 1"
    return conn.execute(sql, (session.user_id, session.id, after_turn)).rowcount > 0


def _fact_name(fact: Fact) -> str:
    return f"{fact.about}'s {fact.key}" if fact.about else fact.key


def _when_said(hit: Hit) -> tuple[datetime, str, int, bool]:
    return hit.at, hit.session_id, hit.turn, hit.role != "user"


def _speaker(hit: Hit) -> str:
    """A name tells customers apart in a conversation between several."""
    return " ".join(hit.name.split())[:_LONGEST_NAME] if hit.name and hit.role == "user" else hit.role
