"""Passing over the records of a file that have been delivered. A reader cannot be stored, so it reads them again."""

from collections.abc import Iterator
from typing import Any

from agent.connectors.files.following.marks import Count
from agent.errors import LimitError, SourceError, Unavailable
from agent.formats import Format, Records
from agent.formats.keys import source_digest, source_of
from agent.pipeline.state.contract import Entries
from agent.plugins import Registry
from agent.values import jsontext
from agent.values.digests import digest_of


class Misaligned(Exception):
    """The file's records are not those that were counted, as when a revised source cuts it another way."""


def source_entry(source: Format) -> Entries:
    """Gives a position the entry for a source, so that what the source counted can be counted by it again."""
    return {f"source {source_digest(source)}": jsontext.encode(source.keys).decode()}


def counted_by(count: Count, position: Entries, registry: Registry) -> Format | None:
    keys = position.get(f"source {count.source}")
    return source_of(jsontext.decode(keys), registry) if keys else None


def lost_its_place(name: object) -> Unavailable:
    return Unavailable(
        f"{name}: its records are not those that were counted, so the feed cannot tell which it has read. "
        "Put back the source that the pipeline had, or move the file away."
    )


class RecordCounter:
    """Gives the records after those that were counted, once the last of those has been seen again."""

    def __init__(self, delivered: Count, source: Format) -> None:
        self._to_skip, self._last, self._source = delivered.records, delivered.last, source_digest(source)
        self._seen = 0
        if self._to_skip and not self._last and delivered.source != self._source:
            raise Misaligned

    @property
    def has_caught_up(self) -> bool:
        return self._seen >= self._to_skip

    @property
    def count(self) -> Count:
        return Count(self._seen, self._last, self._source)

    def new_in(self, records: Records) -> Records:
        known = self._to_skip - self._seen
        self._seen += len(records.inputs)
        if known > len(records.inputs):
            return Records(records.end)
        if known > 0 and self._last not in ("", record_digest(records.inputs[known - 1])):
            raise Misaligned
        if records.inputs:
            self._last = record_digest(records.inputs[-1])
        return records.after(known) if known > 0 else records

    def check_caught_up(self) -> None:
        """Is called at the end of what there is to read. Raises `Misaligned` if counted records are missing."""
        if not self.has_caught_up:
            raise Misaligned


class Overlap(RecordCounter):
    """Passes over the records that a file gave before, when it was read to its end and has grown since."""

    def __init__(self, shorter: Iterator[Records], source: Format) -> None:
        super().__init__(Count(), source)
        self._delivered: Iterator[tuple[Any, bool]] | None = _each_of(shorter)
        self.cut: int | None = None
        """The index of a record that came out cut short, as the shorter file ended inside it."""

    @property
    def has_caught_up(self) -> bool:
        return self._delivered is None

    def new_in(self, records: Records) -> Records:
        super().new_in(records)
        if self._delivered is None:
            return records
        for place, now in enumerate(_each_of(iter([records]))):
            if (before := next(self._delivered, None)) != now:
                others = [before, *self._delivered] if before else []
                self.cut = records.first + place if any(is_event for _, is_event in others) else None
                self._delivered = None
                return records.after(place)
        return Records(records.end)

    def check_caught_up(self) -> None:
        self._delivered = None


def _each_of(batches: Iterator[Records]) -> Iterator[tuple[Any, bool]]:
    """Gives each record as it came, and whether it could be read."""
    try:
        for records in batches:
            yield from ((given, place not in records.faults) for place, given in enumerate(records.inputs))
    except (SourceError, LimitError):
        return


def record_digest(given: Any) -> str:
    return digest_of(jsontext.as_text(given).encode(errors="surrogatepass"))[:16]
