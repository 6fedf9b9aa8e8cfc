"""A feed in the server: a thread that waits for its input, and gives its engine a turn in a worker."""

import asyncio
import logging
import math
import os
import stat
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from concurrent.futures import wait
from contextlib import closing, suppress
from functools import partial

from msgspec.structs import replace

from agent.connectors.contract import POSITION, Messages, Receiver, Subscriber
from agent.connectors.known import is_live, open_receiver
from agent.connectors.targets import shown_target
from agent.engine.engine import WRITING
from agent.engine.retry import Retry, Stopped
from agent.errors import AgentError, Refusal, Unavailable
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.health import FeedStatus, RouteStatus
from agent.runtime.feeds.reading import Posted, is_senders_fault
from agent.runtime.routes.registry import with_ids
from agent.runtime.states import StateFolder
from agent.runtime.workers.messages import Turned
from agent.runtime.workers.pool import WorkerLost

log = logging.getLogger("agent.feed")

TakeTurn = Callable[[Feed, Messages | Posted | None, list[bytes]], Awaitable[Turned]]

_STRIKES = 3  # workers that one message may end, before it is taken to be the cause
_SLOW = 1.1  # timeouts; only a worker that is in the output lasts so long
# Seconds between looks at a file: just after a change, and when it is quiet.
_FIRST_LOOK, _LAST_LOOK = 0.05, 0.5


class Supervisor(ABC):
    def __init__(
        self, feed: Feed, take_turn: TakeTurn, timeout: float, status: FeedStatus | None = None
    ) -> None:
        self.feed, self._take_turn, self._timeout = feed, take_turn, timeout
        output, errors = ", ".join(each.shown for each in feed.routes), shown_target(feed.errors)
        self.status = status or FeedStatus(feed.name, feed.pipeline, feed.shown_input, output, errors)
        self._part = f"delivery to {feed.route.shown}" if feed.route else "delivery"
        self._retry, self._lock = Retry(), asyncio.Lock()
        self._thread = threading.Thread(target=self._run, name=feed.owner, daemon=True)
        queued = feed.routes if feed.has_queues and not feed.route else []
        self.routes = {
            each.id: RouteFeed(replace(feed, route=each), take_turn, timeout, self.status) for each in queued
        }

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

    def _count(self, turned: Turned) -> None:
        self.status.count(turned)
        for route, events in turned.queued.items():
            if route in self.routes:
                self.routes[route].wake(events)

    def _run(self) -> None:
        with suppress(Stopped):
            while not self._retry.is_stopping:
                self._work()

    @abstractmethod
    def _work(self) -> None:
        """Wait a moment for something to do, and do it."""

    def _note_backlog(self) -> None:  # noqa: B027
        pass

    def _turn(self, messages: Messages | None = None) -> Turned:
        """One attempt. Raises `Unavailable`."""
        with self.status.watching(self._part):
            return self._waited_for(messages)

    def _waited_for(self, messages: Messages | None) -> Turned:
        async def in_turn() -> Turned:
            async with self._lock:
                return await self._take_turn(self.feed, messages, [])

        self._note_backlog()
        work = asyncio.run_coroutine_threadsafe(in_turn(), self._loop)
        while not wait([work], _SLOW * self._timeout).done:
            self._note_backlog()
            self.status.note_problem(
                self._part, "The output is slow: a batch has taken longer than --timeout."
            )
        self._count(turned := work.result())
        return turned


