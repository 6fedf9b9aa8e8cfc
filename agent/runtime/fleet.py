"""The feeds that run: starting them, changing them when their file has changed, and stopping them."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from agent.connectors.contract import Receiver
from agent.connectors.known import Connectors
from agent.connectors.names import is_live
from agent.errors import AgentError, NotFoundError, did_you_mean
from agent.plugins.registry import Inventory
from agent.runtime.feeds.feed import Feed, read_feeds
from agent.runtime.feeds.health import FeedStatus
from agent.runtime.feeds.kinds import RequestFeed, supervisor_of
from agent.runtime.feeds.supervisor import Supervisor, TakeTurn
from agent.runtime.states import StateFolder
from agent.runtime.upgrade import upgrade_service
from agent.runtime.waiting.failures import Failures
from agent.runtime.waiting.ownfile import list_earlier_failures, prune
from agent.runtime.waiting.table import FailureTable
from agent.runtime.watching.monitor import Monitor
from agent.runtime.workers.hosts import Hosts
from agent.settings import Settings

log = logging.getLogger("agent.feed")

_PATIENCE, _LOOK_SECONDS = 3, 0.02  # seconds


class Running(NamedTuple):
    written: Feed
    """The feed as the file has it, before its routes got their ids."""
    supervisor: Supervisor
    monitor: Monitor
    failures: Failures

    @property
    def parts(self) -> list[Feed]:
        """The feed itself, and each route that has an engine of its own."""
        return [each.feed for each in self.supervisor.with_routes]

    @property
    def status(self) -> FeedStatus:
        self.monitor.look()
        return self.supervisor.status


class Fleet:
    def __init__(
        self,
        settings: Settings,
        states: StateFolder,
        hosts: Hosts,
        take_turn: TakeTurn,
        inventory: Callable[[], Inventory],
    ) -> None:
        """`inventory` gives the plug-ins that are loaded at the time."""
        self._inventory = inventory
        self._settings, self._states, self._hosts, self._take_turn = settings, states, hosts, take_turn
        self._is_stopping = False
        self._turns = defaultdict[str, asyncio.Lock](asyncio.Lock)  # with each feed's change
        self._changes: set[asyncio.Task[None]] = set()
        self._problems: dict[str, list[str]] = {}
        feeds = self._read()
        if feeds or settings.state.parent.exists() or settings.pipelines.exists():  # or no folder is made yet
            upgrade_service(states, feeds)
        self._wanted = {feed.name: feed for feed in feeds}
        self.running = {feed.name: self._opened(feed, None) for feed in feeds}

    def _connectors(self) -> Connectors:
        return Connectors.listed_in(self._inventory())

    def _read(self, connectors: Connectors | None = None) -> list[Feed]:
        settings = self._settings
        if settings.feeds and self._states.problem:
            raise AgentError(
                f"Feeds keep their failures and positions under --state, and {self._states.problem}."
            )
        if not settings.feeds:
            return []
        return read_feeds(
            settings.feeds, settings.state, settings.setup.limits, connectors or self._connectors()
        )

    def check_against(self, inventory: Inventory) -> None:
        """Raises if the file of feeds needs a connector that is loaded now, and that these plug-ins lack."""
        try:
            self._read()
        except AgentError:  # the file has a fault of its own, which its reload will report
            return
        self._read(Connectors.listed_in(inventory))

    def _opened(self, feed: Feed, receiver: Receiver | None) -> Running:
        table = FailureTable(self._states.hold(), feed.owner)
        list_earlier_failures(table, Path(feed.spare))
        prune(table, Path(feed.spare))
        supervisor = supervisor_of(
            feed, self._take_turn, self._settings.timeout, self._states, receiver, self._connectors()
        )
        monitor = Monitor(supervisor.feed, supervisor.status, table)
        return Running(feed, supervisor, monitor, Failures(supervisor, table))

    def start(self) -> None:
        for feed in self.running.values():
            _start(feed)

    async def stop(self, seconds: float) -> None:
        self._is_stopping = True
        await asyncio.gather(*(feed.supervisor.stop(seconds) for feed in self.running.values()))
        await asyncio.gather(*(feed.monitor.stop() for feed in self.running.values()))

    @property
    def reload_problems(self) -> list[str]:
        return [problem for problems in self._problems.values() for problem in problems]

    async def reload(self) -> None:
        """Reads the file again. Each feed changes by itself, so that a slow output holds up neither others nor this."""
        try:
            self._wanted = {feed.name: feed for feed in await asyncio.to_thread(self._read)}
        except AgentError as error:
            self._problems = {"": error.problems}
            log.error("The reload failed, so the feeds stay as they were: %s", error)
            return
        self._problems = {}
        if changes := [asyncio.create_task(self._change(name)) for name in self.running | self._wanted]:
            self._changes = {each for each in self._changes if not each.done()} | set(changes)
            await asyncio.wait(changes, timeout=_PATIENCE)

    async def _change(self, name: str) -> None:
        """A feed that is being replaced stays listed, so that a sender is told to try again."""
        async with self._turns[name]:
            old, new = self.running.get(name), self._wanted.get(name)
            if (old and old.written) == new:
                return
            receiver = await self._end(old, new) if old else None
            if new and await self._begin(new, receiver):
                return
            if new and old and await self._begin(old.written, receiver):  # as the new settings have failed
                return
            if receiver:
                receiver.close()
            if self.running.pop(name, None):
                log.info("The feed %s has stopped. Its state and its failures are kept.", name)

    async def _end(self, old: Running, new: Feed | None) -> Receiver | None:
        """Stops a feed. Gives its receiver if the input stays the same, as a port that is closed loses messages."""
        keeps_receiver = new is not None and new.input == old.written.input
        await old.supervisor.make_way(keeps_receiver)
        await old.monitor.stop()
        for part in old.parts:
            self._hosts.forget(part.key)
        return old.supervisor.receiver if keeps_receiver else None

    async def _begin(self, feed: Feed, receiver: Receiver | None) -> bool:
        while is_live(feed.input or "") and not receiver and self._is_freeing_a_port:
            await asyncio.sleep(_LOOK_SECONDS)
        try:
            await asyncio.to_thread(upgrade_service, self._states, [feed])
            opened = await asyncio.to_thread(self._opened, feed, receiver)
        except AgentError as error:
            self._problems[feed.name] = [f"{feed.name}: {problem}" for problem in error.problems]
            log.error("The feed %s cannot start as the file now has it: %s", feed.name, error)
            return False
        if self._is_stopping:
            return True  # the process is about to end
        self.running[feed.name] = opened
        _start(opened)
        return True

    @property
    def _is_freeing_a_port(self) -> bool:
        """Whether some feed is giving up its port. Another may be about to take that over, as when one is renamed."""
        return any(feed.supervisor.is_giving_up_its_input for feed in self.running.values())

    def wake(self, pipeline: str) -> None:
        """Wakes the feeds of a pipeline that has changed or gone, which an idle feed would not notice."""
        for feed in self.running.values():
            for each in feed.supervisor.with_routes:
                if pipeline in (each.feed.pipeline, each.feed.own_pipeline):
                    each.wake()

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
    course = f"from {status.input} through {status.pipeline} to {status.output}"
    log.info("The feed %s runs %s.", status.name, course)
    feed.supervisor.start()
    feed.monitor.start()
