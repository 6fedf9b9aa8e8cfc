"""Whether a client keeps up, when it sends a request or reads a reply."""

import time

SLOWEST = 64 << 10  # bytes a second
LONGEST = 10  # timeouts, for the whole of it


class Pace:
    """One transfer. Each byte makes up for some time, but none can be saved for later."""

    def __init__(self, timeout: float) -> None:
        self._paid_until = time.monotonic()
        self._latest = self._paid_until + (LONGEST - 1) * timeout

    def moved(self, size: int) -> None:
        self._paid_until = min(self._paid_until + size / SLOWEST, time.monotonic(), self._latest)

    @property
    def lag(self) -> float:
        """The seconds by which it has fallen behind."""
        return time.monotonic() - self._paid_until
