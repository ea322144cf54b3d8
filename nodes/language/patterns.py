"""Word rules as data: TOML files of regular expressions that share named parts."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

_PART = re.compile(r"<([a-z_]+)>")


def load_words(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads(files(package).joinpath(name).read_text("utf-8"))


def any_of(patterns: list[str], parts: Mapping[str, str]) -> re.Pattern[str]:
    """One expression that matches any of `patterns`, in which `<name>` stands for that part."""
    source = "|".join(patterns) or "(?!)"
    while _PART.search(source):
        source = _PART.sub(lambda part: f"(?:{parts[part[1]]})", source)
    return re.compile(source)
