"""The time for which a feed has listened in vain. Steps take only that for quiet."""

import math

from agent.engine.outbox import Clock
from agent.pipeline.running.made import Emitters

_LOOK_SECONDS = 0.25  # between looks at a quiet input, while a step waits for time to pass
# Both in milliseconds.
_LONGEST_GAP = 2000  # after more, the process was stopped, or the input out of reach
_MOST_UNSAVED = 5000  # so that a long wait outlasts restarts


class Listening:
    """The time between two looks at the input counts if, at the first, the input had nothing more to give."""

    def __init__(self, emitters: Emitters, clock: Clock) -> None:
        self._emitters, self._clock = emitters, clock
        self._looked_at = self._was_active_at = self._unsaved = 0
        self.is_caught_up = False
        """Whether the input had nothing more at the last look."""

    def look(self, is_caught_up: bool) -> None:
        """Tells the steps of the time that has passed."""
        now = self._now()
        if self.is_caught_up and now - self._was_active_at <= _LONGEST_GAP and self.is_awaited:
            self._emitters.pass_time(waited := min(max(0, now - self._looked_at), _LONGEST_GAP))
            self._unsaved += waited
        self._looked_at = self._was_active_at = now
        self.is_caught_up = is_caught_up

    @property
    def is_awaited(self) -> bool:
        """Whether some step waits for time to pass."""
        return self._emitters.due_in is not None

    @property
    def wants_a_delivery(self) -> bool:
        """Whether an empty delivery is needed, as a step is due or the time that has passed should be committed."""
        due_in = self._emitters.due_in
        return self.is_caught_up and due_in is not None and (due_in <= 0 or self._unsaved >= _MOST_UNSAVED)

    @property
    def longest_rest(self) -> float:
        return _LOOK_SECONDS if self.is_awaited else math.inf

    def note_commit(self) -> None:
        """A slow delivery is no gap, or a slow output would stop the clock for good. Only its start counts."""
        self._was_active_at, self._unsaved = self._now(), 0

    def interrupt(self) -> None:
        self.is_caught_up = False

    def _now(self) -> int:
        return round(self._clock() * 1000)
