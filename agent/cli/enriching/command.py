"""Running `agent enrich`, in this process or on a cluster."""

import logging
import signal
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO

from agent.cli.enriching.account import Account
from agent.cli.enriching.job import Job
from agent.cli.enriching.local import LocalRun
from agent.cli.files import pipeline_text, remark, take_standard_output
from agent.connectors.files.reading import place_of
from agent.connectors.known import Connectors
from agent.connectors.names import is_a_service
from agent.connectors.targets import is_sqlite
from agent.engine.outbox import Outbox
from agent.engine.retry import Retry
from agent.extras import needing
from agent.pipeline import Pipeline
from agent.runtime.ends import refuse_to_replace
from agent.runtime.reading.finite import GivenFile, given_files
from agent.runtime.routes.route import Route
from agent.settings import Setup
from agent.values.addresses import path_and_options

_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


def run(setup: Setup, folder: Path, job: Job) -> int:
    job = job.with_variables()
    job.check(routes := job.routes(setup.limits))
    files = _checked_files(job, routes)
    logging.getLogger("agent").addHandler(_Remarks())
    logging.getLogger("agent").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            out: IO[bytes] = stack.enter_context(take_standard_output())
            text, environment = pipeline_text(job.pipeline, folder), setup.load()
            pipeline = Pipeline(text, environment, only_check=bool(job.cluster))
            if job.cluster:
                account = Account(job.errors, pipeline.masks, Connectors.of(environment.registry), stack)
                _on_cluster(pipeline, text, setup, job, routes[0].target.name, account)
            else:
                account = LocalRun(pipeline, job, files, stack).run(routes, folder, out)
    except BrokenPipeError:
        return _CLOSED_PIPE
    return account.close()


def _checked_files(job: Job, routes: list[Route]) -> list[GivenFile]:
    """A missing file is reported before any output."""
    files = [] if job.cluster or job.is_endless else given_files(list(job.inputs) or ["-"])
    used = [*([each.location for each in files] or job.inputs), job.pipeline]
    for name in (each.target.name for each in routes if not is_a_service(each.target.name)):
        errors = None if is_sqlite(name) else job.errors  # a database can hold them in another table
        refuse_to_replace(path_and_options(name)[0], "--output", [*used, errors])
    refuse_to_replace(job.errors, "--errors", used)
    for name in {each.location for each in files} - {"-"}:
        place_of(name).size()
    return files


def _on_cluster(
    pipeline: Pipeline, text: bytes, setup: Setup, job: Job, output: str, account: Account
) -> None:
    with needing("cluster", "--cluster"):
        from agent.runtime.cluster.bundle import Bundle
        from agent.runtime.cluster.job import run_on_cluster
    bundle = Bundle.pack(text, pipeline, setup)
    pipeline.environment.registry.path.close()  # or local workers would inherit the path, beside their copy
    names, address = list(job.inputs), str(job.cluster)
    with closing(Outbox(pipeline, account.outputs(None), None, time.time)) as outbox:
        for result in run_on_cluster(pipeline, bundle, names, output, address, job.piece, account.redacts):
            account.tally.add(result.tally)
            account.escaped += result.escaped
            account.note_set_aside(result.set_aside)
            outbox.add_failures(result.errors)
            outbox.commit({})
            Retry(account.complain)(outbox.drain)
