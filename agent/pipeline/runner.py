"""Running a pipeline, and accounting for every record."""

import base64
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.resend import Resent
from agent.pipeline.abilities import (
    Branches,
)
from agent.pipeline.batch import Batch, Failure, GrowthAllowance, Ledger, Provenance
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.rollback import Rollback, parted_for_rollback
from agent.pipeline.stages import Stage
from agent.pipeline.tally import Tally
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.columns import Events, as_dicts, extended, writable
from agent.values.jsontext import Event


class Detail(NamedTuple):
    header: str | None
    """The one that the record stood under."""
    record: Any
    """Just as it was kept."""
    redacted_message: str
    variant: int | None


@dataclass
class Outcome:
    """What became of some records."""

    held: Events = field(default_factory=list)
    """The events, as dicts or by field."""
    errors: list[dict[str, Any]] = field(default_factory=list)
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    details: list[Detail] = field(default_factory=list)
    """One for each error."""
    origins: list[int] = field(default_factory=list)
    """For each event, the index of its record."""
    refuse: Callable[[Refused], None] = field(default=lambda _: None, compare=False, repr=False)
    """Makes errors of the records whose events an output would not take."""

    @property
    def events(self) -> list[Event]:
        self.held = as_dicts(self.held)
        return self.held

    def without_values(self) -> "Outcome":
        """As a pipeline that masks may show it: with nothing in it that the mask has not seen."""
        errors = [
            {"index": error["index"], "step": error["step"], "message": detail.redacted_message}
            for error, detail in zip(self.errors, self.details, strict=True)
        ]
        set_aside = [{"line": entry["line"], "why": entry["why"]} for entry in self.set_aside]
        return Outcome(self.held, errors, set_aside, origins=self.origins)


