"""`Pipeline.write`: files through a pipeline into one output."""

import logging
import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any

from agent.connectors.known import Connectors, open_output
from agent.connectors.names import is_a_service
from agent.connectors.targets import Target, is_sqlite
from agent.engine import Engine
from agent.engine.inputs import Finite
from agent.engine.loads import FileReport, MaxFailed
from agent.engine.outputs import BatchId, BufferedEvents, Outputs
from agent.engine.retry import Retry, prepare_at_start
from agent.engine.store import Database, Store
from agent.errors import AgentError, SourceError, Unavailable
from agent.library.arguments import Errors, Named
from agent.library.failures import FailureLog
from agent.pipeline import Outcome, Pipeline
from agent.runtime.ends import refuse_to_replace
from agent.runtime.reading.finite import GivenFile, input_files
from agent.runtime.routes.route import need_queues, routes_of
from agent.values.addresses import path_and_options, with_variables_if_a_url
from agent.values.jsontext import Event

log = logging.getLogger("agent")

_ADVICE = 'To write the other records, and get these in the result, give errors="keep".'


class _Failures(BufferedEvents):
    """The engine's output for failures. No outcome reports an event that is refused after its file was read."""

    def __init__(self) -> None:
        super().__init__()
        self.every: list[Event] = []

    def send(self, written: list[Event], batch: BatchId) -> None:
        self.every += written


class Writing:
    def __init__(
        self, pipeline: Pipeline, to: Named | Mapping[str, Any], append: bool, errors: Errors
    ) -> None:
        self._pipeline, self._target, self._append = pipeline, _target_of(to), append
        self._raises = errors == "raise"
        name = self._target.name
        self._is_a_new_file = not (append or is_a_service(name) or is_sqlite(name))
        """A new file appears only once the last event has come."""
        self._log, self._failures = FailureLog(pipeline.masks), _Failures()
        self._files: list[FileReport] = []
        self._set_aside: list[Event] = []

    def run(self, files: list[GivenFile]) -> dict[str, Any]:
        if not is_a_service(self._target.name):
            refuse_to_replace(
                path_and_options(self._target.name)[0], "Writing", (each.location for each in files)
            )
        with ExitStack() as stack:
            engine = self._engine(files, stack)
            engine.on_file = self._note_file
            for outcome in engine.run(Retry(_complain)):
                self._note(outcome)
        if self._raises and (refused := self._failures.every):
            self._log.note_refused(refused)
            raise self._log.error(
                f"The output has taken the other events, and refused {len(refused):,}:", _ADVICE
            )
        return {
            "errors": self._failures.every,
            "set_aside": self._set_aside,
            "counts": engine.tally.counts,
            "warnings": engine.tally.warnings,
            "files": [{"file": each.file, "fate": each.fate, "why": each.why} for each in self._files],
        }

    def _engine(self, files: list[GivenFile], stack: ExitStack) -> Engine:
        pipeline = self._pipeline
        connectors = Connectors.of(pipeline.environment.registry)
        output = stack.enter_context(closing(open_output(self._target, self._append, connectors)))
        prepare_at_start(output, pipeline.schema)
        holds_back = self._raises and not self._is_a_new_file
        outputs = Outputs(output, self._failures, max_failed=MaxFailed.of("0") if holds_back else None)
        store = None
        if outputs.take_whole_files:
            store = Store(stack.enter_context(closing(Database(None, is_temporary=True))), "library")
        as_one_load = pipeline.holds_records and outputs.take_whole_files
        opened = stack.enter_context(closing(input_files(pipeline, files, outputs, None, as_one_load)))
        return stack.enter_context(closing(Engine(pipeline, Finite(opened), outputs, store)))

    def _note(self, outcome: Outcome) -> None:
        self._set_aside += outcome.kept_set_aside
        if self._raises:
            self._log.note(outcome)
        if self._log.count and self._is_a_new_file:
            raise self._log.error("Nothing was written, as records failed:", _ADVICE)

    def _note_file(self, report: FileReport) -> None:
        self._files.append(report)
        if report.fate != "held":
            return
        earlier = " The files before it were written." * (len(self._files) > 1)
        if self._log.count:
            raise self._log.error(
                f"Nothing of {report.file} was written, as records failed:", _ADVICE + earlier
            )
        raise SourceError(f"{report}{earlier}")


def _target_of(to: Named | Mapping[str, Any]) -> Target:
    given = dict(to) if isinstance(to, Mapping) else os.path.expanduser(to)  # noqa: PTH111
    routes = routes_of(given, "to", with_variables_if_a_url)
    if need_queues(routes):
        raise AgentError("to takes one output, with no when or pipeline. Put those steps into the pipeline.")
    return routes[0].target


def _complain(error: Unavailable) -> None:
    log.warning("%s Trying again until it works.", error)
