"""The fields of a pipeline's output: the shape of its sample, as each step leaves it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from agent.errors import PipelineError
from agent.pipeline import Pipeline, Run
from agent.pipeline.steps.convert import Cast, Timestamp
from agent.pipeline.steps.lookup import Lookup
from agent.pipeline.steps.mask import Mask
from agent.pipeline.steps.node import Node
from agent.pipeline.steps.reshape import Drop, Rename
from agent.schema.paths import Field, Key
from agent.values.jsontext import Event, type_name

Path = tuple[Key, ...]

_TEXTS = ("text", "date", "time", "timestamp", "instant")


@dataclass(frozen=True)
class Kind:
    name: str
    """A column type; `instant` for a timestamp with an offset; `mixed` for anything."""
    long: bool = False


def output_fields(pipeline: Pipeline, sample: bytes | None) -> dict[Path, Kind]:
    shape = pipeline.document.shape
    if not sample and (not shape or any(isinstance(step, Node) for step in pipeline.steps)):
        raise PipelineError(
            "The pipeline has a node or no shape, so its fields show only when it runs. Give a sample too."
        )
    fields = {Field(name).keys: Kind(known.type, known.long) for name, known in shape.items()}
    for step in pipeline.steps:
        match step:
            case Cast() | Timestamp():
                source = Field(step.field).keys
                kind = step.type if isinstance(step, Cast) else _time_kind(step)
                target = Field(step.as_).keys if isinstance(step, Timestamp) and step.as_ else source
                fields[target] = Kind(kind, fields.get(source, Kind("")).long)
            case Rename():
                old, new = Field(step.field).keys, Field(step.as_).keys
                fields = {
                    (new + path[len(old) :] if _is_under(path, old) else path): kind
                    for path, kind in fields.items()
                }
            case Drop():
                gone = [Field(name).keys for name in step.fields]
                fields = {
                    path: kind
                    for path, kind in fields.items()
                    if not any(_is_under(path, old) for old in gone)
                }
            case Mask():
                hidden = [Field(name).keys for name in step.fields + step.within]
                fields = {
                    path: Kind("text") if path in hidden else kind
                    for path, kind in fields.items()
                    if not any(_is_under(path, old) and path != old for old in hidden)
                }
            case Lookup():
                index = step.index(pipeline.environment)
                names = step.columns or [name for name in index.columns if name != index.key]
                _observe(
                    fields,
                    ({step.prefix + name: row.get(name) for name in names} for row in index.rows.values()),
                )
    if sample:
        source_used, batches = pipeline.read(sample)
        _observe(
            fields,
            (event for outcome in Run(pipeline, source_used).over(batches) for event in outcome.events),
        )
    return fields


def _is_under(path: Path, parent: Path) -> bool:
    return path[: len(parent)] == parent


def _time_kind(step: Timestamp) -> str:
    kinds = set()
    for form in step.formats():
        if form.kind == "timestamp":
            kinds.add("instant" if form.has_zone or step.zone else "timestamp")
        else:
            kinds.add(form.kind if (form.whole_days or form.kind == "time") and not form.has_zone else "text")
    return kinds.pop() if len(kinds) == 1 else "text"


def _observe(fields: dict[Path, Kind], events: Iterable[Event]) -> None:
    for event in events:
        for name, value in event.items():
            known = fields.setdefault((name,), Kind("empty"))
            if value is not None:
                fields[name,] = _widened(known, value)


def _widened(known: Kind, value: Any) -> Kind:
    seen = type_name(type(value))
    if isinstance(value, Decimal) or (seen == "integer" and abs(value) >= 2**63):
        known = replace(known, long=True)
    if known.name == seen or (seen == "text" and known.name in _TEXTS):
        return known
    numbers = {known.name, seen} == {"integer", "decimal"}
    return replace(known, name="decimal" if numbers else seen if known.name == "empty" else "mixed")
