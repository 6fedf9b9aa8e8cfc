"""A pipeline that is checked once, and run many times."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from agent import pipeline as pipelines
from agent.engine import Engine
from agent.engine.inputs import Finite, InputFile
from agent.engine.outputs import Outputs
from agent.formats import JSON_EVENTS
from agent.formats.documents.jsonreader import read_events
from agent.library.arguments import (
    Errors,
    Named,
    Source,
    are_events,
    check_errors,
    contents_of,
    document_of,
    environment_of,
    files_of,
    texts_of,
)
from agent.library.numbers import give_one_type
from agent.library.table import Table
from agent.limits import Limits
from agent.plugins import Registry
from agent.runtime.documents import save_pipeline
from agent.runtime.reading.finite import GivenFile, input_files
from agent.values import jsontext


class Pipeline:
    """Each run starts afresh, as a command does: no step remembers the run before. Threads may share a pipeline."""

    environment: pipelines.Environment

    def __init__(
        self,
        given: Any,
        registry: Registry | None = None,
        *,
        lookups: Named | None = None,
        limits: Limits | None = None,
    ) -> None:
        """`given` is a pipeline's file, its text, or the plain data that a report or a table has."""
        if isinstance(given, Pipeline):
            registry = registry or given.environment.registry
            lookups = lookups or given.environment.lookups
            limits = limits or given.environment.limits
            given = given.document
        self.environment = environment_of(registry, lookups, limits)
        checked = pipelines.Pipeline(document_of(given), self.environment)
        checked.check_without_a_feed()
        self._document, self._idle = jsontext.copy_of(checked.document.written), [checked]

    @property
    def document(self) -> dict[str, Any]:
        """A copy of the pipeline, as plain data."""
        copy: dict[str, Any] = jsontext.copy_of(self._document)
        return copy

    def save(self, path: Named) -> None:
        """Write the pipeline as YAML; or as JSON, if the name ends in `.json`."""
        save_pipeline(self._document, os.path.expanduser(path))  # noqa: PTH111

    def read(self, source: Source, *, errors: Errors = "raise", name: str | None = None) -> Table:
        """A typed table of the source, as `agent.read` gives it."""
        check_errors(errors)
        with files_of(source, name) as files:
            table = self.table_of(files)
        return table.vetted(errors)

    def table_of(self, files: list[GivenFile]) -> Table:
        with self._running() as pipeline:
            return Table(pipeline, files)

    def write(
        self,
        source: Source,
        to: Named | Mapping[str, Any],
        *,
        errors: Errors = "raise",
        append: bool = False,
        name: str | None = None,
    ) -> dict[str, Any]:
        """Send the events to any output that `--output` takes. Gives the result, with `files` in place of `events`.

        If a record fails, nothing of its file is written, and `FailedRecords` is raised; unless `errors="keep"`.
        """
        from agent.library.writing import Writing

        check_errors(errors)
        with files_of(source, name) as files, self._running() as pipeline:
            return Writing(pipeline, to, append, errors).run(files)

    def enrich(self, events: Source, *, name: str | None = None) -> dict[str, Any]:
        """The result of `/enrich` for a list of events, a file's contents or a `Path`. The events are not changed."""
        with self._running() as pipeline, self._inputs(pipeline, events, name) as inputs:
            engine = Engine(pipeline, Finite(inputs))
            outcomes = list(engine.run())
        lists = {
            key: [item for outcome in outcomes for item in getattr(outcome, key)]
            for key in ("events", "errors", "set_aside")
        }
        give_one_type(lists["events"], pipeline.schema)
        return lists | {"counts": engine.tally.counts, "warnings": engine.tally.warnings}

    @contextmanager
    def _inputs(
        self, pipeline: pipelines.Pipeline, given: Any, name: str | None
    ) -> Iterator[Iterable[InputFile]]:
        if isinstance(given, os.PathLike):
            with (
                files_of(given, name) as files,
                closing(input_files(pipeline, files, Outputs(), None, as_one_load=False)) as opened,
            ):
                yield opened
        elif are_events(given):
            yield [InputFile(JSON_EVENTS, read_events(list(texts_of(given)), self.environment.limits))]
        else:
            yield [InputFile(*pipeline.read(contents_of(given), name=name), file=name)]

    @contextmanager
    def _running(self) -> Iterator[pipelines.Pipeline]:
        """Start the steps for one run. They are used again only if they keep no state, and the run ends well."""
        try:
            pipeline = self._idle.pop()
        except IndexError:
            pipeline = pipelines.Pipeline(self.document, self.environment)
        yield pipeline
        if not pipeline.stateful:
            self._idle.append(pipeline)
