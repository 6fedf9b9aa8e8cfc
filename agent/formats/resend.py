"""Reading records again from the `input` that an error gave back."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from agent.formats.format import Format
from agent.formats.reader import BATCH_RECORDS, FromFile, Records, numbered
from agent.limits import Limits
from agent.values.jsontext import as_text

# These keys say where a file's records are, or add to a record before it is kept.
_FINDING_KEYS = (
    "skip_rows", "titled", "header_rows", "row_end", "escaped_line_ends", "group_field", "sheet", "date_system",
    "record_path", "layout", "names_path", "beside", "lists", "named_by", "parents", "only_one",
)  # fmt: skip

Kept = tuple[str | None, Any]
"""The header that a record stood under, and the record as it came."""


def would_keep_the_same(old: Format, new: Format) -> bool:
    """Whether the new source would have found the same records, under the same header, in the old one's file."""
    keys = (key for key in _FINDING_KEYS if key in type(old).model_fields)
    return type(old) is type(new) and all(getattr(old, key) == getattr(new, key) for key in keys)


def read_again(kept: Iterable[Kept], source: Format, limits: Limits) -> Iterator[Records]:
    return numbered(_batches(kept, source, limits))


def _batches(kept: Iterable[Kept], source: Format, limits: Limits) -> Iterator[Records]:
    for header, group in groupby(kept, key=lambda record: record[0]):
        while texts := [as_text(given) for _, given in islice(group, BATCH_RECORDS)]:
            batches = list(source.read_again(header, texts, limits))
            for records in _without_header(batches, header, len(texts)):
                records.file, records.lines = FromFile(None, source), []
                yield records


def _without_header(batches: list[Records], header: str | None, count: int) -> list[Records]:
    """This source may read the kept header as a record. Drop that record, as it is none of the `count` sent again."""
    lines = header.split("\n") if header else []
    inputs = [given for records in batches for given in records.inputs]
    if not (lines and len(inputs) > count and inputs[: len(lines)] == lines):
        return batches
    start = next(place for place, records in enumerate(batches) if records.inputs)
    return [batches[start].after(len(lines)), *batches[start + 1 :]]
