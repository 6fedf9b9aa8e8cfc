"""Noticing what a node would lose when its input ends: events in a buffer, or in the hands of a thread."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from agent.errors import Misfit
from agent.pipeline.steps.nodes.points import DataPoints
from agent.values.jsontext import Event

_LONGEST_WAIT = 3  # seconds


class StartedThreads:
    """The threads that a node starts for its events, and that end by themselves, as a `threading.Timer` does."""

    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []

    @contextmanager
    def watching(self) -> Iterator[None]:
        before = set(threading.enumerate())
        yield
        new = (each for each in threading.enumerate() if each not in before and not _lasts(each))
        self._threads = [each for each in (*self._threads, *new) if each.is_alive()]

    def wait(self) -> None:
        """Wait for the threads, so that what they emit is a failure of the run, and not a traceback after it."""
        deadline = time.monotonic() + _LONGEST_WAIT
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))


def _lasts(thread: threading.Thread) -> bool:
    return thread.daemon or thread.name.startswith("ThreadPoolExecutor")


class Unanswered:
    """The events that a node has been handed since it last emitted."""

    def __init__(self, points: DataPoints) -> None:
        self._points, self._count = points, 0
        self._last: Event | None = None
        self._answered: Event | None = None
        """The last event for which the node did emit."""
        self._by_key: list[str] | None = None
        """The node's attributes that keep events in a list for each key. Its first unanswered event shows which."""

    def note(self, node: object, handed: list[Event], has_emitted: bool) -> None:
        if has_emitted:
            self._count, self._last, self._answered = 0, None, handed[-1] if handed else self._answered
        elif handed:
            self._count, self._last = self._count + len(handed), handed[-1]
            if self._by_key is None:
                attributes = vars(node).items()
                self._by_key = [name for name, each in attributes if id(self._last) in self._by_keys_in(each)]

    def held_by(self, node: object) -> list[Event]:
        return self._in_one_list(node) or self._in_lists_by_key(node)

    def _in_one_list(self, node: object) -> list[Event]:
        """The events in a buffer, which has just the unanswered ones. A list with more or fewer is a history."""
        if self._last is None:
            return []
        for value in vars(node).values():
            if _is_unbounded(value) and len(value) == self._count:
                events = self._events_in(value)
                if next(reversed(events), None) == id(self._last):
                    return list(events.values())
        return []

    def _in_lists_by_key(self, node: object) -> list[Event]:
        """The events in buffers by key, where older ones may wait too. A history also has answered events."""
        for name in self._by_key or ():
            events = self._by_keys_in(vars(node).get(name))
            if len(events) >= self._count and id(self._answered) not in events:
                return list(events.values())
        return []

    def _by_keys_in(self, value: Any) -> dict[int, Event]:
        lists = filter(_is_unbounded, value.values()) if isinstance(value, dict) else ()
        return self._events_in(chain.from_iterable(lists))

    def _events_in(self, items: Iterable[Any]) -> dict[int, Event]:
        """The events among some items, by the identity of each as it was handed in."""
        with suppress(Misfit):  # a dict of the node's own may look like a batch
            return dict(self._points.events_in([each for each in items if isinstance(each, dict)]))
        return {}


def _is_unbounded(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, deque) and value.maxlen is None)
