"""A supervisor for each kind of input: requests, files and messages."""

import logging
import os
import stat
import time
from abc import abstractmethod
from contextlib import closing, suppress
from functools import partial

from msgspec.structs import replace

from agent.connectors.contract import MOST_MESSAGES, POSITION, Messages, Receiver, Subscriber
from agent.connectors.known import Connectors, open_receiver
from agent.connectors.names import is_a_users, is_live
from agent.connectors.plugged.input import READING
from agent.engine.engine import WRITING
from agent.engine.retry import Stopped
from agent.errors import AgentError, Refusal, Unavailable
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.reading import Posted, is_senders_fault
from agent.runtime.feeds.supervisor import FIRST_LOOK, LAST_LOOK, Supervisor, TakeTurn
from agent.runtime.routes.registry import with_ids
from agent.runtime.states import StateFolder
from agent.runtime.workers.messages import Arrival, Suspicion, Turned
from agent.runtime.workers.pool import WorkerLost

log = logging.getLogger("agent.feed")

_STRIKES = 3  # workers that one message may end, before it is taken to be the cause
_LONG_WAIT = 1  # seconds for which a request has stood in line, if there is a backlog


class RequestFeed(Supervisor):
    """The feed's thread only tries the outputs, at the start and while they are down, and tells the steps the time."""

    backlog_unit = "requests"

    def _work(self) -> None:
        wants_the_time = (self._waits_for_time or not self.is_caught_up) and not self.status.backlog
        if self._needs_a_turn.is_set() or wants_the_time or "delivery" in self.status.problems:
            self._retry(self._turn)
        self._retry.wait(LAST_LOOK)

    def _is_behind(self) -> bool:
        return self.status.backlog > 0

    async def post(self, posted: Posted, body: list[bytes]) -> Turned:
        """Runs a request, once only, as its sender still has it. Requests that waited behind an error share it."""
        status, retries = self.status, self.status.retries
        status.backlog, came = status.backlog + 1, time.monotonic()
        try:
            async with self._lock:
                self._check_running()
                if status.retries > retries and (problem := status.problems.get("delivery")):
                    raise Unavailable(problem)
                return await self._posted(posted, body, time.monotonic() - came > _LONG_WAIT)
        finally:
            status.backlog -= 1

    async def _posted(self, posted: Posted, body: list[bytes], is_behind: bool) -> Turned:
        try:
            turned = await self._take_turn(self.feed, posted, body, is_behind)
        except AgentError as error:
            if is_senders_fault(error):
                raise
            self.status.note_problem("delivery", str(error))
            raise Unavailable(*error.problems) from None
        if turned.problem:
            self.status.note_problem("delivery", turned.problem)
        else:
            self.status.note_success("delivery")
        self._note_turn(turned)
        return turned


class FileFeed(Supervisor):
    """A feed of files, which its engine reads. The engine gets a turn when the path changes, or when it has asked."""

    backlog_unit = "bytes"
    _bytes_left, _seen = 0, (0, 0, 0)

    def _work(self) -> None:
        before = self._look()
        turned = self._retry(self._turn)
        self._bytes_left, self._seen = turned.bytes_left, self._look()
        self._note_backlog()
        due, seconds = time.monotonic() + turned.idle_seconds, FIRST_LOOK
        while (left := due - time.monotonic()) > 0 and not self._retry.wait(min(seconds, left)):
            if self._look() != before or self._needs_a_turn.is_set():
                return
            seconds = min(2 * seconds, LAST_LOOK)

    def _look(self) -> tuple[int, int, int]:
        """The path's inode, its size if it is a file, and the time of its last change."""
        try:
            status = os.stat(self.feed.input or "")  # noqa: PTH116
        except OSError:
            return 0, 0, 0
        return status.st_ino, status.st_size if stat.S_ISREG(status.st_mode) else 0, status.st_ctime_ns

    def _note_backlog(self) -> None:
        """Counts in what a file has gained since the last turn, as the output may be down."""
        (inode, size, _), (old_inode, old_size, _) = self._look(), self._seen
        self.status.backlog = self._bytes_left + (
            size - old_size if inode == old_inode and size >= old_size else size
        )


class _FeedOfMessages(Supervisor):
    """A message may hang or end the worker. It is then searched for, and fails alone."""

    backlog_unit = "messages"

    def _attempt(self, arrival: Arrival, may_be_fatal: bool) -> Turned | Refusal:
        """Gives the engine a turn, or else the loss of its worker if a message may be the cause.

        After a loss it waits until the engine starts with no message, so that none is blamed for a broken pipeline.
        """

        def turn_unless_fatal() -> Turned | Refusal:
            with self.status.watching("delivery"):
                try:
                    return self._waited_for(arrival)
                except Refusal as error:
                    if may_be_fatal and _may_be_of_a_message(error):
                        return error
                    raise

        if isinstance(done := self._retry(turn_unless_fatal), Refusal):
            self.status.note_problem("delivery", str(done))
            self._suspect_a_message(done)
            self._retry(partial(self._turn, Messages()))
        return done

    @abstractmethod
    def _suspect_a_message(self, loss: Refusal) -> None:
        """The feed must now count as behind, so that no timer runs and no message is blamed for a timer's crash."""


