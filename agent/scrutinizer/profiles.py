"""What one file shows of a column: enough to tell whether another file has it under another name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from agent.formats.tables.cells import outline
from agent.scrutinizer.columns.types.columntype import read_column
from agent.scrutinizer.columns.types.reading import ColumnReading
from agent.scrutinizer.columns.values import TIMES, Values
from agent.scrutinizer.options import Answers
from agent.scrutinizer.samples import FileContent
from agent.sdk import Column
from agent.values.names.words import fold, spread
from agent.values.numeric.numbers import NUMBERS

_VALUES_SEEN = 500
_FAMILIES = dict.fromkeys(NUMBERS, "number") | {"date": "moment", "timestamp": "moment"}


def family_of(kind: str) -> str:
    return _FAMILIES.get(kind, kind)


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    header: str
    """The header as written. Empty if the column's name is made up."""
    place: int
    reading: ColumnReading
    values: frozenset[str]
    forms: Counter[str]
    count: int
    """The number of cells that are not empty."""
    filled: float
    """The share of records in which the cell is not empty."""
    known_type: str = "empty"
    """The column's type, for when it has no values to show one."""

    @property
    def family(self) -> str:
        return family_of(self.reading.type if self.values else self.known_type)

    @property
    def is_digits(self) -> bool:
        return all(map(str.isdigit, self.values))

    @property
    def usual_size(self) -> float:
        """The median size of the column's numbers."""
        return float(median(map(abs, self.reading.values.values())))

    @property
    def is_sparse(self) -> bool:
        """Whether the numbers fill little of their range, unlike row numbers and small counts."""
        return self.reading.type == "decimal" or len(self.values) < self.usual_size / 2

    @property
    def has_a_notation(self) -> bool:
        return self.reading.type in (*NUMBERS, *TIMES)


def profiles_in(read: FileContent) -> list[Profile]:
    headers = read.reader.headings
    return [
        profile_of(name, headers.get(name, name), place, read.store.column(name)[1], read.store.size)
        for place, name in enumerate(read.store.names)
    ]


def have_one_layout(one: list[Profile], other: list[Profile]) -> bool:
    families = ({a.family, b.family} - {"empty"} for a, b in zip(one, other, strict=False))
    return len(one) == len(other) and all(len(pair) < 2 for pair in families)


def profile_of(name: str, header: str, place: int, cells: Sequence[Any], records: int) -> Profile:
    """`cells` leaves out nulls."""
    values = Values.of(spread(cells, _VALUES_SEEN))
    reading = read_column(values, Column(header), Answers(), textual=True)
    texts = [text for text in values.counts if text not in reading.nulls]
    seen = reading.values.values() if reading.type in NUMBERS else texts
    shared = frozenset(_unpadded(fold(str(value).removesuffix(".0"))) for value in seen)
    forms, filled = Counter(map(outline, texts)), len(cells) / max(1, records)
    return Profile(name, header, place, reading, shared, forms, len(cells), filled)


def _unpadded(text: str) -> str:
    return (text.lstrip("0") or "0") if text.isdigit() else text
