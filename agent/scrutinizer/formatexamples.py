"""Running the examples that users' formats carry."""

from collections.abc import Iterator
from typing import Any

from agent.errors import AgentError, Misfit, shown
from agent.formats.detection.detect import detect
from agent.formats.known import users_formats
from agent.formats.plugged.format import Plugged
from agent.formats.plugged.writer import PluggedWriter
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline, Run
from agent.plugins import Registry
from agent.plugins.blame import class_name
from agent.plugins.lists import shipped
from agent.scrutinizer.scrutinize import scrutinize
from agent.values import jsontext
from agent.values.jsontext import Event
from agent.values.plain import plain

_LIMITS = Limits()


def check_format_examples(registry: Registry) -> tuple[int, list[str]]:
    """Give how many examples ran, and what went wrong."""
    kinds = users_formats(registry)
    count = sum(len(kind.plugin.examples) + len(kind.plugin.near_misses) for kind in kinds)
    return count, [
        f"{class_name(type(kind.plugin))}: {problem}" for kind in kinds for problem in _problems(kind)
    ]


def _problems(kind: type[Plugged]) -> Iterator[str]:
    for text, expected in kind.plugin.examples.items():
        try:
            problem = _problem_with(kind, text, jsontext.decode(jsontext.encode(plain(expected))))
        except (AgentError, Misfit) as error:
            problem = f"cannot be run: {error}"
        if problem:
            yield f"{shown(text)} {problem}"
    for text in kind.plugin.near_misses:
        if not _read(kind, text.encode())[1]:
            yield f"{shown(text)} is a near miss, and nothing in it fails"
    for file in sorted(shipped("examples").glob("*.*")):
        if kind.opens(file.read_text("utf-8", "replace")):
            yield f"its signature also fits {file}, which is in another format. Make it stricter"
            return


def _problem_with(kind: type[Plugged], text: str, expected: Any) -> str | None:
    events, faults = _read(kind, text.encode())
    if faults:
        return f"has a record that fails: {faults[0]}"
    if events != expected:
        return f"gave {events!r}, not {expected!r}"
    if not kind.opens(text):
        return "does not start as its signature says"
    if (found := detect(text.encode(), {}, kind.registry, _LIMITS).source.format) != kind.plugin.name:
        return f"is taken for the format {found}"
    return _problem_in_writing(kind, text.encode()) if kind.plugin.suffix else None


def _problem_in_writing(kind: type[Plugged], data: bytes) -> str | None:
    """A writer gets typed events, so the example goes through the pipeline that is suggested for it."""
    environment = Environment(kind.registry)
    pipeline = Pipeline(scrutinize([(None, data)], [("depth", 0)], environment)["pipeline"], environment)
    written, refused = PluggedWriter(kind)(events := _typed(data, pipeline))
    for misfit in refused.values():
        return f"cannot be written: {misfit}"
    again = _typed(written, pipeline)
    return None if again == events else f"is written as {written.decode()!r}, which is read back as {again!r}"


def _typed(data: bytes, pipeline: Pipeline) -> list[Event]:
    source, batches = pipeline.read(data)
    return [event for outcome in Run(pipeline, source).over(batches) for event in outcome.events]


def _read(kind: type[Plugged], data: bytes) -> tuple[list[Event], list[str]]:
    batches = list(kind.model_construct(format=kind.plugin.name).read(data, _LIMITS))
    events = [event for each in batches for event in each.events]
    return events, [fault for each in batches for fault in each.faults.values()]
