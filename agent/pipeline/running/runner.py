"""Running a batch through the steps, and accounting for every record."""

import time
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.containers.folders import add_partitions, lacking_partitions
from agent.pipeline.abilities import Branches
from agent.pipeline.batch import Batch, Failure, GrowthAllowance, Ledger, Provenance
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.running.made import MADE_BY, NOT_AGAIN, ORPHANED, kind_of
from agent.pipeline.running.outcome import (
    Excerpt,
    FailedRecord,
    Outcome,
    Routed,
    excerpt_with,
    repeat_of_refused,
)
from agent.pipeline.running.rollback import Rollback, parted_for_rollback
from agent.pipeline.running.stages import Stage, every_stage
from agent.pipeline.running.tally import ByStep, Tally
from agent.pipeline.state.contract import Undoable
from agent.values import jsontext
from agent.values.columns import extended, writable


class _Checkpoint(NamedTuple):
    """How things stood before a batch."""

    records: Records
    events: bytes
    """The batch's events as JSON, since steps change them in place."""
    last: bool
    savepoints: list[tuple[Undoable, Any]]
    by_step: ByStep


class _Course(NamedTuple):
    """The stages that a batch goes through. The rollback runs the later ones."""

    first: list[Stage]
    rollback: Rollback | None


class Runner:
    """A runner lasts for one input. With no source, errors give their records back just as they were kept."""

    def __init__(
        self,
        pipeline: Pipeline,
        source: Format | None = JSON_EVENTS,
        tally: Tally | None = None,
        name: str | None = None,
        *,
        may_repeat: bool = False,
    ) -> None:
        self.pipeline, self._may_repeat = pipeline, may_repeat
        self._provenance = self._provenance_of(name, source)
        self.tally = tally or Tally()
        self.counts = self.tally.counts
        self._courses: dict[str | None, _Course] = {}
        """The course of the events that each step makes, by its name; under None, that of the input's records."""
        self._open: list[Excerpt] = []
        """The records whose accounts are not closed yet, as a step holds some of their events."""
        self._ledger = Ledger(line_of=partial(_line_of, self._open))
        self._waiting = Batch([], [], self._ledger)  # events that are through, of records that are still open
        self._settled = 0
        self._checkpoint: _Checkpoint | None = None

    def _course_of(self, maker: str | None) -> _Course:
        if maker not in self._courses:
            first, undoable = parted_for_rollback(self._stages_for(maker), self.pipeline)
            rollback = Rollback(undoable, partial(self._run_stages, undoable)) if undoable else None
            self._courses[maker] = _Course(first, rollback)
        return self._courses[maker]

    def _stages_for(self, maker: str | None) -> list[Stage]:
        if maker is None:
            return self.pipeline.stages
        emitting = self.pipeline.emitters.get(maker)
        return emitting.later if emitting else []

    def _provenance_of(self, name: str | None, source: Format | None) -> Provenance:
        return Provenance(name, source, self.pipeline.number_of(source), self.pipeline.masks)

    @property
    def has_open_records(self) -> bool:
        return bool(self._open)

    def feed(self, records: Records, last: bool = False) -> Outcome:
        """Run a batch of records. With `last`, steps let go of the events that they hold."""
        self._checkpoint = None
        if not (records.inputs or self._open):
            return Outcome(set_aside=records.set_aside)
        if not self._open:
            self._settled = records.first
            self._checkpoint = self._checkpoint_before(records, last) if self._may_repeat else None
        provenance = self._provenance_for(records)
        if records.inputs:
            self._open.append(Excerpt(records, provenance))
            self._ledger.notes, self._ledger.is_replay = records.notes, records.are_replayed
        if self.pipeline.depends_on_order:
            records.notes[NOT_AGAIN] = True
        batch = Batch(records.held, records.indexes(), self._ledger, last)
        batch.provenance = provenance
        self._admit(records, batch)
        first, rollback = self._course_of(maker_of(records))
        self._run_stages(first, batch)
        if rollback:
            rollback(batch)
        self.pipeline.environment.registry.announce("")
        return self._settle(batch, records)

    def _provenance_for(self, records: Records) -> Provenance:
        """Note the file that some records are from, and give them the fields that its partitions stand for."""
        if maker_of(records):
            return self._provenance_of(self._provenance.name, JSON_EVENTS)._replace(variant=None)
        if isinstance(records, Routed):  # they have had their partitions, and a mask may have hidden those
            self._provenance = records.provenance
            return self._provenance
        if records.file:
            self._provenance = self._provenance_of(*records.file)
        if source := self._provenance.source:
            add_partitions(records, source, self._provenance.name)
            self.tally.note_changes(lacking_partitions(source, self._provenance.name))
        return self._provenance

    def _checkpoint_before(self, records: Records, last: bool) -> _Checkpoint:
        actions = (stage.action for stage in every_stage(self.pipeline.stages))
        savepoints = [(action, action.save()) for action in actions if isinstance(action, Undoable)]
        events = jsontext.encode(writable(records.held))
        return _Checkpoint(records, events, last, savepoints, self.tally.by_step.copy())

    @property
    def can_feed_again(self) -> bool:
        """Whether the last batch can be taken back. One that shares a group with another cannot."""
        return self._checkpoint is not None and not self._open

    def feed_again(self, refused: set[int]) -> Outcome:
        """Run the last batch once more, so that nothing counts as a repeat of the refused records."""
        assert self._checkpoint
        records, events, last, savepoints, by_step = self._checkpoint
        for action, savepoint in savepoints:
            action.restore(savepoint)
        self.tally.by_step, self._ledger.refused = by_step, refused
        return self.feed(replace(records, held=jsontext.decode(events)), last)

    def _admit(self, records: Records, batch: Batch) -> None:
        """Fail the records that could not be read, and those that are not what the pipeline was proved on."""
        ledger, maker = self._ledger, maker_of(records)
        ledger.step, failed_before = kind_of(maker) if maker else "source", len(ledger.failures)
        for place, fault in records.faults.items():
            redacted = records.redacted.get(place, "the record cannot be read")
            ledger.enter(records.first + place, Failure(ledger.step, fault, redacted))
        if not maker:
            self._hold_to_the_source(records, batch)
        elif maker not in self.pipeline.emitters:
            for origin in batch.origins:
                ledger.fail(origin, Misfit.without_values(ORPHANED))
        if len(ledger.failures) > failed_before:
            batch.drop_failed()

    def _hold_to_the_source(self, records: Records, batch: Batch) -> None:
        if self.pipeline.expectation:
            self.tally.note_changes(self.pipeline.expectation.hold_all(batch, self.pipeline.only_types))
        if not records.metadata or isinstance(records, Routed):
            return
        for event, origin in zip(batch.events, batch.origins, strict=True):
            metadata = records.metadata.get(origin - records.first, {})
            if taken := next(filter(event.__contains__, metadata), None):
                self._ledger.fail(
                    origin, Misfit.without_values(f"the record has a field {taken!r}, which its input adds")
                )
            event |= jsontext.copy_of(metadata)

    def _run_stages(self, stages: list[Stage], batch: Batch, is_repeat: bool = False) -> None:
        """`is_repeat` is true for events that a rollback runs again, and that have been counted already."""
        batch.ledger.growth = GrowthAllowance(self.pipeline.environment.limits)
        self._apply_each(stages, batch, is_repeat)

    def _apply_each(self, stages: list[Stage], batch: Batch, is_repeat: bool) -> None:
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
                partial(self._run_branch, stage, place, is_repeat) for place in range(len(stage.branches))
            ]
        else:
            for name, masked in self.pipeline.masked_after.get(stage.number, ()):
                batch.remember(name, masked)
        stage.action(batch)
        if len(failures) > failed_before:
            batch.drop_failed()
        if stage.branches:
            return  # its steps have been counted
        self.tally.by_step[kind, "seconds"] += time.perf_counter() - started
        if not is_repeat:
            self.tally.count_stage(stage, before, batch)

    def _run_branch(self, stage: Stage, branch: int, is_repeat: bool, part: Batch) -> None:
        if isinstance(stage.step, Branches) and stage.step.catches(branch) and not is_repeat:
            self.tally.by_step[stage.step.kind, "caught"] += len(part)
        self._apply_each(stage.branches[branch], part, is_repeat)

    def _settle(self, batch: Batch, records: Records) -> Outcome:
        """Close the account of each record that no step is still holding."""
        end, ledger, excerpts = self._first_still_open(batch), self._ledger, self._open[:]
        done = self._take_done(batch, end)
        failed = [
            FailedRecord.among(excerpts, index, ledger.failures.pop(index))
            for index in sorted(ledger.failures)
            if index < end
        ]
        repeats = {index: ledger.repeats.pop(index) for index in list(ledger.repeats) if index < end}
        windowed = self._count_windowed(done, failed, end)
        ledger.close_before(end)
        dropped = end - self._settled - len(set(done.origins)) - len(failed) - windowed
        self._settled = end
        self._open[:] = [each for each in excerpts if each.records.end > end]
        return Outcome(
            done.held,
            done.origins,
            failed,
            records.set_aside,
            excerpts,
            len(records.inputs),
            dropped,
            repeats,
            windowed,
        )

    def _count_windowed(self, done: Batch, failed: list[FailedRecord], end: int) -> int:
        """The settled records that have gone into windows, and neither failed nor given an event as well."""
        if not (settled := self._ledger.windowed):
            return 0
        self._ledger.windowed = settled.intersection(range(end, self._open[-1].records.end))
        settled.difference_update(self._ledger.windowed, done.origins, (each.record for each in failed))
        return len(settled)

    def forget(self, refused: set[int]) -> None:
        """The output has refused these records. Their repeats that are still open fail, as the settled ones do."""
        self.pipeline.forget(refused)
        for repeat, first in self._ledger.repeats.items():
            if first in refused:
                self._ledger.enter(repeat, repeat_of_refused(first))

    def _first_still_open(self, batch: Batch) -> int:
        """The first record whose account cannot be closed. One that is held back keeps open those bound to it."""
        end = self._open[-1].records.end if batch.held_from is None else batch.held_from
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


def maker_of(records: Records) -> str | None:
    """The name of the step that made these records, if it is a step of the pipeline that they are given to."""
    return None if isinstance(records, Routed) else records.notes.get(MADE_BY)


def _line_of(excerpts: list[Excerpt], record: int) -> int | None:
    records = excerpt_with(record, excerpts).records
    return records.line_of(record - records.first)


def _fail_unwritable(batch: Batch) -> None:
    """Fail the events that JSON cannot hold. A plug-in can make text that is not Unicode, or a huge integer."""

    def write(events: object) -> None:
        try:
            jsontext.encode(events)
        except jsontext.ENCODE_ERRORS as error:
            raise Misfit.without_values(
                f"the event cannot be written as JSON: {type(error).__name__}"
            ) from None

    try:
        write(writable(batch.held))
    except Misfit:
        batch.each(write)
        batch.drop_failed()
