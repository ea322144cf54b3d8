"""Logs as one JSON object a line, with no customer text."""

import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

import orjson

from memory.text.normalize import clean

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_FRAMES = 12
_OURS = ("changke", "uvicorn")


class JsonFormatter(logging.Formatter):
    """Adds a record's `extra` fields. Of an exception it gives the kind and the place: its text may quote anybody."""

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "at": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": clean(_message(record)),
        }
        entry |= {name: value for name, value in vars(record).items() if name not in _BUILT_IN}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__, -_FRAMES)
            entry["error"] = type(error).__name__
            entry["frames"] = [f"{Path(*Path(at.filename).parts[-2:])}:{at.lineno} {at.name}" for at in frames]
        return orjson.dumps(entry, default=str).decode()


def _message(record: logging.LogRecord) -> str:
    """What a library fills into its message or appends to it, such as a database's complaint, may quote anybody too."""
    return record.getMessage() if record.name.startswith(_OURS) else str(record.msg).partition("\n")[0]


def log_as_json(level: str) -> None:
    """To standard error. Libraries are heard from warnings up: below that, some log whole requests."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=max(logging.WARNING, logging.getLevelName(level.upper())), handlers=[handler], force=True)
    logging.getLogger("changke").setLevel(level.upper())
    logging.captureWarnings(True)
