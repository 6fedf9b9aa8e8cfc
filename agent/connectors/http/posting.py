"""A batch that goes out in several requests. What has arrived is not sent again when the rest is."""

from abc import abstractmethod
from collections.abc import Iterator

from agent.connectors.http.endpoint import Endpoint
from agent.engine.outputs import BatchId, Buffered
from agent.engine.retry import for_a_while
from agent.errors import Misfit
from agent.schema.cells import Refused

_SECONDS_AT_A_TIME = 5


class Posting(Buffered[bytes]):
    most_items, most_bytes = 1000, 1_000_000  # in one request; nginx takes 1 MiB by default

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__()
        self.endpoint = endpoint
        self._batch: BatchId | None = None
        self._settled: dict[int, Misfit | None] = {}
        """By place, the items of that batch that have arrived, or been refused."""
        self._requests: list[list[int]] = []
        """For each request that is still to be sent, the places of its items. The last request is next."""

    @abstractmethod
    def post(self, items: list[bytes]) -> Iterator[tuple[int, Misfit | None]]:
        """Send one request. Yields the place of each item that has arrived, with None, or been refused, with why.

        Raises `Misfit` if some item has spoilt the whole request.
        """

    def send(self, written: list[bytes], batch: BatchId) -> Refused:
        if batch != self._batch:
            self._batch, self._settled, self._requests = batch, {}, list(self._in_requests(written))[::-1]
        for places in for_a_while(self._unsettled(), _SECONDS_AT_A_TIME, "Many requests are being sent."):
            try:
                for at, refusal in self.post([written[place] for place in places]):
                    self._settled[places[at]] = refusal
            except Misfit as misfit:
                self._halve(places, misfit)
        self._batch = None
        return {place: why for place, why in self._settled.items() if why}

    def _unsettled(self) -> Iterator[list[int]]:
        while self._requests:
            if places := [place for place in self._requests[-1] if place not in self._settled]:
                yield places
            else:
                self._requests.pop()

    def _halve(self, places: list[int], misfit: Misfit) -> None:
        if half := len(places) // 2:
            self._requests[-1:] = places[half:], places[:half]
        else:
            self._settled[places[0]] = misfit

    def _in_requests(self, items: list[bytes]) -> Iterator[list[int]]:
        start = size = 0
        for place, item in enumerate(items):
            size += len(item) + 1
            if place > start and (size > self.most_bytes or place - start == self.most_items):
                yield list(range(start, place))
                start, size = place, len(item) + 1
        yield list(range(start, len(items)))

    def close(self) -> None:
        self.endpoint.close()
