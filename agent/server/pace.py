"""Whether a client keeps up, when it sends a request or reads a reply."""

import time

SLOWEST = 64 << 10  # bytes a second
_MOST_TIMEOUTS = 10  # that a whole transfer may take


class Pace:
    """The progress of one transfer. Each byte makes up for some lost time, but no time is saved up for later."""

    def __init__(self, timeout: float) -> None:
        self._paid_until = time.monotonic()
        self._latest = self._paid_until + (_MOST_TIMEOUTS - 1) * timeout

    def moved(self, size: int) -> None:
        self._paid_until = min(self._paid_until + size / SLOWEST, time.monotonic(), self._latest)

    @property
    def lag(self) -> float:
        """The seconds by which the transfer has fallen behind."""
        return time.monotonic() - self._paid_until
