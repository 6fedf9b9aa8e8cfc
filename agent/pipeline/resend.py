"""Reading records again from the `input` that an error gave back."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from agent.formats import Records, Source, read_all
from agent.formats.documents.json import read_events
from agent.formats.logs.lines import FIELD
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.values.jsontext import as_text

_AT_ONCE = 1000

Kept = tuple[str | None, Any]
"""A record as it came, after the header that it stood under."""


def read_again(kept: Iterable[Kept], source: Source, limits: Limits) -> Iterator[Records]:
    first = 0
    for header, group in groupby(kept, key=lambda record: record[0]):
        while texts := [as_text(given) for _, given in islice(group, _AT_ONCE)]:
            for records in _read(header, texts, source, limits):
                records.first, first = first, first + len(records.inputs)
                yield records


def _read(header: str | None, texts: list[str], source: Source, limits: Limits) -> Iterable[Records]:
    if source.format in ("json", "jsonl", "xml", "xlsx"):
        return read_events(texts, limits, source.wrap)
    if source.format == "lines" and not any(map(Decoder("utf-8").fault, texts)):
        return [
            Records(inputs=texts, events=[{FIELD: text} for text in texts])
        ]  # or they might be joined anew
    data = "\n".join([header, *texts] if header else texts).encode(errors="surrogateescape")
    return read_all(
        data, source.model_copy(update={"encoding": "utf-8", "skip_rows": 0, "titled": False}), limits
    )
