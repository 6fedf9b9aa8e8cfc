"""How the records that flow through a pipeline differ from its sample. Nothing here shows a value."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from agent.drift.revision import Revision
from agent.formats import Records, Source, detect
from agent.pipeline import Pipeline
from agent.pipeline.document import FieldShape
from agent.pipeline.steps.mask import Mask
from agent.schema.paths import Field
from agent.values.jsontext import Event, type_name

_JUMP = 0.2  # in the share of records that lack a value
_LATEST = 10  # records, so that a change that has just begun is not lost among the older ones
_CHANGES = ("source", "new", "missing", "retyped", "nulls")


@dataclass
class Sampled:
    first: list[Records]
    later: list[Records]
    failed: list[Records]


def drift(pipeline: Pipeline, sampled: Sampled, years: dict[str, list[int]]) -> dict[str, Any]:
    """Failed records are evidence of what changed, but are left out of the shares, which they would skew."""
    revision = Revision(pipeline, years)
    report: dict[str, Any] = {key: [] for key in _CHANGES}
    if delimiter := _new_delimiter(pipeline, sampled.first + sampled.later):
        source = revision.document["source"]
        report["source"].append({"key": "delimiter", "was": source.get("delimiter", ","), "now": delimiter})
        source["delimiter"] = delimiter
    first, later, failed = map(revision.unpacked, (sampled.first, sampled.later, sampled.failed))
    flowing = first + later
    events = [event for event in failed if event not in flowing] + flowing
    studies = revision.study(events)
    # A pipeline that was written by hand has no shape, so its first records stand in for the sample.
    shape = pipeline.document.shape or {
        name: FieldShape(**study.shape) for name, study in revision.study(first).items()
    }
    revised = {name: known.model_dump(exclude_defaults=True) for name, known in shape.items()}
    secrets = {
        text
        for step in pipeline.steps
        if isinstance(step, Mask)
        for event in events
        for text in step.secrets(event)
    }
    for name, study in studies.items():
        values = [holder[key] for event in events for holder, key in Field(name).slots(event)]
        if any(key in secrets for key in study.keys):  # an object whose keys are masked values
            revised.pop(name, None)
        elif name not in shape:
            report["new"].append({"field": name, "type": study.report.type, "count": len(values)})
            revision.convert_new(study)
            revised[name] = study.shape
        elif change := _retyped(
            name, shape[name], [value for value in values if value is not None], revision
        ):
            report["retyped"].append(change)
            revised[name] = study.shape
    for name in filter(lambda name: "[*]" not in name, list(revised)):
        if name in shape and (gaps := _more_gaps(Field(name), shape[name], flowing)):
            report[gaps[0]].append(gaps[1])
            revised[name] |= {"nulls": gaps[1]["now"]}
    drifted = any(report.values())
    return {
        "drifted": drifted,
        "sampled": len(events),
        **report,
        "pipeline": revision.document | {"shape": revised},
    }


def _new_delimiter(pipeline: Pipeline, batches: list[Records]) -> str | None:
    """The delimiter of the latest records, if none of them could be read with the old one."""
    source, environment = pipeline.document.source, pipeline.environment
    latest = [(text, place in each.faults) for each in batches for place, text in enumerate(each.inputs)][-2:]
    if not (source and source.format == "delimited" and latest and all(failed for _, failed in latest)):
        return None
    sample = "\n".join(text for text, _ in latest).encode(errors="replace")
    found = detect(
        sample, Source(format="delimited", encoding="utf-8"), environment.registry, environment.limits
    )
    fits = found.delimiter != source.delimiter and len(found.columns or ()) == len(source.columns or ())
    return found.delimiter if fits else None


def _retyped(name: str, known: FieldShape, values: list[Any], revision: Revision) -> dict[str, Any] | None:
    if name in revision.conversions:
        return revision.widen(name, values)
    others = Counter(type_name(type(value)) for value in values)
    for allowed in (known.type, *["integer"] * (known.type == "decimal")):
        del others[allowed]
    if not others or known.type in ("mixed", "empty"):
        return None
    return {
        "field": name,
        "was": known.type,
        "now": others.most_common(1)[0][0],
        "count": others.total(),
        "revised": True,
    }


def _more_gaps(field: Field, known: FieldShape, events: list[Event]) -> tuple[str, dict[str, Any]] | None:
    absent = [not field.slots(event) for event in events]
    empty = [value is None for value in field.column(events)]
    for kind, gaps in (("missing", absent), ("nulls", empty)):
        overall, latest = (sum(window) / max(1, len(window)) for window in (gaps, gaps[-_LATEST:]))
        if overall > known.nulls + _JUMP or latest > known.nulls + 3 * _JUMP:
            return kind, {
                "field": field.text,
                "count": sum(gaps),
                "was": known.nulls,
                "now": round(max(overall, latest), 2),
            }
    return None
