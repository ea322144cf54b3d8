"""The words that the model is given: built in, with a shop's own file laid over them."""

import tomllib
from pathlib import Path
from string import Template

from pydantic import BaseModel, ConfigDict, ValidationError

from memory.errors import BadSetting
from memory.text.normalize import Language
from nodes.language.patterns import load_words

# What the model answers when the data does not.
NO_ANSWER = "NO_ANSWER"


class Prompts(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    unnamed_shop: str
    answer: str
    answer_note: str
    understand: str
    understand_note: str
    summarise: str
    summarise_note: str
    extract: str
    extract_note: str
    check: str
    languages: dict[Language, str]


def load_prompts(path: Path | None = None) -> Prompts:
    words = load_words(__package__, "prompts.toml")
    try:
        own = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        for key, value in own.items():
            both_tables = isinstance(value, dict) and isinstance(words.get(key), dict)
            words[key] = words[key] | value if both_tables else value
        return Prompts.model_validate(words)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadSetting(f"Prompts file {path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    except (OSError, ValueError) as error:
        raise BadSetting(f"Prompts file {path} cannot be read: {error}") from None


def fill(template: str, **values: object) -> str:
    return Template(template).safe_substitute(values)
