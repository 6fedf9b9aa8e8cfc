"""A sample held by column, packed, so that no more than the column being studied is in memory as Python objects."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, compress, islice
from typing import Any, NamedTuple

from agent.values import jsontext
from agent.values.columns import Columns, Events, as_columns

Cells = tuple[Sequence[int], Sequence[Any]]
"""For the values of a column that are not null: the index of each one's record, and the values."""

_MOST_UNPACKED = 2_000_000  # bytes; a larger column is unpacked a chunk at a time


class Chunk(NamedTuple):
    """One column of one batch."""

    rows: Sequence[int]
    packed: bytes | str
    """The values as JSON. Plain ASCII texts stand between NULs instead, which takes less memory."""
    filled: int

    @classmethod
    def of(cls, rows: Sequence[int], values: list[Any]) -> "Chunk":
        with suppress(TypeError):
            if (text := "\0".join(values)).isascii() and text.count("\0") == len(values) - 1:
                return cls(rows, text, len(values))
        packed = jsontext.encode(values)
        return cls(rows, packed, len(values) - (values.count(None) if b"null" in packed else 0))

    def values(self) -> list[Any]:
        return self.packed.split("\0") if isinstance(self.packed, str) else jsontext.decode(self.packed)

    def filled_values(self) -> list[Any]:
        if self.filled == len(self.rows):
            return self.values()
        return [value for value in self.values() if value is not None]

    def filled_rows(self) -> Sequence[int]:
        if self.filled == len(self.rows):
            return self.rows
        return list(compress(self.rows, [value is not None for value in self.values()]))


class ColumnStore:
    def __init__(self) -> None:
        self._chunks: dict[str, list[Chunk]] = {}
        self.size = 0
        """The number of events."""

    @classmethod
    def of(cls, events: Events, rows: Sequence[int] | None = None) -> "ColumnStore":
        store = cls()
        store.add(rows or range(len(events)), events)
        return store

    def is_in_every_event(self, name: str) -> bool:
        return sum(len(chunk.rows) for chunk in self._chunks[name]) == self.size

    @property
    def names(self) -> list[str]:
        return list(self._chunks)

    def lead_with(self, names: Iterable[str]) -> None:
        """Put the named columns first, even those that no record has."""
        self._chunks = {name: self._chunks.get(name, []) for name in names} | self._chunks

    def add(self, rows: Sequence[int], events: Events) -> dict[str, Chunk] | None:
        """Add events, with the index of each one's record in `rows`.

        Gives their chunks if all the events have the same fields, and so can be made of the chunks again.
        """
        if not events:
            return None
        self.size += len(events)
        columns = as_columns(events)
        chunks = _whole_chunks(rows, columns) if columns else _sparse_chunks(rows, events)
        for name, chunk in chunks.items():
            self._chunks.setdefault(name, []).append(chunk)
        return chunks if columns else None

    def replace(self, name: str, values: list[Any]) -> None:
        """Replace those of a column's values that are not null."""
        new = iter(values)
        self._chunks[name] = [
            Chunk.of(chunk.rows, [None if old is None else next(new) for old in chunk.values()])
            for chunk in self._chunks[name]
        ]

    def values(self, name: str) -> Iterator[Any]:
        """A column's values, with its nulls. Each chunk is unpacked only when its turn comes."""
        return chain.from_iterable(map(Chunk.values, self._chunks[name]))

    def column(self, name: str) -> Cells:
        chunks = [chunk for chunk in self._chunks[name] if chunk.filled]
        values = _Chained(chunks, Chunk.filled_values)
        is_large = len(chunks) > 1 and sum(len(chunk.packed) for chunk in chunks) > _MOST_UNPACKED
        return _Chained(chunks, Chunk.filled_rows), values if is_large else list(values)


def _whole_chunks(rows: Sequence[int], columns: Columns) -> dict[str, Chunk]:
    rows = rows if isinstance(rows, range) else array("I", rows)
    return {name: Chunk.of(rows, values) for name, values in columns.by_name.items()}


def _sparse_chunks(rows: Sequence[int], events: Events) -> dict[str, Chunk]:
    sparse: dict[str, tuple[array[int], list[Any]]] = {}
    for row, event in zip(rows, events, strict=True):
        for name, value in event.items():
            if name not in sparse:
                sparse[name] = (array("I"), [])
            sparse[name][0].append(row)
            sparse[name][1].append(value)
    return {name: Chunk.of(*cells) for name, cells in sparse.items()}


class _Chained(Sequence[Any]):
    """The items of one chunk after another. Only the last chunk read stays unpacked, so read them in order."""

    def __init__(self, chunks: list[Chunk], unpack: Callable[[Chunk], Sequence[Any]]) -> None:
        self._chunks, self._unpack = chunks, unpack
        self._starts = [0, *accumulate(chunk.filled for chunk in chunks)]
        self._last: tuple[int, Sequence[Any]] = (-1, ())

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(map(self._unpack, self._chunks))

    def __getitem__(self, place: int | slice) -> Any:
        wanted = range(len(self))[place]
        if isinstance(wanted, int):
            return self._from(wanted, 1)[0]
        if wanted.step != 1:
            return list(islice(self, wanted.start, wanted.stop, wanted.step))
        items: list[Any] = []
        while len(items) < len(wanted):
            items += self._from(wanted.start + len(items), len(wanted) - len(items))
        return items

    def _from(self, place: int, most: int) -> Sequence[Any]:
        """At most so many items from this place on, but none past the end of its chunk."""
        number = bisect_right(self._starts, place) - 1
        if number != self._last[0]:
            self._last = number, self._unpack(self._chunks[number])
        start = place - self._starts[number]
        return self._last[1][start : start + most]
