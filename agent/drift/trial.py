"""What a new version of a pipeline would do to the records that have been kept. Nothing in it shows a value."""

from collections import Counter, defaultdict
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from agent.drift.revision import before_effects
from agent.drift.watch import Pick, read_picks
from agent.errors import AgentError
from agent.pipeline import Pipeline, Run
from agent.pipeline.abilities import HasEffects, Masks, NeedsNeighbours
from agent.schema.differences import ABSENT, differences
from agent.values.jsontext import Event, as_text

_MOST_LISTED = 20

_Change = Literal["added", "removed", "changed"]


class NewFailure(BaseModel):
    step: str
    reason: str
    count: int


class FieldChange(BaseModel):
    field: str
    change: _Change
    count: int


class Effects(BaseModel):
    """Each figure counts records."""

    records: int = 0
    failed_before: int = 0
    failed_after: int = 0
    mended: int = Field(default=0, description="Records that fail now, and would not.")
    broken: int = Field(default=0, description="Records that would fail, and do not now.")
    dropped: int = Field(default=0, description="Records that give events now, and would give none.")
    changed: int = Field(default=0, description="Records that would give other events, or be cut otherwise.")
    new_failures: list[NewFailure] = []
    fields: list[FieldChange] = []
    unmasked: list[str] = Field(default=[], description="Fields that a mask names now, and none would.")
    stops_at_a_node: bool = Field(
        default=False, description="A trial stops at the first node, or step that works by key."
    )


class _Fate(NamedTuple):
    events: list[Event]
    failure: tuple[str, str] | None = None
    """The step that failed the record, and its reason."""


def effects_of(old: Pipeline, new: Pipeline, picks: list[Pick]) -> Effects:
    before, after = (
        _fates(before_effects(each.document.migrated, each.environment), picks) for each in (old, new)
    )
    effects = Effects(records=len(before), failed_before=_failed(before), failed_after=_failed(after))
    failures, fields = Counter[tuple[str, str]](), Counter[tuple[str, _Change]]()
    for text, was in before.items():
        if (now := after.get(text)) is None:
            effects.changed += 1
        elif was.failure:
            effects.mended += not now.failure
        elif now.failure:
            failures[now.failure] += 1
        elif was.events and not now.events:
            effects.dropped += 1
        else:
            fields.update(changes := _changes(was.events, now.events))
            effects.changed += bool(changes) or len(was.events) != len(now.events)
    effects.broken = failures.total()
    effects.new_failures = [
        NewFailure(step=step, reason=reason, count=count)
        for (step, reason), count in failures.most_common(_MOST_LISTED)
    ]
    effects.fields = [
        FieldChange(field=field, change=change, count=count)
        for (field, change), count in fields.most_common(_MOST_LISTED)
    ]
    effects.unmasked = sorted(_masked_by(old) - _masked_by(new))
    effects.stops_at_a_node = any(
        isinstance(step, HasEffects | NeedsNeighbours) for step in old.all_steps + new.all_steps
    )
    return effects


def _masked_by(pipeline: Pipeline) -> set[str]:
    return {field for step in pipeline.steps_that(Masks) for field in step.masked_fields}


def _failed(fates: dict[str, _Fate]) -> int:
    return sum(each.failure is not None for each in fates.values())


def _fates(pipeline: Pipeline, picks: list[Pick]) -> dict[str, _Fate]:
    """What becomes of each record, by its text, as two sources may cut the records differently."""
    try:
        batches = read_picks(picks, pipeline.document.source, pipeline.environment)
    except AgentError:
        return {pick.text: _Fate([], ("source", "the source cannot read it")) for pick in picks}
    texts = [as_text(given) for records in batches for given in records.inputs]
    events, failures = defaultdict[int, list[Event]](list), dict[int, tuple[str, str]]()
    for outcome in Run(pipeline, None).over(batches):
        for origin, event in zip(outcome.origins, outcome.events, strict=True):
            events[origin].append(event)
        failures |= {each.record: (each.failure.step, each.failure.redacted) for each in outcome.failed}
    # Of equal records the first counts, as dedupe may drop the others.
    return {text: _Fate(events[at], failures.get(at)) for at, text in reversed(list(enumerate(texts)))}


def _changes(before: list[Event], after: list[Event]) -> set[tuple[str, _Change]]:
    """The changes to the fields at the top. Keys further down may be values, which must not be shown."""
    return {
        (name, "added" if name not in was else "removed" if name not in now else "changed")
        for was, now in zip(before, after, strict=False)
        for name in was | now
        if any(differences(was.get(name, ABSENT), now.get(name, ABSENT)))
    }
