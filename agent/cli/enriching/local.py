"""`agent enrich` in this process."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

from agent.cli.enriching.account import Account
from agent.cli.enriching.destination import Destination, End
from agent.cli.enriching.job import Job
from agent.cli.files import pipeline_text
from agent.connectors.files.reading import place_of
from agent.connectors.files.writing.whole import LinesOutput
from agent.connectors.known import Connectors, open_output
from agent.connectors.names import is_live, local_path
from agent.connectors.targets import Target
from agent.engine import Engine
from agent.engine.inputs import Finite
from agent.engine.loads import MaxFailed
from agent.engine.retry import Retry, prepare_at_start
from agent.engine.store import Database, Store
from agent.errors import AgentError
from agent.pipeline import Pipeline
from agent.runtime.ends import refuse_a_stream
from agent.runtime.memory import tune_for_batches
from agent.runtime.reading.finite import GivenFile, OnRead, input_files
from agent.runtime.routes.route import Route

_OWNER = "command"


class LocalRun:
    def __init__(self, pipeline: Pipeline, job: Job, files: list[GivenFile], stack: ExitStack) -> None:
        self._pipeline, self._job, self._files, self._stack = pipeline, job, files, stack
        self._connectors = Connectors.of(pipeline.environment.registry)
        self._are_streams = (
            [_is_a_stream(job.inputs[0])] if job.is_endless else [each.is_a_stream for each in files]
        )

    def run(self, routes: list[Route], folder: Path, out: IO[bytes]) -> Account:
        """`folder` has the saved pipelines, and `out` takes the events if there is no route."""
        job, max_failed = self._job, self._max_failed()
        ends = [self._end_of(route, folder) for route in routes] or [self._standard_output(out)]
        masks = self._pipeline.masks or any(each.pipeline.masks for each in ends)
        if job.is_endless and masks and not job.errors:
            raise AgentError(
                "This pipeline masks, so its failed records would be lost. Keep them with --errors."
            )
        account = Account(job.errors, masks, self._connectors, self._stack)
        destination = Destination(self._pipeline, ends, account, max_failed)
        tune_for_batches()
        if job.is_endless:
            self._without_end(destination, account)
        else:
            self._to_the_end(destination, account, shows_events=not routes and out.isatty())
        return account

    def _max_failed(self) -> MaxFailed | None:
        if self._job.max_failed is None:
            return None
        if any(self._are_streams):
            raise AgentError(
                "--max-failed needs whole files, and not a pipe, a broker or one file that is followed."
            )
        return MaxFailed.of(self._job.max_failed)

    def _end_of(self, route: Route, folder: Path) -> End:
        text = pipeline_text(route.pipeline, folder) if route.pipeline else []
        further = Pipeline(text, self._pipeline.environment, after=self._pipeline.schema)
        appends = self._job.is_endless or self._job.append
        output = self._stack.enter_context(closing(open_output(route.target, appends, self._connectors)))
        if any(self._are_streams):
            refuse_a_stream(output)
        prepare_at_start(output, further.schema)
        return End(route, output, further)

    def _standard_output(self, out: IO[bytes]) -> End:
        return End(Route(Target("-"), "standard output"), LinesOutput(out), self._pipeline)

    def _scratch_for(self, destination: Destination) -> Database | None:
        """Without --state, a temporary database in which events wait for their file's end, or for their routes."""
        if self._job.state or not destination.needs_a_store(reads_files=not all(self._are_streams)):
            return None
        return self._stack.enter_context(closing(Database(None, is_temporary=True)))

    def _without_end(self, destination: Destination, account: Account) -> None:
        from agent.cli.enriching.live import EndlessRun

        job = self._job
        if job.outputs and destination.holds_records and not job.state:
            raise AgentError(
                "A step holds records, as in open windows, and a restart would lose them. Keep them with --state."
            )
        targets = [each.route.target.name for each in destination.ends] if job.outputs else []
        run = EndlessRun(self._pipeline, job.inputs[0], targets, job.field)
        run.run(destination, account, job.state, self._scratch_for(destination))

    def _to_the_end(self, destination: Destination, account: Account, shows_events: bool) -> None:
        for pipeline in destination.pipelines:
            pipeline.check_without_a_feed()
        scratch, retry = self._scratch_for(destination), Retry(account.complain)
        with _progress(self._files, shows_events) as advance, closing(destination):
            outputs = destination.open(scratch, _OWNER)
            files = input_files(self._pipeline, self._files, outputs, advance, destination.needs_one_load)
            self._stack.callback(files.close)
            store = Store(scratch, _OWNER) if scratch else None
            engine = Engine(self._pipeline, Finite(files), outputs, store)
            with closing(engine), destination.delivering(engine, retry):
                account.follow(engine, retry)


def _is_a_stream(followed: str) -> bool:
    return is_live(followed) or not local_path(followed).is_dir()


@contextmanager
def _progress(files: list[GivenFile], shows_events: bool) -> Iterator[OnRead]:
    if not sys.stderr.isatty() or shows_events:
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    names = [each.location for each in files]
    total = None if "-" in names else sum(place_of(name).size() for name in names)
    columns = (BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", total=total)
        yield lambda size: progress.advance(task, size)
