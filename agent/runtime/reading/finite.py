"""The files that a command is given, as the engine's input."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import PurePath
from typing import NamedTuple

from agent.connectors.files.places import OnDisk
from agent.connectors.files.reading import STANDARD_INPUT, files_among, open_input, pieces_of, place_of
from agent.engine.inputs import InputFile
from agent.engine.loads import Load
from agent.engine.outputs import Outputs
from agent.errors import LimitError, SourceError
from agent.formats import JSON_EVENTS, Format, Records
from agent.pipeline import Pipeline
from agent.pipeline.running.made import Quiet
from agent.runtime.reading.gathering import gains_by_larger_batches, in_larger_batches
from agent.runtime.reading.inputs import input_file
from agent.runtime.reading.oneload import one_load_of, without_copies
from agent.runtime.reading.resent import is_errors_file
from agent.runtime.reading.sourcefiles import Reread, digest_of_start, measured, source_file

OnRead = Callable[[int], None] | None


class GivenFile(NamedTuple):
    location: str
    name: str
    """The file's path inside the folder that was given, or else the last part of its location."""
    alias: str | None = None
    """What messages and events call the file, if `location` is only a temporary copy."""
    source: Format | None = None
    """How the file is read, if not by the pipeline's own source."""

    @property
    def called(self) -> str:
        return self.alias or self.location

    @property
    def is_a_stream(self) -> bool:
        return self.location == STANDARD_INPUT or not place_of(self.location).is_file()


def given_files(names: list[str]) -> list[GivenFile]:
    def inside(location: str, given: str) -> str:
        path = PurePath(location)
        return path.name if location == given else path.relative_to(place_of(given).name).as_posix()

    return [GivenFile(each, inside(each, given)) for given in names for each in files_among([given])]


def input_files(
    pipeline: Pipeline, files: list[GivenFile], outputs: Outputs, on_read: OnRead, as_one_load: bool
) -> Generator[InputFile, None, None]:
    loads: Iterable[tuple[GivenFile, Load | None]] = (
        (each, _load_for(each, pipeline, outputs)) for each in files
    )
    if not as_one_load:
        return (yield from _opened(pipeline, loads, outputs, on_read))
    loads = list(loads)
    yield from _opened(pipeline, [each for each in loads if not each[1]], outputs, on_read)
    if members := without_copies([(given, load) for given, load in loads if load]):
        with closing(_opened(pipeline, members, outputs, on_read)) as opened:
            yield next(opened)._replace(load=one_load_of([load for _, load in members]), others=opened)


def _opened(
    pipeline: Pipeline, loads: Iterable[tuple[GivenFile, Load | None]], outputs: Outputs, on_read: OnRead
) -> Generator[InputFile, None, None]:
    for given, load in loads:
        with open_input(given.location) as file:
            # What the file gains after its digest was taken is for the next run.
            size = load.file.size if load and load.file.digest else None
            try:
                read = input_file(pipeline, pieces_of(file, on_read, size), given.called, given.source)
            except (SourceError, LimitError) as damage:
                if not (load and outputs.take_whole_files):
                    raise
                read = InputFile(JSON_EVENTS, _raising(damage))
            if gains_by_larger_batches(pipeline):
                read = read._replace(batches=in_larger_batches(read.batches))
            yield read._replace(batches=_checked(read, given, load), load=load) if load else read


def _load_for(given: GivenFile, pipeline: Pipeline, outputs: Outputs) -> Load | None:
    """A file of failures is no load: the same failures may be sent again, and the file's name means nothing."""
    if given.is_a_stream or pipeline.left_out(given.called):
        return None
    if outputs.take_whole_files and _holds_failures(given):
        return None
    file = source_file(given.name if given.called == STANDARD_INPUT else given.called, given.name, pipeline)
    if outputs.events and outputs.events.wants_digests:
        file.size = place_of(given.location).size()
        file.digest = _digest_of(given, file.size)
    return Load(file, Reread(given.location, file, pipeline))


def _holds_failures(given: GivenFile) -> bool:
    with open_input(given.location) as file, suppress(SourceError):
        return is_errors_file(next(pieces_of(file), b""))
    return False


def _digest_of(given: GivenFile, size: int) -> str:
    with open_input(given.location) as file:
        return digest_of_start(file, size)


def _checked(read: InputFile, given: GivenFile, load: Load) -> Iterator[Records | Quiet | None]:
    """Raises if a file on disk has changed since its digest was taken. An object store's file cannot."""
    yield from measured(read.batches, load.file)
    is_on_disk = isinstance(place_of(given.location), OnDisk)
    if load.is_whole and is_on_disk and load.file.digest not in ("", _digest_of(given, load.file.size)):
        raise SourceError("it changed while it was read")


def _raising(damage: Exception) -> Iterator[Records]:
    yield from ()
    raise damage
