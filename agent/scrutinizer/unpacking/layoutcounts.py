"""The layouts of a log, for the report."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from agent.scrutinizer.report import LayoutReport
from agent.scrutinizer.unpacking.loglines import PARTIAL
from agent.scrutinizer.unpacking.parts import Unpacking
from agent.validation import listed
from agent.values.names.words import counted


def layouts_in(field: str, way: Unpacking) -> Iterator[LayoutReport]:
    [options] = way.step.values()
    if way.mark is None:
        entry = options if "pattern" in options else {"tokenizer": options["tokenizers"][field]}
        yield LayoutReport(field=field, name=field, read_by=_read_by(entry), count=way.parts.size)
        return
    counts = Counter(way.parts.column(way.mark)[1] if way.mark in way.parts.names else ())
    for entry in sorted(options["layouts"], key=lambda each: -counts[each["name"]]):
        name = entry["name"]
        yield LayoutReport(field=field, name=name, read_by=_read_by(entry), count=counts[name])


def warning_of_partial_headers(layouts: list[LayoutReport]) -> str | None:
    partial = [layout for layout in layouts if layout.name.endswith(PARTIAL) and layout.count]
    if not partial:
        return None
    lines, names = counted(sum(each.count for each in partial), "line"), {each.name: None for each in partial}
    return (
        f"Only the start of the header is read in {lines} of {partial[0].field}, with the layout {', '.join(names)}. "
        "The header's other fields are empty there, and all the rest is the message."
    )


def _read_by(entry: dict[str, Any]) -> list[str]:
    return list(listed(entry.get("pattern") or entry["tokenizer"]))
