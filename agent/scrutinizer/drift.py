"""How the records that flow through a pipeline differ from its sample. Nothing here shows a value."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from agent.errors import Misfit
from agent.pipeline import Pipeline, Run
from agent.pipeline.document import FieldShape
from agent.pipeline.fields import Field
from agent.pipeline.steps.convert import Cast, Timestamp
from agent.pipeline.steps.unpack import Parse, Split, TokenizerEnricher
from agent.scrutinizer.explore import Explorer, Level
from agent.scrutinizer.loglines import patterns_for
from agent.scrutinizer.options import Answers, Options, Settings
from agent.scrutinizer.store import ColumnStore
from agent.scrutinizer.study import Study
from agent.scrutinizer.suggestions import conversion, reachable
from agent.sources import Records, Source
from agent.sources.layout import find_layout
from agent.values.jsontext import Event, type_name

_JUMP = 0.2  # in the share of records that lack a value
_LATEST = 10  # records, so that a change that has just begun is not lost among the older ones


@dataclass
class Sampled:
    first: Iterable[Records]
    later: Iterable[Records]
    failed: Iterable[Records]


def drift(pipeline: Pipeline, sampled: Sampled) -> dict[str, Any]:
    """Failed records are evidence of what changed, but are left out of the shares, which they would skew."""
    revision = _Revision(pipeline)
    first, later, failed = (
        revision.unpacked(batches) for batches in (sampled.first, sampled.later, sampled.failed)
    )
    flowing = first + later
    events = flowing + [event for event in failed if event not in flowing]
    studies = revision.study(events)
    # A pipeline that was written by hand has no shape, so its first records stand in for the sample.
    shape = pipeline.document.shape or {
        name: FieldShape(**study.shape) for name, study in revision.study(first).items()
    }
    report: dict[str, Any] = {"sampled": len(events), "new": [], "missing": [], "retyped": [], "nulls": []}
    for name, study in studies.items():
        if name not in shape:
            count = sum(bool(Field(name).slots(event)) for event in events)
            report["new"].append({"field": name, "type": study.report.type, "count": count})
            revision.add(study)
    for name, known in shape.items():
        if name in studies and (change := revision.retyped(studies[name], known, events)):
            report["retyped"].append(change)
        if "[*]" not in name:
            _compare_gaps(Field(name), known, flowing, report)
    shapes = {name: study.shape for name, study in studies.items()}
    changed = {entry["field"] for key in ("new", "missing", "retyped", "nulls") for entry in report[key]}
    kept = {name: known.model_dump(exclude_defaults=True) for name, known in shape.items()}
    gone: dict[str, Any] = {"nulls": 1.0}
    revised = kept | {name: shapes.get(name) or kept[name] | gone for name in sorted(changed)}
    for entry in report["missing"] + report["nulls"]:
        revised[entry["field"]] = revised[entry["field"]] | {"nulls": entry["now"]}
    return report | {"drifted": bool(changed), "pipeline": revision.document | {"shape": revised}}


def _compare_gaps(field: Field, known: FieldShape, events: list[Event], report: dict[str, Any]) -> None:
    absent = [not field.slots(event) for event in events]
    empty = [field.get(event) is None for event in events]
    for key, gaps in (("missing", absent), ("nulls", empty)):
        overall, latest = (sum(window) / max(1, len(window)) for window in (gaps, gaps[-_LATEST:]))
        if overall > known.nulls + _JUMP or latest > known.nulls + 3 * _JUMP:
            now = round(max(overall, latest), 2)
            report[key].append({"field": field.text, "count": sum(gaps), "was": known.nulls, "now": now})
            return


class _Revision:
    """The pipeline with its conversions brought up to date. The user's other steps stay as they are."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.environment = pipeline, pipeline.environment
        self.document = copy.deepcopy(pipeline.document.written)
        self.entries: list[dict[str, Any]] = self.document.setdefault("steps", []) or []
        self.document["steps"] = self.entries
        self.pairs = list(zip(pipeline.steps, self.entries, strict=True))
        self.conversions = {
            step.field: (step, entry)
            for step, entry in self.pairs
            if isinstance(step, Cast) or (isinstance(step, Timestamp) and not step.as_)
        }
        self.options = Options(settings=Settings(depth=0))
        for name, (step, _) in self.conversions.items():
            if isinstance(step, Timestamp):
                century = step.century if "century" in step.model_fields_set else None
                self.options.answers[name] = Answers(zone=step.zone, year=step.year, century=century)
            elif step.decimal == "," or step.group:
                self.options.answers[name] = Answers(decimal=step.decimal)

    def unpacked(self, batches: Iterable[Records]) -> list[Event]:
        """The events with their parts. Lines that a `parse` step no longer fits give it another pattern."""
        unpackers = [
            (step, entry) for step, entry in self.pairs if isinstance(step, TokenizerEnricher | Parse | Split)
        ]
        batches = list(batches)
        for step, entry in unpackers[:1]:
            if isinstance(step, Parse) and step.pattern:
                self._widen(entry["parse"], [event for records in batches for event in records.events])
        run = Run(Pipeline([entry for _, entry in unpackers], self.environment), Source(format="lines"))
        return [event for outcome in run.over(batches) for event in outcome.events]

    def _widen(self, options: dict[str, Any], events: list[Event]) -> None:
        step = Parse.model_validate(options)
        values, decode = map(Field(step.field).get, events), step.decoder()
        lines = [value for value in values if isinstance(value, str) and not _fits(decode, value)]
        if (layout := find_layout(lines)) and layout.through("time", "level"):
            options["pattern"] = step.pattern + patterns_for(
                layout, lines, self.environment.registry, step.field.__eq__
            )

    def study(self, events: list[Event]) -> dict[str, Study]:
        store = ColumnStore()
        store.add(range(len(events)), events)
        studies = Explorer(self.environment, self.options).explore(
            store, Level(len(events), textual=True, machine_written=False)
        )
        return {study.field: study for study in reachable(studies)}

    def add(self, study: Study) -> None:
        source, suggestion = self.pipeline.document.source, conversion(study, self.options)
        if (
            suggestion
            and suggestion.applied
            and study.field not in self.conversions
            and ("timestamp" in suggestion.step or (source and source.textual))
        ):
            converting = [
                place
                for place, entry in enumerate(self.entries)
                if {"parse", "split", "tokenizer enricher", "cast", "timestamp"} & entry.keys()
            ]
            self.entries.insert(max(converting, default=-1) + 1, suggestion.step)
        for entry in self.entries if study.report.type == "text" else ():
            if mask := entry.get("mask"):  # a new field may repeat a masked value
                mentions = mask.get("mentions", [])
                mask["mentions"] = [*([mentions] if isinstance(mentions, str) else mentions), study.field]

    def retyped(self, study: Study, known: FieldShape, events: list[Event]) -> dict[str, Any] | None:
        field = Field(study.field)
        values = [
            holder[key] for event in events for holder, key in field.slots(event) if holder[key] is not None
        ]
        if study.field not in self.conversions:
            allowed = {known.type, *["integer"] * (known.type == "decimal")}
            others = [type_name(type(value)) for value in values if type_name(type(value)) not in allowed]
            if not others or known.type in ("mixed", "empty"):
                return None
            return {
                "field": study.field,
                "was": known.type,
                "now": max(sorted(set(others)), key=others.count),
                "count": len(others),
            }
        step, entry = self.conversions[study.field]
        convert = step.converter()
        count = sum(not _fits(convert, value) for value in values)
        if not count:
            return None
        suggestion = conversion(study, self.options)
        replacement = [suggestion.step] if suggestion and suggestion.applied else []
        place = next(place for place, other in enumerate(self.entries) if other is entry)
        self.entries[place : place + 1] = replacement
        was = step.type if isinstance(step, Cast) else step.formats()[0].kind
        return {
            "field": study.field,
            "was": was,
            "now": study.report.type if replacement else "text",
            "count": count,
        }


def _fits(convert: Any, value: Any) -> bool:
    try:
        convert(value)
    except Misfit:
        return False
    return True
