"""What a `window` step reads of its events, and the event that it makes of a window."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.pipeline.expressions.terms import VARIES, Evaluate
from agent.pipeline.state.contract import Unfinished
from agent.pipeline.steps.bykey.keys import Keys, refuse_hidden, type_of, with_borrowed
from agent.pipeline.steps.bykey.times import (
    DAY,
    KINDS,
    check_time_field,
    time_text,
)
from agent.pipeline.steps.windows.aggregates import Aggregate, CountDistinct
from agent.pipeline.steps.windows.computing import Computing, fields_aggregated
from agent.pipeline.steps.windows.step import Window
from agent.pipeline.steps.windows.timecolumn import TimeColumn, read_times
from agent.schema import Field, FieldType, Schema
from agent.schema.paths import path_text
from agent.values.jsontext import Event, copy_of
from agent.values.times.zones import find_zone


class Summary(Struct, array_like=True):
    """What is known of the events in an open window. A summary is never changed in place."""

    end: int
    parts: dict[str, Any]
    """Each aggregate's summary, by its text. One that was added while the window was open has none, and gives null."""
    faults: dict[str, str] = {}
    """Why an aggregate could not go on, by its text."""


class WindowInputs(NamedTuple):
    """A batch as the step sees it. Each list has an item for each event."""

    keys: list[str]
    times: TimeColumn
    values: dict[str, list[Any]]
    """The arguments of each aggregate, by its text."""
    faults: dict[int, Misfit]
    """Why an event cannot go into a window, by its place."""


class Plan:
    def __init__(self, step: Window, schema: Schema) -> None:
        check_time_field(step.time, schema)
        self.step, self.keys, self.time = step, Keys(step.by, schema), Field(step.time)
        self.masks = schema.masks
        self.zone = find_zone(step.zone) if step.zone else None
        self._is_of_whole_days = not any(length % DAY for length in step.lengths[:2])
        self._time_text = lru_cache(maxsize=4096)(time_text)
        if (kind := type_of(step.time, schema).name) in KINDS:
            self.check_kind(kind)
        bounds = FieldType(kind if kind in (*KINDS, "empty") else "instant" if self.zone else "text")
        self.schema = self.keys.added_to(
            Schema({("start",): bounds, ("end",): bounds}, schema.unknown), step.kind
        )
        """The schema of the windows' events."""
        self._computed: list[tuple[Field, Evaluate]] = []
        self.aggregates = self._add_computed(schema)
        is_known = all(each.name != "empty" for each in self.schema.fields.values())
        self.schema = replace(self.schema, unknown=None if is_known else schema.unknown, hidden=schema.hidden)

    def _add_computed(self, events: Schema) -> dict[str, Aggregate]:
        step, computing = self.step, Computing(events, self.step.max_distinct)
        for address, text in step.compute.items():
            try:
                term = computing.term_of(text, self.schema)
            except Misfit as misfit:
                raise misfit.after(f"compute: {address}: ") from None
            self._computed.append((Field(address), term.evaluate))
            after = self.schema.with_value(address, term.type, term.item)
            self.schema = (
                with_borrowed(address, step.kind, step.by, after) if fields_aggregated(text) else after
            )
        distinct = (
            each.argument.path for each in computing.aggregates.values() if type(each) is CountDistinct
        )
        refuse_hidden(map(path_text, filter(None, distinct)), events)
        return computing.aggregates

    def check_kind(self, kind: str) -> None:
        if self.zone and kind != "instant":
            raise Misfit.without_values(
                f"{KINDS[kind]} cannot be placed in a zone. Give the zone to its timestamp step, or leave it out here"
            )
        if kind == "date" and not self._is_of_whole_days:
            raise Misfit.without_values("a date has no time of day, so its windows must be whole days")

    def read(self, batch: Batch) -> WindowInputs:
        faults: dict[int, Misfit] = {}
        times = read_times(batch.column(self.time), faults, self.time.text)
        values = {text: _values_for(each, text, batch, faults) for text, each in self.aggregates.items()}
        return WindowInputs(self.keys.of(batch), times, values, faults)

    def new_summary(self, end: int) -> Summary:
        return Summary(end, dict.fromkeys(self.aggregates))

    def without_single_values(self, summary: Summary) -> Summary:
        """Leaves out the values of single events that a mask might have hidden. Those aggregates then give null."""
        kept = {
            text: part
            for text, part in summary.parts.items()
            if text in self.aggregates
            and not (part is not None and self.aggregates[text].may_show_a_secret(part))
        }
        return Summary(summary.end, kept, summary.faults)

    def with_events(self, summary: Summary, inputs: WindowInputs, places: list[int]) -> Summary:
        parts, faults = {}, summary.faults
        for text, part in summary.parts.items():
            if aggregate := self.aggregates.get(text):
                try:
                    parts[text] = (
                        None
                        if text in faults
                        else aggregate.with_events(part, inputs.values[text], inputs.times, places)
                    )
                except Misfit as misfit:
                    parts[text], faults = None, faults | {text: misfit.redacted or ""}
        return Summary(summary.end, parts, faults)

    def event_of(self, start: int, summary: Summary, kind: str, key: list[Any]) -> Event | Unfinished:
        """Gives a window's event. If that cannot be finished, it has the aggregates' results under their texts."""
        event = self.keys.as_event(key)
        results: Event = {}
        try:
            event = {
                "start": self._time_text(start, kind, self.zone),
                "end": self._time_text(summary.end, kind, self.zone),
            } | event
            results.update(self._results_of(summary))
            if broken := next((text for text in self.aggregates if text in summary.faults), None):
                raise Misfit.without_values(f"in `{broken}`, {summary.faults[broken]}")
            finished: Event = copy_of(event)
            for target, evaluate in self._computed:
                target.put(finished, copy_of(evaluate(finished | results)), overwrite=True)
        except Misfit as misfit:
            return Unfinished(misfit, event | results)
        return finished

    def _results_of(self, summary: Summary) -> Iterator[tuple[str, Any]]:
        for text, aggregate in self.aggregates.items():
            if text not in summary.parts or text in summary.faults:
                yield text, None
            else:
                part = summary.parts[text]
                yield text, aggregate.of_nothing if part is None else aggregate.result(part)


def _values_for(aggregate: Aggregate, text: str, batch: Batch, faults: dict[int, Misfit]) -> list[Any]:
    argument = aggregate.argument
    if argument.value is not VARIES:
        values = [argument.value] * len(batch)
    elif len(argument.path) == 1:
        values = batch.column(Field(path_text(argument.path)))
    else:
        values = [
            _evaluated(argument.evaluate, event, place, faults) for place, event in enumerate(batch.events)
        ]
    for place, misfit in aggregate.misfits(values).items():
        faults.setdefault(place, misfit.after(f"in `{text}`, "))
    return values


def _evaluated(evaluate: Evaluate, event: Event, place: int, faults: dict[int, Misfit]) -> Any:
    try:
        return evaluate(event)
    except Misfit as misfit:
        faults.setdefault(place, misfit)
        return None
