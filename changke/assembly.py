"""Turning settings into the services that the nodes are given."""

import os
from collections.abc import Sequence
from typing import Any, get_args

from langchain_core.tools import BaseTool

from changke.demo import DEMO_POLICY
from changke.postgres.embedded import cache_folder
from changke.settings import Settings
from changke.store import Store
from changke.tasks import Task, task_kind
from changke.tools import tool_kind
from memory.business.actions import ActionKind
from memory.business.policy import Policy, load_policy
from memory.business.shop import OwnTables, Shop
from memory.errors import BadSetting
from memory.text.embeddings import Embedder, LocalEmbedder, NoEmbedder, OpenAIEmbedder, OwnEmbedder
from memory.text.tokens import TokenCounter
from nodes.answers import ANSWERS
from nodes.language.briefing import menu_of
from nodes.language.reader import Reader
from nodes.language.topics import Topic
from nodes.model import Assistant, ModelOptions
from nodes.replies.voice import Replies
from nodes.services import Services
from nodes.tasks import built_in_tasks


def assemble(store: Store, own: Sequence[Task[Any]] = (), lookups: Sequence[BaseTool] = ()) -> Services:
    own_tasks, tools = list(map(task_kind, own)), list(map(tool_kind, lookups))
    _spell_out_socks_proxies()
    settings, database, clock = store.settings, store.database, store.clock
    policy, embedder = policy_for(settings), embedder_for(settings)
    counter, tasks = TokenCounter(settings.tokenizer), built_in_tasks(policy)
    _refuse_taken_names([kind.name for kind in (*own_tasks, *tools)], {*tasks, *policy.requests})
    tasks |= {task.name: task for task in own_tasks}
    answers = ANSWERS | {tool.name: tool for tool in tools}
    replies = Replies(policy.replies)
    for task in own_tasks:
        if task.form:
            replies.name_task(task.name, task.form.title)
    return Services(
        database=database,
        clock=clock,
        policy=policy,
        shop=shop_for(store),
        embedder=embedder,
        reader=Reader(embedder, cache_folder()),
        assistant=assistant_for(
            store, policy, embedder, counter, menu_of(tasks.values(), answers.values(), settings.context.window)
        ),
        replies=replies,
        context=settings.context,
        counter=counter,
        task_lifetime=settings.lifetimes.task,
        tasks=tasks,
        answers=answers,
    )


def _refuse_taken_names(names: list[str], built_in: set[str]) -> None:
    taken = {*built_in, *ANSWERS, *Topic, *get_args(ActionKind), "any", "task"}
    for name in names:
        if name in taken or names.count(name) > 1:
            owner = "something built in" if name in taken else "another of your tasks or tools"
            raise BadSetting(f"the name {name!r} is taken by {owner}; choose another")


def assistant_for(store: Store, policy: Policy, embedder: Embedder, counter: TokenCounter, menu: str) -> Assistant:
    settings = store.settings
    return Assistant(
        store.database,
        embedder,
        store.clock,
        settings.context,
        counter,
        model_options(settings),
        shop_name=policy.shop.name,
        menu=menu,
        prompts_file=settings.prompts,
    )


def policy_for(settings: Settings) -> Policy:
    return load_policy(settings.policy or (DEMO_POLICY if settings.demo else None))


def shop_for(store: Store) -> Shop:
    settings = store.settings
    url, secret = settings.shop_url, settings.shop_secret
    # The demo's refunds must never reach a real shop.
    if url is None or settings.demo:
        return OwnTables()
    if secret is None:
        raise BadSetting("CHANGKE_SHOP_URL needs CHANGKE_SHOP_SECRET; try `openssl rand -hex 32`")
    if url.username or url.password or url.query is not None or url.fragment is not None:
        raise BadSetting("CHANGKE_SHOP_URL takes a host and a path, with no user, query or fragment")
    from changke.backend.http_shop import HttpShop

    return HttpShop(str(url), secret.get_secret_value(), settings.shop_timeout, store.database, store.clock)


def embedder_for(settings: Settings) -> Embedder:
    if not isinstance(settings.embeddings, str):
        return OwnEmbedder(settings.embeddings)
    if settings.embeddings == "off":
        return NoEmbedder()
    if settings.embeddings == "local":
        return LocalEmbedder(cache_folder(), str(settings.hf_endpoint or ""))
    if settings.openai_api_key is None:
        raise BadSetting("CHANGKE_EMBEDDINGS=openai needs OPENAI_API_KEY")
    key = settings.openai_api_key.get_secret_value()
    return OpenAIEmbedder(settings.embedding_model, key, settings.openai_base_url)


def model_options(settings: Settings) -> ModelOptions | None:
    model, cheaper, key = settings.model, settings.summary_model, settings.openai_api_key
    if not settings.has_model:
        if not isinstance(cheaper, str | None):
            raise BadSetting("summary_model needs a model too: pass `model`, or set OPENAI_API_KEY")
        return None
    if isinstance(cheaper, str) and key is None:
        raise BadSetting(f"CHANGKE_SUMMARY_MODEL names {cheaper}, which needs OPENAI_API_KEY")
    name = _name_of(model)
    cheaper_name = None if cheaper is None or cheaper is model else _name_of(cheaper)
    if cheaper_name == name and cheaper != model:
        cheaper_name = f"{name} (summaries)"
    chosen = ((name, model), (cheaper_name, cheaper))
    return ModelOptions(
        model=name,
        summary_model=cheaper_name,
        own_models={called: own for called, own in chosen if called and not isinstance(own, str | None)},
        api_key=key.get_secret_value() if key else None,
        base_url=settings.openai_base_url,
        timeout=settings.model_timeout,
        max_concurrent=settings.model_concurrency,
        structured_output=settings.structured_output,
        extra_body=settings.model_extra_body,
    )


def _name_of(model: object) -> str:
    """What the logs call a model."""
    names = (model, getattr(model, "model_name", None), getattr(model, "model", None))
    return next((name for name in names if isinstance(name, str)), type(model).__name__)


def _spell_out_socks_proxies() -> None:
    """Linux desktops and proxy apps write `socks://` for SOCKS 5. Every HTTP client here would refuse to start."""
    for name, url in os.environ.items():
        if name.lower() in ("all_proxy", "http_proxy", "https_proxy") and url.startswith("socks://"):
            os.environ[name] = url.replace("socks", "socks5", 1)
