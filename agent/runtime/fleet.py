"""The feeds that run: starting them, changing them when their file has changed, and stopping them."""

import asyncio
import logging
from contextlib import ExitStack
from typing import NamedTuple

from agent.errors import AgentError, NotFoundError, did_you_mean
from agent.runtime.feeds.feed import Feed, read_feeds
from agent.runtime.feeds.health import FeedStatus
from agent.runtime.feeds.kinds import RequestFeed, supervisor_of
from agent.runtime.feeds.supervisor import Supervisor, TakeTurn
from agent.runtime.states import StateFolder
from agent.runtime.upgrade import upgrade_service
from agent.runtime.waiting.failures import Failures
from agent.runtime.watching.monitor import Monitor
from agent.runtime.workers.hosts import Hosts
from agent.settings import Settings

log = logging.getLogger("agent.feed")


class Running(NamedTuple):
    written: Feed
    """As the file has it."""
    supervisor: Supervisor
    monitor: Monitor
    failures: Failures

    @property
    def parts(self) -> list[Feed]:
        """The feed itself, and each route that has an engine of its own."""
        return [each.feed for each in (self.supervisor, *self.supervisor.routes.values())]

    @property
    def status(self) -> FeedStatus:
        self.monitor.look()
        return self.supervisor.status


class Fleet:
    def __init__(self, settings: Settings, states: StateFolder, hosts: Hosts, take_turn: TakeTurn) -> None:
        self._settings, self._states, self._hosts, self._take_turn = settings, states, hosts, take_turn
        self._changing, self._is_stopping = asyncio.Lock(), False
        feeds = self._read()
        if feeds or settings.state.parent.exists() or settings.pipelines.exists():  # or no folder is made yet
            upgrade_service(states, feeds)
        self.running = self._opened(feeds)

    def _read(self) -> list[Feed]:
        settings = self._settings
        if settings.feeds and self._states.problem:
            raise AgentError(
                f"Feeds keep their failures and positions under --state, and {self._states.problem}."
            )
        return read_feeds(settings.feeds, settings.state, settings.setup.limits) if settings.feeds else []

    def _opened(self, feeds: list[Feed]) -> dict[str, Running]:
        """All or none, as a port may be taken."""
        opened = {}
        with ExitStack() as undo:
            for feed in feeds:
                supervisor = supervisor_of(feed, self._take_turn, self._settings.timeout, self._states)
                undo.callback(supervisor.close)
                failures = Failures(supervisor, self._states.hold())
                opened[feed.name] = Running(
                    feed, supervisor, Monitor(supervisor.feed, supervisor.status, failures.table), failures
                )
            undo.pop_all()
        return opened

    def start(self) -> None:
        for feed in self.running.values():
            _start(feed)

    async def stop(self, seconds: float) -> None:
        self._is_stopping = True
        await asyncio.gather(*(feed.supervisor.stop(seconds) for feed in self.running.values()))
        await asyncio.gather(*(feed.monitor.stop() for feed in self.running.values()))

    async def reload(self) -> None:
        """If the file is wrong, or one of its feeds cannot start, the feeds go on as they were."""
        async with self._changing:
            wanted = await asyncio.to_thread(self._read)
            outdated = [each for each in self.running.values() if each.written not in wanted]
            new = [feed for feed in wanted if feed not in (each.written for each in self.running.values())]
            await asyncio.gather(*map(self._end, outdated))
            try:
                await self._begin(new)
            except AgentError:
                await self._begin([each.written for each in outdated])
                raise
            for name in self.running.keys() - {feed.name for feed in wanted}:
                del self.running[name]
                log.info("The feed %s has stopped. Its state and its failures are kept.", name)

    async def _end(self, feed: Running) -> None:
        """It stays listed, so that a sender is told to try again."""
        await feed.supervisor.wait_until_ended()
        await feed.monitor.stop()
        for part in feed.parts:
            self._hosts.forget(part.key)

    async def _begin(self, feeds: list[Feed]) -> None:
        if feeds and not self._is_stopping:
            await asyncio.to_thread(upgrade_service, self._states, feeds)
            for name, feed in (await asyncio.to_thread(self._opened, feeds)).items():
                self.running[name] = feed
                _start(feed)

    def statuses(self) -> list[FeedStatus]:
        return [feed.status for feed in self.running.values()]

    def find(self, name: str) -> Running:
        if name not in self.running:
            hint = did_you_mean(name, self.running) or " The operator names feeds in the file of --feeds."
            raise NotFoundError(f"There is no feed {name[:100]!r}.{hint}")
        return self.running[name]

    def for_requests(self, name: str) -> RequestFeed:
        if not isinstance(feed := self.find(name).supervisor, RequestFeed):
            raise NotFoundError(f"The feed {name} has an input of its own, and takes no requests.")
        return feed

    def parts(self) -> list[Feed]:
        return [part for feed in self.running.values() for part in feed.parts]


def _start(feed: Running) -> None:
    status = feed.supervisor.status
    log.info(
        "The feed %s runs from %s through %s to %s.",
        status.name,
        status.input,
        status.pipeline,
        status.output,
    )
    feed.supervisor.start()
    feed.monitor.start()
