"""What waits in the outbox: events or failures, with what is needed if an output refuses some of them."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import msgspec
from msgspec import Raw, Struct

from agent.formats import Records
from agent.formats.keys import source_of
from agent.pipeline.batch import Provenance
from agent.pipeline.outcome import Excerpt, Outcome
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.columns import Events, writable
from agent.values.jsontext import Event
from agent.values.numbers import exact


class Parcel(ABC):
    @property
    @abstractmethod
    def events(self) -> Events: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def refuse(self, refused: Refused) -> list[Event]:
        """Take these out. Gives the failures that the next output is to keep for them."""

    @abstractmethod
    def pack(self) -> bytes: ...


class Failures(Parcel):
    def __init__(self, entries: list[Event]) -> None:
        self._entries = entries

    @property
    def events(self) -> list[Event]:
        return self._entries

    def __len__(self) -> int:
        return len(self._entries)

    def refuse(self, refused: Refused) -> list[Event]:
        entries = self._entries
        self._entries = [entry for place, entry in enumerate(entries) if place not in refused]
        return [entries[place] for place in sorted(refused)]

    def pack(self) -> bytes:
        return jsontext.encode(self._entries)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        return cls(jsontext.decode(data))


class _PackedExcerpt(Struct):
    first: int
    inputs: list[Any]
    file: str | None
    source: dict[str, Any] | None = None
    variant: int | None = None
    headers: dict[int, str] = {}
    metadata: dict[int, Event] = {}
    lines: list[int | None] = []


class _Packed(Struct):
    events: Raw
    origins: list[int]
    repeats: dict[int, int]
    input_name: str
    excerpts: list[_PackedExcerpt]


_decode = msgspec.json.Decoder(_Packed, float_hook=exact).decode


class Emitted(Parcel):
    """The events of an outcome."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._json: bytes | None = None

    @property
    def events(self) -> Events:
        return self.outcome.held if self._json is None else jsontext.decode(self._json)

    def __len__(self) -> int:
        return len(self.outcome.origins)

    def compact(self) -> bytes:
        """Keep the events as JSON alone, which takes a tenth of the memory."""
        if self._json is None:
            self._json, self.outcome.held = jsontext.encode(writable(self.outcome.held)), []
            for excerpt in self.outcome.excerpts:
                excerpt.records.held = []
        return self._json

    def refuse(self, refused: Refused) -> list[Event]:
        outcome = self.outcome
        outcome.held, self._json = self.events, None
        events = {outcome.origins[place]: outcome.held[place] for place in refused}
        return [
            # If the record was not kept, its event stands in for it.
            each.as_kept(outcome.input_name) | ({} if each.raw else {"event": events.get(each.record)})
            for each in outcome.refuse(refused)
        ]

    def pack(self) -> bytes:
        outcome, events = self.outcome, Raw(self.compact())
        excerpts = list(map(_packed, outcome.excerpts))
        return jsontext.encode(
            _Packed(events, outcome.origins, outcome.repeats, outcome.input_name, excerpts)
        )

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        packed = _decode(data)
        outcome = Outcome(jsontext.decode(packed.events), packed.origins, repeats=packed.repeats)
        excerpts = list(map(_unpacked, packed.excerpts))
        return cls(replace(outcome, excerpts=excerpts, input_name=packed.input_name))


def _packed(excerpt: Excerpt) -> _PackedExcerpt:
    """What a mask has not seen goes to the disk only in a failure."""
    records, (file, source, variant, is_masked) = excerpt
    if is_masked:
        return _PackedExcerpt(records.first, [""] * len(records.inputs), file, lines=records.lines)
    keys = source.keys if source else None
    return _PackedExcerpt(
        records.first, records.inputs, file, keys, variant, records.headers, records.metadata, records.lines
    )


def _unpacked(packed: _PackedExcerpt) -> Excerpt:
    records = Records(
        packed.first, packed.inputs, headers=packed.headers, metadata=packed.metadata, lines=packed.lines
    )
    return Excerpt(records, Provenance(packed.file, source_of(packed.source or {}), packed.variant))
