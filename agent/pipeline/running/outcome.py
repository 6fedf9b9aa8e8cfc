"""What became of some records: their events, and those that failed."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

from agent.formats import Records
from agent.formats.containers.folders import without_partition_values
from agent.pipeline.batch import Failure, Provenance
from agent.pipeline.running.made import FIRST_MADE, MADE_BY
from agent.schema.cells import Refused, Unwanted
from agent.values import jsontext
from agent.values.columns import Events, as_dicts, kept, unpacked
from agent.values.jsontext import Event

OUTPUT = "output"
"""The step that a failure names when the output has refused the record's event."""


class Excerpt(NamedTuple):
    """Some consecutive records, and the file that they are from."""

    records: Records
    provenance: Provenance


@dataclass
class Routed(Records):
    """Events that an earlier pipeline gave, each with the record that it was made of."""

    provenance: Provenance = field(default_factory=Provenance)
    ordinals: list[int] = field(default_factory=list)
    """The place of each event among those of its record, if the input is a whole file."""
    given: bytes = b""
    """The events as JSON, since steps change them in place."""
    made_by: str = ""
    """The version of that earlier pipeline."""

    def after(self, count: int) -> "Routed":
        rest: dict[str, Any] = vars(super().after(count)) | {
            "numbers": self.numbers[count:],
            "ordinals": self.ordinals[count:],
        }
        given = jsontext.encode(self.events_as_given[count:])
        return Routed(**rest, provenance=self.provenance, given=given, made_by=self.made_by)

    @cached_property
    def events_as_given(self) -> list[Event]:
        return as_dicts(unpacked(self.given))


def excerpt_with(record: int, excerpts: list[Excerpt]) -> Excerpt:
    return next(each for each in reversed(excerpts) if each.records.first <= record)


class FailedRecord(NamedTuple):
    record: int
    """The record's index in the input."""
    failure: Failure
    excerpt: Excerpt
    refused: Sequence[Event] = ()
    """The record's events that an output has refused."""
    is_split: bool = False
    """Whether the record has other events, which the output has taken."""

    @classmethod
    def among(cls, excerpts: list[Excerpt], record: int, failure: Failure) -> "FailedRecord":
        return cls(record, failure, excerpt_with(record, excerpts))

    @property
    def raw(self) -> Any:
        return self.excerpt.records.inputs[self.place]

    @property
    def header(self) -> str | None:
        return self.excerpt.records.header_of(self.place)

    @property
    def line(self) -> int | None:
        return self.excerpt.records.line_of(self.place)

    @property
    def number(self) -> int:
        return self.excerpt.records.number_of(self.place)

    @property
    def place(self) -> int:
        return self.record - self.excerpt.records.first

    @property
    def before_route(self) -> Event | None:
        """The event as it came to a route, if that is still known."""
        records = self.excerpt.records
        return records.events_as_given[self.place] if isinstance(records, Routed) and records.given else None

    def redacted(self) -> Event:
        """The failure without anything from the record, as a pipeline that masks shows it."""
        index = self.number if self.number < FIRST_MADE else None
        error = {"index": index, "step": self.failure.step, "message": self.failure.redacted}
        return error | ({"line": self.line} if self.line else {})

    def as_error(self) -> Event:
        """The failure as a reply gives it."""
        records, source, place = self.excerpt.records, self.excerpt.provenance.source, self.place
        is_read = place not in records.faults or MADE_BY in records.notes
        given = source.shown(self.raw) if source and self.raw and is_read else self.raw
        error = self.redacted() | {"message": self.failure.message, "input": given}
        if records.file and records.file.name:
            error["file"] = records.file.name
        if MADE_BY in records.notes:
            error["made_by"] = records.notes[MADE_BY]
        if metadata := records.metadata.get(place):
            error["beside"] = metadata
        if undecoded := records.undecoded.get(place):
            error["input_base64"] = base64.b64encode(undecoded).decode()
            error["encoding"] = source and source.encoding
        return error

    def as_kept(self, input_name: str) -> Event:
        """The failure as a file of failures has it, with all that it takes to send the record again."""
        provenance = self.excerpt.provenance
        context: Event = {"header": self.header or None, "variant": provenance.variant}
        if self.raw == "":  # it was not kept, as its pipeline masks
            context |= (
                {"event": self.refused[-1]} if self.refused else {"event_before_route": self.before_route}
            )
        known = {key: value for key, value in context.items() if value is not None}
        return self.as_error() | {"file": provenance.name or input_name} | known


