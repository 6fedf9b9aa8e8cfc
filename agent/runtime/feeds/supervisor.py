"""A feed in the service. Its input is read by a thread of the server; its pipeline and output run in a worker."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import wait
from contextlib import closing
from pathlib import Path

from agent.connectors.contract import IDLE_SECONDS, Delivery, Input, Messages, Posted, Progress, Unavailable
from agent.connectors.files.positions import FollowedInput
from agent.connectors.known import is_live, open_live, shown_name
from agent.errors import AgentError, PipelineError, Refusal
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.health import FeedStatus
from agent.runtime.loop import Patience, flow, flow_until_stopped
from agent.runtime.workers.messages import WRITING, Carried
from agent.runtime.workers.pool import WorkerLost
from agent.settings import Settings

log = logging.getLogger("agent.feed")

Carry = Callable[[Feed, Delivery, list[bytes]], Awaitable[Carried]]

_STRIKES = 3  # workers that one message may end, before it is taken to be the cause
_SLOW = 1.1  # timeouts; only a worker that is in the output lasts so long
_SENDERS_FAULTS = (400, 413, 415, 422)


class _Requests(Input):
    """Requests do not come through the loop. It only tries the output again while that is down."""

    def __init__(self) -> None:
        self.in_hand = 0

    def take(self) -> Messages:
        time.sleep(IDLE_SECONDS)
        return Messages()

    @property
    def backlog(self) -> int:
        return self.in_hand


class Supervisor:
    def __init__(self, feed: Feed, settings: Settings, carry: Carry) -> None:
        self.feed, self._carry, self._timeout = feed, carry, settings.timeout
        source, output, errors = map(
            shown_name, (feed.input or f"/feeds/{feed.name}", feed.output, feed.errors)
        )
        self.status = FeedStatus(feed.name, feed.pipeline, source, output, errors)
        self._input = _input_of(feed, settings.state)
        self._patience, self._is_prepared = Patience(), False
        self._turn = asyncio.Lock()
        self._thread = threading.Thread(target=self._run, name=f"feed {feed.name}", daemon=True)

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread.start()

    async def stop(self, seconds: float) -> None:
        self._patience.stopping.set()
        deadline = time.monotonic() + seconds
        while self._thread.is_alive() and time.monotonic() < deadline:
            await asyncio.sleep(0.02)

    async def post(self, posted: Posted, body: list[bytes]) -> Carried:
        """It is tried once, as its sender has it still. Those who waited behind a failure share it."""
        assert isinstance(self._input, _Requests)
        status, retries = self.status, self.status.retries
        self._input.in_hand += 1
        try:
            async with self._turn:
                if status.retries > retries and (problem := status.problems.get("delivery")):
                    raise Unavailable(problem)
                return await self._posted(posted, body)
        finally:
            self._input.in_hand -= 1

    async def _posted(self, posted: Posted, body: list[bytes]) -> Carried:
        try:
            carried = await self._carry(self.feed, posted, body)
        except AgentError as error:
            if error.status in (*_SENDERS_FAULTS, 501) and not isinstance(error, PipelineError):
                raise
            self.status.note_problem("delivery", str(error))
            raise Unavailable(*error.problems) from None
        self.status.note_success("delivery")
        self.status.count(carried)
        return carried

    def _run(self) -> None:
        with closing(self._input):
            try:
                flow_until_stopped(self._input, self._deliver, self._patience, self._take)
            except AgentError:
                log.error(
                    "The feed %s stopped with %d messages that it could put nowhere.",
                    self.feed.name,
                    self._input.backlog,
                )

    def _take(self) -> Delivery:
        with self.status.watching("input"):
            self._note_backlog()
            return self._input.take()

    def _deliver(self, delivery: Delivery) -> Progress | None:
        if delivery == Messages() and self._is_prepared and "delivery" not in self.status.problems:
            return None
        with self.status.watching("delivery"):
            self._note_backlog()
            progress = self._despite_poison(delivery)
        self._is_prepared = True
        return progress

    def _despite_poison(self, delivery: Delivery, strikes: int = _STRIKES) -> Progress | None:
        """A message that hangs or ends the worker is found by halving, and fails alone."""
        try:
            carried = self._waited_for(delivery)
        except Refusal as lost:
            if not (isinstance(delivery, Messages) and _may_be_the_cause(delivery, lost)):
                raise
            self.status.note_problem("delivery", str(lost))
            if (count := len(delivery.payloads)) > 1:
                flow(
                    [delivery.part(0, count // 2), delivery.part(count // 2, count)],
                    self._deliver,
                    self._patience,
                )
                return None
            fault = f"the message could not be run: {str(lost).partition('. ')[0].rstrip('.')}"
            return self._despite_poison(delivery if strikes > 1 else delivery.given_up(fault), strikes - 1)
        self.status.count(carried)
        return carried.progress

    def _waited_for(self, delivery: Delivery) -> Carried:
        work = asyncio.run_coroutine_threadsafe(self._carried(delivery), self._loop)
        while not wait([work], _SLOW * self._timeout).done:
            self._note_backlog()
            self.status.note_problem(
                "delivery", "The output is slow: a batch has taken longer than --timeout."
            )
        return work.result()

    async def _carried(self, delivery: Delivery) -> Carried:
        return await self._carry(self.feed, delivery, [])

    def _note_backlog(self) -> None:
        self.status.backlog, self.status.lost = self._input.backlog, self._input.lost


def _may_be_the_cause(messages: Messages, error: Refusal) -> bool:
    is_fatal = error.activity != WRITING if isinstance(error, WorkerLost) else error.status == 500
    return is_fatal and bool(messages.payloads) and not messages.is_given_up


def _input_of(feed: Feed, state: Path) -> Input:
    if feed.input is None:
        return _Requests()
    if is_live(feed.input):
        return open_live(feed.input, f"agent-{feed.name}")
    return FollowedInput(Path(feed.input), state / "positions" / f"{feed.name}.json")
