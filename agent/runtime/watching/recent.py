"""How many of a feed's recent records have failed."""

import time
from collections import deque
from typing import NamedTuple

_SECONDS, _FEWEST = 10, 100


class Share(NamedTuple):
    failed: int = 0
    received: int = 0


class Recent:
    """The records of the last ten seconds, and at least the last hundred."""

    def __init__(self, earlier: Share, version: str = "") -> None:
        self._batches = deque([(-float("inf"), earlier)])
        self._total, self.version = earlier, version

    def add(self, batch: Share, version: str) -> None:
        """Adds a batch. A new version of the pipeline starts afresh, as earlier failures say nothing of it."""
        if not batch.received:
            return
        if self.version not in ("", version):
            self._batches, self._total = deque(), Share()
        self._batches.append((time.monotonic(), batch))
        self._total = Share(self._total.failed + batch.failed, self._total.received + batch.received)
        self.version = version

    def share(self) -> Share:
        """An old batch that is larger than is needed counts in part, with its share of the failures."""
        while self._batches and time.monotonic() - self._batches[0][0] > _SECONDS:
            oldest = self._batches[0][1]
            rest = Share(self._total.failed - oldest.failed, self._total.received - oldest.received)
            if (needed := _FEWEST - rest.received) > 0:
                if not rest.received or needed >= oldest.received:
                    break
                return Share(rest.failed + round(oldest.failed * needed / oldest.received), _FEWEST)
            self._batches.popleft()
            self._total = rest
        return self._total
