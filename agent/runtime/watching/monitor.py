"""Keeps a feed's state up to date, and says each change once: in the log, and to its hook."""

import asyncio
import contextvars
import logging
import math
import time
from contextlib import suppress
from datetime import UTC, datetime

import msgspec
from msgspec import Struct, field

from agent.engine.waiting import time_text
from agent.errors import Unavailable
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.health import FeedStatus
from agent.runtime.waiting.table import FailureTable
from agent.runtime.watching.alerts import Alert, Hook
from agent.runtime.watching.flapping import Flapping
from agent.runtime.watching.recent import Recent, Share
from agent.runtime.watching.troubles import Trouble, state_of, troubles_of
from agent.values.digests import digest_of
from agent.values.names.words import counted

log = logging.getLogger("agent.feed")

_SCOPE = _KEY = "health"
_LOOK_SECONDS, _STORE_SECONDS = 0.5, 5
_MOST_SAID = 5  # sentences of one kind, in an alert
_MOST_DRIFT = 100  # findings, as a feed may bring new keys without end
_STARTING = 30  # seconds, within which a trouble from before the start must show again


class _Memory(Struct):
    """What outlasts a restart, so that nothing is said twice and a feed is late on time."""

    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    last_arrival: datetime | None = None
    shares: dict[str, tuple[Share, str]] = {}
    """Each output's share of failures, with the version of the pipelines that it is of."""
    hook: str = ""
    """A digest of the hook that has been told."""
    told: dict[str, Trouble] = {}
    drift: dict[str, tuple[str, list[str]]] = {}
    """The version and the findings of each pipeline, by its name."""
    unsent: list[Alert] = []


class Monitor:
    def __init__(self, feed: Feed, status: FeedStatus, failures: FailureTable) -> None:
        self._feed, self._status, self._failures = feed, status, failures
        self._stored = failures.database.noted(feed.owner, _SCOPE, _KEY) or "{}"
        self._memory = memory = msgspec.json.decode(self._stored, type=_Memory)
        outputs = {"", *(route.output for route in status.routes)}
        status.recent = {
            output: Recent(*known) for output, known in memory.shares.items() if output in outputs
        }
        status.last_arrival = memory.last_arrival
        memory.drift = {name: known for name, known in memory.drift.items() if name in feed.pipelines}
        if (hook := digest_of((feed.alerts or "").encode())) != memory.hook and feed.alerts:
            memory.told = {}  # a new hook has heard of none
        memory.hook = hook
        status.waiting_failures = failures.usage().records
        self._since, self._flapping = time.monotonic(), Flapping()
        self._hook: Hook | None = None

    def start(self) -> None:
        if url := self._feed.alerts:
            self._hook = Hook(url, self._memory.unsent, self._note_hook)
        self._task = asyncio.create_task(self._watch(), context=contextvars.Context())

    async def stop(self) -> None:
        self._task.cancel()
        if self._hook:
            await self._hook.stop()
        await self._store()

    async def _watch(self) -> None:
        status, stored_at = self._status, -math.inf
        self.look()
        said = status.state
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            begun, over = self._news()
            if begun or over:
                await self._say(begun, over)
            elif status.state != said and not self._memory.told:  # too usual for an alert
                log.info("The feed %s is %s.", status.name, status.state, extra={"facts": self._facts})
            said = status.state
            if begun or over or time.monotonic() - stored_at > _STORE_SECONDS:
                await self._store()
                stored_at = time.monotonic()

    @property
    def _facts(self) -> dict[str, str]:
        return {"feed": self._feed.name, "state": self._status.state}

    def _note_hook(self, problem: str | None) -> None:
        self._status.set_warnings("alerts", [problem] if problem else [])

    def look(self) -> dict[str, Trouble]:
        """Brings the state up to date and gives the troubles, but says nothing yet."""
        status, is_starting = self._status, time.monotonic() - self._since < _STARTING
        troubles = troubles_of(self._feed, status, self._memory.started)
        for key, earlier in self._memory.told.items():
            if is_starting and earlier.part and earlier.part not in status.tried:
                troubles.setdefault(key, earlier)
        status.state = state_of(list(troubles.values()), status)
        status.troubles = _some([each.text for each in troubles.values()])
        return troubles

    def _news(self) -> tuple[list[Trouble], list[Trouble]]:
        """The troubles that have begun since this was last asked, and those that are over."""
        troubles, told = self.look(), self._memory.told
        lingering = self._flapping.note(troubles.keys(), troubles.keys() - told.keys())
        self._memory.told = {key: each for key, each in told.items() if key in lingering} | troubles
        begun = [trouble for key, trouble in troubles.items() if key not in told]
        return begun, [trouble for key, trouble in told.items() if key not in self._memory.told]

    async def _say(self, begun: list[Trouble], over: list[Trouble]) -> None:
        status, has_recovered = self._status, not self._memory.told
        start = f"The feed {status.name} {'has recovered, and is' if has_recovered else 'is'} {status.state}."
        sentences = [start, *_some([each.text for each in begun]), *_some([each.over for each in over])]
        if any(each.cause == "failing" for each in begun):
            with suppress(Unavailable):
                if latest := await asyncio.to_thread(self._failures.latest_reason):
                    sentences.append(f"The latest failed at {latest.step}: {latest.text.rstrip('.')}.")
        if status.waiting_failures:
            sentences.append(f"It has {counted(status.waiting_failures, 'waiting failure')}.")
        causes = sorted({each.cause for each in begun}) + ["recovered"] * bool(over)
        self._alert(" ".join(sentences), causes, logging.WARNING if begun else logging.INFO)

    def note_drift(self, pipeline: str, version: str, findings: list[str]) -> None:
        """Says each finding once, under each version of the pipeline."""
        drift = self._memory.drift
        known = drift[pipeline][1] if pipeline in drift and drift[pipeline][0] == version else []
        new = [each for each in findings if each not in known][: _MOST_DRIFT - len(known)]
        drift[pipeline] = version, known + new
        self._status.drift = [each for _, found in drift.values() for each in found]
        if new:
            text = f"The feed {self._feed.name} has drifted from the pipeline {pipeline}."
            self._alert(" ".join([text, *_some(new)]), ["drift"], logging.WARNING)

    def _alert(self, text: str, causes: list[str], level: int) -> None:
        log.log(level, "%s", text, extra={"facts": self._facts})
        if self._hook:
            self._hook.send(Alert(text, self._feed.name, self._status.state, causes, time_text(time.time())))

    async def _store(self) -> None:
        memory, status, database = self._memory, self._status, self._failures.database
        memory.last_arrival = status.last_arrival
        memory.shares = {
            output: (share, status.recent[output].version) for output, share in status.shares().items()
        }
        memory.unsent = list(self._hook.unsent.copy()) if self._hook else []
        if (text := msgspec.json.encode(memory).decode()) != self._stored:
            with suppress(Unavailable):  # the feed itself says so
                await asyncio.to_thread(database.note, self._feed.owner, _SCOPE, _KEY, text, is_synced=False)
                self._stored = text


def _some(sentences: list[str]) -> list[str]:
    more = len(sentences) - _MOST_SAID
    return sentences[:_MOST_SAID] + [f"There are {more:,} more."] * (more > 0)
