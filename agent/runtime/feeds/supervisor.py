"""A feed in the server: a thread that waits for its input, and gives its engine a turn in a worker."""

import asyncio
import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from concurrent.futures import wait
from contextlib import suppress

from msgspec.structs import replace

from agent.connectors.contract import Receiver
from agent.connectors.targets import shown_target
from agent.engine.retry import Retry, Stopped
from agent.errors import AgentError, Unavailable, is_only_busy
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.health import RESTART, FeedStatus, RouteStatus
from agent.runtime.waiting.requests import Replay
from agent.runtime.workers.messages import Arrival, Turned

TakeTurn = Callable[[Feed, Arrival, list[bytes], bool], Awaitable[Turned]]
"""Gives a feed's engine a turn. The arguments are the feed, the arrival, its body and `Turn.is_behind`."""

_SLOW = 1.1  # timeouts; only a worker that is in the output lasts so long
# Seconds between looks at a file: just after a change, and when it is quiet.
FIRST_LOOK, LAST_LOOK = 0.05, 0.5
_PATIENCE = 3  # seconds; a port takes two to close
_REPLAY_SECONDS = 3  # at a time


class Supervisor(ABC):
    backlog_unit = ""
    receiver: Receiver | None = None
    _is_making_way = _keeps_receiver = _has_left_its_input = False
    _is_caught_up = _waits_for_time = False  # as of its last turn

    def __init__(
        self, feed: Feed, take_turn: TakeTurn, timeout: float, status: FeedStatus | None = None
    ) -> None:
        self.feed, self._take_turn, self._timeout = feed, take_turn, timeout
        output, errors = ", ".join(each.shown for each in feed.routes), shown_target(feed.errors)
        self.status = status or FeedStatus(
            feed.name, feed.pipeline, feed.shown_input, output, errors, self.backlog_unit
        )
        self._part = f"delivery to {feed.route.shown}" if feed.route else "delivery"
        self._retry, self._lock = Retry(), asyncio.Lock()
        self._needs_a_turn = threading.Event()  # although its input has nothing new
        self._needs_a_turn.set()
        self._thread = threading.Thread(target=self._run, name=feed.owner, daemon=True)
        queued = feed.routes if feed.has_queues and not feed.route else []
        self.routes = {
            each.id: RouteFeed(replace(feed, route=each), take_turn, timeout, self) for each in queued
        }

    @property
    def with_routes(self) -> list["Supervisor"]:
        return [self, *self.routes.values()]

    @property
    def is_caught_up(self) -> bool:
        """Whether all that has come is through the feed's own pipeline, and more could come."""
        return self._is_caught_up and not (self._retry.is_stopping or self.status.is_held_up)

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread.start()
        for route in self.routes.values():
            route.start()

    async def stop(self, seconds: float) -> None:
        self._retry.stop()
        deadline = time.monotonic() + seconds
        while self._thread.is_alive() and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        await asyncio.gather(*(route.stop(deadline - time.monotonic()) for route in self.routes.values()))

    async def make_way(self, keeps_receiver: bool) -> None:
        """Stops, and waits until no turn runs. What waits in a spool or a queue is left to the feed's successor."""
        self._keeps_receiver = keeps_receiver
        for each in self.with_routes:
            each._is_making_way = True
            each._retry.stop()
        await self.stop(_PATIENCE)
        if any(each._thread.is_alive() for each in self.with_routes):
            self.status.note_problem(RESTART, "A slow output has yet to take its last batch.")
            await self.stop(math.inf)
        async with self._lock:
            pass

    @property
    def is_giving_up_its_input(self) -> bool:
        has_it_still = self._thread.is_alive() and not self._has_left_its_input
        return bool(self.receiver and self._is_making_way and not self._keeps_receiver and has_it_still)

    def wake(self) -> None:
        self._needs_a_turn.set()

    async def replay(self, request: Replay, on_turn: Callable[[Turned], None]) -> None:
        """Replays the failures. The feed's own input gets a turn every few seconds meanwhile."""
        rest: Replay | None = request
        try:
            while rest:
                async with self._lock:
                    rest = await self._replay_for_a_while(rest, on_turn)
                await asyncio.sleep(FIRST_LOOK if rest else 0)
        finally:
            self.wake()  # to deliver whatever the replay has committed and left

    async def _replay_for_a_while(self, request: Replay, on_turn: Callable[[Turned], None]) -> Replay | None:
        """Gives the request for the failures that are left, or None if the replay is done."""
        deadline = time.monotonic() + _REPLAY_SECONDS
        while time.monotonic() < deadline:
            turned = await self._when_not_busy(request)
            if not (replayed := turned.replayed):
                if problem := self.status.problems.get(self._part):
                    raise Unavailable(problem)
                break
            self.status.count_replay(turned, self.feed.shown_route or "")
            self._wake_routes(turned)
            on_turn(turned)
            if replayed.is_done:
                return None
            request = replace(request, selection=replace(request.selection, after=replayed.after))
        return request

    async def _when_not_busy(self, request: Replay) -> Turned:
        while True:
            self._check_running()
            try:
                return await self._take_turn(self.feed, request, [], True)
            except AgentError as error:
                if not is_only_busy(error):
                    raise
            await asyncio.sleep(FIRST_LOOK)

    def _check_running(self) -> None:
        if self._retry.is_stopping:
            raise Unavailable(f"The feed {self.feed.name} is stopping, or starting anew. Try again.")

    def _note_turn(self, turned: Turned) -> None:
        self._is_caught_up, self._waits_for_time = turned.is_caught_up, turned.waits_for_time
        self._count(turned)

    def _count(self, turned: Turned) -> None:
        self.status.count(turned)
        self._wake_routes(turned)

    def _wake_routes(self, turned: Turned) -> None:
        for route, events in turned.queued.items():
            if route in self.routes:
                self.routes[route].note_queued(events)

    def _run(self) -> None:
        with suppress(Stopped):
            while not self._retry.is_stopping:
                self._work()

    @abstractmethod
    def _work(self) -> None:
        """Waits a moment for something to do, and does it."""

    def _sleep(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        while time.monotonic() < due and not self._retry.is_stopping:
            if self._needs_a_turn.wait(min(LAST_LOOK, seconds)):
                return

    def _note_backlog(self) -> None:  # noqa: B027
        pass

    def _is_behind(self) -> bool:
        """Whether more waits than the engine's input can tell."""
        return False

    def _turn(self, arrival: Arrival = None) -> Turned:
        """Gives the engine one turn. Raises `Unavailable`."""
        with self.status.watching(self._part):
            return self._waited_for(arrival)

    def _waited_for(self, arrival: Arrival) -> Turned:
        async def in_turn() -> Turned:
            async with self._lock:
                return await self._take_turn(self.feed, arrival, [], self._is_behind())

        self._note_backlog()
        self._needs_a_turn.clear()
        work = asyncio.run_coroutine_threadsafe(in_turn(), self._loop)
        while not wait([work], _SLOW * self._timeout).done:
            self._note_backlog()
            self.status.note_problem(
                self._part, "The output is slow: a batch has taken longer than --timeout."
            )
        self._note_turn(turned := work.result())
        return turned


class RouteFeed(Supervisor):
    """Takes events from a route's queue to its output, so that an output that is down holds up no other."""

    def __init__(self, feed: Feed, take_turn: TakeTurn, timeout: float, front: Supervisor) -> None:
        super().__init__(feed, take_turn, timeout, front.status)
        assert feed.route
        self._front = front
        self._id, self._own_status = feed.route.id, RouteStatus(feed.route.shown, feed.route.pipeline)
        front.status.routes.append(self._own_status)

    def _is_behind(self) -> bool:
        return not self._front.is_caught_up

    def note_queued(self, backlog: int) -> None:
        self._own_status.backlog = backlog
        self.wake()

    def _count(self, turned: Turned) -> None:
        self.status.count(turned, self._own_status)
        self._own_status.backlog = turned.queued.get(self._id, 0)

    def _work(self) -> None:
        turned = self._retry(self._turn)
        if turned.idle_seconds:
            may_change = turned.held or turned.waits_for_time  # a held file may be moved away
            self._sleep(turned.idle_seconds if may_change else math.inf)

    def _run(self) -> None:
        """At the end, delivers what waits if the output is up. Otherwise that waits for the next start."""
        super()._run()
        with suppress(Unavailable):
            while not (
                self._is_making_way or self._part in self.status.problems or self._turn().idle_seconds
            ):
                pass
