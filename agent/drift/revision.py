"""A pipeline brought up to date with what now flows through it. It only ever widens what is accepted."""

import copy
from collections.abc import Callable
from typing import Any

from agent.errors import Misfit
from agent.formats import Records, Source
from agent.formats.logs.layout import find_layout
from agent.pipeline import Pipeline, Run
from agent.pipeline.steps.convert import Cast, Timestamp
from agent.pipeline.steps.reshape import Rename
from agent.pipeline.steps.unpack import Parse, Split, TokenizerEnricher
from agent.schema.paths import Field
from agent.scrutinizer.columns.siblings import Level
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.options import Answers, Options, Settings
from agent.scrutinizer.suggestions import conversion, reachable
from agent.scrutinizer.unpacking.explore import Explorer
from agent.scrutinizer.unpacking.loglines import patterns_for
from agent.values.jsontext import Event
from agent.values.times.format import swapped

_EARLY_STEPS = {"parse", "split", "tokenizer enricher", "cast", "timestamp"}
_LATEST = 10


class Revision:
    def __init__(self, pipeline: Pipeline, years: dict[str, list[int]]) -> None:
        """`years` has the year and month that each running year has reached, which saving would forget."""
        self.pipeline, self.environment = pipeline, pipeline.environment
        self.document = copy.deepcopy(pipeline.document.written)
        self._entries: list[dict[str, Any]] = self.document.get("steps") or []
        self.document["steps"] = self._entries
        self._pairs = list(zip(pipeline.steps, self._entries, strict=True))
        self.conversions: dict[str, tuple[Cast | Timestamp, dict[str, Any]]] = {}
        """By the name that the field has before any `rename`."""
        first_names: dict[str, str] = {}
        for step, entry in self._pairs:
            if isinstance(step, Rename):
                first_names[step.as_] = first_names.get(step.field, step.field)
            elif isinstance(step, Cast) or (isinstance(step, Timestamp) and not step.as_):
                self.conversions[first_names.get(step.field, step.field)] = (step, entry)
            if isinstance(step, Timestamp) and step.field in years:
                entry["timestamp"] |= dict(zip(("year", "month"), years[step.field], strict=True))

    def unpacked(self, batches: list[Records]) -> list[Event]:
        """The events with their parts. Lines that a `parse` step no longer fits give it another pattern."""
        unpackers = [pair for pair in self._pairs if isinstance(pair[0], TokenizerEnricher | Parse | Split)]
        for step, entry in unpackers[:1]:
            if isinstance(step, Parse) and step.pattern:
                self._add_patterns(entry["parse"], [event for records in batches for event in records.events])
        run = Run(Pipeline([entry for _, entry in unpackers], self.environment), Source(format="lines"))
        return [event for outcome in run.over(batches) for event in outcome.events]

    def study(self, events: list[Event], answers: dict[str, Answers] | None = None) -> dict[str, Study]:
        store = ColumnStore()
        store.add(range(len(events)), events)
        explorer = Explorer(self.environment, Options(settings=Settings(depth=0), answers=answers or {}))
        studies = explorer.explore(store, Level(len(events), textual=True, machine_written=False))
        return {study.field: study for study in reachable(studies)}

    def convert_new(self, study: Study) -> None:
        source, step = self.pipeline.document.source, _safe_step(study)
        if (
            step
            and study.field not in self.conversions
            and ("timestamp" in step or (source and source.textual))
        ):
            early = [place for place, entry in enumerate(self._entries) if _EARLY_STEPS & entry.keys()]
            self._entries.insert(max(early, default=-1) + 1, step)

    def widen(self, name: str, values: list[Any]) -> dict[str, Any] | None:
        """Mend the field's conversion if some values fail it, and say what changed."""
        step, entry = self.conversions[name]
        convert = step.converter()
        failing = [value for value in values if not _fits(convert, value)]
        if not failing:
            return None
        was: str
        if isinstance(step, Cast):
            was, now = step.type, self._widen_cast(step, entry, values)
        else:
            was, now = step.formats()[0].kind, self._widen_time(step, entry, failing)
        if (
            now is None
            and all(value in failing for value in values[-_LATEST:])
            and self._kind_of(failing) == "text"
        ):
            self._entries[:] = [other for other in self._entries if other is not entry]
            now = "text"
        # Anything else is a stray value or an open question. Those records should go on failing.
        return {
            "field": name,
            "was": was,
            "now": now or self._kind_of(failing),
            "count": len(failing),
            "revised": bool(now),
        }

    def _studied(self, values: list[Any], answers: Answers) -> Study:
        return self.study([{"value": value} for value in values], {"value": answers})["value"]

    def _kind_of(self, values: list[Any]) -> str:
        return self._studied(values, Answers()).report.type

    def _widen_cast(self, step: Cast, entry: dict[str, Any], values: list[Any]) -> str | None:
        shown_mark = step.decimal if step.type == "decimal" or step.group else None
        found = _safe_step(self._studied(values, Answers(decimal=shown_mark))).get("cast")
        if (
            not found
            or (found["type"] == "boolean") != (step.type == "boolean")
            or found.get("unit") != step.unit
        ):
            return None
        nulls = sorted({*step.nulls, *found.get("nulls", ())})
        kind = "decimal" if "decimal" in (step.type, found["type"]) else step.type
        entry["cast"] |= found | {"field": step.field, "type": kind} | ({"nulls": nulls} if nulls else {})
        return kind

    def _widen_time(self, step: Timestamp, entry: dict[str, Any], failing: list[Any]) -> str | None:
        study = self._studied(failing, Answers(zone=step.zone, year=step.year, century=step.century))
        found = _safe_step(study).get("timestamp", {})
        formats = [found["format"]] if isinstance(found.get("format"), str) else found.get("format", [])
        # With both orders in one column, 03/04 would be read the old way whichever was meant.
        if not formats or {swapped(form)[:5] for form in step.format if form[1] in "dm"} & {
            form[:5] for form in formats
        }:
            return None
        entry["timestamp"]["format"] = step.format + formats
        return study.report.type

    def _add_patterns(self, options: dict[str, Any], events: list[Event]) -> None:
        step = Parse.model_validate(options)
        values, decode = Field(step.field).column(events), step.decoder()
        lines = [value for value in values if isinstance(value, str) and not _fits(decode, value)]
        if (layout := find_layout(lines)) and layout.through("time", "level"):
            options["pattern"] = step.pattern + patterns_for(
                layout, lines, self.environment.registry, step.field.__eq__
            )


def _safe_step(study: Study) -> dict[str, Any]:
    suggestion = conversion(study, Options())
    return suggestion.step if suggestion and suggestion.applied else {}


def _fits(convert: Callable[[Any], object], value: Any) -> bool:
    try:
        convert(value)
    except Misfit:
        return False
    return True