class RouteFeed(Supervisor):
    """It takes events from a route's queue to its output, so that an output that is down holds up no other."""

    def __init__(self, feed: Feed, take_turn: TakeTurn, timeout: float, status: FeedStatus) -> None:
        super().__init__(feed, take_turn, timeout, status)
        assert feed.route
        self._id, self._own_status = feed.route.id, RouteStatus(feed.route.shown)
        self._may_have_work = threading.Event()
        status.routes.append(self._own_status)

    def wake(self, backlog: int) -> None:
        self._own_status.backlog = backlog
        self._may_have_work.set()

    def _count(self, turned: Turned) -> None:
        self.status.count(turned, self._own_status)
        self._own_status.backlog = turned.queued.get(self._id, 0)

    def _work(self) -> None:
        self._may_have_work.clear()
        turned = self._retry(self._turn)
        if turned.idle_seconds:
            self._sleep(turned.idle_seconds if turned.held else math.inf)  # a held file may be moved away

    def _sleep(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        while time.monotonic() < due and not self._retry.is_stopping:
            if self._may_have_work.wait(_LAST_LOOK):
                return

    def _run(self) -> None:
        """At the end, what waits is delivered if the output is up, and otherwise at the next start."""
        super()._run()
        with suppress(Unavailable):
            while self._part not in self.status.problems and not self._turn().idle_seconds:
                pass


class RequestFeed(Supervisor):
    """Its thread only tries the outputs: at the start, and while they are down."""

    _is_prepared = False

    def _work(self) -> None:
        if not self._is_prepared or "delivery" in self.status.problems:
            self._retry(self._turn)
            self._is_prepared = True
        self._retry.wait(_LAST_LOOK)

    async def post(self, posted: Posted, body: list[bytes]) -> Turned:
        """It is tried once, as its sender has it still. Those who waited behind a failure share it."""
        status, retries = self.status, self.status.retries
        status.backlog += 1
        try:
            async with self._lock:
                if status.retries > retries and (problem := status.problems.get("delivery")):
                    raise Unavailable(problem)
                return await self._posted(posted, body)
        finally:
            status.backlog -= 1

    async def _posted(self, posted: Posted, body: list[bytes]) -> Turned:
        try:
            turned = await self._take_turn(self.feed, posted, body)
        except AgentError as error:
            if is_senders_fault(error):
                raise
            self.status.note_problem("delivery", str(error))
            raise Unavailable(*error.problems) from None
        if turned.problem:
            self.status.note_problem("delivery", turned.problem)
        else:
            self.status.note_success("delivery")
        self._count(turned)
        return turned


class FileFeed(Supervisor):
    """Files are read where the engine runs. It is woken when the path changes, or when it has asked to be."""

    _bytes_left, _seen = 0, (0, 0, 0)

    def _work(self) -> None:
        before = self._look()
        turned = self._retry(self._turn)
        self._bytes_left, self._seen = turned.bytes_left, self._look()
        self._note_backlog()
        due, seconds = time.monotonic() + turned.idle_seconds, _FIRST_LOOK
        while (left := due - time.monotonic()) > 0 and not self._retry.wait(min(seconds, left)):
            if self._look() != before:
                return
            seconds = min(2 * seconds, _LAST_LOOK)

    def _look(self) -> tuple[int, int, int]:
        """The path's inode, its size if it is a file, and the time of its last change."""
        try:
            status = os.stat(self.feed.input or "")  # noqa: PTH116
        except OSError:
            return 0, 0, 0
        return status.st_ino, status.st_size if stat.S_ISREG(status.st_mode) else 0, status.st_ctime_ns

    def _note_backlog(self) -> None:
        """With what a file has gained since the last turn, as the output may be down."""
        (inode, size, _), (old_inode, old_size, _) = self._look(), self._seen
        self.status.backlog = self._bytes_left + (
            size - old_size if inode == old_inode and size >= old_size else size
        )


class MessageFeed(Supervisor):
    """The receiver is in the server, so a plug-in that hangs costs no datagram, and no place in a consumer group."""

    def __init__(self, feed: Feed, take_turn: TakeTurn, timeout: float, receiver: Receiver) -> None:
        super().__init__(feed, take_turn, timeout)
        self._receiver, self._is_prepared = receiver, False

    def _run(self) -> None:
        """At the end, what only the agent has is delivered if the output is up, and otherwise at the next start."""
        with closing(self._receiver), suppress(Stopped):
            super()._run()
            while self._receiver.stop() and not self._is_held_up and self._receiver.backlog:
                self._work()

    @property
    def _is_held_up(self) -> bool:
        return not self.status.problems.keys().isdisjoint({"input", "delivery", "receipt"})

    def _work(self) -> None:
        messages = self._retry(self._receive)
        if messages != Messages() or not self._is_prepared:
            self._deliver(messages)
        self._is_prepared = True
        self._receiver.acknowledge()

    def _receive(self) -> Messages:
        with self.status.watching("input"):
            self._note_backlog()
            return self._receiver.receive()

    def _deliver(self, messages: Messages, strikes: int = _STRIKES) -> None:
        """A message that hangs or ends the worker is found by halving, and fails alone."""
        if (lost := self._retry(partial(self._turn_unless_fatal, messages))) is None:
            return
        self.status.note_problem("delivery", str(lost))
        self._retry(self._turn)  # no message is blamed for a pipeline that cannot even start
        if (count := len(messages.payloads)) > 1:
            self._deliver(messages.only(range(count // 2)))
            self._deliver(messages.only(range(count // 2, count)))
        else:
            fault = f"the message could not be run: {str(lost).partition('. ')[0].rstrip('.')}"
            self._deliver(messages if strikes > 1 else messages.given_up(fault), strikes - 1)

    def _turn_unless_fatal(self, messages: Messages) -> Refusal | None:
        with self.status.watching("delivery"):
            try:
                self._waited_for(messages)
            except Refusal as error:
                is_fatal = error.activity != WRITING if isinstance(error, WorkerLost) else error.status == 500
                if is_fatal and messages.payloads and not messages.is_given_up:
                    return error
                raise
        return None

    def _note_backlog(self) -> None:
        status, receiver = self.status, self._receiver
        status.backlog, status.lost = receiver.backlog, receiver.lost
        if not receiver.problem:
            status.note_success("receipt")
        elif status.problems.get("receipt") != receiver.problem:
            status.note_problem("receipt", receiver.problem)


def supervisor_of(feed: Feed, take_turn: TakeTurn, timeout: float, state: StateFolder) -> Supervisor:
    routes, warnings = with_ids(feed.routes, state.hold(), feed.owner)
    supervisor = _for_its_input(replace(feed, routes=routes), take_turn, timeout, state)
    supervisor.status.warn(warnings)
    for warning in warnings:
        log.warning("The feed %s: %s", feed.name, warning)
    return supervisor


def _for_its_input(feed: Feed, take_turn: TakeTurn, timeout: float, state: StateFolder) -> Supervisor:
    if feed.input is None:
        return RequestFeed(feed, take_turn, timeout)
    if not is_live(feed.input):
        return FileFeed(feed, take_turn, timeout)
    position = state.store(feed.owner).entries(POSITION)
    subscriber = Subscriber(f"agent-{feed.name}", position=position, spool=state.spool(feed.name))
    return MessageFeed(feed, take_turn, timeout, open_receiver(feed.input, subscriber))
