"""A page of the rows that a pipeline makes: its events and its failed records, in their order."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import merge
from typing import Any

from pydantic import BaseModel, Field

from agent.pipeline import Outcome, Pipeline
from agent.pipeline.running.made import FIRST_MADE
from agent.pipeline.running.tally import Tally
from agent.runtime.views.files import outcomes_in
from agent.runtime.views.record import leaves_of
from agent.runtime.workers.bodies import Part
from agent.schema import Schema
from agent.schema.paths import path_text
from agent.scrutinizer.report import Counts, SetAside
from agent.values import jsontext
from agent.values.jsontext import Event

ROWS = 50
_SET_ASIDE_SHOWN = 200
_LONGEST_CELL = 2000


class Row(BaseModel):
    file: int = Field(description="The index of the row's file.")
    index: int | None = Field(description="The record's index in that file. Null if a step made the row.")
    cells: list[str | None] = Field(
        default=[], description="A cell for each of the `fields`. Long cells are cut."
    )
    text: str | None = Field(default=None, description="The event as JSON, or the failed record as it came.")
    error: str | None = None


class FieldOfRows(BaseModel):
    name: str
    type: str
    inner: list[str] = Field(description="The addresses of the fields nested in it.")


class Preview(BaseModel):
    counts: Counts
    warnings: list[str]
    steps: list[Any] = Field(description="The pipeline's steps, as they are written.")
    fields: list[FieldOfRows]
    rows: list[Row]
    total: int = Field(description="The rows on all pages.")
    set_aside: list[SetAside]
    set_aside_count: int


def preview(pipeline: Pipeline, files: list[Part], start: int, only_failed: bool, raw: bool) -> Preview:
    tally, total, aside = Tally(), 0, list[Event]()
    shown: list[tuple[int, int, Event | None, Event | None]] = []
    for place, outcome in outcomes_in(pipeline, files, tally):
        if pipeline.masks and not raw:
            outcome = outcome.without_values()
        count = len(outcome.failed) + (0 if only_failed else len(outcome.events))
        if total < start + ROWS and total + count > start:
            rows = list(_in_order(outcome, only_failed))[max(0, start - total) : start + ROWS - total]
            shown += [(place, *row) for row in rows]
        total += count
        aside += [entry | {"file": outcome.input_name} for entry in outcome.set_aside]
    fields = _fields(pipeline.schema, [event for _, _, event, _ in shown if event])
    return Preview(
        counts=Counts(**tally.counts),
        warnings=tally.warnings,
        steps=pipeline.document.written.get("steps") or [],
        fields=fields,
        rows=[_row(*each, fields) for each in shown],
        total=total,
        set_aside=[SetAside(**entry) for entry in aside[:_SET_ASIDE_SHOWN]],
        set_aside_count=len(aside),
    )


def _in_order(outcome: Outcome, only_failed: bool) -> Iterator[tuple[int, Event | None, Event | None]]:
    """Each record's index, with an event or an error."""
    events = () if only_failed else zip(outcome.origins, outcome.events, strict=True)
    return merge(
        ((origin, event, None) for origin, event in events),
        ((each.record, None, error) for each, error in zip(outcome.failed, outcome.errors, strict=True)),
        key=lambda row: row[0],
    )


def _fields(schema: Schema, events: list[Event]) -> list[FieldOfRows]:
    """The schema has the nested fields of the whole sample, and the events have any that steps made."""
    inner = defaultdict[Any, list[str]](list)
    for path in (path for path in schema.fields if len(path) > 1):
        inner[path[0]].append(path_text(path))
    for event in events:
        for name, value in event.items():
            if value and isinstance(value, dict):
                inner[name] += dict(leaves_of(value, (name,)))
    return [
        FieldOfRows(name=name, type=kind.name, inner=list(dict.fromkeys(inner[name])))
        for name, kind in schema.observing(events).top.items()
    ]


def _row(file: int, origin: int, event: Event | None, error: Event | None, fields: list[FieldOfRows]) -> Row:
    index = origin if origin < FIRST_MADE else None
    if error:
        reason = f"{error['step']}: {error['message']}"
        return Row(file=file, index=index, text=_cell(error.get("input")), error=reason)
    cells = [_cell((event or {}).get(field.name)) for field in fields]
    return Row(file=file, index=index, cells=cells, text=jsontext.as_text(event))


def _cell(value: Any) -> str | None:
    text = None if value is None else jsontext.as_text(value)
    return text if text is None or len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
