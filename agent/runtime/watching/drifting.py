"""Looking for drift in the pipelines that feeds run, so that the operator need not ask."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from agent.drift.report import DriftReport
from agent.drift.watch import Picks, Watch
from agent.errors import AgentError
from agent.runtime.service import Service
from agent.runtime.workers.messages import Drift

_LOOK_SECONDS = 1
_SOONEST, _LATEST = 2, 300  # seconds between two reports on one feed
_REST = 4  # times as long as a report took, so that many feeds cannot take a whole worker


@dataclass
class _Schedule:
    """A report is made ever less often, and soon after any sign of a change."""

    watch: Watch
    made_at: float = field(default_factory=time.monotonic)
    wait: float = _SOONEST
    picks: Picks | None = None
    signs: object = None

    def take_turn(self, warnings: list[str]) -> bool:
        """Whether a report is due. If so, it counts as made."""
        watched, now = self.watch.watched, time.monotonic()
        signs = {step: set(counts) for step, counts in watched.reasons.items()}, warnings
        has_news = watched.picks is not self.picks and watched.picks != Picks()
        if not has_news or now - self.made_at < (self.wait if signs == self.signs else _SOONEST):
            return False
        self.made_at, self.wait = now, min(2 * self.wait, _LATEST)
        self.picks, self.signs = watched.picks, signs
        return True


async def look_for_drift(service: Service) -> None:
    schedules: dict[str, _Schedule] = {}
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        parts = [(feed, part) for feed in service.feeds.running.values() for part in feed.parts]
        for feed, part in parts:
            if not (name := part.own_pipeline) or not (pipeline := service.pipelines.running.get(name)):
                continue
            watch = pipeline.of_feeds[part.key]
            if part.key not in schedules or schedules[part.key].watch is not watch:
                schedules[part.key] = _Schedule(watch)
            feed.monitor.note_drift(name, pipeline.facts.version, [])  # a new version has not drifted yet
            if schedules[part.key].take_turn(feed.supervisor.status.warnings):
                started = time.monotonic()
                with suppress(AgentError):  # whoever asks for the report is told why
                    reply = await service.pool.run(Drift(pipeline.text, watch.watched, []), [])
                    report = DriftReport.model_validate_json(b"".join(reply.pieces))
                    feed.monitor.note_drift(name, pipeline.facts.version, list(_findings(report)))
                await asyncio.sleep(_REST * (time.monotonic() - started))


def _findings(report: DriftReport) -> Iterator[str]:
    """Gives sentences without figures, so that each stays the same while it lasts. Failures have their own alert."""
    yield from (f"The source's {each.key} has changed." for each in report.source)
    yield from (f"{each.field} is now called {each.now}." for each in report.renamed)
    yield from (f"{each.field} is new." for each in report.new)
    yield from (f"{each.field} is missing." for each in report.missing)
    yield from (f"{each.field} has values in another form." for each in report.retyped)
    yield from (f"{each.field} is null more often." for each in report.nulls)
    yield from ["Some messages fit none of its templates."] * bool(report.templates)
