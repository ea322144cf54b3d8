"""Every setting, from keywords, the environment or `.env`. No other package reads any."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AliasChoices, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from memory.context.options import ContextOptions, History
from memory.db.embedded import default_home
from memory.errors import BadSetting
from memory.session.expiry import Lifetimes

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

    openai_api_key: SecretStr | None = Field(default=None, validation_alias=AliasChoices("openai_api_key"))
    openai_base_url: str | None = Field(default=None, validation_alias=AliasChoices("openai_base_url"))
    model: str = "gpt-4o-mini"
    summary_model: str | None = None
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
    embeddings: Literal["local", "openai", "off"] = "local"
    embedding_model: str = "text-embedding-3-small"

    session_ttl: Seconds = 1800
    session_days: Days = 7
    retention_days: Days = 365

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
        faults = (f"{_variable(fault['loc'])}: {fault['msg']}" for fault in error.errors())
        raise BadSetting("; ".join(faults)) from None
    except (SettingsError, UnicodeDecodeError) as error:
        raise BadSetting(f"the settings cannot be read: {error}") from None


def _variable(location: tuple[int | str, ...]) -> str:
    name = str(location[0]).upper() if location else "SETTINGS"
    return name if name.startswith("OPENAI_") else f"CHANGKE_{name}"
