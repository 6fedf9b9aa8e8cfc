"""`agent enrich`."""

import logging
import signal
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from agent.cli.account import Account
from agent.cli.files import pipeline_text, refuse_to_replace, remark, take_standard_output
from agent.connectors.addresses import is_url, with_variables
from agent.connectors.files.reading import files_among, open_input, pieces_of, place_of
from agent.connectors.files.whole import LinesOutput
from agent.connectors.known import is_live, open_output
from agent.engine import Engine
from agent.engine.inputs import Finite, InputFile
from agent.engine.outbox import FAILURES, Outbox
from agent.engine.retry import Retry
from agent.errors import AgentError
from agent.extras import needing
from agent.pipeline import Pipeline
from agent.runtime.failures import open_errors
from agent.runtime.feeds.feed import check_ends
from agent.runtime.inputs import input_file
from agent.runtime.memory import tune_for_batches
from agent.settings import Setup

_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended


@dataclass(frozen=True)
class Request:
    pipeline: str
    inputs: tuple[str, ...]
    output: str | None
    errors: str | None
    append: bool
    follow: bool
    field: str | None
    state: Path | None
    cluster: str | None
    piece: int

    @property
    def is_endless(self) -> bool:
        return self.follow or any(map(is_live, self.inputs))

    def with_variables(self) -> "Request":
        def filled(name: str) -> str:
            return with_variables(name) if is_url(name) or name.startswith("${") else name

        output, errors = self.output and filled(self.output), self.errors and filled(self.errors)
        return replace(self, inputs=tuple(map(filled, self.inputs)), output=output, errors=errors)

    def check(self) -> None:
        has_files = not self.is_endless and "-" not in (self.inputs or ["-"])
        if self.cluster and not (has_files and self.output and not self.append):
            raise AgentError(
                "--cluster needs files that the workers can reach, and --output with a new folder."
            )
        if not self.is_endless:
            if self.field or self.state:
                raise AgentError(
                    "--field and --state are for an input that does not end: a URL, or with --follow."
                )
        elif len(self.inputs) != 1 or self.inputs == ("-",):
            raise AgentError("Give one broker, port, or file or folder to follow. For several, run feeds.")
        else:
            check_ends(self.inputs[0], list(filter(None, [self.output, self.errors])), self.field)


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


def run(setup: Setup, folder: Path, request: Request) -> int:
    request = request.with_variables()
    request.check()
    names = _checked_names(request)
    logging.getLogger("agent").addHandler(_Remarks())
    logging.getLogger("agent").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            out: IO[bytes] = stack.enter_context(take_standard_output())
            text, environment = pipeline_text(request.pipeline, folder), setup.load()
            if request.cluster and request.output:
                pipeline = Pipeline(text, environment, only_check=True)
                account = _account(request, pipeline, stack)
                _on_cluster(
                    pipeline, text, setup, names, request.output, request.cluster, request.piece, account
                )
            else:
                account = _here(Pipeline(text, environment), names, request, out, stack)
    except BrokenPipeError:
        return _CLOSED_PIPE
    return account.close()


def _checked_names(request: Request) -> list[str]:
    """A missing file is reported before any output."""
    as_given = request.cluster or request.is_endless
    names = (list(request.inputs) if as_given else files_among(request.inputs)) or ["-"]
    refuse_to_replace(request.output, "--output", [*names, request.pipeline, request.errors])
    refuse_to_replace(request.errors, "--errors", [*names, request.pipeline])
    for name in () if as_given else set(names) - {"-"}:
        place_of(name).size()
    return names


def _account(request: Request, pipeline: Pipeline, stack: ExitStack) -> Account:
    if request.is_endless and pipeline.masks and not request.errors:
        raise AgentError("This pipeline masks, so its failed records would be lost. Keep them with --errors.")
    errors = stack.enter_context(closing(open_errors(request.errors))) if request.errors else None
    if errors:
        errors.prepare(FAILURES)
    return Account(errors, pipeline.masks, request.state is not None)


def _here(
    pipeline: Pipeline, names: list[str], request: Request, out: IO[bytes], stack: ExitStack
) -> Account:
    """An output that cannot be reached at the start is a mistake. One that fails later is waited for."""
    output = (
        open_output(request.output, request.is_endless or request.append)
        if request.output
        else LinesOutput(out)
    )
    stack.enter_context(closing(output)).prepare(pipeline.schema)
    account = _account(request, pipeline, stack)
    tune_for_batches()
    if request.is_endless:
        from agent.cli.live import EndlessRun

        EndlessRun(pipeline, names[0], request.output, request.field).run(output, account, request.state)
    else:
        with _progress(names, shows_events=not request.output and out.isatty()) as advance:
            files = stack.enter_context(closing(_files(pipeline, names, advance)))
            engine = stack.enter_context(closing(Engine(pipeline, Finite(files), account.outputs(output))))
            account.follow(engine, Retry(account.complain))
    account.escaped = output.escaped
    return account


def _files(
    pipeline: Pipeline, names: list[str], advance: Callable[[int], None] | None
) -> Generator[InputFile, None, None]:
    for name in names:
        with open_input(name) as file:
            yield input_file(pipeline, pieces_of(file, advance), name)


def _on_cluster(
    pipeline: Pipeline,
    text: bytes,
    setup: Setup,
    names: list[str],
    output: str,
    address: str,
    piece: int,
    account: Account,
) -> None:
    with needing("cluster", "--cluster"):
        from agent.runtime.cluster.bundle import Bundle
        from agent.runtime.cluster.job import run_on_cluster
    bundle = Bundle.pack(text, pipeline, setup)
    pipeline.environment.registry.path.close()  # or local workers would inherit the path, beside their copy
    with closing(Outbox(pipeline, account.outputs(None), None, time.time)) as outbox:
        for result in run_on_cluster(pipeline, bundle, names, output, address, piece, account.redacts):
            account.tally.add(result.tally)
            account.escaped += result.escaped
            account.note_set_aside(result.set_aside)
            account.note_errors(result.errors)
            outbox.add_failures(result.errors)
            outbox.commit({})
            Retry(account.complain)(outbox.drain)


@contextmanager
def _progress(names: list[str], shows_events: bool) -> Iterator[Callable[[int], None] | None]:
    if not sys.stderr.isatty() or shows_events:
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    total = None if "-" in names else sum(place_of(name).size() for name in names)
    columns = (BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", total=total)
        yield lambda size: progress.advance(task, size)
