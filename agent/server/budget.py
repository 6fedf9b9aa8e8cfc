"""The memory that clients take up with their bodies and their unread replies."""

import asyncio
import time
from collections.abc import Callable

from agent.errors import Refusal
from agent.server.connection import Connection

_LARGE_FROM = 1 << 20  # bytes in a body

_FOR_LARGE_BODIES, _FOR_THEIR_REPLIES = 0.75, 0.5  # of the budget; the rest is kept for small requests
_STALLED = 1.0  # seconds behind its pace, after which a transfer gives way to others
_WAIT, _LOOK_AGAIN = 2.0, 0.05  # seconds


class MemoryBudget:
    """`most` is --max-held."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.bodies, self.replies = _BytesHeld(), _BytesHeld()

    def check_body(self, connection: Connection, size: int) -> None:
        """Raise unless the connection's body may grow to this size. The only body in hand always may."""
        most = self.most * (1 if size <= _LARGE_FROM else _FOR_LARGE_BODIES)

        def fits() -> bool:
            others = self.bodies.total + self.replies.total - self.bodies.of(connection)
            return not others or others + size <= most

        if not self._make_room(fits, connection):
            raise self._full()

    def allows_work(self, connection: Connection) -> bool:
        """The size of a reply is not known beforehand, so no work starts while many bytes lie unread."""
        most = self.most * (1 if self.bodies.of(connection) <= _LARGE_FROM else _FOR_THEIR_REPLIES)
        return self._make_room(lambda: self.replies.total < most, connection)

    async def wait_for_readers(self, connection: Connection) -> None:
        deadline = time.monotonic() + _WAIT
        while not self.allows_work(connection):
            if time.monotonic() > deadline:
                raise self._full()
            await asyncio.sleep(_LOOK_AGAIN)

    def _make_room(self, is_enough: Callable[[], bool], asking: Connection) -> bool:
        """Cut stalled transfers off until there is enough room, and say whether there now is."""
        if is_enough():
            return True
        others = {*self.bodies.sizes, *self.replies.sizes} - {asking}
        stalled = [each for each in others if each.lag > _STALLED]
        for connection in sorted(stalled, key=lambda each: -each.lag):
            connection.cut()
            self.bodies.set(connection, 0)
            self.replies.set(connection, 0)
            if is_enough():
                return True
        return False

    def _full(self) -> Refusal:
        return too_busy(f"{self.most >> 20} MiB of waiting bodies and unread replies", "--max-held")


def too_busy(limit: str, option: str) -> Refusal:
    return Refusal(503, f"The agent is busy. The limit is {limit}; {option} sets it. Try again.")


class _BytesHeld:
    def __init__(self) -> None:
        self.sizes: dict[Connection, int] = {}
        self.total = 0

    def of(self, connection: Connection) -> int:
        return self.sizes.get(connection, 0)

    def set(self, connection: Connection, size: int) -> None:
        self.total += size - self.sizes.pop(connection, 0)
        if size:
            self.sizes[connection] = size
