"""What a cluster's workers do with a file, or with a piece of one."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, field
from functools import partial

from agent.connectors.contract import Output
from agent.connectors.files.places import Place
from agent.connectors.files.reading import name_in_events, pieces_of
from agent.errors import SourceError, naming
from agent.formats import Format, Reader
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.tally import Tally
from agent.runtime.cluster.bundle import Bundle
from agent.runtime.destination import Destination
from agent.runtime.inputs import Leftovers, outcomes_of
from agent.runtime.loop import Patience, flow
from agent.schema.census import Census
from agent.values.printable import printable

Target = Callable[[], Output]


@dataclass(frozen=True)
class File:
    name: str
    place: Place
    size: int


@dataclass(frozen=True)
class Span:
    file: File
    source: Format
    start: int
    end: int
    last: bool

    def read(self) -> bytes:
        """Any other length would put rows into the wrong parts."""
        data = self.file.place.read(self.start, self.end)
        if len(data) != self.end - self.start:
            raise SourceError(f"{self.file.name} has changed since the job began.")
        return data


@dataclass
class PieceResult:
    tally: Tally = field(default_factory=Tally)
    leftovers: Leftovers = field(default_factory=Leftovers)
    census: Census | None = None
    escaped: int = 0


def skim(reader: Reader, span: Span) -> Reader:
    reader = copy.deepcopy(reader)
    reader.skim(span.read())
    return reader


def run_span(bundle: Bundle, reader: Reader, span: Span, target: Target) -> PieceResult:
    result, reader = PieceResult(), copy.deepcopy(reader)
    with bundle.opened() as pipeline:
        run = Run(pipeline, span.source, result.tally, name_in_events(span.file.name))
        _deliver(run.over(reader.feed(span.read(), span.last)), pipeline, span.file, target, result)
    return result


def run_file(bundle: Bundle, file: File, target: Target) -> PieceResult:
    result = PieceResult()
    with bundle.opened() as pipeline, file.place.open() as opened, naming(file.name):
        _deliver(
            outcomes_of(pipeline, pieces_of(opened), file.name, result.tally), pipeline, file, target, result
        )
    return result


def _deliver(
    outcomes: Iterator[Outcome], pipeline: Pipeline, file: File, target: Target, result: PieceResult
) -> None:
    """A part appears only when it is whole. A task that runs twice writes the same bytes twice."""
    patience = Patience(lambda error: print(printable(f"{error} Trying again."), file=sys.stderr))
    with closing(target()) as output, redirect_stdout(sys.stderr):
        patience.insist(partial(output.prepare, pipeline.schema))
        flow(
            outcomes, partial(Destination(output, result.leftovers.extend).deliver, name=file.name), patience
        )
        output.finish()
        result.census = output.census
