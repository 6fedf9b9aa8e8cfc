"""Noticing what a node would lose when its input ends: events in a buffer, or in the hands of a thread."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from agent.values.jsontext import Event

_PATIENCE = 3  # seconds


class StartedThreads:
    """Those that a node starts for its events, and that end by themselves, as a `threading.Timer` does."""

    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []

    @contextmanager
    def watching(self) -> Iterator[None]:
        before = set(threading.enumerate())
        yield
        new = (each for each in threading.enumerate() if each not in before and not _lasts(each))
        self._threads = [each for each in (*self._threads, *new) if each.is_alive()]

    def wait(self) -> None:
        """So that what they emit is a failure of the run, and not a traceback after it."""
        deadline = time.monotonic() + _PATIENCE
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))


def _lasts(thread: threading.Thread) -> bool:
    return thread.daemon or thread.name.startswith("ThreadPoolExecutor")


class Unanswered:
    """The events that a node has been handed since it last emitted."""

    def __init__(self) -> None:
        self._count = 0
        self._last: Event | None = None

    def note(self, handed: list[Event], has_emitted: bool) -> None:
        if has_emitted:
            self._count, self._last = 0, None
        elif handed:
            self._count, self._last = self._count + len(handed), handed[-1]

    def held_by(self, node: object) -> list[Event]:
        """A list of just these events is a buffer. One with more or fewer is a history, and owes nothing."""
        for value in vars(node).values() if self._last is not None else ():
            is_unbounded = isinstance(value, list) or (isinstance(value, deque) and value.maxlen is None)
            if is_unbounded and len(value) == self._count:
                if value[-1] is self._last:
                    return _events_among(value)
                for key in ("data", "fields"):
                    if isinstance(value[-1], dict) and value[-1].get(key) is self._last:
                        return _events_among([each.get(key) for each in _events_among(value)])
        return []


def _events_among(items: Any) -> list[Event]:
    return [each for each in items if isinstance(each, dict)]
