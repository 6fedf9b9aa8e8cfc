"""Reading records again from the `input` that an error gave back."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from agent.formats.format import Format
from agent.formats.reader import BATCH_RECORDS, FromFile, Records, numbered
from agent.limits import Limits
from agent.values.jsontext import as_text

Kept = tuple[str | None, Any]
"""A record as it came, after the header that it stood under."""


def read_again(kept: Iterable[Kept], source: Format, limits: Limits) -> Iterator[Records]:
    return numbered(_batches(kept, source, limits))


def _batches(kept: Iterable[Kept], source: Format, limits: Limits) -> Iterator[Records]:
    for header, group in groupby(kept, key=lambda record: record[0]):
        while texts := [as_text(given) for _, given in islice(group, BATCH_RECORDS)]:
            for records in source.read_again(header, texts, limits):
                records.file, records.lines = FromFile(None, source), []
                yield records
