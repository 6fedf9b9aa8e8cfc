"""What the engine asks of an input."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from agent.engine.loads import Load
from agent.errors import LimitError, SourceError
from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.reader import FromFile
from agent.pipeline import Pipeline
from agent.pipeline.running.made import Quiet
from agent.pipeline.state.contract import Changes
from agent.values.jsontext import Event

UNNAMED = "-"


class Delivery(NamedTuple):
    """The records that an input gives at one time. They are committed together."""

    source: Format
    batches: Iterable[Records]
    name: str = UNNAMED
    """What failures call the input."""
    file: str | None = None
    """The file's name, for the steps."""
    position: Mapping[str, Changes] = {}
    """The changes to the stored position once these records are through, by scope."""
    starts_file: bool = False
    """Whether a file begins that need not follow on from the last."""
    has_more: bool = False
    """Whether steps may hold events back for the next delivery. Never so where there is a position."""
    for_waiting_list: Sequence[Event] = ()
    """Entries for the list of waiting failures, which it gets once the events are delivered."""
    instead: Pipeline | None = None
    """The pipeline to run in place of the engine's own, as for events that have been through that."""
    is_caught_up: bool = False
    """Whether a live input has nothing more for now. Only then may steps take a key for quiet."""
    quiet: Quiet | None = None
    """A time in which nothing came, in place of records. Only an input with a clock of its own gives one."""
    is_the_end: bool = False
    """Whether steps are to emit all that they hold."""


class Begins(NamedTuple):
    """A finished file is next. Its deliveries and `Ends` follow only if the load is then wanted."""

    load: Load


class Ends(NamedTuple):
    """If the load is whole and still wanted, one more delivery follows. That has its position, and commits it."""

    load: Load


class Idle(NamedTuple):
    seconds: float = 0
    """How long nothing is due, unless something new arrives."""
    is_caught_up: bool = False
    """Whether a live input has nothing more for now, and waits for nothing that it knows to be on its way."""


class Ended(NamedTuple):
    is_for_good: bool
    """Whether no later input will follow on from this one, so that steps are to emit all that they hold."""


ENDED, ENDED_FOR_NOW = Ended(True), Ended(False)
NOTHING = Delivery(JSON_EVENTS, ())

Turn = Delivery | Begins | Ends | Idle


class Input(ABC):
    is_a_replay = False
    """Whether the input gives waiting failures again. Its engine leaves cut windows to the feed's own engine."""

    @abstractmethod
    def take(self) -> Turn | Ended:
        """Gives the next turn, after a moment at most. After `Unavailable`, an open load must begin again."""

    def acknowledge(self) -> None:  # noqa: B027
        """The last delivery has been committed, and the outputs have it."""

    def close(self) -> None:  # noqa: B027
        pass


class InputFile(NamedTuple):
    """A file or a request's body. Among its batches, None says that a pipe has gone quiet."""

    source: Format
    batches: Iterable[Records | Quiet | None]
    name: str = UNNAMED
    file: str | None = None
    follows_on: bool = False
    """Whether the file goes on from whatever came before, as one request does from the last."""
    load: Load | None = None
    others: Iterable["InputFile"] = ()
    """Further files that are part of the same load."""


class Finite(Input):
    """An input of files, one after the other. Each batch is a delivery, so that memory stays constant."""

    def __init__(self, files: Iterable[InputFile], end: Ended = ENDED) -> None:
        self._turns, self._end = chain.from_iterable(map(turns_of, files)), end

    def take(self) -> Turn | Ended:
        return next(self._turns, self._end)


def turns_of(file: InputFile, last: Delivery = NOTHING) -> Iterator[Turn]:
    """Gives the turns of one file. `last` is the delivery that commits the file, if it is loaded whole."""
    if not (load := file.load):
        return (yield from _by_batch(file))
    yield Begins(load)
    if not load.is_wanted:
        return
    try:
        for each in chain([file], file.others):
            yield from _by_batch(each)
        if load.file.ends_the_input:
            yield NOTHING._replace(name=file.name, is_the_end=True)
    except (SourceError, LimitError) as damage:
        if not load.is_whole:
            raise
        load.hold_as_damaged(damage)
    yield Ends(load)
    if load.is_whole and load.is_wanted:
        yield last


def _by_batch(given: InputFile) -> Iterator[Delivery]:
    source, batches, name, file, follows_on, *_ = given
    member: FromFile | None = None
    for place, records in enumerate(chain(batches, [None])):
        if isinstance(records, Quiet):
            yield Delivery(source, (), name, file, quiet=records)
            continue
        starts_file = not follows_on and (place == 0 or (records is not None and records.file != member))
        member = records.file if records else None
        yield Delivery(source, [records] if records else (), name, file, {}, starts_file, bool(records))
