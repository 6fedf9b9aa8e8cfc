"""Reading records again from the `input` that an error gave back."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from agent.limits import Limits
from agent.sources import Records, Source, read_all
from agent.sources.jsonfile import read_events
from agent.values.jsontext import as_text

_AT_ONCE = 1000

Kept = tuple[str | None, Any]
"""A record as it came, after the header that it stood under."""


def read_again(kept: Iterable[Kept], source: Source, limits: Limits) -> Iterator[Records]:
    as_json = source.format in ("json", "jsonl", "xml", "xlsx")
    plain = source.model_copy(update={"encoding": "utf-8", "skip_rows": 0})
    first = 0
    for header, group in groupby(kept, key=lambda record: record[0]):
        while texts := [as_text(given) for _, given in islice(group, _AT_ONCE)]:
            text = "\n".join([header, *texts] if header else texts)
            data = text.encode(errors="surrogateescape")
            for records in (
                read_events(texts, limits, source.wrap) if as_json else read_all(data, plain, limits)
            ):
                records.first, first = first, first + len(records.inputs)
                yield records
