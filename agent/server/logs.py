"""The log: JSON lines on standard error, or plain lines on a terminal. No event's values are written to it."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class _Formatter(logging.Formatter):
    def __init__(self, plain: bool) -> None:
        super().__init__()
        self._plain = plain

    def format(self, record: logging.LogRecord) -> str:
        facts = dict(getattr(record, "facts", {}))
        if current := request_id.get():
            facts["request_id"] = current
        if record.exc_info and record.exc_info[1]:
            # Where it happened, but not the exception's own text, which may quote an event.
            frames = traceback.extract_tb(record.exc_info[2])
            facts["error"] = type(record.exc_info[1]).__name__
            facts["at"] = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[-8:]]
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if self._plain:
            pairs = "".join(f" {name}={value}" for name, value in facts.items())
            return f"{when[11:19]} {record.levelname:<7} {record.getMessage()}{pairs}"
        return json.dumps(
            {"time": when, "level": record.levelname.lower(), "message": record.getMessage()} | facts
        )


def start_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(sys.stderr.isatty()))
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
