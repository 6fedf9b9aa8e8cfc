"""Running a pipeline over files on Dask.

A file is cut at fixed byte offsets. A chain of quick tasks skims it and hands each piece the reader as it stood
at that offset, with any half-read record inside it. Pieces therefore agree with one process by construction.
"""

import copy
import logging
import sys
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from typing import Any

import fsspec
from distributed import Client, KilledWorker, LocalCluster

from agent.errors import AgentError, PipelineError
from agent.formats import RecordStream
from agent.formats.stream import GZIP
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.runner import no_counts
from agent.pipeline.steps.node import Batching, Node
from agent.runtime.cluster.bundle import Bundle
from agent.runtime.inputs import error_entries, outcomes_of, pieces_of, set_aside_entries, source_of
from agent.values import jsontext

CLAIM, DONE = "_JOB", "_SUCCESS"

_UNCUTTABLE = ("xlsx", "xml")
_TASKS_PER_CORE = 3  # submitted ahead, so that finished pieces do not pile up


@dataclass(frozen=True)
class Input:
    name: str
    url: str


@dataclass(frozen=True)
class Span:
    file: Input
    start: int
    end: int
    last: bool


@dataclass
class PieceResult:
    counts: dict[str, int] = field(default_factory=no_counts)
    errors: list[dict[str, Any]] = field(default_factory=list)
    set_aside: list[dict[str, Any]] = field(default_factory=list)


def run_on_cluster(
    pipeline: Pipeline, bundle: Bundle, names: list[str], output: str, address: str, piece_bytes: int
) -> Iterator[PieceResult]:
    """Each piece's result, in order. The marker is written once the last has been taken."""
    if nodes := [step.name for step in pipeline.stateful if isinstance(step, Node)]:
        raise PipelineError(
            f"The node {nodes[0]} may hold state, which a cluster would split between its workers. "
            "If it holds none, set stateless = True on its class; otherwise run without --cluster."
        )
    inputs = [_input(name) for name in names]
    storage, folder = fsspec.url_to_fs(output)
    totals, parts = no_counts(), 0
    with _client(address) as client:
        _claim(storage, folder, output)
        shared = client.submit(copy.copy, bundle, pure=False)
        ahead = _TASKS_PER_CORE * max(1, sum(client.nthreads().values()))
        tasks = _tasks(client, shared, pipeline, inputs, storage.unstrip_protocol(folder), piece_bytes)
        waiting: deque[Any] = deque()
        while True:
            while len(waiting) < ahead and (task := next(tasks, None)) is not None:
                waiting.append(task)
            if not waiting:
                break
            try:
                result: PieceResult = waiting.popleft().result()
            except KilledWorker:
                raise AgentError(
                    f"Part {parts} ended every worker that tried it. The job is not finished."
                ) from None
            totals, parts = {name: totals[name] + result.counts[name] for name in totals}, parts + 1
            yield result
    for leftover in storage.glob(f"{folder}/.*.tmp"):
        with suppress(FileNotFoundError):
            storage.rm(leftover)
    storage.pipe_file(f"{folder}/{DONE}", jsontext.encode({"parts": parts, "counts": totals}) + b"\n")


def _input(name: str) -> Input:
    storage, path = fsspec.url_to_fs(name)
    if not storage.isfile(path):
        raise AgentError(f"{name}: there is no such file.")
    return Input(name, storage.unstrip_protocol(path))


