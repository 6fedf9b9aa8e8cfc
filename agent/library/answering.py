"""Applying answers to a pipeline that the caller gives. An answer changes only the options that it decides."""

from collections.abc import Mapping
from typing import Any

from agent.errors import AgentError
from agent.library.pipeline import Pipeline
from agent.library.sample import GrowingSample
from agent.pipeline.step import Entry
from agent.runtime.reading.finite import GivenFile
from agent.scrutinizer.options import Answers, Settings, read_options

_CONVERSIONS = ("cast", "timestamp")
_ALSO_DECIDES = {
    "type": ("format",),
    "order": ("format",),
    "language": ("format",),
    "day_zero": ("format",),
    "decimal": ("group", "type"),
}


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
        are_events = any(each.source for each in files)  # the pipeline's source does not read those
        query = _keys_for_every_file({} if are_events else document.get("source") or {}) | dict(answers)
        suggested = GrowingSample(files, pipeline.environment).report(query, None)["pipeline"]["steps"]
        for field, answered in options.answers.items():
            document["steps"] = _with_conversion(document.get("steps") or [], field, answered, suggested)
    environment = pipeline.environment
    return Pipeline(document, environment.registry, lookups=environment.lookups, limits=environment.limits)


def _keys_for_every_file(source: dict[str, Any]) -> dict[str, Any]:
    """The source's keys, by which the sample must be read too. A key that some variant changes is left to detection."""
    varied = {key for variant in source.get("variants", ()) for key in variant}
    if "format" in varied:  # the other keys belong to one format
        return {}
    return {key: value for key, value in source.items() if key not in {"variants", "notations", *varied}}


def _with_conversion(
    steps: list[Entry], field: str, answered: Answers, suggested: list[Entry]
) -> list[Entry]:
    new = [entry for entry in suggested if _converts(entry, field)]
    places = [place for place, entry in enumerate(steps) if _converts(entry, field)]
    if len(places) != 1:
        raise AgentError(
            f"The pipeline has no one cast or timestamp of {field!r} for an answer to change. Edit it."
        )
    if not new and answered.type != "text":
        raise AgentError(f"The answers leave open how {field!r} is read. Answer more, or edit the pipeline.")
    [place] = places
    return [*steps[:place], *(_amended(steps[place], entry, answered) for entry in new), *steps[place + 1 :]]


def _amended(given: Entry, suggested: Entry, answered: Answers) -> Entry:
    """The suggested step, with the given step's options that no answer bears on, such as a `zone` set by hand."""
    [(given_kind, given_options)], [(kind, options)] = given.items(), suggested.items()
    names = answered.model_dump(exclude_none=True)
    decided = {*names, *(option for name in names for option in _ALSO_DECIDES.get(name, ()))}
    shared = given_options.keys() if kind == given_kind else {"nulls"}
    return {
        kind: options | {name: value for name, value in given_options.items() if name in shared - decided}
    }


def _converts(entry: Entry, field: str) -> bool:
    [(kind, options)] = entry.items()
    return (
        kind in _CONVERSIONS and options.get("field") == field and options.keys().isdisjoint({"as", "when"})
    )
