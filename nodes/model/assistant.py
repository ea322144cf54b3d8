"""The one door to the model: a turn's calls, the background jobs, and the prompt that would be sent."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from memory.clock import Clock
from memory.context.options import ContextOptions
from memory.context.prompt import ChatMessage, Prompt
from memory.context.prompter import Prompter
from memory.customer.facts import Fact
from memory.db.database import Database
from memory.errors import ModelFault
from memory.session.sessions import Session
from memory.text.embeddings import Embedder
from memory.text.normalize import Language
from memory.text.tokens import TokenCounter
from nodes.model.calls import Calls, parsed
from nodes.model.client import ModelClient, Request
from nodes.model.extractor import Extractor
from nodes.model.faults import CallFailed
from nodes.model.jobs import Jobs, ModelWork
from nodes.model.options import ModelOptions
from nodes.model.prompts import fill, load_prompts
from nodes.model.summariser import Summariser
from nodes.model.turn import Briefs, TurnModel, answer_note


class Health(BaseModel):
    ok: bool


class Assistant:
    """Works with no model too: turns then get None, and idle sessions are read by rules."""

    def __init__(
        self,
        database: Database,
        embedder: Embedder,
        clock: Clock,
        context: ContextOptions,
        counter: TokenCounter,
        model: ModelOptions | None,
        *,
        shop_name: str,
        menu: str = "",
        prompts_file: Path | None = None,
    ) -> None:
        """`menu` lists the tasks and the kinds of question, for the model that reads messages."""
        words = load_prompts(prompts_file)
        self._words, self._clock, self._context, self._counter = words, clock, context, counter
        self._answering = Prompter(
            database, embedder, clock, context, counter, fill(words.answer, shop=shop_name or words.unnamed_shop)
        )
        self._briefs: Briefs | None = None
        self._client: ModelClient | None = None
        work = None
        if model is not None:
            # Reading one message takes the last few turns, and no search.
            last_turns = replace(context, history="retrieval", top_k=0)
            system_text = fill(words.understand, menu=menu)
            understanding = Prompter(database, embedder, clock, last_turns, counter, system_text)
            self._briefs = Briefs(words, clock, self._answering, understanding)
            summariser, extractor = Summariser(words, context, counter), Extractor(words, context, counter)
            self._client = client = ModelClient(model)
            cheaper = model.summary_model or model.model
            work = ModelWork(
                lambda session: self._calls(client, session, cheaper), summariser, extractor, model.timeout
            )
        self._jobs = Jobs(database, clock, work)

    @property
    def has_model(self) -> bool:
        return self._client is not None

    def warm(self) -> None:
        """Load the SDK and the tokenizer in the background. With no model, neither is needed."""
        if self._client:
            self._client.warm()
            self._counter.start()

    def close(self) -> None:
        if self._client:
            self._client.close()

    def check(self) -> str:
        """Try each configured model, for text and for JSON. Raises ModelFault with the provider's reason."""
        if self._client is None:
            return "No model is set; every turn takes the local path."
        options = self._client.options
        messages = [ChatMessage("user", self._words.check)]
        results = []
        for name in dict.fromkeys([options.model, options.summary_model or options.model]):
            started = time.monotonic()
            request = Request(name, messages, self._context.reply_tokens, started + options.timeout)
            step = "a request for text"
            try:
                self._client.send(request).whole_text(request.most_tokens)
                step = f"a request for JSON by {options.structured_output}"
                parsed(self._client.send(replace(request, schema=Health)).whole_text(request.most_tokens), Health)
            except CallFailed as failure:
                reason = f"{failure.cause} ({failure.__cause__})" if failure.__cause__ else failure.cause
                if options.api_key:
                    reason = reason.replace(options.api_key, "***")
                raise ModelFault(f"{name} failed {step}: {reason}") from None
            results.append(f"{name} answered two requests in {time.monotonic() - started:.1f} s")
        return "; ".join(results)

    def preview(self, session: Session, facts: Sequence[Fact], question: str = "") -> Prompt:
        """The prompt that a free-form answer to `question` would be given next, before any passages are added."""
        note = answer_note(self._words, self._clock, session.language or "zh")
        return self._answering.build(session, facts, question, note=note)

    def for_turn(self, session: Session, facts: Sequence[Fact], language: Language) -> TurnModel:
        calls = self._calls(self._client, session, self._client.options.model) if self._client else None
        return TurnModel(self._briefs, calls, session, facts, language)

    def rewrite_summaries(self) -> int:
        return self._jobs.rewrite_summaries()

    def extract_idle_facts(self, idle_before: datetime) -> int:
        return self._jobs.extract_idle_facts(idle_before)

    def _calls(self, client: ModelClient, session: Session, model: str) -> Calls:
        return Calls(client, self._counter, session, model, self._context.reply_tokens)
