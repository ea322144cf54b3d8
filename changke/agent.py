"""The Python API."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import datetime
from io import BytesIO
from typing import IO, Any, Literal, Self
from uuid import NAMESPACE_OID, uuid4, uuid5

from langchain_core.tools import BaseTool
from psycopg.errors import UniqueViolation

from changke.agent_memory import Memory
from changke.assembly import assemble
from changke.background import Background, standing_jobs
from changke.settings import Settings, load_settings
from changke.store import open_store
from changke.tasks import Task
from changke.variants import Variants
from graph.inputs import CALL_KEY, Call
from graph.wiring import build_graph
from memory.business.attachments import add_photo, checked_attachments
from memory.db.checkpointer import Checkpointer
from memory.db.locks import ThreadLocks
from memory.erasure import erase_customer
from memory.offload import offload
from memory.session.transcript import stored_reply
from memory.text.limits import checked_id, checked_text
from nodes.reply import Reply
from nodes.warm_up import warm_rules
from nodes.writeback import first_reply


def open_agent(
    *,
    tasks: Sequence[Task[Any]] = (),
    tools: Sequence[BaseTool] = (),
    now: Callable[[], datetime] | None = None,
    background: bool = True,
    **settings: Any,
) -> "Agent":
    """Open the agent. Keywords are the settings, in lower case and without `CHANGKE_`.

    `tasks` are your own, and `tools` are read-only look-ups for a chat model. `now` replaces the system's clock.
    With `background=False` this process leaves indexing, summaries, the outbox and expiry to another.
    """
    return Agent(load_settings(**settings), tasks=tasks, tools=tools, now=now, background=background)


class Agent:
    """Safe to share between threads and event loops. Close it, or use it in a `with` block."""

    def __init__(
        self,
        settings: Settings,
        *,
        tasks: Sequence[Task[Any]] = (),
        tools: Sequence[BaseTool] = (),
        now: Callable[[], datetime] | None = None,
        background: bool = True,
    ) -> None:
        self.settings = settings
        with ExitStack() as opened:
            store = open_store(settings, now)
            opened.callback(store.close)
            self.services = assemble(store, tasks, tools)
            opened.callback(self.services.assistant.close)
            self.memory = Memory(self.services)
            locks = ThreadLocks(store.database.url)
            opened.callback(locks.close)
            variants = Variants(store, self.services)
            opened.callback(variants.close)
            self.graph = build_graph(variants.services_for, locks, Checkpointer(store.database))
            self.background = Background(standing_jobs(self.services, settings) if background else ())
            opened.callback(self.background.stop)
            self._opened = opened.pop_all()
        self._warm = threading.Event()
        threading.Thread(target=self._warm_up, name="changke warm-up", daemon=True).start()

    def chat(
        self,
        user_id: str,
        message: str,
        session_id: str | None = None,
        *,
        message_id: str | None = None,
        action_id: str | None = None,
        attachments: Sequence[str] = (),
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        """One turn. A repeated `message_id` gives the first reply again; `on_text` gets the stored answer."""
        photos = checked_attachments(attachments)
        user_id, message = checked_id(user_id, "user_id"), checked_text(message, may_be_empty=bool(photos))
        for name, value in (("session_id", session_id), ("message_id", message_id), ("action_id", action_id)):
            if value is not None:
                checked_id(value, name)
        reply = self._first_reply(user_id, message_id) or self._take_turn(
            user_id, message, session_id, Call(message_id, action_id, photos)
        )
        if on_text and reply.answer:
            on_text(reply.answer)
        return reply

    async def achat(self, user_id: str, message: str, session_id: str | None = None, **options: Any) -> Reply:
        """`chat` for async callers. A turn that has begun is finished and stored even if the caller is cancelled."""
        return await offload(self.chat, user_id, message, session_id, **options)

    def add_photo(self, user_id: str, photo: bytes | IO[bytes]) -> str:
        """Store a JPEG, PNG, WebP or HEIC photo, and return the id that `chat` takes in `attachments`."""
        file = BytesIO(photo) if isinstance(photo, bytes) else photo
        return add_photo(self.services.database, checked_id(user_id, "user_id"), file, self.services.clock.now())

    def forget(self, user_id: str) -> None:
        """Erase all that is remembered of a customer. Orders and agreed actions stay on record."""
        erase_customer(self.services.database, checked_id(user_id, "user_id"))

    @property
    def embeddings(self) -> Literal["loading", "ready", "off"]:
        """Turns are served while it is "loading", by keywords and n-grams alone."""
        if self.settings.embeddings == "off":
            return "off"
        return self.services.embedder.status if self._warm.is_set() else "loading"

    def wait_until_ready(self, timeout: float | None = None) -> bool:
        return self._warm.wait(timeout)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take_turn(self, user_id: str, message: str, session_id: str | None, call: Call) -> Reply:
        message_id = call.message_id
        # A retry of a session's first message must come to the same session.
        new_session = uuid5(NAMESPACE_OID, repr((user_id, message_id))) if message_id else uuid4()
        configurable = {"thread_id": session_id or str(new_session), CALL_KEY: call}
        try:
            # Streaming the one key spares building the whole state, and its update, after every step.
            *_, state = self.graph.stream(
                # A HumanMessage would give itself an id, and have its reply stored for a retry that cannot come.
                {"user_id": user_id, "messages": [("user", message)]},
                {"configurable": configurable},
                stream_mode="values",
                output_keys=["reply"],
            )
        except UniqueViolation:
            # The same message_id was being answered in another session at the same moment.
            if first := self._first_reply(user_id, message_id):
                return first
            raise
        return Reply.model_validate(state["reply"])

    def _first_reply(self, user_id: str, message_id: str | None) -> Reply | None:
        if message_id is None:
            return None
        with self.services.database.connection() as conn:
            stored = stored_reply(conn, user_id, message_id)
        return None if stored is None else first_reply(self.services, stored)

    def _warm_up(self) -> None:
        services = self.services
        try:
            services.assistant.warm()
            services.embedder.start()
            services.reader.warm()
            services.embedder.wait(threading.TIMEOUT_MAX)
            services.reader.warm()
            # Last, so that a first message does not share the interpreter with rules that it may not need.
            warm_rules(services)
        finally:
            self._warm.set()
