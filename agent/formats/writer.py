"""What every format's writer does."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import IO, ClassVar

from agent.schema.census import Census
from agent.values.jsontext import Event

EXTRA = "_extra"
"""The JSON column for the fields that have none of their own."""


class TableWriter(ABC):
    """Writes events as a table, whose columns are fixed before the first row."""

    is_typed: ClassVar[bool] = False
    """Whether a value must be of its column's kind."""

    def __init__(self, file: IO[bytes], census: Census, apostrophes: bool = True) -> None:
        """With `apostrophes`, a format that spreadsheets open keeps text from running as a formula."""
        self.file, self.census = file, census
        self.escaped = 0
        """How many cells were kept from running as formulas."""

    @abstractmethod
    def write(self, events: list[Event]) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Finish the table, and leave the file open."""


def extra_name(fields: Collection[str]) -> str:
    name = EXTRA
    while name in fields:
        name += "_"
    return name


def extras_of(events: list[Event], fields: Collection[str]) -> list[Event | None]:
    """For each event, its fields that are not among `fields`, or None if it has none."""
    known = set(fields)
    return [
        None
        if known.issuperset(event)
        else {name: value for name, value in event.items() if name not in known}
        for event in events
    ]
