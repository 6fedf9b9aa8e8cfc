"""One record for the page: its text cut into the parts that steps found, and what each step changed."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from pydantic import BaseModel, Field

from agent.schema.paths import Key, path_text
from agent.values import jsontext
from agent.values.jsontext import Event

_LONGEST_COLOURED = 20_000  # characters, as each part is searched for

Leaves = dict[str, Any]
"""Values by their addresses."""


class Change(BaseModel):
    field: str
    was: str | None = Field(description="As JSON; null if the field is new.")
    now: str | None = Field(description="Null if it is gone.")


class StepView(BaseModel):
    number: str
    step: str
    skipped: bool
    error: str | None
    events: int | None = Field(description="How many the record has become; null if a mask withholds that.")
    changes: list[Change] = Field(description="To the first of them.")


class Piece(BaseModel):
    text: str
    field: str | None


class RecordView(BaseModel):
    outcome: str
    steps: list[StepView]
    pieces: list[Piece] = Field(description="For a record of one text field, that text in pieces.")


def record_view(trace: dict[str, Any]) -> RecordView:
    steps, states = [], list[Leaves]()
    for visit in trace["steps"]:
        events, before = visit["events"], states[-1] if states else {}
        states.append(dict(_leaves(events[0], ())) if events else before)
        count = None if events is None else len(events)
        steps.append(StepView(**visit | {"events": count, "changes": _changes(before, states[-1])}))
    return RecordView(outcome=trace["outcome"], steps=steps, pieces=_pieces(states))


def _leaves(value: Any, keys: tuple[Key, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and (value or not keys):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, key))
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


def _pieces(states: list[Leaves]) -> list[Piece]:
    """The longest text of the record as it was read. A later part is painted over the one that it came from."""
    first = states[0] if states else {}
    text = max((value for value in first.values() if isinstance(value, str)), key=len, default="")
    owners: list[str | None] = [None] * len(text)
    for before, after in pairwise(states if len(text) <= _LONGEST_COLOURED else []):
        for field, start, end in _spans(
            {name: value for name, value in after.items() if name not in before}, text
        ):
            owners[start:end] = [field] * (end - start)
    pieces = groupby(zip(text, owners, strict=True), key=lambda pair: pair[1])
    return [Piece(text="".join(sign for sign, _ in signs), field=field) for field, signs in pieces]


def _spans(added: Event, text: str) -> Iterator[tuple[str, int, int]]:
    """A step gives parts in their order, so each is sought after the last. One that it worked out is not there."""
    position = 0
    for field, value in added.items():
        if value is None or not (written := jsontext.as_text(value)):
            continue
        ending = r"(?![\w])" if isinstance(value, str) else r"(?![0-9]|\.[0-9])"  # a number may have a unit
        if found := re.compile(rf"(?<![\w.]){re.escape(written)}{ending}").search(text, position):
            position = found.end()
            yield field, *found.span()
