"""Running a pipeline over files on Dask.

A file is cut at fixed byte offsets. A chain of quick tasks skims it and hands each piece the reader as it stood
at that offset, with any half-read record inside it. Pieces therefore agree with one process by construction.
"""

import copy
import logging
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, islice
from typing import Any

from distributed import Client, KilledWorker, LocalCluster

from agent.connectors.files.reading import files_among, pieces_of, place_of
from agent.connectors.known import Connectors
from agent.errors import AgentError
from agent.formats import Format
from agent.formats.abilities import Uncuttable
from agent.formats.containers.archives import may_be_an_archive
from agent.formats.containers.compression import SIGNATURES
from agent.formats.reader import PIECE
from agent.pipeline import Pipeline
from agent.pipeline.abilities import MakesGroups
from agent.pipeline.running.tally import Tally
from agent.runtime.cluster.bundle import Bundle
from agent.runtime.cluster.parts import parts_for
from agent.runtime.cluster.pieces import File, PieceResult, Span, Target, run_file, run_span, skim
from agent.runtime.reading.inputs import opening_of

log = logging.getLogger("agent")

_TASKS_PER_CORE = 3  # submitted ahead, so that finished pieces do not pile up
_LOOK_SECONDS = 2  # between looks at whether there are workers


def run_on_cluster(
    pipeline: Pipeline,
    bundle: Bundle,
    names: list[str],
    output: str,
    address: str,
    piece_bytes: int,
    redacts: bool,
) -> Iterator[PieceResult]:
    """Each piece's result, in order. The `_SUCCESS` marker is written once the last result has been taken."""
    files = list(map(_file_called, files_among(names)))
    parts = parts_for(output, pipeline.schema, Connectors.of(pipeline.environment.registry))
    total, results = Tally(), 0
    with _client(address) as client:
        parts.claim()
        shared = client.submit(copy.copy, bundle, pure=False)
        targets = (Target(parts.opener(number), f"{parts.job}-{number}", redacts) for number in count())
        for result in _results(client, _tasks(client, shared, pipeline, files, targets, piece_bytes)):
            total.add(result.tally)
            parts.note(result.census)
            results += 1
            yield result
        finishing = (client.submit(task, pure=False) for task in parts.last_tasks(results))
        yield PieceResult(escaped=sum(_results(client, finishing)))
    parts.mark_done(results, total.counts)


def _file_called(name: str) -> File:
    try:
        place = place_of(name).absolute()
        return File(name, place, place.size())
    except FileNotFoundError:
        raise AgentError(f"{name}: there is no such file.") from None


def _results(client: Client, tasks: Iterator[Any]) -> Iterator[Any]:
    waiting: deque[Any] = deque()
    for number in count():
        ahead = _TASKS_PER_CORE * max(1, sum(client.nthreads().values()))
        waiting.extend(islice(tasks, max(0, ahead - len(waiting))))
        if not waiting:
            return
        try:
            yield _result_of(waiting.popleft(), client)
        except KilledWorker:
            raise AgentError(
                f"Part {number} ended every worker that tried it. The job is not finished."
            ) from None


def _result_of(task: Any, client: Client) -> Any:
    """Wait even if there are no workers, as a cluster may start them only once it has tasks."""
    has_said = False
    while not task.done():
        with suppress(TimeoutError):
            task.result(_LOOK_SECONDS)
        if not (has_said or task.done() or client.nthreads()):
            log.warning(
                "The scheduler has no workers. The job waits for one; start it with: dask worker ADDRESS"
            )
            has_said = True
    return task.result()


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


def _tasks(
    client: Client,
    bundle: Any,
    pipeline: Pipeline,
    files: list[File],
    targets: Iterator[Target],
    piece_bytes: int,
) -> Iterator[Any]:
    for file in files:
        source, size = _cuttable(pipeline, file, piece_bytes), file.size
        if source is None:
            yield client.submit(run_file, bundle, file, next(targets), pure=False)
            continue
        reader: Any = source.reader(pipeline.environment.limits)
        for start in range(0, size, piece_bytes):
            span = Span(file, source, start, min(size, start + piece_bytes), start + piece_bytes >= size)
            following = None if span.last else client.submit(skim, reader, span, pure=False, priority=1)
            yield client.submit(run_span, bundle, reader, span, next(targets), pure=False)
            reader = following


def _cuttable(pipeline: Pipeline, file: File, piece_bytes: int) -> Format | None:
    """The file's source, or None if it must stay whole: a cut would end a group early, or lose a step's state."""
    needs_order = pipeline.stateful or pipeline.steps_that(MakesGroups)
    if file.size <= piece_bytes or needs_order or pipeline.left_out(file.name):
        return None
    if (start := file.place.read(0, PIECE)).startswith(SIGNATURES) or may_be_an_archive(start):
        return None
    with file.place.open() as opened:
        source = opening_of(pipeline, pieces_of(opened), file.name).source
    return source if not isinstance(source, Uncuttable) else None
