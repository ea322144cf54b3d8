"""Taking in a customer's conversations from another system."""

import json
import uuid
from datetime import UTC, datetime
from itertools import accumulate
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memory.clock import Clock
from memory.customer.indexing import index_messages
from memory.db.database import Connection, Database
from memory.errors import Conflict, InvalidInput
from memory.text.embeddings import Embedder
from memory.text.normalize import clean

_MODEL_WAIT_SECONDS = 60
_NAMESPACE = uuid.UUID("6f1d3c0e-52b7-4a89-9a55-0c7be3d1f4a2")

_Clean = BeforeValidator(lambda value: clean(value) if isinstance(value, str) else value)


class ImportedMessage(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: Annotated[str, Field(min_length=1, max_length=200), _Clean] | None = None
    role: Literal["user", "assistant", "staff"]
    name: Annotated[str, Field(max_length=200), _Clean] | None = None
    text: Annotated[str, Field(max_length=100_000), _Clean]


class ImportedConversation(BaseModel, frozen=True):
    started_at: datetime
    messages: list[ImportedMessage] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids = [message.id for message in self.messages if message.id]
        if len(ids) != len(set(ids)):
            raise ValueError("two messages have the same id")
        if not 1970 <= self.started_at.year <= 9000:
            raise ValueError("started_at must be between the years 1970 and 9000")
        return self


def import_conversation(
    database: Database, embedder: Embedder, clock: Clock, user_id: str, conversation: ImportedConversation
) -> str:
    """Store and index the conversation, and give its session id. The same conversation always has the same id."""
    if not user_id or clean(user_id) != user_id:
        raise InvalidInput("The user id is empty, or holds characters that cannot be stored.")
    started = conversation.started_at
    started = started.replace(tzinfo=started.tzinfo or clock.zone).astimezone(UTC)
    content = [(message.id, message.role, message.name, message.text) for message in conversation.messages]
    session_id = str(uuid.uuid5(_NAMESPACE, json.dumps([user_id, started.isoformat(), content])))

    with database.transaction() as conn:
        held = conn.execute(
            "SELECT hold_customer(%(id)s, coalesce((SELECT epoch FROM erasures WHERE user_id = %(id)s), 0)) AS held",
            {"id": user_id},
        ).fetchone()
        if not (held and held["held"]):
            raise Conflict("The customer was erased during the import, so nothing was stored.")
        _store(conn, user_id, session_id, conversation.messages, started, clock.now())

    embedder.wait(_MODEL_WAIT_SECONDS)
    while index_messages(database, embedder, user_id=user_id):
        pass
    return session_id


def _store(
    conn: Connection, user_id: str, session_id: str, messages: list[ImportedMessage], started: datetime, now: datetime
) -> None:
    # Each of the customer's messages begins a turn.
    turns = list(accumulate((int(message.role == "user") for message in messages[1:]), initial=1))
    # The no-op update locks a session that is already there, so that two imports at once take turns.
    conn.execute(
        """INSERT INTO sessions (id, user_id, created_at, updated_at, imported,
                                 turns, summarised_through, rewritten_through, extracted_through)
           VALUES (%(id)s, %(user_id)s, %(at)s, %(at)s, true, %(turns)s, %(turns)s, %(turns)s, %(turns)s)
           ON CONFLICT (id) DO UPDATE SET imported = true""",
        {"id": session_id, "user_id": user_id, "at": started, "turns": turns[-1]},
    )
    if conn.execute("SELECT FROM messages WHERE session_id = %s LIMIT 1", (session_id,)).rowcount:
        return
    columns = "user_id, session_id, public_id, turn, role, name, text, at, stored_at"
    with conn.cursor().copy(f"COPY messages ({columns}) FROM STDIN") as copy:
        for message, turn in zip(messages, turns, strict=True):
            public_id = message.id or str(uuid.uuid4())
            copy.write_row(
                (user_id, session_id, public_id, turn, message.role, message.name, message.text, started, now)
            )
