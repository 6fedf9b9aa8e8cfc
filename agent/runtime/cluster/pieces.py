"""What a cluster's workers do with a file, or with a piece of one."""

import copy
import sys
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, field
from typing import NamedTuple

from agent.connectors.files.places import Place
from agent.connectors.files.reading import name_in_events, pieces_of
from agent.connectors.files.writing.whole import CountedFile
from agent.engine import Engine
from agent.engine.inputs import Finite, InputFile
from agent.engine.outputs import Output, Outputs
from agent.engine.retry import Retry
from agent.errors import SourceError
from agent.formats import Format, Reader
from agent.pipeline import Pipeline
from agent.pipeline.running.tally import Tally
from agent.runtime.cluster.bundle import Bundle
from agent.runtime.reading.inputs import input_file
from agent.schema.census import Census
from agent.values.jsontext import Event
from agent.values.text.printable import printable


class Target(NamedTuple):
    open: Callable[[], Output]
    sender: str
    """A piece that is run again sends the same batches under the same name, so a table takes each only once."""
    redacts: bool
    """Whether failures are to come back without their records."""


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
        """Raises if the file has shrunk, which would put rows into the wrong parts."""
        data = self.file.place.read(self.start, self.end)
        if len(data) != self.end - self.start:
            raise SourceError(f"{self.file.name} has changed since the job began.")
        return data


@dataclass
class PieceResult:
    tally: Tally = field(default_factory=Tally)
    errors: list[Event] = field(default_factory=list)
    set_aside: list[Event] = field(default_factory=list)
    census: Census | None = None
    escaped: int = 0


def skim(reader: Reader, span: Span) -> Reader:
    reader = copy.deepcopy(reader)
    reader.skim(span.read())
    return reader


def run_span(bundle: Bundle, reader: Reader, span: Span, target: Target) -> PieceResult:
    batches, name = copy.deepcopy(reader).feed(span.read(), span.last), name_in_events(span.file.name)
    with bundle.opened() as pipeline:
        return _run(pipeline, InputFile(span.source, batches, name, name), target)


def run_file(bundle: Bundle, file: File, target: Target) -> PieceResult:
    with bundle.opened() as pipeline, file.place.open() as opened:
        return _run(pipeline, input_file(pipeline, pieces_of(opened), file.name), target)


def _run(pipeline: Pipeline, file: InputFile, target: Target) -> PieceResult:
    """A part appears only when it is whole. A task that runs twice writes the same bytes twice."""
    retry = Retry(lambda error: print(printable(f"{error} Trying again."), file=sys.stderr))
    with closing(target.open()) as output, redirect_stdout(sys.stderr):
        engine = Engine(pipeline, Finite([file]), Outputs(output, sender=target.sender))
        result = PieceResult(engine.tally)
        for outcome in engine.run(retry):
            shown = outcome.without_values() if target.redacts else outcome
            result.errors += shown.kept_errors
            result.set_aside += [{"file": file.name} | entry for entry in outcome.set_aside]
    result.census = output.census if isinstance(output, CountedFile) else None
    return result
