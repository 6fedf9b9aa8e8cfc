"""`agent enrich`."""

import gc
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from agent.cli.files import (
    errors_file,
    open_input,
    output_file,
    pipeline_text,
    refuse_to_replace,
    take_standard_output,
)
from agent.connectors.files import files_among, pieces_of
from agent.errors import AgentError, naming
from agent.pipeline import Pipeline
from agent.pipeline.tally import Tally
from agent.runtime.inputs import Leftovers, outcomes_of
from agent.settings import Setup
from agent.values import jsontext

_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended


class _Account:
    """Where failed records and set-aside lines go. A pipeline that masks keeps their text off the terminal."""

    def __init__(self, errors: str | None, masks: bool, stack: ExitStack) -> None:
        self._errors = stack.enter_context(errors_file(errors)) if errors else None
        self._masks = masks
        self.tally, self.set_aside = Tally(), 0

    def note(self, leftovers: Leftovers) -> None:
        for entry in leftovers.set_aside:
            text = "" if self._masks else f": {jsontext.encode(entry['text']).decode()}"
            print(f"{entry['file']}, line {entry['line']}, set aside ({entry['why']}){text}", file=sys.stderr)
        self.set_aside += len(leftovers.set_aside)
        if self._errors:
            self._errors.write(jsontext.encode_lines(leftovers.errors))
            self._errors.flush()
        else:
            shown = leftovers.errors_without_values if self._masks else leftovers.errors
            sys.stderr.write(jsontext.encode_lines(shown).decode())

    def close(self) -> int:
        for warning in self.tally.warnings:
            print(f"warning: {warning}", file=sys.stderr)
        counts = self.tally.counts
        words = [f"{count:,} {name}" for name, count in counts.items()]
        print(
            ", ".join(words) + (f"; {self.set_aside:,} lines set aside" if self.set_aside else ""),
            file=sys.stderr,
        )
        if counts["failed"] and self._masks and not self._errors:
            print(
                "This pipeline masks, so the failed records were not shown. Keep them with --errors.",
                file=sys.stderr,
            )
        return int(counts["failed"] > 0)


def run(
    setup: Setup,
    folder: Path,
    pipeline: str,
    files: tuple[str, ...],
    output: str | None,
    errors: str | None,
    cluster: str | None,
    piece: int,
) -> int:
    names = (list(files) if cluster else files_among(files)) or ["-"]
    refuse_to_replace(output, "--output", [*names, pipeline, errors])
    refuse_to_replace(errors, "--errors", [*names, pipeline])
    if cluster and (not output or "-" in names):
        raise AgentError("--cluster needs files that the workers can reach, and --output with a new folder.")
    for name in () if cluster else files:
        if name != "-":
            Path(name).stat()  # a missing file is reported before any output
    logging.getLogger("agent").addHandler(logging.StreamHandler())
    logging.getLogger("agent").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            out: IO[bytes] = stack.enter_context(take_standard_output())
            text = pipeline_text(pipeline, folder)
            checked = Pipeline(text, setup.load(), only_check=bool(cluster))
            account = _Account(errors, checked.masks, stack)
            if cluster and output:
                _on_cluster(checked, text, setup, names, output, cluster, piece, account)
            else:
                out = stack.enter_context(output_file(output)) if output else out
                _here(checked, names, out, account, stack.enter_context(_progress(names, out)))
    except BrokenPipeError:
        return _CLOSED_PIPE
    return account.close()


def _here(
    pipeline: Pipeline,
    names: list[str],
    out: IO[bytes],
    account: _Account,
    advance: Callable[[int], None] | None,
) -> None:
    gc.set_threshold(50_000)  # events hold no cycles, and a batch makes thousands of them
    for name in names:
        with open_input(name) as file, naming(name):
            for outcome in outcomes_of(pipeline, pieces_of(file, advance), name, account.tally):
                out.write(jsontext.encode_lines(outcome.events))
                out.flush()
                account.note(Leftovers().add(outcome, name))


def _on_cluster(
    pipeline: Pipeline,
    text: bytes,
    setup: Setup,
    names: list[str],
    output: str,
    address: str,
    piece: int,
    account: _Account,
) -> None:
    try:
        from agent.runtime.cluster.bundle import Bundle
        from agent.runtime.cluster.job import run_on_cluster
    except ImportError:
        raise AgentError(
            "--cluster needs Dask. Install the agent with its extra: pip install '.[cluster]'"
        ) from None
    bundle = Bundle.pack(text, pipeline, setup)
    pipeline.environment.registry.path.close()  # or local workers would inherit the path, beside their copy
    for result in run_on_cluster(pipeline, bundle, names, output, address, piece):
        account.tally.add(result.tally)
        account.note(result.leftovers)


@contextmanager
def _progress(names: list[str], out: IO[bytes]) -> Iterator[Callable[[int], None] | None]:
    if not sys.stderr.isatty() or out.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    total = None if "-" in names else sum(Path(name).stat().st_size for name in names)
    columns = (BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", total=total)
        yield lambda size: progress.advance(task, size)
