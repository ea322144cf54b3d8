"""Puts a conversation straight into the rows, summarised as the graph would."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from memory.clock import Clock
from memory.context import ContextOptions, extract_summary, summary_due
from memory.customer.facts import current_facts
from memory.session.pins import Pin
from memory.session.sessions import add_pins, admit, get_session, save_summary
from memory.session.transcript import add_message, session_messages
from memory.text.tokens import TokenCounter

NOW = datetime(2026, 3, 10, 4, 0, tzinfo=UTC)
CLOCK = Clock(ZoneInfo("Asia/Shanghai"), lambda: NOW)


class Conversation:
    def __init__(self, database, session_id="s1", user_id="u1", options=None, at=NOW):
        self.database, self.id, self.user_id, self.at = database, session_id, user_id, at
        self.options = options or ContextOptions()
        with database.connection() as conn:
            admit(conn, session_id, user_id, at)

    @property
    def session(self):
        with self.database.connection() as conn:
            return get_session(conn, self.id)

    @property
    def facts(self):
        with self.database.connection() as conn:
            return current_facts(conn, self.user_id)

    def say(self, text, reply="好的。", topic="statement"):
        with self.database.connection() as conn:
            conn.execute("UPDATE sessions SET turns = turns + 1 WHERE id = %s", [self.id])
            add_message(conn, self.id, "user", None, text, self.at)
            conn.execute("UPDATE messages SET topic = %s WHERE id = lastval()", [topic])
            add_message(conn, self.id, "assistant", None, reply, self.at)
            session = get_session(conn, self.id)
            if through := summary_due(session.turns, session.summarised_through, self.options):
                messages = session_messages(conn, self.id, session.summarised_through)
                older = [message for message in messages if message.turn <= through]
                summary = extract_summary(session.summary, older, self.options, TokenCounter())
                save_summary(conn, self.id, summary, through)
        return self

    def chat(self, turns):
        for number in range(turns):
            self.say(f"今天天气真不错，第{number}次出门散步", "祝您愉快。", "small_talk")
        return self

    def pin(self, kind, value):
        with self.database.connection() as conn:
            add_pins(conn, self.id, [Pin(kind=kind, value=value)])
        return self
