"""A sample held by column, packed, so that only the column being studied is in memory as Python objects."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

from agent.values import jsontext
from agent.values.jsontext import Event

Cells = tuple[Sequence[int], list[Any]]
"""A column's values that are not null, after the index of each one's record."""


class ColumnStore:
    def __init__(self) -> None:
        self._chunks: dict[str, list[tuple[Sequence[int], bytes]]] = {}
        self.size = 0
        """The number of events."""

    def is_in_every_event(self, name: str) -> bool:
        return sum(len(rows) for rows, _ in self._chunks[name]) == self.size

    @property
    def names(self) -> list[str]:
        return list(self._chunks)

    def lead_with(self, names: Iterable[str]) -> None:
        """Put these columns first, even those that no record has."""
        self._chunks = {name: self._chunks.get(name, []) for name in names} | self._chunks

    def add(self, rows: Sequence[int], events: list[Event]) -> None:
        """`rows` has the index of each event's record."""
        if not events:
            return
        self.size += len(events)
        names = tuple(events[0])
        if all(map(names.__eq__, map(tuple, events))):
            packed = array("I", rows)
            for name, values in zip(names, zip(*map(dict.values, events), strict=True), strict=True):
                self._chunks.setdefault(name, []).append((packed, jsontext.encode(values)))
            return
        sparse: dict[str, tuple[list[int], list[Any]]] = {}
        for row, event in zip(rows, events, strict=True):
            for name, value in event.items():
                if name not in sparse:
                    sparse[name] = ([], [])
                sparse[name][0].append(row)
                sparse[name][1].append(value)
        for name, (its_rows, its_values) in sparse.items():
            self._chunks.setdefault(name, []).append((array("I", its_rows), jsontext.encode(its_values)))

    def replace(self, name: str, values: list[Any]) -> None:
        """Put these in the place of a column's values that are not null."""
        new, chunks = iter(values), self._chunks[name]
        for place, (rows, packed) in enumerate(chunks):
            chunks[place] = (
                rows,
                jsontext.encode([None if old is None else next(new) for old in jsontext.decode(packed)]),
            )

    def column(self, name: str) -> Cells:
        rows, values = array("I"), []
        for chunk_rows, packed in self._chunks[name]:
            chunk = jsontext.decode(packed)
            if None in chunk:
                chunk_rows = [row for row, value in zip(chunk_rows, chunk, strict=True) if value is not None]
                chunk = [value for value in chunk if value is not None]
            rows.extend(chunk_rows)
            values += chunk
        return rows, values
