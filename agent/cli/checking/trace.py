"""`agent trace`."""

from collections.abc import Iterator
from contextvars import copy_context
from pathlib import Path
from typing import Any

from agent.cli.checking.clock import Clock
from agent.cli.files import pipeline_text, take_standard_output
from agent.cli.terminal import console_on, show
from agent.connectors.files.reading import STANDARD_INPUT, open_input, pieces_of
from agent.errors import naming
from agent.pipeline import Pipeline
from agent.pipeline.running.trace import Visit, trace
from agent.runtime.documents import indented_json
from agent.runtime.reading.inputs import records_of
from agent.schema.differences import ABSENT, differences
from agent.settings import Setup
from agent.values.jsontext import Event, as_json

Line = tuple[str, str]
"""Text, and its style."""


def run(
    setup: Setup,
    folder: Path,
    pipeline: str,
    file: str,
    record: int,
    raw: bool,
    as_json: bool,
    clock: Path | None,
) -> None:
    with take_standard_output() as out, open_input(file) as opened, naming(file):
        checked = Pipeline(pipeline_text(pipeline, folder), setup.load())
        source, batches = records_of(checked, pieces_of(opened), file)
        paced = Clock(clock, checked).paced(batches) if clock else batches
        name = None if file == STANDARD_INPUT else file
        found = copy_context().run(trace, checked, source, paced, record, name, raw)
        if as_json:
            out.write(indented_json(found))
            return
        with console_on(out) as console:
            for text, style in _lines(found):
                show(console, text, style)


def _lines(found: dict[str, Any]) -> Iterator[Line]:
    after = {entry["number"]: entry["events"] or [] for entry in found["steps"]}
    for entry in found["steps"]:
        number = entry["number"]
        indent = "  " * (number.count(".") // 2)
        yield f"{indent}{number} {entry['step']}", "bold"
        if not any(other.startswith(f"{number}.") for other in after):
            lines = _what_happened(entry, after.get(_step_before(number), []))
            yield from ((f"{indent}    {text}", style) for text, style in lines)
    yield f"Record {found['record']} is {'in errors' if found['errors'] else found['outcome']}.", "bold"
    yield from ((as_json(event), "") for event in found["events"])
    if any(entry["events"] is None for entry in found["steps"]):
        yield "This pipeline masks, so the record is not shown before that. --raw shows it.", "dim"


def _step_before(number: str) -> str:
    """The step whose events this step got. A branch's first step gets what came to the step around it."""
    *outer, own = number.split(".")
    if outer and own == "1":
        return _step_before(".".join(outer[:-1]))
    return ".".join([*outer, str(int(own) - 1)])


def _what_happened(entry: Visit, before: list[Event]) -> list[Line]:
    events = entry["events"]
    failure = [(f"fails: {entry['error']}", "red")] if entry["error"] else []
    if entry["skipped"]:
        return [("skipped, as its when does not hold", "dim")]
    if not events:
        return failure or ([] if events is None else [("dropped", "yellow")])
    if len(events) != len(before):
        return failure + [(as_json(event), "") for event in events]
    changes = [
        _change(f"event {number}: " if len(events) > 1 else "", *each)
        for number, pair in enumerate(zip(before, events, strict=True), start=1)
        for each in differences(*pair)
    ]
    return failure + changes or [("no change", "dim")]


def _change(lead: str, address: str, old: Any, new: Any) -> Line:
    if old is ABSENT:
        return f"{lead}+ {address}: {as_json(new)}", "green"
    if new is ABSENT:
        return f"{lead}- {address}", "red"
    return f"{lead}~ {address}: {as_json(old)} -> {as_json(new)}", "yellow"
