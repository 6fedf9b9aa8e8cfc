"""A pipeline brought up to date with what now flows through it. It only ever widens what is accepted."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from agent.drift.report import Retyped
from agent.errors import Misfit
from agent.formats import Records
from agent.formats.logs.layout import find_layout
from agent.pipeline import Pipeline, Run
from agent.pipeline.step import FieldReading, Step
from agent.schema import Field
from agent.scrutinizer.columns.columntype import TIMES
from agent.scrutinizer.columns.siblings import Level
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.options import Answers, Options, Settings
from agent.scrutinizer.suggestions import conversion, reachable
from agent.scrutinizer.unpacking.explore import Explorer
from agent.scrutinizer.unpacking.loglines import patterns_for
from agent.values.jsontext import Event

LATEST = 10  # records, so that a change that has just begun is not lost among the older ones

Entry = dict[str, Any]
"""A step as the document writes it."""


class _Conversion(NamedTuple):
    step: Step
    entry: Entry
    reading: FieldReading


class Revision:
    def __init__(self, pipeline: Pipeline, options_to_resume: dict[int, dict[str, Any]]) -> None:
        self.pipeline, self.environment = pipeline, pipeline.environment
        self.document = copy.deepcopy(pipeline.document.written)
        self._entries: list[Entry] = self.document.get("steps") or []
        self.document["steps"] = self._entries
        self._pairs = list(zip(pipeline.steps, self._entries, strict=True))
        self.conversions: dict[str, _Conversion] = {}
        """By the name that the field has before any step renames it."""
        first_names: dict[str, str] = {}
        for number, (step, entry) in enumerate(self._pairs, start=1):
            first_names |= {new: first_names.get(old, old) for new, old in step.renames.items()}
            if not step.unpacks and (reading := step.field_reading()):
                self.conversions[first_names.get(reading.address, reading.address)] = _Conversion(
                    step, entry, reading
                )
            if number in options_to_resume:
                entry[step.kind] |= options_to_resume[number]

    def unpacked(self, batches: list[Records]) -> list[Event]:
        """The events with their parts. Lines that the first such step no longer fits may give it another pattern."""
        unpackers = [(step, entry) for step, entry in self._pairs if step.unpacks]
        for step, entry in unpackers[:1]:
            self._add_patterns(step.model_validate(entry[step.kind]), entry, batches)
        run = Run(Pipeline([entry for _, entry in unpackers], self.environment), None)
        return [event for outcome in run.over(batches) for event in outcome.events]

    def study(self, events: list[Event], answers: dict[str, Answers] | None = None) -> dict[str, Study]:
        store = ColumnStore()
        store.add(range(len(events)), events)
        explorer = Explorer(self.environment, Options(settings=Settings(depth=0), answers=answers or {}))
        studies = explorer.explore(store, Level(len(events), textual=True, machine_written=False))
        return {study.field: study for study in reachable(studies)}

    def convert_new(self, study: Study) -> None:
        """Text from a typed source is meant as text, but for times."""
        source, entry = self.pipeline.document.source, _safe_step(study)
        is_wanted = study.report.type in TIMES or (source and not source.typed)
        if entry and is_wanted and study.field not in self.conversions:
            reading = [written for step, written in self._pairs if step.unpacks or step.field_reading()]
            places = [place for place, written in enumerate(self._entries) if written in reading]
            self._entries.insert(max(places, default=-1) + 1, entry)

    def widen(self, name: str, values: list[Any]) -> Retyped | None:
        """Mend the field's conversion if some values fail it, and say what changed."""
        step, entry, reading = self.conversions[name]
        failing = [value for value in values if not _fits(reading.read, value)]
        if not failing:
            return None
        seen = self._studied(failing, {}).report.type
        now = self._widened(step, entry, reading, values) or self._widened(step, entry, reading, failing)
        if now is None and seen == "text" and all(value in failing for value in values[-LATEST:]):
            self._entries[:] = [other for other in self._entries if other is not entry]
            now = "text"
        # Anything else is a stray value or an open question. Those records should go on failing.
        return Retyped(field=name, was=reading.type, now=now or seen, count=len(failing), revised=bool(now))

    def _widened(self, step: Step, entry: Entry, reading: FieldReading, values: list[Any]) -> str | None:
        """The field's new type, if its step can be made to take these values as well as those that it did."""
        suggested = _safe_step(self._studied(values, reading.answers)).get(step.kind)
        changes = suggested and step.widened(suggested)
        wider = changes and step.model_validate(entry[step.kind] | changes).field_reading()
        if not wider or not all(_fits(wider.read, value) for value in values):
            return None
        entry[step.kind] |= changes
        return str(wider.type)

    def _studied(self, values: list[Any], answers: dict[str, Any]) -> Study:
        return self.study([{"value": value} for value in values], {"value": Answers(**answers)})["value"]

    def _add_patterns(self, step: Step, entry: Entry, batches: list[Records]) -> None:
        reading = step.field_reading()
        if reading is None:
            return
        values = (value for records in batches for value in Field(reading.address).column(records.events))
        lines = [value for value in values if isinstance(value, str) and not _fits(reading.read, value)]
        if (layout := find_layout(lines)) and layout.through("time", "level"):
            patterns = patterns_for(layout, lines, self.environment.registry, reading.address.__eq__)
            entry[step.kind] |= (patterns and step.widened({"pattern": patterns})) or {}


def _safe_step(study: Study) -> Entry:
    suggestion = conversion(study, Options())
    return suggestion.step if suggestion and suggestion.applied else {}


def _fits(convert: Callable[[Any], object], value: Any) -> bool:
    try:
        convert(value)
    except Misfit:
        return False
    return True
