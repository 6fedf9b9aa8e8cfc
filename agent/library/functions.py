"""The library's three functions. Each imports the scrutinizer only if it needs it."""

import os
from collections.abc import Mapping
from typing import Any

from agent.connectors.files.reading import files_among
from agent.errors import AgentError
from agent.library.arguments import (
    Contents,
    Errors,
    Named,
    Source,
    Target,
    check_errors,
    contents_of,
    environment_of,
    files_of,
    target_of,
)
from agent.library.pipeline import Pipeline
from agent.library.table import Table
from agent.limits import Limits
from agent.plugins import Registry
from agent.runtime.reading.samples import Sample, sample_of_files

_SAMPLE_BYTES = 16 << 20  # of a file, as the command takes


def read(
    source: Source,
    *,
    pipeline: Any = None,
    answers: Mapping[str, Any] | None = None,
    target: Target | None = None,
    errors: Errors = "raise",
    name: str | None = None,
    registry: Registry | None = None,
    lookups: Named | None = None,
    limits: Limits | None = None,
) -> Table:
    """A typed table of a file or a folder, given by its path; or of an open file or bytes, which may have a `name`.

    Unless a `pipeline` is given, the agent writes one, as `answers` and `target` ask.
    A failed record raises `FailedRecords`. With `errors="keep"`, it is among the table's `failures` instead.
    """
    check_errors(errors)
    if pipeline is not None and target is not None:
        raise AgentError("A target is for a pipeline that the agent writes. Leave out target, or pipeline.")
    built = None if pipeline is None else _built(pipeline, registry, lookups, limits)
    with files_of(source, name) as files:
        if built is None:
            from agent.library.discovery import discovered

            environment = environment_of(registry, lookups, limits)
            table = discovered(files, answers or {}, target_of(target, may_be_a_name=True), environment)
        elif answers:
            from agent.library.answering import with_answers

            table = with_answers(built, answers, files).table_of(files)
        else:
            table = built.table_of(files)
    return table.vetted(errors)


def scrutinize(
    data: Contents | os.PathLike[str] | Mapping[str, Contents],
    registry: Registry | None = None,
    *,
    query: Mapping[str, Any] | None = None,
    target: Target | None = None,
    limits: Limits | None = None,
) -> dict[str, Any]:
    """The report on a sample: a file's contents, several by their names, or the `Path` of a file or a folder.

    `query` has the parameters of `/scrutinize`. `target` is `ecs`, or a JSON Schema: parsed, as text or as a path.
    """
    from agent.scrutinizer import scrutinize as scrutinizer

    environment = environment_of(registry, None, limits or Limits())
    sample, wanted = _sample_of(data, environment.limits), target_of(target, may_be_a_name=False)
    report = scrutinizer.scrutinize(sample.files, list((query or {}).items()), environment, wanted)
    report["warnings"][:0] = sample.warnings
    return report


def _sample_of(data: Contents | os.PathLike[str] | Mapping[str, Contents], limits: Limits) -> Sample:
    if isinstance(data, os.PathLike):
        return sample_of_files(files_among([os.fspath(data)]), _SAMPLE_BYTES, limits)
    if isinstance(data, Mapping):
        files = {
            name: each.encode() if isinstance(each, str) else contents_of(each) for name, each in data.items()
        }
        return Sample(list(files.items()), [])
    return Sample([(None, contents_of(data))], [])


def enrich(
    pipeline: Any,
    events: Source,
    registry: Registry | None = None,
    *,
    name: str | None = None,
    lookups: Named | None = None,
    limits: Limits | None = None,
) -> dict[str, Any]:
    """The result of a pipeline, as `Pipeline.enrich` gives it."""
    limits = limits or (None if isinstance(pipeline, Pipeline) else Limits())
    return _built(pipeline, registry, lookups, limits).enrich(events, name=name)


def _built(given: Any, registry: Registry | None, lookups: Named | None, limits: Limits | None) -> Pipeline:
    if isinstance(given, Pipeline) and not (registry or lookups or limits):
        return given
    return Pipeline(given, registry, lookups=lookups, limits=limits)