class PolledFeed(_FeedOfMessages):
    """A user's input is asked where the engine runs, so that its hang or crash cannot stop the server.

    The server never has its messages, and so cannot halve a fatal batch. They are run one at a time instead.
    """

    _suspects = 0  # the messages that are still to be run one at a time
    _strikes = 0  # the workers that the next message has ended
    _fault = ""

    def _work(self) -> None:
        gives_up = self._fault if self._strikes > _STRIKES else None
        done = self._attempt(Suspicion(gives_up) if self._suspects else None, may_be_fatal=not gives_up)
        if isinstance(done, Refusal):
            self._retry.wait(LAST_LOOK)  # a timer that ends each worker must not keep the machine busy
            return
        # Not at the first idle turn, as a queue may hide for a while what it has handed out.
        self._suspects, self._strikes = max(0, self._suspects - (not done.idle_seconds)), 0
        self._sleep(done.idle_seconds)

    def _suspect_a_message(self, loss: Refusal) -> None:
        self._suspects, self._strikes = self._suspects or MOST_MESSAGES, self._strikes + 1
        self._fault = _fault_after(loss)

    def _is_behind(self) -> bool:
        return self._strikes > 0


class MessageFeed(_FeedOfMessages):
    """The receiver is in the server, so a plug-in that hangs costs no datagram, and no place in a consumer group."""

    _has_all = False  # whether the messages in hand are all that waited

    def __init__(self, feed: Feed, take_turn: TakeTurn, timeout: float, receiver: Receiver) -> None:
        super().__init__(feed, take_turn, timeout)
        self._receiver = self.receiver = receiver

    def _run(self) -> None:
        """At the end, delivers what only the agent has if the output is up. Otherwise that waits for the next start."""
        super()._run()
        if self._keeps_receiver:
            return
        with closing(self._receiver), suppress(Stopped):
            # A port is free from here on, so the feed that takes it over need not wait for a slow output.
            self._has_left_its_input = self._receiver.stop()
            while self._has_left_its_input and self._can_deliver_its_backlog:
                self._work()

    @property
    def _can_deliver_its_backlog(self) -> bool:
        is_flowing = not self.status.is_held_up and "receipt" not in self.status.problems
        return is_flowing and self._receiver.backlog > 0

    def _work(self) -> None:
        self._receiver.checks_the_line = any(each._waits_for_time for each in self.with_routes)
        messages = self._retry(self._receive)
        self._has_all = self._receiver.is_caught_up_with(messages)
        if messages != Messages() or self._needs_a_turn.is_set() or self._waits_for_time:
            self._is_caught_up &= self._has_all
            self._deliver(messages)
        else:
            self._is_caught_up = self._has_all
        self._receiver.acknowledge()

    def _is_behind(self) -> bool:
        return not self._has_all or self._retry.is_stopping

    def _receive(self) -> Messages:
        with self.status.watching("input"):
            self._note_backlog()
            return self._receiver.receive()

    def _deliver(self, messages: Messages, strikes: int = _STRIKES) -> None:
        """A message that hangs or ends the worker is found by halving, and fails alone."""
        lost = self._attempt(messages, may_be_fatal=bool(messages.payloads) and not messages.is_given_up)
        if not isinstance(lost, Refusal):
            return
        if (count := len(messages.payloads)) > 1:
            self._deliver(messages.only(range(count // 2)))
            self._deliver(messages.only(range(count // 2, count)))
        else:
            self._deliver(messages if strikes > 1 else messages.given_up(_fault_after(lost)), strikes - 1)

    def _suspect_a_message(self, loss: Refusal) -> None:
        self._has_all = False

    def _note_backlog(self) -> None:
        status, receiver = self.status, self._receiver
        status.backlog, status.lost = receiver.backlog, receiver.lost
        if not receiver.problem:
            status.note_success("receipt")
        elif status.problems.get("receipt") != receiver.problem:
            status.note_problem("receipt", receiver.problem)


def _may_be_of_a_message(error: Refusal) -> bool:
    if isinstance(error, WorkerLost):
        return error.activity != WRITING and not error.activity.startswith(READING)
    return error.status == 500


def _fault_after(error: Refusal) -> str:
    return f"the message could not be run: {str(error).partition('. ')[0].rstrip('.')}"


def supervisor_of(
    feed: Feed,
    take_turn: TakeTurn,
    timeout: float,
    state: StateFolder,
    receiver: Receiver | None,
    connectors: Connectors,
) -> Supervisor:
    """Makes the supervisor for a feed's input. `receiver` is that of the feed's last one, if the input is the same."""
    routes, warnings = with_ids(feed.routes, state.hold(), feed.owner)
    feed = replace(feed, routes=routes)
    supervisor: Supervisor
    if feed.input is None:
        supervisor = RequestFeed(feed, take_turn, timeout)
    elif is_a_users(feed.input):
        supervisor = PolledFeed(feed, take_turn, timeout)
    elif is_live(feed.input):
        receiver = receiver or open_receiver(feed.input, _subscriber_for(feed, state), connectors)
        supervisor = MessageFeed(feed, take_turn, timeout, receiver)
    else:
        supervisor = FileFeed(feed, take_turn, timeout)
    supervisor.status.warn(warnings)
    for warning in warnings:
        log.warning("The feed %s: %s", feed.name, warning)
    return supervisor


def _subscriber_for(feed: Feed, state: StateFolder) -> Subscriber:
    position = state.store(feed.owner).entries(POSITION)
    return Subscriber(f"agent-{feed.name}", position=position, spool=state.spool(feed.name))
