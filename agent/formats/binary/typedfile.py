"""What Parquet and Avro share: their records come with types, and are read as JSON events."""

import base64
import io
import tempfile
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, time
from decimal import Decimal
from typing import IO, Any

from agent.errors import AgentError, SourceError
from agent.formats.abilities import Binary
from agent.formats.documents.jsonreader import add_record, read_events
from agent.formats.format import CouldWin, Reading
from agent.formats.reader import Reader, Records
from agent.formats.sample import Sample
from agent.limits import Limits
from agent.values import jsontext
from agent.values.jsontext import Event


class OutOfRange(str):
    """The count that a file holds for a time that no calendar reaches. A record with such a time fails."""


class TypedFile(Binary):
    typed = True

    @abstractmethod
    def rows(self, file: IO[bytes]) -> Iterator[list[Event]]:
        """Yield the records in batches, with their values as the format's library gives them."""

    @abstractmethod
    def plain_columns(self, file: IO[bytes]) -> list[str]:
        """The columns of text or numbers. No time is looked for in them, as the file would have declared it."""

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        yield Reading(cls.around(sample))

    def settled(self, sample: Sample) -> Reading:
        """A sample that is cut short has no columns to show. The error comes when its records are read."""
        with suppress(SourceError), self.reading():
            return Reading(self, as_text=tuple(self.plain_columns(io.BytesIO(sample.data))))
        return Reading(self)

    def reader(self, limits: Limits) -> Reader:
        return _Reader(self, limits)

    def describe(self) -> str:
        return self.title

    def shown(self, given: Any) -> Any:
        return jsontext.decode_record(given)

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        return read_events(texts, limits)

    @classmethod
    @contextmanager
    def reading(cls) -> Iterator[None]:
        try:
            yield
        except AgentError:
            raise
        except Exception as error:  # what the libraries raise for damaged bytes has no common class
            raise SourceError(
                f"{cls.title} came, and is damaged, cut short or of a kind that cannot be read ({str(error)[:200]})."
            ) from None


@contextmanager
def spooled(pieces: Iterable[bytes]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.writelines(pieces)
        file.seek(0)
        yield file


class _Reader(Reader):
    """A file that comes in pieces waits on the disk, as the libraries must seek. A request's file comes whole."""

    def __init__(self, source: TypedFile, limits: Limits) -> None:
        super().__init__(limits)
        self._source = source
        self._spool: IO[bytes] | None = None

    def batches(self, data: bytes, final: bool) -> Iterator[Records]:
        if final and self._spool is None:
            size = 0
            for out in self._records(io.BytesIO(data)) if data else ():
                size += sum(map(len, out.inputs))
                self.limits.check("max_body", size, f"{self._source.title}, as JSON,")
                yield out
            return
        self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
        self._spool.write(data)
        if final:
            with self._spool as file:
                file.seek(0)
                yield from self._records(file)

    def _records(self, file: IO[bytes]) -> Iterator[Records]:
        with self._source.reading():
            for rows in self._source.rows(file):
                out = Records()
                for row in rows:
                    beyond: list[str] = []
                    text = jsontext.encode(_plain(row, beyond)).decode()
                    if beyond:
                        fault = "a time is not between the years 1 and 9999"
                        out.fail(text, f"{fault}: the file counts it as {beyond[0]}", fault)
                    else:
                        add_record(text, out, None, self.limits)
                yield out


def _plain(value: Any, beyond: list[str]) -> Any:
    """The value as JSON can hold it. Each time that is out of range is added to `beyond`."""
    kind = type(value)
    if kind is dict:
        return {jsontext.as_text(_plain(key, beyond)): _plain(item, beyond) for key, item in value.items()}
    if kind is list or kind is tuple:
        return [_plain(item, beyond) for item in value]
    if kind is float:
        return jsontext.without_infinity(value)
    if kind is bytes:
        return base64.b64encode(value).decode()
    if kind is OutOfRange:
        beyond.append(value)
    if isinstance(value, date | time):
        return value.isoformat().replace("+00:00", "Z")
    return value if value is None or kind in (str, int, bool, Decimal) else str(value)
