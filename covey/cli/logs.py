"""Logs on standard error, one line each: plain for people, or a JSON object for programs."""

import json
import logging
import math
from collections.abc import Mapping
from datetime import UTC, datetime

from covey.core.text import shown

_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def use_plain_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainLines())
    logging.basicConfig(handlers=[handler])


def use_json_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)


class _PlainLines(logging.Formatter):
    """A message may quote a peer, whose words must neither drive the terminal nor forge a line."""

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return shown(record.message)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "format": 1,
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        for name, value in vars(record).items():
            if name not in _NOT_EXTRA:
                line.setdefault(name, _plain(value))
        return json.dumps(line)


def _plain(value: object) -> object:
    """Whatever was given, as something that strict JSON can hold."""
    if hasattr(value, "tolist"):  # numpy's
        value = value.tolist()
    match value:
        case float():
            return value if math.isfinite(value) else None
        case None | int() | str():
            return value
        case Mapping():
            return {str(key): _plain(each) for key, each in value.items()}
        case list() | tuple() | set() | frozenset():
            return [_plain(each) for each in value]
    return str(value)
