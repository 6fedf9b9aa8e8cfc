"""What the engine tells a feed's list of waiting failures, so that a replay gives each output just what it lacks."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from agent.formats.keys import source_digest
from agent.pipeline.running.made import MADE_BY, NOT_AGAIN
from agent.pipeline.running.outcome import FailedRecord, Outcome, Routed
from agent.values.jsontext import Event

# The list tells its entries apart by these keys.
RECALL = "recall"  # a failure, with its `Recall`
REPLAYED = "replayed"  # for each record of the batch, by its index, the number of the failure that it is from
SUPERSEDED = "superseded"  # the name and the digest of a file of which another version is being loaded
SOURCES = "sources"  # by their digests, the keys of those that read the failures


class Recall(Struct, omit_defaults=True):
    """What a replay must know of a failure, besides what `errors` has.

    A record is replayed whole, unless that would repeat some of its events, or it was not kept.
    Then only the events that the output lacks go again, from where they had got to.
    """

    reason: str
    """The failure's message, without values."""
    is_masked: bool = False
    notes: dict[str, Any] = {}
    source: str = ""
    """A digest of the source that read the record."""
    is_unread: bool = False
    """Whether it was the source that failed the record."""
    finished: list[Event] = []
    """Events that have been through all the steps."""
    masks: list[str] = []
    """A digest of each mask among those steps."""
    before_route: list[Event] = []
    made_by: str = ""
    """The version of the feed's pipeline that made the events in `before_route`."""
    digest: str = ""
    """A digest of the record's file, if it is from a whole one."""


def time_text(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def stamped(entries: list[Event], seconds: float, version: str) -> list[Event]:
    stamp = {"time": time_text(seconds), "version": version}
    return [entry | {"id": id_} | stamp for entry, id_ in zip(entries, new_ids(), strict=False)]


def for_waiting_list(outcome: Outcome, entries: list[Event], recalls: list[Recall]) -> list[Event]:
    sources = {source_digest(source): source.keys for _, (_, source, *_) in outcome.excerpts if source}
    failures = [
        entry | {RECALL: replace(recall, digest=outcome.file_digest)}
        for entry, recall in zip(entries, recalls, strict=True)
    ]
    return [{SOURCES: sources}, *failures] if failures else []


def new_ids() -> Iterator[str]:
    """Gives ids that share their start, so that the list's index takes them all in one place."""
    start = uuid.uuid4().hex[:24]
    return (f"{start}{number:08x}" for number in count())


def recalled(outcome: Outcome, steps_remember: bool) -> tuple[list[Event], list[Recall]]:
    """Gives each failure as `errors` has it, and how to replay it. In a route, a record's events fail as one.

    `steps_remember` says that `dedupe` would take the records for repeats.
    """
    sizes = {id(each): Counter(each.records.numbers) for each in outcome.excerpts}
    sources = {
        id(each): source_digest(source) for each in outcome.excerpts if (source := each.provenance.source)
    }
    found = []
    for (excerpt, number), failed in _by_record(outcome.failed).items():
        is_whole = len(failed) >= sizes[excerpt][number] and not any(each.is_split for each in failed)
        if is_whole and failed[0].raw != "" and _may_go_again(failed[0], steps_remember):
            found.append(
                (failed[-1].as_kept(outcome.input_name), _of_a_record(failed[-1], sources.get(excerpt, "")))
            )
        else:
            found += [(each.as_kept(outcome.input_name), _of_its_events(each)) for each in failed]
    return [entry for entry, _ in found], [recall for _, recall in found]


def _may_go_again(failed: FailedRecord, steps_remember: bool) -> bool:
    """Whether the failed record would give the same events once more."""
    records = failed.excerpt.records
    if NOT_AGAIN in records.notes:
        return not (failed.refused or isinstance(records, Routed))
    return not (steps_remember and failed.refused)


def _by_record(failed: list[FailedRecord]) -> dict[tuple[int, int], list[FailedRecord]]:
    """Groups failures by the `id` of their excerpt, and their record's number there."""
    groups = defaultdict[tuple[int, int], list[FailedRecord]](list)
    for each in failed:
        groups[id(each.excerpt), each.number if each.raw else each.record].append(each)
    return groups


def _of_a_record(failed: FailedRecord, source: str) -> Recall:
    records, provenance = failed.excerpt
    is_unread = failed.place in records.faults and not isinstance(records, Routed)
    return Recall(failed.failure.redacted, provenance.is_masked, records.notes, source, is_unread)


def _of_its_events(failed: FailedRecord) -> Recall:
    records, provenance = failed.excerpt
    notes = {key: note for key, note in records.notes.items() if key != MADE_BY}
    recall = Recall(failed.failure.redacted, provenance.is_masked, notes)
    is_final = failed.is_split or (failed.refused and NOT_AGAIN in notes)
    if isinstance(records, Routed) and failed.before_route is not None and not is_final:
        recall.before_route, recall.made_by = [failed.before_route], records.made_by
    else:
        recall.finished = list(failed.refused)
    return recall
