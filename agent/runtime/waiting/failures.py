"""What the operator does with a feed's failures, in the server."""

import asyncio
import logging
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from agent.errors import AgentError, Refusal, Unavailable
from agent.pipeline.running.tally import add_counts, counts_text, no_counts
from agent.runtime.feeds.supervisor import Supervisor
from agent.runtime.waiting.ownfile import prune
from agent.runtime.waiting.reading import DOUBTS
from agent.runtime.waiting.requests import Replay
from agent.runtime.waiting.table import FailureTable, Selection
from agent.runtime.workers.messages import Turned
from agent.values.names.words import counted

log = logging.getLogger("agent.feed")


class ReplayResult:
    """What a replay has done."""

    def __init__(self) -> None:
        self.counts, self.left = no_counts(), Counter[str]()
        self.problems: list[str] = []

    def add(self, turned: Turned) -> None:
        add_counts(self.counts, turned.ran.counts)
        self.left.update(turned.replayed.left if turned.replayed else {})

    @property
    def warnings(self) -> list[str]:
        return [
            f"{counted(count, 'failure')} not replayed: {why}.{' It can be replayed by force.' * (why in DOUBTS)}"
            for why, count in self.left.items()
        ]

    @property
    def in_doubt(self) -> int:
        return sum(self.left[why] for why in DOUBTS)


class Failures:
    def __init__(self, supervisor: Supervisor, table: FailureTable) -> None:
        self._supervisor, self._name, self.table = supervisor, supervisor.feed.name, table
        self._own_file, self._replaying = Path(supervisor.feed.spare), asyncio.Lock()

    async def discard(self, selection: Selection) -> int:
        """Discards failures that wait now. A replay finishes first, or a record might be delivered and discarded."""
        selection = await asyncio.to_thread(self.table.until_now, selection)
        async with self._replaying:
            discarded = await asyncio.to_thread(self.table.discard, selection)
        log.info("The feed %s has discarded %s.", self._name, counted(discarded, "failure"))
        await self._tidy_up()
        return discarded

    async def replay(self, selection: Selection, is_forced: bool) -> ReplayResult:
        """Replays route by route, so that an output that is down holds up no other. Its error says how far it got."""
        result = ReplayResult()
        async with self._replaying:
            selection = await asyncio.to_thread(self.table.until_now, selection)
            routes = await asyncio.to_thread(self.table.routes_among, selection)
            for route in sorted(routes):
                await self._replay_to(route, Replay(replace(selection, route=route), is_forced), result)
            log.info("The feed %s has replayed failures: %s.", self._name, counts_text(result.counts))
            await self._tidy_up()
        if result.problems:
            rest = f"Before that: {counts_text(result.counts)}. What has not been delivered still waits."
            raise Refusal(Unavailable.status, *result.problems, rest)
        return result

    async def _replay_to(self, route: str, request: Replay, result: ReplayResult) -> None:
        if not (supervisor := self._supervisor.routes.get(route) if route else self._supervisor):
            count = await asyncio.to_thread(lambda: sum(map(len, self.table.pages(request.selection))))
            result.left["its output is no longer one of the feed's. Put that back"] += count
            return
        try:
            await supervisor.replay(request, result.add)
        except AgentError as error:
            result.problems += error.problems

    async def _tidy_up(self) -> None:
        self._supervisor.status.waiting_failures = (await asyncio.to_thread(self.table.usage)).records
        await asyncio.to_thread(prune, self.table, self._own_file)
