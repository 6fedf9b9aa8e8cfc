"""What the engine tells a feed's list of waiting failures, so that a replay gives each output just what it lacks."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any

from msgspec import Struct

from agent.formats.keys import source_digest
from agent.pipeline import Pipeline
from agent.pipeline.outcome import FailedRecord, Outcome, Routed
from agent.values.jsontext import Event

# The list tells its entries apart by these keys.
RECALL = "recall"  # a failure, with its `Recall`
REPLAYED = "replayed"  # for each record of the batch, by its index, the number of the failure that it is from
SUPERSEDED = "superseded"  # the name of a file of which another version is being loaded


class Recall(Struct, omit_defaults=True):
    """What a replay must know of a failure, besides what `errors` has.

    A record is replayed whole, unless that would repeat some of its events, or it was not kept.
    Then only the events that the output lacks go again, from where they had got to.
    """

    reason: str
    """Without values."""
    is_masked: bool = False
    notes: dict[str, Any] = {}
    source: dict[str, Any] = {}
    """The keys of the source that read it, if its pipeline names none."""
    unread_by: str = ""
    """A digest of the source, if that could not read the record."""
    finished: list[Event] = []
    """Events that have been through all the steps."""
    masks: list[str] = []
    """A digest of each mask among those steps."""
    before_route: list[Event] = []
    made_by: str = ""
    """The version of the feed's pipeline that made the events in `before_route`."""


def time_text(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def new_ids() -> Iterator[str]:
    """They share their start, so that the list's index takes them all in one place."""
    start = uuid.uuid4().hex[:24]
    return (f"{start}{number:08x}" for number in count())


def recalled(outcome: Outcome, pipeline: Pipeline, steps_remember: bool) -> list[tuple[Event, Recall]]:
    """Each failure as `errors` has it, and how to replay it. In a route, a record's events fail as one.

    `steps_remember` says that `dedupe` would take the records for repeats.
    """
    by_record = defaultdict[tuple[int, int], list[FailedRecord]](list)
    for each in outcome.failed:
        by_record[id(each.excerpt), each.number if each.raw else each.record].append(each)
    sizes = {id(each): Counter(each.records.numbers) for each in outcome.excerpts}
    found = []
    for (excerpt, number), failed in by_record.items():
        is_whole = len(failed) >= sizes[excerpt][number] and not any(each.is_split for each in failed)
        if is_whole and failed[0].raw != "" and not (steps_remember and failed[0].refused):
            found.append((failed[-1].as_kept(outcome.input_name), _of_a_record(failed[-1], pipeline)))
        else:
            found += [(each.as_kept(outcome.input_name), _of_its_events(each)) for each in failed]
    return found


def _of_a_record(failed: FailedRecord, pipeline: Pipeline) -> Recall:
    records, (_, source, _, is_masked) = failed.excerpt
    recall = Recall(failed.failure.redacted, is_masked, records.notes)
    if source and not pipeline.variants:
        recall.source = source.keys
    if source and failed.place in records.faults and not isinstance(records, Routed):
        recall.unread_by = source_digest(source)
    return recall


def _of_its_events(failed: FailedRecord) -> Recall:
    records, provenance = failed.excerpt
    recall = Recall(failed.failure.redacted, provenance.is_masked, records.notes)
    if isinstance(records, Routed) and failed.before_route is not None and not failed.is_split:
        recall.before_route, recall.made_by = [failed.before_route], records.made_by
    else:
        recall.finished = list(failed.refused)
    return recall
