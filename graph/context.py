"""What one run, or a server's assistant, may choose in place of the settings."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memory.context.options import History
from memory.errors import InvalidInput


class Context(BaseModel):
    """A field that is left empty keeps its setting."""

    model_config = ConfigDict(frozen=True)

    model: str | None = Field(default=None, max_length=200, description="The name of the chat model at the endpoint")
    history: History | None = Field(default=None, description="Which of the earlier turns a prompt draws on")
    top_k: int | None = Field(default=None, ge=0, le=100, description="How many past messages search brings back")

    @property
    def settings(self) -> dict[str, object]:
        return {name: value for name, value in self if value not in (None, "")}


def checked_context(given: object) -> Context:
    try:
        return Context.model_validate(given, from_attributes=True)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, ('context', *fault['loc'])))}: {fault['msg']}") from None
