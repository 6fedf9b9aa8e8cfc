"""Reading records again from the `input` that an error gave back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from agent.formats.format import Format
from agent.formats.reader import BATCH_RECORDS, Records, numbered
from agent.limits import Limits
from agent.values.jsontext import as_text

Kept = tuple[str | None, Any]
"""A record as it came, after the header that it stood under."""


@dataclass(kw_only=True)
class Resent(Records):
    """Records that say where they are from, as those of one input may be from several files."""

    source: Format
    file: str | None = None


def read_again(kept: Iterable[Kept], source: Format, limits: Limits) -> Iterator[Resent]:
    return numbered(_batches(kept, source, limits))


def _batches(kept: Iterable[Kept], source: Format, limits: Limits) -> Iterator[Resent]:
    for header, group in groupby(kept, key=lambda record: record[0]):
        while texts := [as_text(given) for _, given in islice(group, BATCH_RECORDS)]:
            for records in source.read_again(header, texts, limits):
                yield Resent(**vars(records), source=source)
