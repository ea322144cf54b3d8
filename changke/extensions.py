"""CHANGKE_EXTENSIONS: `open_agent`'s keywords, for the command line and the servers."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic_settings import BaseSettings

from changke.settings import Settings, load_settings
from memory.errors import BadSetting

Opened = TypeVar("Opened")


class _Pointer(BaseSettings):
    model_config = Settings.model_config

    extensions: str | None = None


def extended_settings(**given: Any) -> Settings:
    """Returns the settings. Those that are given count over the extensions', and these over the environment's."""
    extended = {name: value for name, value in _keywords().items() if name in Settings.model_fields}
    return load_settings(**extended | given)


def open_extended(agent_class: Callable[..., Opened], settings: Settings) -> Opened:
    """Returns an agent that has the extensions which are not settings, such as tasks and tools."""
    return agent_class(settings, **agent_keywords(agent_class))


def agent_keywords(agent_class: Callable[..., object]) -> dict[str, Any]:
    keywords = {name: value for name, value in _keywords().items() if name not in Settings.model_fields}
    if unknown := sorted(keywords.keys() - inspect.signature(agent_class).parameters.keys()):
        raise BadSetting(f"CHANGKE_EXTENSIONS: open_agent has no keyword named {', '.join(unknown)}")
    return keywords


def _keywords() -> Mapping[str, Any]:
    try:
        name = _Pointer().extensions
    except UnicodeDecodeError as error:
        raise BadSetting(f"the settings cannot be read: {error}") from None
    if name is None:
        return {}
    # A console script does not look in the working folder by itself. Last in line, that folder shadows nothing.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        keywords = pkgutil.resolve_name(name)
    except (ValueError, ImportError, AttributeError) as error:
        raise BadSetting(f"CHANGKE_EXTENSIONS={name} cannot be loaded as module:name: {error}") from error
    if not isinstance(keywords, Mapping):
        raise BadSetting(f"CHANGKE_EXTENSIONS={name} must be module:name, of a dict of open_agent's keywords")
    return keywords
