"""Reading a report that is plain data."""

from collections.abc import Iterator
from typing import Any


def with_parts(columns: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each column, followed by the parts that were unpacked from it."""
    for column in columns:
        yield column
        yield from with_parts(column["parts"])
