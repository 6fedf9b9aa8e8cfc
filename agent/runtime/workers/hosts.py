"""Which worker hosts which feed. Feeds share a few workers, and leave a worker that another feed holds up.

A move costs no record, as a feed's engine goes on from the store wherever it is started.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

from agent.engine.engine import WRITING
from agent.errors import AgentError
from agent.runtime.tasks import in_background
from agent.runtime.workers.messages import Leave, Turn, Turned
from agent.runtime.workers.pool import Pool, Slot, WorkerLost

_STALLED = 2.0  # seconds of one turn, or of one feed's waiting over several turns in a row
_SHUNNED = 30.0  # seconds for which a worker that has stalled or died gets no further feeds
_UNUSED = 30.0  # seconds with no records, after which a worker beyond the usual number is ended
_LONG_AGO = -float("inf")


@dataclass(eq=False)
class _Host:
    slot: Slot = field(default_factory=Slot)
    left: set[str] = field(default_factory=set)
    """The feeds whose engines the worker is to drop."""
    is_busy: bool = False
    is_stalled: bool = False
    troubled_at: float = _LONG_AGO
    worked_at: float = _LONG_AGO
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_shunned(self) -> bool:
        return self.is_stalled or time.monotonic() - self.troubled_at < _SHUNNED

    def has_rested(self, seconds: float) -> bool:
        return not (self.is_busy or self.is_shunned) and time.monotonic() - self.worked_at >= seconds

    def wake_waiters(self) -> None:
        self.changed.set()
        self.changed.clear()

    def stall(self) -> None:
        self.is_stalled = True
        self.wake_waiters()


class Hosts:
    def __init__(self, pool: Pool) -> None:
        self._pool, self._usual = pool, pool.settings.workers
        self._hosts: list[_Host] = []
        self._homes: dict[str, _Host] = {}
        self._waited: dict[str, float] = {}

    async def run(self, turn: Turn, body: list[bytes]) -> Turned:
        """Run a feed's turn. A slow output gets more time, unless the sender of a request waits for the turn."""
        host = await self._free_host(turn.feed.key)
        host.is_busy, alarm = True, asyncio.get_running_loop().call_later(_STALLED, host.stall)
        has_a_sender = not (turn.feed.input or turn.feed.route)
        turn.left, host.left = sorted(host.left), set()
        try:
            reply = await self._pool.run_in(host.slot, turn, body, None if has_a_sender else WRITING)
        except asyncio.CancelledError:  # a request was withdrawn, perhaps before the worker heard of it
            host.left.update(turn.left)
            raise
        except WorkerLost:
            host.is_stalled = True
            for other in host.slot.feeds - {turn.feed.key}:
                self._move_out(other)
            raise
        finally:
            alarm.cancel()
            if host.is_stalled:
                host.troubled_at = time.monotonic()
            host.is_busy = host.is_stalled = False
            host.wake_waiters()
        turned = cast(Turned, reply.message)
        if turned.ran.counts["received"]:
            host.worked_at = time.monotonic()
        return turned

    def restart(self, feed: str) -> None:
        """Have the feed's next turn start a new engine."""
        if host := self._homes.get(feed):
            self._leave(host, feed)

    def forget(self, feed: str) -> None:
        """Drop a feed that has ended."""
        self._move_out(feed)
        self._waited.pop(feed, None)

    def _leave(self, host: _Host, feed: str) -> None:
        """Tell the worker to drop the feed's engine, without waiting for a turn that may never come.

        An engine in the middle of a file has its table locked.
        """

        async def tell() -> None:
            while host.is_busy:
                await host.changed.wait()
            if host.left and host.slot.worker and host in self._hosts:
                left, host.left = sorted(host.left), set()
                with suppress(AgentError):  # a worker that was lost has no engines
                    await self._pool.run_in(host.slot, Leave(left), [])

        host.left.add(feed)
        in_background(tell())

    async def _free_host(self, feed: str) -> _Host:
        idle_hosts = (each for each in self._hosts if each.has_rested(_STALLED))
        if self._waited.get(feed, 0) >= _STALLED and (idle := next(idle_hosts, None)):
            self._move_in(feed, idle)
        waited = 0.0
        while (host := self._homes.get(feed) or self._move_in(feed, self._least_used())).is_busy:
            if host.is_stalled:
                self._move_out(feed)
            else:
                started = time.monotonic()
                await host.changed.wait()
                waited += time.monotonic() - started
        self._waited[feed] = self._waited.get(feed, 0) + waited if waited else 0
        return host

    def _least_used(self) -> _Host:
        sound = [host for host in self._hosts if not host.is_shunned]
        if sound and len(self._hosts) >= self._usual:
            return min(sound, key=lambda host: len(host.slot.feeds))
        self._hosts.append(host := _Host())
        self._pool.of_feeds.append(host.slot)
        if len(self._hosts) == self._usual + 1:
            asyncio.get_running_loop().call_later(_UNUSED, self._end_unused)
        return host

    def _move_in(self, feed: str, host: _Host) -> _Host:
        self._move_out(feed)
        self._homes[feed], self._waited[feed] = host, 0
        host.slot.feeds.add(feed)
        return host

    def _move_out(self, feed: str) -> None:
        if host := self._homes.pop(feed, None):
            host.slot.feeds.remove(feed)
            self._leave(host, feed)

    def _end_unused(self) -> None:
        for host in sorted(self._hosts, key=lambda each: len(each.slot.feeds)):
            if len(self._hosts) > self._usual and host.has_rested(_UNUSED):
                for feed in list(host.slot.feeds):
                    self._move_out(feed)
                self._hosts.remove(host)
                self._pool.of_feeds.remove(host.slot)
                self._pool.retire(host.slot)
        if len(self._hosts) > self._usual:
            asyncio.get_running_loop().call_later(_UNUSED, self._end_unused)