@contextmanager
def _client(address: str) -> Iterator[Client]:
    # Dask logs what it then mends, such as a result lost with its worker. What it cannot mend, it raises.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        target: Any = address
        if address == "local":  # with no host given, Dask would probe a public address to find its own
            local = LocalCluster(
                host="127.0.0.1",
                threads_per_worker=1,
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            target = stack.enter_context(local)
        try:
            client = Client(target, timeout=10, set_as_default=False)
        except (OSError, ValueError):
            raise AgentError(
                f"No Dask scheduler answers at {address}. Check the address, or use --cluster local."
            ) from None
        yield stack.enter_context(client)


def _claim(storage: Any, folder: str, output: str) -> None:
    """Parts of two jobs must never mix, even if both start at once."""
    try:
        storage.makedirs(folder, exist_ok=True)
        if storage.ls(folder):
            raise FileExistsError
    except FileNotFoundError:
        pass  # an object store has no empty folders
    except FileExistsError:
        raise AgentError(f"{output} is not an empty folder. Give each job a new one.") from None
    try:
        with storage.open(f"{folder}/{CLAIM}", "xb") as claim:
            claim.write(uuid.uuid4().hex.encode())
    except FileExistsError:
        raise AgentError(f"Another job has just taken {output}. Give each job a new folder.") from None


def _tasks(
    client: Client, bundle: Any, pipeline: Pipeline, inputs: list[Input], folder: str, piece_bytes: int
) -> Iterator[Any]:
    parts = (f"{folder}/part-{number:08}.jsonl" for number in range(10**8))
    if pipeline.stateful:  # a year that runs on depends on every record before it
        yield client.submit(_run_files, bundle, inputs, next(parts), pure=False)
        return
    batches = any(isinstance(step, Batching) for step in pipeline.steps)  # which a cut would end early
    for file in inputs:
        with fsspec.open(file.url) as opened:
            packed, size = opened.read(2) == GZIP, opened.seek(0, 2)
            opened.seek(0)
            source = (
                None
                if batches or packed or size <= piece_bytes
                else source_of(pipeline, pieces_of(opened, file.name))[0]
            )
        if source is None or source.format in _UNCUTTABLE:
            yield client.submit(_run_files, bundle, [file], next(parts), pure=False)
            continue
        stream: Any = RecordStream(source, pipeline.environment.limits)
        for start in range(0, size, piece_bytes):
            span = Span(file, start, min(size, start + piece_bytes), start + piece_bytes >= size)
            following = None if span.last else client.submit(_skim, stream, span, pure=False, priority=1)
            yield client.submit(_run_span, bundle, stream, span, next(parts), pure=False)
            stream = following


def _read(span: Span) -> bytes:
    storage, path = fsspec.url_to_fs(span.file.url)
    return bytes(storage.cat_file(path, span.start, span.end))


def _skim(stream: RecordStream, span: Span) -> RecordStream:
    stream = copy.deepcopy(stream)
    stream.skim(_read(span))
    return stream


def _run_span(bundle: Bundle, stream: RecordStream, span: Span, part: str) -> PieceResult:
    result, stream = PieceResult(), copy.deepcopy(stream)
    with bundle.opened() as pipeline:
        outcomes = Run(pipeline, stream.reader.source, result.counts).over(
            stream.feed(_read(span), span.last)
        )
        _write(((span.file, outcome) for outcome in outcomes), part, result)
    return result


def _run_files(bundle: Bundle, files: list[Input], part: str) -> PieceResult:
    def outcomes(pipeline: Pipeline) -> Iterator[tuple[Input, Outcome]]:
        for file in files:
            with fsspec.open(file.url) as opened:
                yield from (
                    (file, each)
                    for each in outcomes_of(pipeline, pieces_of(opened, file.name), result.counts)
                )

    result = PieceResult()
    with bundle.opened() as pipeline:
        _write(outcomes(pipeline), part, result)
    return result


def _write(outcomes: Iterator[tuple[Input, Outcome]], part: str, result: PieceResult) -> None:
    """A part appears only when it is whole. A task that runs twice writes the same bytes twice."""
    storage, path = fsspec.url_to_fs(part)
    draft = f"{path.rpartition('/')[0]}/.{uuid.uuid4().hex}.tmp"
    with storage.open(draft, "wb") as out, redirect_stdout(sys.stderr):
        for file, outcome in outcomes:
            out.write(jsontext.encode_lines(outcome.events))
            result.errors += error_entries(outcome, file.name)
            result.set_aside += set_aside_entries(outcome, file.name)
    storage.mv(draft, path)
