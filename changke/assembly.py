"""Turning settings into the services that the nodes are given."""

from changke.demo import DEMO_POLICY
from changke.postgres.embedded import cache_folder
from changke.settings import Settings
from changke.store import Store
from memory.business.policy import Policy, load_policy
from memory.business.shop import OwnTables, Shop
from memory.errors import BadSetting
from memory.text.embeddings import Embedder, LocalEmbedder, NoEmbedder, OpenAIEmbedder
from memory.text.tokens import TokenCounter
from nodes.language.reader import Reader
from nodes.model import Assistant, ModelOptions
from nodes.replies.voice import Replies
from nodes.services import Services


def assemble(store: Store) -> Services:
    settings, database, clock = store.settings, store.database, store.clock
    policy, embedder = policy_for(settings), embedder_for(settings)
    counter = TokenCounter(settings.tokenizer)
    assistant = Assistant(
        database,
        embedder,
        clock,
        settings.context,
        counter,
        model_options(settings),
        shop_name=policy.shop.name,
        prompts_file=settings.prompts,
    )
    return Services(
        database=database,
        clock=clock,
        policy=policy,
        shop=shop_for(store),
        embedder=embedder,
        reader=Reader(embedder, cache_folder()),
        assistant=assistant,
        replies=Replies(policy.replies),
        context=settings.context,
        counter=counter,
        task_lifetime=settings.lifetimes.task,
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
    if settings.embeddings == "off":
        return NoEmbedder()
    if settings.embeddings == "local":
        return LocalEmbedder(cache_folder())
    if settings.openai_api_key is None:
        raise BadSetting("CHANGKE_EMBEDDINGS=openai needs OPENAI_API_KEY")
    key = settings.openai_api_key.get_secret_value()
    return OpenAIEmbedder(settings.embedding_model, key, settings.openai_base_url)


def model_options(settings: Settings) -> ModelOptions | None:
    if settings.openai_api_key is None:
        return None
    return ModelOptions(
        model=settings.model,
        summary_model=settings.summary_model,
        api_key=settings.openai_api_key.get_secret_value(),
        base_url=settings.openai_base_url,
        timeout=settings.model_timeout,
        max_concurrent=settings.model_concurrency,
        structured_output=settings.structured_output,
        extra_body=settings.model_extra_body,
    )
