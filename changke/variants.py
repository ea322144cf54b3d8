"""The services for a run whose context chooses another model, history or top-k."""

import threading
from dataclasses import replace

from changke.assembly import assistant_for
from changke.store import Store
from graph.context import Context
from memory.errors import BadSetting
from nodes.language.briefing import menu_of
from nodes.services import Services

# Each holds a model client, with a thread and connections.
MOST_VARIANTS = 16


class Variants:
    def __init__(self, store: Store, services: Services) -> None:
        self._store = store
        self._standard = services
        # The least recently used comes first.
        self._open: dict[Context, Services] = {}
        self._changing = threading.Lock()

    def services_for(self, context: Context) -> Services:
        if not context.settings:
            return self._standard
        with self._changing:
            services = self._open.pop(context) if context in self._open else self._make(context)
            self._open[context] = services
            if len(self._open) > MOST_VARIANTS:
                self._open.pop(next(iter(self._open))).assistant.close()
        return services

    def close(self) -> None:
        for services in self._open.values():
            services.assistant.close()

    def _make(self, context: Context) -> Services:
        if context.model and self._store.settings.openai_api_key is None:
            raise BadSetting(f"the context names the model {context.model}, which needs OPENAI_API_KEY")
        standard, settings = self._standard, self._store.settings.model_copy(update=context.settings)
        store = replace(self._store, settings=settings)
        menu = menu_of(standard.tasks.values(), standard.answers.values(), settings.context.window)
        assistant = assistant_for(store, standard.policy, standard.embedder, standard.counter, menu)
        return replace(standard, assistant=assistant, context=settings.context)
