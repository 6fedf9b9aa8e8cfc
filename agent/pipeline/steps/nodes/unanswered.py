"""Noticing that a node with no `handle_end` has events in a buffer when its input ends."""

from collections import deque
from typing import Any

from agent.values.jsontext import Event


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
