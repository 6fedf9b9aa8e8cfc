"""Looking for drift in the pipelines that feeds run, so that the operator need not ask."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from agent.drift.report import DriftReport
from agent.drift.watch import Watch
from agent.errors import AgentError
from agent.runtime.catalogue import Saved
from agent.runtime.service import Service
from agent.runtime.workers.messages import Drift
from agent.runtime.workers.pool import Pool

_LOOK_SECONDS = 1
_SOONEST, _LATEST = 2, 300  # seconds between two reports
# Times as long as the last report took, so that reports cost little of a core.
_SHORT_REST, _REST = 4, 20


@dataclass
class _Schedule:
    """A report is made ever less often while it finds nothing, and soon after any sign of a change."""

    watch: Watch
    received: int = 0
    signs: object = None
    made_at: float = 0
    took: float = 0
    wait: float = _SOONEST

    def is_due(self, signs: object) -> bool:
        wait = (
            max(_SOONEST, _SHORT_REST * self.took)
            if signs != self.signs
            else max(self.wait, _REST * self.took)
        )
        return self.watch.watched.received > self.received and time.monotonic() - self.made_at >= wait


async def look_for_drift(service: Service) -> None:
    schedules: dict[str, _Schedule] = {}
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        for name in {feed.written.pipeline for feed in service.feeds.running.values()}:
            if not (pipeline := service.pipelines.running.get(name)):
                continue
            if name not in schedules or schedules[name].watch is not pipeline.watch:
                schedules[name] = _Schedule(pipeline.watch, made_at=time.monotonic())
            feeds = [feed for feed in service.feeds.running.values() if feed.written.pipeline == name]
            reasons = {step: set(counts) for step, counts in pipeline.watch.watched.reasons.items()}
            signs = reasons, [feed.supervisor.status.warnings for feed in feeds]
            is_due = schedules[name].is_due(signs)
            findings = await _findings_in(pipeline, service.pool, schedules[name], signs) if is_due else []
            for feed in feeds:
                has_records = feed.supervisor.status.counts["received"] > 0
                feed.monitor.note_drift(pipeline.facts.version, findings if has_records else [])


async def _findings_in(pipeline: Saved, pool: Pool, schedule: _Schedule, signs: object) -> list[str]:
    findings, started, watched = [], time.monotonic(), pipeline.watch.watched
    schedule.received = watched.received
    with suppress(AgentError):  # whoever asks for the report is told why
        reply = await pool.run(Drift(pipeline.text, watched, []), [])
        findings = list(_findings(DriftReport.model_validate_json(b"".join(reply.pieces))))
    schedule.made_at = time.monotonic()
    schedule.took, schedule.signs = schedule.made_at - started, signs
    schedule.wait = min(2 * schedule.wait, _LATEST)
    return findings


def _findings(report: DriftReport) -> Iterator[str]:
    """Without figures, so that each stays the same while it lasts. Failures have their own alert."""
    yield from (f"The source's {each.key} has changed." for each in report.source)
    yield from (f"{each.field} is now called {each.now}." for each in report.renamed)
    yield from (f"{each.field} is new." for each in report.new)
    yield from (f"{each.field} is missing." for each in report.missing)
    yield from (f"{each.field} has values in another form." for each in report.retyped)
    yield from (f"{each.field} is null more often." for each in report.nulls)
    yield from ["Some messages fit none of its templates."] * bool(report.templates)
