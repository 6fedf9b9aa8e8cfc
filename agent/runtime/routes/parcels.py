"""Events as they wait for a route. Each has its record, so that a failure in the route can give that."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, count
from typing import Self, cast

import msgspec
from msgspec import Raw, Struct

from agent.engine.parcels import PackedExcerpt
from agent.formats import Records
from agent.pipeline import Outcome
from agent.pipeline.running.outcome import Excerpt, Routed
from agent.values import columns
from agent.values.columns import Events
from agent.values.numeric.numbers import exact


class _Run(Struct):
    """Events that are from one excerpt."""

    records: PackedExcerpt
    events: Raw


class RoutedParcel(Struct):
    input_name: str
    version: str
    """The version of the pipeline that made the events."""
    runs: list[_Run]

    @classmethod
    def of(cls, outcome: Outcome, events: Events, wanted: list[bool], version: str) -> Self:
        runs, ordinals = [], _ordinals(outcome.origins)
        for records, provenance in outcome.excerpts:
            own = range(records.first, records.end)
            chosen = [
                is_wanted and origin in own for origin, is_wanted in zip(outcome.origins, wanted, strict=True)
            ]
            if places := [origin - records.first for origin in compress(outcome.origins, chosen)]:
                packed = PackedExcerpt.of(Excerpt(_picked(records, places), provenance))
                packed.ordinals = list(compress(ordinals, chosen))
                runs.append(_Run(packed, Raw(columns.packed(columns.kept(events, chosen)))))
        return cls(outcome.input_name, version, runs)

    @staticmethod
    def unpack(data: bytes) -> "RoutedParcel":
        return _decode(data)

    def batches(self, masks: bool) -> list[Routed]:
        """Gives the events as records for the route. `masks` says whether the route's own pipeline masks."""
        batches = []
        for run in self.runs:
            records = cast(Routed, run.records.records())
            records.provenance = run.records.provenance._replace(is_masked=masks)
            records.given, records.held = bytes(run.events), columns.unpacked(run.events)
            records.made_by = self.version
            batches.append(records)
        return batches


def _ordinals(origins: list[int]) -> list[int]:
    earlier = defaultdict[int, Iterator[int]](count)
    return [next(earlier[origin]) for origin in origins]


_decode = msgspec.json.Decoder(RoutedParcel, float_hook=exact).decode


def _picked(records: Records, places: list[int]) -> Records:
    """Gives the records at these places. A record that gave several events comes as often."""
    picked = Records(inputs=[records.inputs[place] for place in places], notes=records.notes)
    picked.lines, picked.numbers = list(map(records.line_of, places)), list(map(records.number_of, places))
    picked.metadata = {
        at: records.metadata[place] for at, place in enumerate(places) if place in records.metadata
    }
    for start, header in records.headers.items():
        picked.headers[bisect_left(places, start)] = header
    return picked
