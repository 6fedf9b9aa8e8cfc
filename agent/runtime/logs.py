"""The log: JSON lines on standard error, or plain lines on a terminal. No event's values are written to it."""

import asyncio
import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from agent.values.text.printable import printable_lines

_FLUSH_SECONDS = 0.02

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
            # Where the exception was raised, but not the exception's own text, which may quote an event.
            frames = traceback.extract_tb(record.exc_info[2])
            facts["error"] = type(record.exc_info[1]).__name__
            facts["at"] = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[-8:]]
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if self._plain:
            pairs = "".join(f" {name}={value}" for name, value in facts.items())
            return printable_lines(f"{when[11:19]} {record.levelname:<7} {record.getMessage()}{pairs}")
        return json.dumps(
            {"time": when, "level": record.levelname.lower(), "message": record.getMessage()} | facts
        )


class RequestLog:
    """One line for each request. Lines are written a few at a time, as `logging` costs more than a small request."""

    def __init__(self) -> None:
        self._plain = sys.stderr.isatty()
        self._waiting: list[dict[str, Any]] = []

    def add(self, facts: dict[str, Any]) -> None:
        if self._plain:
            logging.getLogger("agent").info("request", extra={"facts": facts})
            return
        if not self._waiting:
            asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self.flush)
        start = {"time": datetime.now(UTC), "level": "info", "message": "request"}
        self._waiting.append(start | facts | {"request_id": request_id.get()})

    def flush(self) -> None:
        sys.stderr.write(msgspec.json.Encoder().encode_lines(self._waiting).decode())
        self._waiting.clear()


def start_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(sys.stderr.isatty()))
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
