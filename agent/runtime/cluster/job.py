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
from pathlib import Path
from typing import Any

import fsspec
from distributed import Client, KilledWorker, LocalCluster

from agent.connectors.files import DRAFTS, files_among, pieces_of, whole_file
from agent.errors import AgentError, naming
from agent.formats import Format, Reader
from agent.formats.compression import GZIP
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.tally import Tally
from agent.runtime.cluster.bundle import Bundle
from agent.runtime.inputs import Leftovers, opening_of, outcomes_of
from agent.values import jsontext

CLAIM, DONE = "_JOB", "_SUCCESS"

_TASKS_PER_CORE = 3  # submitted ahead, so that finished pieces do not pile up


@dataclass(frozen=True)
class Input:
    name: str
    url: str


@dataclass(frozen=True)
class Span:
    file: Input
    source: Format
    start: int
    end: int
    last: bool


@dataclass
class PieceResult:
    tally: Tally = field(default_factory=Tally)
    leftovers: Leftovers = field(default_factory=Leftovers)


def run_on_cluster(
    pipeline: Pipeline, bundle: Bundle, names: list[str], output: str, address: str, piece_bytes: int
) -> Iterator[PieceResult]:
    """Each piece's result, in order. The marker is written once the last has been taken."""
    inputs = [file for name in names for file in _inputs(name)]
    storage, folder = fsspec.url_to_fs(output)
    total, parts = Tally(), 0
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
            total.add(result.tally)
            parts += 1
            yield result
    for leftover in storage.glob(f"{folder}/{DRAFTS}"):
        with suppress(FileNotFoundError):
            storage.rm(leftover)
    storage.pipe_file(f"{folder}/{DONE}", jsontext.encode({"parts": parts, "counts": total.counts}) + b"\n")


def _inputs(name: str) -> list[Input]:
    storage, path = fsspec.url_to_fs(name)
    if Path(name).is_dir():
        return [file for each in files_among([name]) for file in _inputs(each)]
    if not storage.isfile(path):
        raise AgentError(f"{name}: there is no such file.")
    return [Input(name, storage.unstrip_protocol(path))]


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
    for file in inputs:
        source, size = _cuttable(pipeline, file, piece_bytes)
        if source is None:
            yield client.submit(_run_file, bundle, file, next(parts), pure=False)
            continue
        reader: Any = source.reader(pipeline.environment.limits)
        for start in range(0, size, piece_bytes):
            span = Span(file, source, start, min(size, start + piece_bytes), start + piece_bytes >= size)
            following = None if span.last else client.submit(_skim, reader, span, pure=False, priority=1)
            yield client.submit(_run_span, bundle, reader, span, next(parts), pure=False)
            reader = following


def _cuttable(pipeline: Pipeline, file: Input, piece_bytes: int) -> tuple[Format | None, int]:
    """The file's source if the file is to be cut, and its size. A cut would end a group early, or lose the year."""
    with fsspec.open(file.url) as opened:
        is_packed, size = opened.read(len(GZIP)) == GZIP, opened.seek(0, 2)
        needs_order = pipeline.stateful or any(step.groups_events for step in pipeline.all_steps)
        if is_packed or size <= piece_bytes or needs_order:
            return None, size
        opened.seek(0)
        source = opening_of(pipeline, pieces_of(opened), file.name).source
    return source if source and source.cuttable else None, size


def _read(span: Span) -> bytes:
    storage, path = fsspec.url_to_fs(span.file.url)
    return bytes(storage.cat_file(path, span.start, span.end))


def _skim(reader: Reader, span: Span) -> Reader:
    reader = copy.deepcopy(reader)
    reader.skim(_read(span))
    return reader


def _run_span(bundle: Bundle, reader: Reader, span: Span, part: str) -> PieceResult:
    result, reader = PieceResult(), copy.deepcopy(reader)
    with bundle.opened() as pipeline:
        outcomes = Run(pipeline, span.source, result.tally, span.file.name).over(
            reader.feed(_read(span), span.last)
        )
        _write(outcomes, span.file, part, result)
    return result


def _run_file(bundle: Bundle, file: Input, part: str) -> PieceResult:
    result = PieceResult()
    with bundle.opened() as pipeline, fsspec.open(file.url) as opened, naming(file.name):
        _write(outcomes_of(pipeline, pieces_of(opened), file.name, result.tally), file, part, result)
    return result


def _write(outcomes: Iterator[Outcome], file: Input, part: str, result: PieceResult) -> None:
    """A part appears only when it is whole. A task that runs twice writes the same bytes twice."""
    storage, path = fsspec.url_to_fs(part)
    with whole_file(path, storage) as out, redirect_stdout(sys.stderr):
        for outcome in outcomes:
            out.write(jsontext.encode_lines(outcome.events))
            result.leftovers.add(outcome, file.name)
