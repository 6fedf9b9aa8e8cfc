"""The time of day, which a test case may set."""

import time
from contextvars import ContextVar
from decimal import Decimal

from agent.values.times.moments import from_epoch

_SET_TIME: ContextVar[int | None] = ContextVar("set time", default=None)


def now_ms() -> int:
    """The time, in milliseconds since 1970."""
    set_time = _SET_TIME.get()
    return time.time_ns() // 1_000_000 if set_time is None else set_time


def instant_text(milliseconds: int) -> str:
    """The instant in ISO 8601 and UTC."""
    return from_epoch(Decimal(milliseconds).scaleb(-3)).text


def set_clock(milliseconds: int) -> None:
    """Sets the time for the rest of the context, so call this inside `contextvars.copy_context().run`."""
    _SET_TIME.set(milliseconds)
