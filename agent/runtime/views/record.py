"""One record for the page: its text cut into the parts that steps found, and what each step changed."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field

from agent.pipeline import Pipeline, to_yaml
from agent.pipeline.placed import Placed, walk
from agent.runtime.views.parts import Leaves, Piece, pieces_of
from agent.schema.paths import Key, path_text
from agent.values import jsontext


class Change(BaseModel):
    field: str
    was: str | None = Field(description="The old value as JSON; null if the field is new.")
    now: str | None = Field(description="The new value as JSON; null if the field is gone.")


class StepView(BaseModel):
    number: str
    step: str
    options: str = Field(description="The step's options as YAML; empty if it has none.")
    skipped: bool
    error: str | None
    events: int | None = Field(description="How many events the record has become; null before a mask.")
    changes: list[Change] = Field(description="The changes to the first of those events.")


class RecordView(BaseModel):
    outcome: str
    steps: list[StepView]
    pieces: list[Piece] = Field(description="For a record of one text field, that text in pieces.")


def record_view(trace: dict[str, Any], pipeline: Pipeline) -> RecordView:
    placed = {each.number: each for each in walk(pipeline.document.steps)}
    steps, states = [], list[Leaves]()
    for visit in trace["steps"]:
        events, before = visit["events"], states[-1] if states else {}
        states.append(dict(leaves_of(events[0])) if events else before)
        shown = {
            "options": _options_of(placed.get(visit["number"])),
            "events": None if events is None else len(events),
            "changes": _changes(before, states[-1]),
        }
        steps.append(StepView(**visit | shown))
    pieces = pieces_of(states, [placed[each.number].step for each in steps[1:]])
    return RecordView(outcome=trace["outcome"], steps=steps, pieces=pieces)


def _options_of(placed: Placed | None) -> str:
    options = next(iter(placed.entry.values())) if placed else None
    return to_yaml(options).strip() if options else ""


def leaves_of(value: Any, keys: tuple[Key, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and (value or not keys):
        for key, inner in value.items():
            yield from leaves_of(inner, (*keys, key))
    else:
        yield path_text(keys), value


def _changes(before: Leaves, after: Leaves) -> list[Change]:
    was, now = (
        {field: jsontext.encode(value).decode() for field, value in each.items()} for each in (before, after)
    )
    return [
        Change(field=field, was=was.get(field), now=now.get(field))
        for field in was | now
        if was.get(field) != now.get(field)
    ]
