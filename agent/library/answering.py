"""Answers for a pipeline that is given. Each replaces what the pipeline says of its column, or of the source."""

from collections.abc import Mapping
from typing import Any

from agent.errors import AgentError
from agent.library.pipeline import Pipeline
from agent.library.sample import GrowingSample
from agent.pipeline.step import Entry
from agent.runtime.finite import GivenFile
from agent.scrutinizer.options import Settings, read_options

_CONVERSIONS = ("cast", "timestamp")


def with_answers(pipeline: Pipeline, answers: Mapping[str, Any], files: list[GivenFile]) -> Pipeline:
    options, document = read_options(answers.items(), pipeline.environment.registry), pipeline.document
    unpacks = any(each.unpack for each in options.answers.values())
    if unpacks or options.same_as or options.map or options.settings != Settings():
        raise AgentError(
            "Beside a pipeline, answers can only give keys of the source, and say how a column is converted. "
            "Edit the pipeline, or leave it out."
        )
    if options.source:
        document["source"] = (document.get("source") or {}) | options.source
    if options.answers:
        suggested = GrowingSample(files, pipeline.environment).report(answers, None)["pipeline"]["steps"]
        for field in options.answers:
            document["steps"] = _with_conversion(document.get("steps") or [], field, suggested)
    environment = pipeline.environment
    return Pipeline(document, environment.registry, lookups=environment.lookups, limits=environment.limits)


def _with_conversion(steps: list[Entry], field: str, suggested: list[Entry]) -> list[Entry]:
    new = [entry for entry in suggested if _converts(entry, field)]
    places = [place for place, entry in enumerate(steps) if _converts(entry, field)]
    if len(places) != 1:
        raise AgentError(
            f"The pipeline has no one cast or timestamp of {field!r} for an answer to change. Edit it."
        )
    return [*steps[: places[0]], *new, *steps[places[0] + 1 :]]


def _converts(entry: Entry, field: str) -> bool:
    [(kind, options)] = entry.items()
    return (
        kind in _CONVERSIONS and options.get("field") == field and options.keys().isdisjoint({"as", "when"})
    )
