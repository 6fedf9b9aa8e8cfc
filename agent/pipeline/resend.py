"""Reading records again from the `input` that an error gave back."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from agent.limits import Limits
from agent.sources import Records, Source, read_all
from agent.sources.jsonfile import read_events
from agent.values.jsontext import as_text

Kept = tuple[str | None, Any]
"""A record as it came, after the header that it stood under."""


def read_again(kept: Iterable[Kept], source: Source, limits: Limits) -> Iterator[Records]:
    as_json = source.format in ("json", "jsonl", "xml", "xlsx")
    plain = Source.model_construct(**(source.given | {"encoding": "utf-8", "skip_rows": 0}))
    first = 0
    for header, group in groupby(kept, key=lambda record: record[0]):
        texts = [as_text(given) for _, given in group]
        if as_json:
            batches = read_events(texts, limits, source.wrap)
        else:
            batches = read_all("\n".join([header, *texts] if header else texts).encode(), plain, limits)
        for records in batches:
            records.first = first
            first += len(records.inputs)
            yield records
