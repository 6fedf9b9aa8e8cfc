"""Running a pipeline, and accounting for every record."""

import base64
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from agent.errors import Misfit
from agent.formats import JSON_EVENTS, Format, Records
from agent.pipeline.batch import Batch, Ledger
from agent.pipeline.pipeline import Pipeline, Stage
from agent.values import jsontext
from agent.values.jsontext import Event


def no_counts() -> dict[str, int]:
    return {"received": 0, "emitted": 0, "failed": 0, "dropped": 0}


@dataclass
class Outcome:
    """What became of some records."""

    events: list[Event] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    headers: list[str | None] = field(default_factory=list)
    """For each error, the header that its input stood under."""


class Run:
    """One pass of a pipeline over one input. With no source, errors give their records back just as they were kept."""

    def __init__(
        self, pipeline: Pipeline, source: Format | None = JSON_EVENTS, counts: dict[str, int] | None = None
    ) -> None:
        self.pipeline, self.source = pipeline, source
        self.counts = counts or no_counts()
        self.by_step: defaultdict[tuple[str, str], float] = defaultdict(int)
        """Events received, emitted, failed and dropped, and seconds spent, by kind of step."""
        self._has_plugins = bool(pipeline.environment.registry.path.entries) and any(
            step.runs_plugins for step in pipeline.steps
        )
        self._open: list[Records] = []
        self._ledger = Ledger()
        self._waiting = Batch([], [], self._ledger)  # events that are through, of records that are still open
        self._settled = 0

    def over(self, batches: Iterable[Records]) -> Iterator[Outcome]:
        try:
            for records in batches:
                yield self.feed(records)
        finally:  # even if reading failed, so that no held event turns up in the next request
            last = self.feed(Records(), last=True)
        yield last

    def feed(self, records: Records, last: bool = False) -> Outcome:
        if not (records.inputs or self._open):
            return Outcome(set_aside=records.set_aside)
        if not self._open:
            self._settled = records.first
        if records.inputs:
            self._open.append(records)
        self.counts["received"] += len(records.inputs)
        batch = Batch(records.events, records.indexes(), self._ledger, last)
        for place, fault in records.faults.items():
            self._ledger.fail(records.first + place, fault, "source")
            self.by_step["source", "failed"] += 1
        for stage in self.pipeline.stages:
            self._apply(stage, batch)
        self.pipeline.environment.registry.announce("")
        if self._has_plugins:
            _fail_unwritable(batch)
        return self._settle(batch, Outcome(set_aside=records.set_aside))

    def _apply(self, stage: Stage, batch: Batch) -> None:
        self.pipeline.environment.registry.announce(stage.activity)
        batch.ledger.step = kind = stage.step.kind
        failures = batch.ledger.failures
        before, failed_before, started = batch.origins, len(failures), time.perf_counter()
        stage.action(batch)
        if len(failures) > failed_before:
            self.by_step[kind, "failed"] += len(failures) - failed_before
            batch.drop_failed()
        if batch.origins is not before and not stage.step.groups_events:
            self.by_step[kind, "dropped"] += len(set(before).difference(batch.origins, failures))
        self.by_step[kind, "received"] += len(before)
        self.by_step[kind, "emitted"] += len(batch)
        self.by_step[kind, "seconds"] += time.perf_counter() - started

    def _settle(self, batch: Batch, outcome: Outcome) -> Outcome:
        """Close the account of each record that no step is still holding."""
        end, ledger = self._first_still_open(batch), self._ledger
        done = self._take_done(batch, end)
        outcome.events = done.events
        for index in sorted(index for index in ledger.failures if index < end):
            self._report(index, *ledger.failures.pop(index), outcome)
        ledger.bound = {origin: groups for origin, groups in ledger.bound.items() if origin >= end}
        self.counts["emitted"] += len(done)
        self.counts["failed"] += len(outcome.errors)
        self.counts["dropped"] += end - self._settled - len(set(done.origins)) - len(outcome.errors)
        self._settled = end
        self._open = [records for records in self._open if records.first + len(records.inputs) > end]
        return outcome

    def _first_still_open(self, batch: Batch) -> int:
        """A record that is held back keeps open those that are bound to it."""
        end = (
            self._open[-1].first + len(self._open[-1].inputs) if batch.held_from is None else batch.held_from
        )
        while (earlier := min((group[0] for group in self._ledger.bound.get(end, ())), default=end)) < end:
            end = earlier
        return end

    def _take_done(self, batch: Batch, end: int) -> Batch:
        """The events of the records before `end` that did not fail. Later ones go on waiting."""
        done = Batch(self._waiting.events + batch.events, self._waiting.origins + batch.origins, self._ledger)
        if self._ledger.failures:
            done.drop_failed()
        self._waiting.replace([], [])
        if batch.held_from is not None:
            self._waiting.replace(done.events, done.origins)
            self._waiting.keep([origin >= end for origin in done.origins])
            done.keep([origin < end for origin in done.origins])
        return done

    def _report(self, index: int, step: str, message: str, outcome: Outcome) -> None:
        records = next(records for records in reversed(self._open) if records.first <= index)
        given = records.inputs[index - records.first]
        if self.source and step != "source":
            given = self.source.shown(given)
        error = {"index": index, "step": step, "message": message, "input": given}
        if raw := records.undecoded.get(index - records.first):
            error["input_base64"] = base64.b64encode(raw).decode()
        outcome.errors.append(error)
        outcome.headers.append(records.header_of(index - records.first))


def _fail_unwritable(batch: Batch) -> None:
    """A plug-in can make text that is not Unicode, or an integer of thousands of digits."""

    def write(events: object) -> None:
        try:
            jsontext.encode(events)
        except jsontext.ENCODE_ERRORS as error:
            raise Misfit(f"the event cannot be written as JSON: {type(error).__name__}") from None

    try:
        write(batch.events)
    except Misfit:
        batch.each(write)
