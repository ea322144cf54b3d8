"""Loading the word lists and prompts that are kept as TOML beside the code."""

import tomllib
from importlib.resources import files
from typing import Any


def load_words(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads(files(package).joinpath(name).read_text("utf-8"))
