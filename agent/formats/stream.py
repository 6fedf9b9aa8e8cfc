"""From pieces of bytes to batches of records, for any source."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any

from agent.errors import SourceError
from agent.formats.binary.xlsx import XlsxReader
from agent.formats.documents.json import JsonReader
from agent.formats.documents.xml import XmlReader
from agent.formats.format import Source
from agent.formats.logs.keyvalue import KeyValueReader
from agent.formats.logs.lines import LinesReader
from agent.formats.logs.w3c import W3cReader
from agent.formats.reader import Reader, Records
from agent.formats.tables.delimited import DelimitedReader
from agent.formats.tables.fixed import FixedReader
from agent.formats.text import Decoder, readable
from agent.limits import Limits

GZIP = b"\x1f\x8b"
PIECE = 1 << 18  # small enough that a batch of events stays in the processor's cache

_READERS: dict[str | None, type[Reader]] = {
    "delimited": DelimitedReader,
    "fixed": FixedReader,
    "xlsx": XlsxReader,
    "json": JsonReader,
    "jsonl": JsonReader,
    "xml": XmlReader,
    "keyvalue": KeyValueReader,
    "w3c": W3cReader,
    "lines": LinesReader,
}


def expand(data: bytes, limits: Limits, *, is_sample: bool = False) -> bytes:
    """The data without its gzip, if it has any. Only a sample may be cut short."""
    if data.startswith(GZIP):
        file, unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)), io.BytesIO()
        try:
            while unpacked.tell() <= limits.max_body and unpacked.write(file.read1(PIECE)):
                pass
        except (OSError, EOFError, zlib.error) as error:
            if not (is_sample and isinstance(error, EOFError) and unpacked.tell()):
                raise SourceError(
                    f"The gzip data is damaged or cut short ({error}). Send it whole."
                ) from None
        data = unpacked.getvalue()
    limits.check("max_body", len(data), "The data")
    return data


class RecordStream:
    def __init__(self, source: Source, limits: Limits) -> None:
        self.reader = _READERS[source.format](source, limits)
        self._decoder = Decoder(source.encoding)
        self._count = 0
        self._beyond_ascii = False

    def feed(self, data: bytes, final: bool = False) -> Iterator[Records]:
        if isinstance(self.reader, XlsxReader):
            yield from map(self._counted, self.reader.feed_bytes(data, final))
            return
        for start in range(0, len(data) or 1, PIECE):
            last = final and start + PIECE >= len(data)
            text = self._decoder.decode(data[start : start + PIECE], last)
            self._beyond_ascii = self._beyond_ascii or not text.isascii()
            out = self._next()
            self.reader.feed(text, out, last)
            yield self._counted(out)

    def skim(self, data: bytes) -> None:
        """Pass over some bytes, to reach the state in which the next ones would be read."""
        self.reader.skimming = True
        for _ in self.feed(data):
            pass
        self.reader.skimming = False

    def flush(self) -> Records:
        out = self._next()
        self.reader.flush(out)
        return self._counted(out)

    def _next(self) -> Records:
        return Records(headers={0: self.reader.header} if self.reader.header else {})

    def _counted(self, out: Records) -> Records:
        out.first = self._count
        self._count += len(out.inputs)
        if self._beyond_ascii and not self.reader.skimming:
            self._refuse_garbled(out)
        return out

    def _refuse_garbled(self, out: Records) -> None:
        for header in out.headers.values():
            if fault := self._decoder.fault(header):
                raise SourceError(f"The header cannot be read: {fault}.")
        events: dict[int, Any] = dict(zip(out.places(), out.events, strict=True))
        for place, given in enumerate(out.inputs):
            if isinstance(given, str) and (fault := self._decoder.fault(given)):
                out.faults[place], out.inputs[place] = fault, readable(given)
                out.undecoded[place] = self._decoder.original(given)
                events.pop(place, None)
        out.events = list(events.values())
        for entry in out.set_aside:
            entry["text"] = readable(entry["text"])


def read_all(data: bytes, source: Source, limits: Limits) -> Iterator[Records]:
    return RecordStream(source, limits).feed(data, final=True)
