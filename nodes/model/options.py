"""Which model to call, and within what limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

from memory.errors import BadSetting

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

# How a request asks for JSON. `prompt` sends no field for it, for servers that take none.
StructuredOutput = Literal["json_mode", "json_schema", "function_calling", "prompt"]


@dataclass(frozen=True)
class ModelOptions:
    model: str = "gpt-4o-mini"
    summary_model: str | None = None
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    # Seconds for all of a turn's requests together.
    timeout: float = 20.0
    max_concurrent: int = 256
    structured_output: StructuredOutput = "json_mode"
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    # The caller's LangChain models, by the names that they go by here. Any other name is the endpoint's.
    own_models: Mapping[str, "BaseChatModel"] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.structured_output not in get_args(StructuredOutput):
            known = ", ".join(get_args(StructuredOutput))
            raise BadSetting(f"Unknown structured output {self.structured_output!r}: use one of {known}.")
        if self.timeout <= 0 or self.max_concurrent < 1:
            raise BadSetting("The model's timeout and concurrency must be above zero.")
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise BadSetting("The model's base URL must start with http:// or https://.")