@dataclass
class Outcome:
    held: Events = field(default_factory=list)
    """The events, as dicts or by field."""
    origins: list[int] = field(default_factory=list)
    """For each event, the index of its record."""
    failed: list[FailedRecord] = field(default_factory=list)
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    excerpts: list[Excerpt] = field(default_factory=list)
    """All these records as they came. The last excerpt has those that were just `received`."""
    received: int = 0
    dropped: int = 0
    repeats: dict[int, int] = field(default_factory=dict)
    """The record that each dropped repeat repeats, by the repeat's index."""
    windowed: int = 0
    split: set[int] = field(default_factory=set)
    """The records of which an output has refused only some events."""
    input_name: str = "-"
    is_redacted: bool = False
    file_digest: str = ""
    stamp: str = ""
    """The digest of the records' file, if that is known. With an index, it tells a record from all others."""

    @property
    def events(self) -> list[Event]:
        self.held = as_dicts(self.held)
        return self.held

    @property
    def is_made(self) -> bool:
        """Whether these are events that a step has just made, and not the input's records."""
        return bool(self.excerpts) and self.excerpts[0].records.first >= FIRST_MADE

    @property
    def errors(self) -> list[Event]:
        return list(map(FailedRecord.redacted if self.is_redacted else FailedRecord.as_error, self.failed))

    @property
    def kept_errors(self) -> list[Event]:
        """The failures as they are written to a file or to standard error."""
        if self.is_redacted:
            return [
                each.redacted() | {"file": without_partition_values(self.input_name)} for each in self.failed
            ]
        # In a route, each event of a record may fail. The record is kept once, or it would be sent again twice.
        once = {(id(each.excerpt), each.number if each.raw else each.record): each for each in self.failed}
        return [each.as_kept(self.input_name) for each in once.values()]

    @property
    def kept_set_aside(self) -> list[Event]:
        """The lines set aside, each with the name of its file."""
        return [{"file": self.input_name} | entry for entry in self.set_aside]

    def without_values(self) -> "Outcome":
        """The outcome as a pipeline that masks may show it."""
        return replace(self, set_aside=list(map(_without_text, self.set_aside)), is_redacted=True)

    def records_of(self, refused: Refused) -> set[int]:
        return {self.origins[place] for place, why in refused.items() if not isinstance(why, Unwanted)}

    def repeats_of(self, refused: Refused) -> dict[int, int]:
        """The `repeats` that were dropped for the sake of a refused event."""
        records = self.records_of(refused)
        return {repeat: first for repeat, first in self.repeats.items() if first in records}

    def refuse(self, refused: Refused) -> list[FailedRecord]:
        """Take these events out, and fail their records. Their repeats fail too, or nothing would be left of them."""
        failures = {repeat: repeat_of_refused(first) for repeat, first in self.repeats_of(refused).items()}
        before, events = set(self.origins), defaultdict[int, list[Event]](list)
        for place, misfit in sorted(refused.items()):
            if not isinstance(misfit, Unwanted):
                redacted = misfit.redacted or "the output refuses the event"
                failures[self.origins[place]] = Failure(OUTPUT, str(misfit), redacted)
                events[self.origins[place]].append(self.held[place])
        wanted = [place not in refused for place in range(len(self.origins))]
        self.held, self.origins = kept(self.held, wanted), list(compress(self.origins, wanted))
        self.split |= events.keys() & self.origins
        earlier = {each.record for each in self.failed}
        gone = before.difference(self.origins, failures, earlier)
        self.dropped += len(gone) - len(failures.keys() - before - earlier)
        failed = [
            FailedRecord(
                record, failure, excerpt_with(record, self.excerpts), events[record], record in self.split
            )
            for record, failure in sorted(failures.items())
            if record not in earlier or events[record]
        ]
        new = [each for each in failed if each.record not in earlier]
        self.failed = sorted(self.failed + new, key=lambda each: each.record)
        return failed


def repeat_of_refused(record: int) -> Failure:
    message = f"it was dropped as a repeat of record {record}, which the output then refused"
    return Failure(OUTPUT, message, "it was dropped as a repeat of a record that the output then refused")


def _without_text(entry: dict[str, Any]) -> dict[str, Any]:
    file = {"file": without_partition_values(entry["file"])} if "file" in entry else {}
    return {key: value for key, value in entry.items() if key != "text"} | file
