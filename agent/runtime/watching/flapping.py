"""A trouble that keeps coming back must stay away ever longer before it is over, or it would flood a chat."""

import time
from collections.abc import Set

_FIRST_DELAY, _LONGEST_DELAY = 2, 600  # seconds
_FORGOTTEN_AFTER = 2 * _LONGEST_DELAY


class Flapping:
    def __init__(self) -> None:
        self._seen: dict[str, float] = {}
        self._delays: dict[str, float] = {}

    def note(self, present: Set[str], begun: Set[str]) -> set[str]:
        """Notes the keys of the troubles that are present, and gives those that may not count as over yet."""
        now = time.monotonic()
        for key in begun & self._seen.keys():
            self._delays[key] = min(max(_FIRST_DELAY, 2 * self._delays.get(key, 0)), _LONGEST_DELAY)
        remembered = {key: seen for key, seen in self._seen.items() if now - seen < _FORGOTTEN_AFTER}
        self._seen = remembered | dict.fromkeys(present, now)
        self._delays = {key: delay for key, delay in self._delays.items() if key in self._seen}
        return {key for key, delay in self._delays.items() if now - self._seen[key] < delay}
