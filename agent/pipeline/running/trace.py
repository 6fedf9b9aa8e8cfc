"""Following one record through the real runner, and noting what it is after each step."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any

from agent.errors import AgentError
from agent.formats import Format, Records
from agent.pipeline.abilities import Absorbs, HasEffects, Masks
from agent.pipeline.batch import Batch
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.placed import order_of
from agent.pipeline.running.made import FIRST_MADE, MADE_BY, UNFINISHED, Quiet
from agent.pipeline.running.run import Run
from agent.pipeline.running.stages import Stage
from agent.pipeline.state.contract import Emitter
from agent.values import jsontext
from agent.values.jsontext import Event, copy_of
from agent.values.names.words import counted

Visit = dict[str, Any]
"""What became of the record at one step."""


def trace(
    pipeline: Pipeline,
    source: Format,
    batches: Iterable[Records | Quiet | None],
    record: int,
    name: str | None = None,
    raw: bool = False,
    withholds_all: bool = False,
) -> dict[str, Any]:
    """Trace one record. Earlier records run too, as they may bear on it. Unmasked values show only if `raw`.

    The record is followed into its windows, and to the alarm that its key's silence raises.
    With `withholds_all`, no step shows a value, as when another pipeline masks the events.
    """
    is_redacted = withholds_all or (pipeline.masks and not raw)
    run = _Tracing(pipeline, source, name, record, is_redacted)
    errors = [
        each.redacted() if is_redacted else each.as_error()
        for outcome in run.over(run.until_read(batches))
        for each in outcome.failed
        if each.record in run.followed
    ]
    if not run.entries:
        raise AgentError(
            f"There is no record {record}: the input has {counted(run.counts['received'], 'record')}, from 0."
        )
    entries = list(run.entries.values())
    events = [] if errors else next(each["events"] for each in reversed(entries) if "." not in each["number"])
    if is_redacted:
        _withhold(entries, _last_withheld(pipeline, withholds_all))
    outcome = "failed" if errors else run.fate_with(events)
    return {"record": record, "steps": entries, "outcome": outcome, "events": events, "errors": errors}


def _last_withheld(pipeline: Pipeline, withholds_all: bool) -> int:
    """The number of the last of the pipeline's own steps that masks, or holds a mask."""
    return 1 + (len(pipeline.steps) if withholds_all else max(pipeline.places_of(Masks)))


def _withhold(entries: list[Visit], last: int) -> None:
    """Remove the events from each visit before the end of the step numbered `last`."""
    for entry in entries:
        own, *inside = order_of(entry["number"])
        if own < last or (own == last and inside):
            entry["events"] = None


class _Tracing(Run):
    def __init__(
        self, pipeline: Pipeline, source: Format, name: str | None, record: int, is_redacted: bool
    ) -> None:
        super().__init__(pipeline, source, name=name)
        self._record, self._is_redacted = record, is_redacted
        self.entries: dict[str, Visit] = {}
        """The visits by step number, in the order that they began in. Reading the record is step 0."""
        self.followed, self._is_windowed = {record}, False
        """The record's index, and those of the events that steps have made of it."""
        self._awaited: list[tuple[Stage, Callable[[Event], bool]]] = []
        self._so_far: dict[str, list[Event]] = {}
        """Each step's events, before those that are now in hand."""
        self._reads_on = any(
            not isinstance(each.stage.step, HasEffects) for each in pipeline.emitters.values()
        )

    def fate_with(self, events: list[Event]) -> str:
        return "windowed" if self._is_windowed else "emitted" if events else "dropped"

    def until_read(self, batches: Iterable[Records | Quiet | None]) -> Iterable[Records | Quiet | None]:
        for records in batches:
            yield records
            if self.entries and not self._reads_on:
                return

    def _admit(self, records: Records, batch: Batch) -> None:
        super()._admit(records, batch)
        if records.first >= FIRST_MADE:
            self._follow_made(records, batch)
            return
        if self.pipeline.steps_that(HasEffects) and not self._reads_on:  # a node gets no more than it has to
            batch.keep([origin <= self._record for origin in batch.origins])
        if 0 <= self._record - records.first < len(records.inputs):
            self._note("0", "source", batch, [self._record])

    def _follow_made(self, records: Records, batch: Batch) -> None:
        self._so_far = {number: entry["events"] for number, entry in self.entries.items()}
        name = records.notes[MADE_BY].removesuffix(UNFINISHED)
        stage = self.pipeline.emitters[name].stage
        tests = [is_its for maker, is_its in self._awaited if maker is stage]
        origins = [
            origin
            for origin, made in enumerate(records.inputs, records.first)
            if made and any(is_its(jsontext.decode(made)) for is_its in tests)
        ]
        self.followed.update(origins)
        if origins:
            self._note(stage.number, stage.step.kind, batch, origins)

    def _apply(self, stage: Stage, batch: Batch, is_repeat: bool) -> None:
        number, came = stage.number, self._events_in(batch)
        origins = [origin for origin in batch.origins if batch.record_of(origin) in self.followed]
        if origins:
            self._begin_visit(number)
        super()._apply(stage, batch, is_repeat)
        if batch.ledger.failures.keys().isdisjoint(origins):
            self._await_what_is_made_of(came, stage)
        if origins or (stage.makes_groups and self._events_in(batch)):
            is_skipped = stage.is_helper and bool(stage.branches) and not self.entries.get(number)
            self._note(number, stage.step.kind, batch, origins, is_skipped)

    def _begin_visit(self, number: str) -> None:
        """Open a step's entry. If a rollback runs the record again, the entries from that step on no longer hold."""
        if len(self.followed) == 1:
            self.entries = dict(takewhile(lambda pair: pair[0] != number, self.entries.items()))
        self.entries[number] = {}

    def _await_what_is_made_of(self, events: list[Event], stage: Stage) -> None:
        if events and isinstance(stage.action, Emitter):
            self._awaited += [(stage, stage.action.is_made_of(event)) for event in events]
            self._is_windowed |= isinstance(stage.step, Absorbs)

    def _events_in(self, batch: Batch) -> list[Event]:
        pairs = zip(batch.events, batch.records, strict=True)
        return [copy_of(event) for event, record in pairs if record in self.followed]

    def _note(
        self, number: str, kind: str, batch: Batch, origins: list[int], is_skipped: bool = False
    ) -> None:
        failure = next(filter(None, map(batch.ledger.failures.get, origins)), None)
        earlier = self._so_far.get(number, []) if len(self.followed) > 1 else []
        self.entries[number] = {
            "number": number,
            "step": kind,
            "skipped": is_skipped and not failure,
            "error": failure and (failure.redacted if self._is_redacted else failure.message),
            "events": earlier + self._events_in(batch),
        }
