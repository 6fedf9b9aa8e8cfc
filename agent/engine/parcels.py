"""What waits in the outbox: events or failures, with what is needed if an output refuses some of them."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import msgspec
from msgspec import Raw, Struct

from agent.formats import Records
from agent.formats.keys import source_of
from agent.pipeline.batch import Provenance
from agent.pipeline.running.outcome import Excerpt, Outcome, Routed
from agent.schema.cells import Refused
from agent.values import columns, jsontext
from agent.values.columns import Events
from agent.values.jsontext import Event
from agent.values.numeric.numbers import exact


class Parcel(ABC):
    @property
    @abstractmethod
    def events(self) -> Events: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def pack(self) -> bytes: ...


class FailureParcel(Parcel):
    def __init__(self, entries: list[Event]) -> None:
        self._entries = entries

    @property
    def events(self) -> list[Event]:
        return self._entries

    def __len__(self) -> int:
        return len(self._entries)

    def refuse(self, refused: Refused) -> list[Event]:
        """Takes the refused failures out, and gives them for the next output to keep."""
        entries = self._entries
        self._entries = [entry for place, entry in enumerate(entries) if place not in refused]
        return [entries[place] for place in sorted(refused)]

    def pack(self) -> bytes:
        return jsontext.encode(self._entries)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        return cls(jsontext.decode(data))


class PackedExcerpt(Struct):
    first: int
    inputs: list[Any]
    file: str | None
    source: dict[str, Any] | None = None
    variant: int | None = None
    headers: dict[int, str] = {}
    metadata: dict[int, Event] = {}
    lines: list[int | None] = []
    numbers: list[int] = []
    ordinals: list[int] | None = None
    """Is set only for routed events: which of its record's events each is."""
    notes: dict[str, Any] = {}
    are_replayed: bool = False

    @classmethod
    def of(cls, excerpt: Excerpt) -> Self:
        """Leaves out the raw records if the pipeline masks, as they may go to the disk only in a failure."""
        records, (file, source, variant, is_masked) = excerpt
        packed = cls(
            records.first, [""] * len(records.inputs), file, lines=records.lines, numbers=records.numbers
        )
        packed.notes, packed.are_replayed = records.notes, records.are_replayed
        packed.ordinals = records.ordinals if isinstance(records, Routed) else None
        if not is_masked:
            packed.source = source.keys if source else None
            packed.inputs, packed.variant = records.inputs, variant
            packed.headers, packed.metadata = records.headers, records.metadata
        return packed

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.file, source_of(self.source or {}, None), self.variant)

    def records(self) -> Records:
        known: dict[str, Any] = {
            name: getattr(self, name)
            for name in ("headers", "metadata", "lines", "numbers", "notes", "are_replayed")
        }
        if self.ordinals is None:
            return Records(self.first, self.inputs, **known)
        return Routed(self.first, self.inputs, **known, ordinals=self.ordinals)


class _Packed(Struct):
    events: Raw
    origins: list[int]
    repeats: dict[int, int]
    input_name: str
    excerpts: list[PackedExcerpt]
    stamp: str
    split: set[int] = set()
    file_digest: str = ""


_decode = msgspec.json.Decoder(_Packed, float_hook=exact).decode


class EventParcel(Parcel):
    """The events of an outcome."""

    def __init__(self, outcome: Outcome, is_from_the_store: bool = False) -> None:
        self.outcome, self.is_from_the_store = outcome, is_from_the_store
        self._json: bytes | None = None

    @property
    def events(self) -> Events:
        return self.outcome.held if self._json is None else columns.unpacked(self._json)

    def __len__(self) -> int:
        return len(self.outcome.origins)

    def compact(self) -> bytes:
        """Keeps the events as JSON alone, which takes a tenth of the memory."""
        if self._json is None:
            self._json, self.outcome.held = columns.packed(self.outcome.held), []
            for excerpt in self.outcome.excerpts:
                excerpt.records.held = []
        return self._json

    def refuse(self, refused: Refused) -> Outcome:
        """Takes the refused events out, and gives an outcome whose only failures are those of their records."""
        outcome = self.outcome
        outcome.held, self._json = self.events, None
        return replace(outcome, failed=outcome.refuse(refused))

    def pack(self) -> bytes:
        outcome, events = self.outcome, Raw(self.compact())
        excerpts = list(map(PackedExcerpt.of, outcome.excerpts))
        return jsontext.encode(
            _Packed(
                events,
                outcome.origins,
                outcome.repeats,
                outcome.input_name,
                excerpts,
                outcome.stamp,
                outcome.split,
                outcome.file_digest,
            )
        )

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        packed = _decode(data)
        outcome = Outcome(
            columns.unpacked(packed.events),
            packed.origins,
            repeats=packed.repeats,
            split=packed.split,
            excerpts=[Excerpt(each.records(), each.provenance) for each in packed.excerpts],
            input_name=packed.input_name,
            stamp=packed.stamp,
            file_digest=packed.file_digest,
        )
        return cls(outcome, is_from_the_store=True)
