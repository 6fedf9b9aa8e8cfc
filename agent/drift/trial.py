"""What a new version of a pipeline would do to the records that have been kept. Nothing in it shows a value."""

from collections import Counter, defaultdict
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from agent.drift.revision import before_effects
from agent.drift.watch import Pick, read_picks
from agent.errors import AgentError
from agent.pipeline import Pipeline, Run
from agent.schema.differences import ABSENT, differences
from agent.values.jsontext import Event, as_text

_MOST_LISTED = 20


class NewFailure(BaseModel):
    step: str
    reason: str
    count: int


class FieldChange(BaseModel):
    field: str
    change: Literal["added", "removed", "changed"]
    count: int


class Effects(BaseModel):
    """Each figure counts records."""

    records: int = 0
    failed_before: int = 0
    failed_after: int = 0
    mended: int = Field(default=0, description="They fail now, and would not.")
    broken: int = Field(default=0, description="They would fail, and do not now.")
    dropped: int = Field(default=0, description="They give events now, and would give none.")
    changed: int = Field(default=0, description="They would give other events, or be cut another way.")
    new_failures: list[NewFailure] = []
    fields: list[FieldChange] = []
    stops_at_a_node: bool = Field(default=False, description="A trial runs no node, nor the steps after one.")


class _Fate(NamedTuple):
    events: list[Event]
    failure: tuple[str, str] | None = None
    """Its step and its reason."""


def effects_of(old: Pipeline, new: Pipeline, picks: list[Pick]) -> Effects:
    harmless = [before_effects(each.document.migrated, each.environment) for each in (old, new)]
    before, after = (_fates(each, picks) for each in harmless)
    pairs = [(fate, after[text]) for text, fate in before.items() if text in after]
    broken = Counter(now.failure for was, now in pairs if now.failure and not was.failure)
    passing = [(was.events, now.events) for was, now in pairs if not (was.failure or now.failure)]
    changes = [_changes(was, now) for was, now in passing if now]
    fields = Counter(change for some in changes for change in some)
    return Effects(
        records=len(before),
        failed_before=sum(bool(each.failure) for each in before.values()),
        failed_after=sum(bool(each.failure) for each in after.values()),
        mended=sum(bool(was.failure and not now.failure) for was, now in pairs),
        broken=broken.total(),
        dropped=sum(bool(was and not now) for was, now in passing),
        changed=sum(map(bool, changes)) + len(before) - len(pairs),
        new_failures=[
            NewFailure(step=step, reason=reason, count=count)
            for (step, reason), count in broken.most_common(_MOST_LISTED)
        ],
        fields=[
            FieldChange(field=field, change=change, count=count)
            for (field, change), count in fields.most_common(_MOST_LISTED)
            if field
        ],
        stops_at_a_node=len(harmless[0].steps) < len(old.steps) or len(harmless[1].steps) < len(new.steps),
    )


def _fates(pipeline: Pipeline, picks: list[Pick]) -> dict[str, _Fate]:
    """By each record's text, as the two sources may cut the records differently."""
    try:
        batches = read_picks(picks, pipeline.document.source, pipeline.environment.limits)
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


def _changes(
    before: list[Event], after: list[Event]
) -> set[tuple[str, Literal["added", "removed", "changed"]]]:
    """By the fields at the top, as keys further down may be values. "" stands for another number of events."""
    if len(before) != len(after):
        return {("", "changed")}
    return {
        (name, "added" if name not in was else "removed" if name not in now else "changed")
        for was, now in zip(before, after, strict=True)
        for name in was | now
        if any(differences(was.get(name, ABSENT), now.get(name, ABSENT)))
    }
