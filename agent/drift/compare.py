"""How the records that flow through a pipeline differ from its sample."""

from collections import Counter
from typing import Any

from agent.drift.report import ChangedKey, DriftReport, Failures, MoreGaps, NewField, Retyped
from agent.drift.revision import LATEST, Revision
from agent.drift.watch import Watched, read_picks
from agent.formats import Records, detect
from agent.pipeline import Pipeline, to_yaml
from agent.pipeline.shape import FieldShape
from agent.schema import Field
from agent.scrutinizer.columns.study import Study
from agent.values.jsontext import type_name

# The rise in the share of records that lack a value, overall and among the latest, that counts as a change.
_JUMP, _SUDDEN_JUMP = 0.2, 0.6


def drift(pipeline: Pipeline, watched: Watched) -> DriftReport:
    comparison = _Comparison(pipeline, watched)
    comparison.compare()
    report = comparison.report
    report.received = watched.received
    report.failures = [Failures(step=step, count=count) for step, count in watched.failures.items()]
    report.drifted = any(
        [report.source, report.new, report.missing, report.retyped, report.nulls, report.failures]
    )
    report.pipeline = comparison.revision.document | {"shape": comparison.revised_shape}
    report.pipeline_yaml = to_yaml(report.pipeline)
    return report


class _Comparison:
    """Failed records are evidence of what changed, but are left out of the shares, which they would skew."""

    def __init__(self, pipeline: Pipeline, watched: Watched) -> None:
        self.pipeline, self.report = pipeline, DriftReport()
        self.revision = Revision(pipeline, watched.options_to_resume)
        picks, source, limits = watched.picks, pipeline.document.source, pipeline.environment.limits
        read = [read_picks(some, source, limits) for some in (picks.first, picks.later, picks.failed)]
        self._compare_source(read[0] + read[1])
        first, later, failed = map(self.revision.unpacked, read)
        self._flowing = first + later
        self._events = [event for event in failed if event not in self._flowing] + self._flowing
        # A pipeline that was written by hand has no shape, so its first records stand in for the sample.
        self._shape = pipeline.document.shape or {
            name: FieldShape(**study.shape) for name, study in self.revision.study(first).items()
        }
        self.revised_shape = {name: known.written for name, known in self._shape.items()}

    def compare(self) -> None:
        self.report.sampled = len(self._events)
        secrets = {
            text for step in self.pipeline.steps for event in self._events for text in step.secrets(event)
        }
        for name, study in self.revision.study(self._events).items():
            if secrets.isdisjoint(study.keys):
                self._compare_values(name, study)
            else:  # an object whose keys are masked values
                self.revised_shape.pop(name, None)
        for name, known in self._shape.items():
            if "[*]" not in name and name in self.revised_shape:
                self._compare_gaps(Field(name), known)

    def _compare_source(self, batches: list[Records]) -> None:
        """If the latest records could not be read at all, see whether they can be with other marks."""
        source, environment = self.pipeline.document.source, self.pipeline.environment
        latest = [(text, place in each.faults) for each in batches for place, text in enumerate(each.inputs)][
            -2:
        ]
        if not (source and source.revisable and latest and all(failed for _, failed in latest)):
            return
        sample = "\n".join(text for text, _ in latest).encode(errors="replace")
        found = detect(
            sample, {"format": source.format, "encoding": "utf-8"}, environment.registry, environment.limits
        ).source
        for key in source.revisable if len(found.field_names or ()) == len(source.field_names or ()) else ():
            if (was := getattr(source, key)) != (now := getattr(found, key)):
                self.report.source.append(ChangedKey(key=key, was=was, now=now))
                self.revision.document["source"][key] = now

    def _compare_values(self, name: str, study: Study) -> None:
        values = [holder[key] for event in self._events for holder, key in Field(name).slots(event)]
        if name not in self._shape:
            self.report.new.append(NewField(field=name, type=study.report.type, count=len(values)))
            self.revision.convert_new(study)
            self.revised_shape[name] = study.shape
        elif change := self._retyped(name, [value for value in values if value is not None]):
            self.report.retyped.append(change)
            self.revised_shape[name] |= study.shape

    def _retyped(self, name: str, values: list[Any]) -> Retyped | None:
        if name in self.revision.conversions:
            return self.revision.widen(name, values)
        known = self._shape[name].type
        others = Counter(type_name(type(value)) for value in values)
        for allowed in (known, *["integer"] * (known == "decimal")):
            del others[allowed]
        if not others or known in ("mixed", "empty"):
            return None
        return Retyped(
            field=name, was=known, now=others.most_common(1)[0][0], count=others.total(), revised=True
        )

    def _compare_gaps(self, field: Field, known: FieldShape) -> None:
        absent = [not field.slots(event) for event in self._flowing]
        empty = [value is None for value in field.column(self._flowing)]
        for changes, gaps in ((self.report.missing, absent), (self.report.nulls, empty)):
            overall, latest = (sum(window) / max(1, len(window)) for window in (gaps, gaps[-LATEST:]))
            if overall > known.nulls + _JUMP or latest > known.nulls + _SUDDEN_JUMP:
                now = round(max(overall, latest), 2)
                changes.append(MoreGaps(field=field.text, count=sum(gaps), was=known.nulls, now=now))
                self.revised_shape[field.text]["nulls"] = now
                return