class Run:
    """One pass of a pipeline over one input. With no source, errors give their records back just as they were kept."""

    def __init__(
        self,
        pipeline: Pipeline,
        source: Format | None = JSON_EVENTS,
        tally: Tally | None = None,
        name: str | None = None,
    ) -> None:
        self.pipeline, self.source = pipeline, source
        self._provenance = Provenance(name, source.notations if source else {}, pipeline.masks)
        self._variant = pipeline.number_of(source)
        self.tally = tally or Tally()
        self.counts = self.tally.counts
        self.by_step: defaultdict[tuple[str, str], float] = defaultdict(int)
        """Events received, emitted, failed, dropped and caught, and seconds spent, by kind of step."""
        self._stages, undoable = parted_for_rollback(pipeline)
        self._rollback = Rollback(undoable, partial(self._from_the_top, undoable)) if undoable else None
        self._open: list[Records] = []
        self._ledger = Ledger()
        self._waiting = Batch([], [], self._ledger)  # events that are through, of records that are still open
        self._settled = 0

    def over(self, batches: Iterable[Records | None]) -> Iterator[Outcome]:
        """None stands for a pause in the input, at which steps let go of what they hold."""
        try:
            for records in batches:
                yield self.feed(records or Records(), last=records is None)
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
        batch = Batch(records.held, records.indexes(), self._ledger, last)
        if isinstance(records, Resent):
            self._provenance = Provenance(records.file, records.source.notations, self.pipeline.masks)
        batch.provenance = self._provenance
        self._admit(records, batch)
        self._from_the_top(self._stages, batch)
        if self._rollback:
            self._rollback(batch)
        self.pipeline.environment.registry.announce("")
        return self._settle(batch, Outcome(set_aside=records.set_aside))

    def _admit(self, records: Records, batch: Batch) -> None:
        """Fail the records that could not be read, and those that are not what the pipeline was proved on."""
        ledger = self._ledger
        ledger.step, failed_before = "source", len(ledger.failures)
        for place, fault in records.faults.items():
            ledger.fail(records.first + place, Misfit(fault, records.redacted.get(place, fault)))
        if self.pipeline.expectation:
            self.pipeline.expectation.hold_all(batch)
        for event, origin in zip(batch.events, batch.origins, strict=True) if records.metadata else ():
            metadata = records.metadata.get(origin - records.first, {})
            if taken := next(filter(event.__contains__, metadata), None):
                ledger.fail(
                    origin, Misfit.without_values(f"the record has a field {taken!r}, which its input adds")
                )
            event |= jsontext.copy_of(metadata)
        if len(ledger.failures) > failed_before:
            batch.drop_failed()

    def _from_the_top(self, stages: list[Stage], batch: Batch, is_repeat: bool = False) -> None:
        batch.ledger.growth = GrowthAllowance(self.pipeline.environment.limits)
        self._through(stages, batch, is_repeat)

    def _through(self, stages: list[Stage], batch: Batch, is_repeat: bool = False) -> None:
        for stage in stages:
            self._apply(stage, batch, is_repeat)
        if self.pipeline.runs_plugins:
            _fail_unwritable(batch)

    def _apply(self, stage: Stage, batch: Batch, is_repeat: bool) -> None:
        self.pipeline.environment.registry.announce(stage.activity)
        batch.ledger.step = kind = stage.step.kind
        failures = batch.ledger.failures
        before, failed_before, started = batch.origins, len(failures), time.perf_counter()
        if before:
            self.tally.look_for_needs(stage, batch)
        if stage.branches:
            batch.branches = [
                partial(self._down, stage, place, is_repeat) for place in range(len(stage.branches))
            ]
        stage.action(batch)
        if len(failures) > failed_before:
            batch.drop_failed()
        if stage.branches:
            return  # its steps have been counted
        self.by_step[kind, "seconds"] += time.perf_counter() - started
        if is_repeat:
            return
        if batch.origins is not before and not stage.makes_groups:
            gone = set(before).difference(batch.origins)
            self.by_step[kind, "dropped"] += sum(origin not in failures for origin in gone)
        self.by_step[kind, "received"] += len(before)
        self.by_step[kind, "emitted"] += len(batch)

    def _down(self, stage: Stage, branch: int, is_repeat: bool, part: Batch) -> None:
        if isinstance(stage.step, Branches) and stage.step.catches(branch) and not is_repeat:
            self.by_step[stage.step.kind, "caught"] += len(part)
        self._through(stage.branches[branch], part, is_repeat)

    def _settle(self, batch: Batch, outcome: Outcome) -> Outcome:
        """Close the account of each record that no step is still holding."""
        end, ledger = self._first_still_open(batch), self._ledger
        done = self._take_done(batch, end)
        outcome.held, outcome.origins = done.held, done.origins
        outcome.refuse = partial(self._refuse, self._open[:], done, outcome.errors, outcome.details)
        for index in sorted(index for index in ledger.failures if index < end):
            self._report(self._open, index, ledger.failures.pop(index), outcome)
        ledger.bound = {origin: groups for origin, groups in ledger.bound.items() if origin >= end}
        ledger.unparsed = {index: texts for index, texts in ledger.unparsed.items() if index >= end}
        ledger.exploded = {index: lists for index, lists in ledger.exploded.items() if index >= end}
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
        done = Batch(
            extended(self._waiting.held, batch.held), self._waiting.origins + batch.origins, self._ledger
        )
        if self._ledger.failures:
            done.drop_failed()
        self._waiting.replace([], [])
        if batch.held_from is not None:
            self._waiting.replace(done.held, done.origins)
            self._waiting.keep([origin >= end for origin in done.origins])
            done.keep([origin < end for origin in done.origins])
        return done

    def _refuse(
        self, read: list[Records], done: Batch, errors: list[Event], details: list[Detail], refused: Refused
    ) -> None:
        """It is given an outcome's lists and not the outcome, which would make a cycle of every batch."""
        reasons = {done.origins[place]: misfit for place, misfit in sorted(refused.items())}
        for index, misfit in reasons.items():
            failure = Failure("output", str(misfit), misfit.redacted or "the output refuses the event")
            self._report(read, index, failure, Outcome(errors=errors, details=details))
        if reasons:
            self.pipeline.forget(reasons)
        self.counts["emitted"] -= len(refused)
        self.counts["failed"] += len(reasons)

    def _report(self, read: list[Records], index: int, failure: Failure, outcome: Outcome) -> None:
        records = next(records for records in reversed(read) if records.first <= index)
        place = index - records.first
        resent = records if isinstance(records, Resent) else None
        given = records.inputs[place]
        if self.source and place not in records.faults:
            given = (resent.source if resent else self.source).shown(given)
        error = {"index": index, "step": failure.step, "message": failure.message, "input": given}
        if resent and resent.file:
            error["file"] = resent.file
        if metadata := records.metadata.get(place):
            error["beside"] = metadata
        if raw := records.undecoded.get(place):
            error["input_base64"] = base64.b64encode(raw).decode()
            error["encoding"] = self.source and self.source.encoding
        self.by_step[failure.step, "failed"] += 1
        outcome.errors.append(error)
        variant = self.pipeline.number_of(resent.source) if resent else self._variant
        outcome.details.append(
            Detail(records.header_of(place), records.inputs[place], failure.redacted, variant)
        )


def _fail_unwritable(batch: Batch) -> None:
    """A plug-in can make text that is not Unicode, or an integer of thousands of digits."""

    def write(events: object) -> None:
        try:
            jsontext.encode(events)
        except jsontext.ENCODE_ERRORS as error:
            raise Misfit(f"the event cannot be written as JSON: {type(error).__name__}") from None

    try:
        write(writable(batch.held))
    except Misfit:
        batch.each(write)
        batch.drop_failed()
