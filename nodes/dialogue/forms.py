"""The fields of a shop's own task, and what is wrong with the values given for them so far."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from memory.text.normalize import Language

FieldKind = Literal["choice", "integer", "number", "boolean", "date", "text"]
Names = Mapping[Language, str]


@dataclass(frozen=True)
class FormField:
    name: str
    kind: FieldKind
    # What customers call it, and what they are asked when it is missing.
    label: Names
    question: Names
    # The values that it is limited to, as JSON has them, and what customers call each.
    options: Mapping[Any, Names] = field(default_factory=dict)


@dataclass(frozen=True)
class Form:
    model: type[BaseModel]
    fields: Mapping[str, FormField]
    title: Names
    # Ways of asking for the task.
    examples: Sequence[str]

    def filled(self, details: Mapping[str, Any]) -> BaseModel:
        """The author's model with these values. Raises whatever its validators do."""
        given = {name: value for name, value in details.items() if name in self.fields}
        return self.model.model_validate_json(json.dumps(given), by_alias=False, by_name=True)

    def fault(self, details: Mapping[str, Any]) -> ErrorDetails | None:
        """What to ask about next: a value that is invalid, or else one that is missing."""
        try:
            self.filled(details)
        except ValidationError as error:
            return min(error.errors(), key=lambda fault: fault["type"] == "missing")
        except Exception as error:  # A validator is the author's code.
            return ErrorDetails(type="crashed", loc=(), msg=type(error).__name__, input=None)
        return None

    def field_at(self, fault: ErrorDetails | None) -> FormField | None:
        return self.fields.get(str(fault["loc"][0])) if fault and fault["loc"] else None
