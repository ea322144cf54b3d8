"""Every setting, from keywords, the environment or `.env`. No other package reads any."""

import re
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AliasChoices, Field, HttpUrl, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from changke.postgres.embedded import default_home
from memory.context.options import ContextOptions, History
from memory.errors import BadSetting
from memory.session.expiry import Lifetimes

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel
else:
    # LangChain is slow to import, so `_is_a_model` does that only when it is given an object.
    BaseChatModel = Embeddings = Any

Seconds = Annotated[float, Field(gt=0, le=10**9)]
Days = Annotated[float, Field(ge=0, le=36500)]
Count = Annotated[int, Field(ge=1)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CHANGKE_", env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    home: Path = Field(default_factory=default_home)
    demo: bool = False
    database_url: SecretStr | None = None
    admin_database_url: SecretStr | None = None
    database_connections: Count = 10
    timezone: ZoneInfo = ZoneInfo("Asia/Shanghai")
    policy: Path | None = None

    shop_url: HttpUrl | None = None
    shop_secret: SecretStr | None = None
    shop_timeout: float = Field(default=5, gt=0, le=120)

    openai_api_key: SecretStr | None = Field(default=None, validation_alias=AliasChoices("openai_api_key"))
    openai_base_url: str | None = Field(default=None, validation_alias=AliasChoices("openai_base_url"))
    model: str | BaseChatModel = "gpt-4o-mini"
    summary_model: str | BaseChatModel | None = None
    model_timeout: Seconds = 20
    model_concurrency: Count = 256
    structured_output: Literal["json_mode", "json_schema", "function_calling", "prompt"] = "json_mode"
    model_extra_body: dict[str, Any] = {}
    prompts: Path | None = None

    context_window: Count = 4000
    history: History = "hybrid"
    summary_every: Count = 5
    keep_turns: int = Field(default=3, ge=0)
    top_k: int = Field(default=4, ge=0)
    tokenizer: str = "o200k_base"
    embeddings: Literal["local", "openai", "off"] | Embeddings = "local"
    embedding_model: str = "text-embedding-3-small"
    hf_endpoint: HttpUrl | None = Field(default=None, validation_alias=AliasChoices("hf_endpoint"))

    session_ttl: Seconds = 1800
    session_days: Days = 7
    retention_days: Days = 365

    secret: SecretStr | None = None
    guests: bool = False
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()
    max_turns: Count | None = None
    max_queue: int = Field(default=1000, ge=0)
    rate_limit: Count = 300
    webhook_secret: SecretStr | None = None
    webhook_url: HttpUrl | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("secret", "shop_secret", "webhook_secret")
    @classmethod
    def _is_long(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and not re.fullmatch(r"[!-~]{32,}", secret.get_secret_value()):
            raise ValueError("it must be at least 32 ASCII characters, with no spaces; try `openssl rand -hex 32`")
        return secret

    @field_validator("model", "summary_model")
    @classmethod
    def _is_a_model(cls, model: object, field: ValidationInfo) -> object:
        if isinstance(model, str) or (model is None and field.field_name == "summary_model"):
            return model
        from langchain_core.runnables import Runnable

        # `bind`, `with_retry` and `with_fallbacks` wrap a chat model in a plain Runnable.
        if not isinstance(model, Runnable):
            raise ValueError("give a model's name, or a LangChain chat model")
        return model

    @field_validator("embeddings")
    @classmethod
    def _can_embed(cls, embeddings: object) -> object:
        if embeddings not in ("local", "openai", "off") and not hasattr(embeddings, "embed_documents"):
            raise ValueError("give local, openai or off, or a LangChain Embeddings object")
        return embeddings

    @field_validator("guests")
    @classmethod
    def _has_a_secret(cls, guests: bool, earlier: ValidationInfo) -> bool:
        if guests and earlier.data.get("secret") is None:
            raise ValueError("guests' tokens are signed with CHANGKE_SECRET, so set that too")
        return guests

    @field_validator("webhook_url")
    @classmethod
    def _can_be_signed(cls, url: HttpUrl | None, earlier: ValidationInfo) -> HttpUrl | None:
        if url and earlier.data.get("webhook_secret") is None:
            raise ValueError("its requests are signed with CHANGKE_WEBHOOK_SECRET, so set that too")
        return url

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _origins(cls, given: str | Iterable[str]) -> tuple[str, ...]:
        listed = given.split(",") if isinstance(given, str) else given
        origins = tuple(origin.strip().rstrip("/").lower() for origin in listed if origin.strip())
        if not all(re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]+)?", origin) for origin in origins):
            raise ValueError("write origins such as https://shop.example, with commas between them")
        return origins

    @property
    def has_model(self) -> bool:
        return self.openai_api_key is not None or not isinstance(self.model, str)

    @property
    def context(self) -> ContextOptions:
        return ContextOptions(self.context_window, self.history, self.summary_every, self.keep_turns, self.top_k)

    @property
    def lifetimes(self) -> Lifetimes:
        return Lifetimes(
            timedelta(seconds=self.session_ttl), timedelta(days=self.session_days), timedelta(days=self.retention_days)
        )


def load_settings(**given: Any) -> Settings:
    if unknown := sorted(given.keys() - Settings.model_fields.keys()):
        raise BadSetting(f"there is no setting named {', '.join(unknown)}")
    try:
        return Settings(**given)
    except ValidationError as error:
        faults = (
            f"{_variable(fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}" for fault in error.errors()
        )
        raise BadSetting("; ".join(faults)) from None
    except (SettingsError, UnicodeDecodeError) as error:
        raise BadSetting(f"the settings cannot be read: {error}") from None


def _variable(location: tuple[int | str, ...]) -> str:
    name = str(location[0]).upper() if location else "SETTINGS"
    return name if name.startswith(("OPENAI_", "HF_")) else f"CHANGKE_{name}"
