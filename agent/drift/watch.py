"""The records kept for a saved pipeline's drift report: bounded, in memory only, and never shown."""

import time
from collections import Counter, deque
from typing import Any

_FIRST = 200
_LATER = 800
_FAILED = 200
_BURST, _PER_SECOND = 30, 10  # requests that are sampled


class Watch:
    def __init__(self) -> None:
        self.picks: tuple[deque[Any], ...] = tuple(deque(maxlen=size) for size in (_FIRST, _LATER, _FAILED))
        self.received = 0
        self.years: dict[str, list[int]] = {}
        self.failures: Counter[str] = Counter()
        self._credit, self._asked = float(_BURST), time.monotonic()

    def wanted(self) -> dict[str, int]:
        """What to add to a job, so that its worker samples it."""
        now = time.monotonic()
        self._credit, self._asked = min(_BURST, self._credit + (now - self._asked) * _PER_SECOND), now
        first = max(0, _FIRST - self.received)
        if self._credit < 1 and not first:
            return {}
        self._credit = max(0, self._credit - 1)
        return {"first": first}

    def note(self, message: dict[str, Any]) -> None:
        self.received += message["counts"]["received"]
        self.years |= message["years"]
        if message["counts"]["failed"]:
            self.failures.update(
                {step: amount for (step, name), amount in message["steps"] if name == "failed"}
            )
        for kept, picks in zip(self.picks, message["picks"], strict=True):
            kept.extend(picks)

    def totals(self) -> dict[str, Any]:
        return {
            "received": self.received,
            "failures": [{"step": step, "count": count} for step, count in self.failures.items()],
        }
