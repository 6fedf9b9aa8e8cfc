"""What the engine asks of an input."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from agent.formats import Format, Records
from agent.formats.reader import FromFile
from agent.pipeline.state.contract import Changes

UNNAMED = "-"


class Delivery(NamedTuple):
    """What an input gives at one time. It is committed as one."""

    source: Format
    batches: Iterable[Records]
    name: str = UNNAMED
    """What failures call the input."""
    file: str | None = None
    """The file's name, for the steps."""
    position: Mapping[str, Changes] = {}
    """What changes in the stored position once these records are through, by scope."""
    starts_file: bool = False
    """Whether a file begins that need not follow on from the last."""
    has_more: bool = False
    """Whether steps may hold events back for the next delivery. Never so where there is a position."""


class Idle(NamedTuple):
    seconds: float = 0
    """For which nothing is due, unless something new arrives."""


class Ended:
    pass


ENDED = Ended()


class Input(ABC):
    @abstractmethod
    def take(self) -> Delivery | Idle | Ended:
        """Waits a moment at most. Raises `Unavailable`."""

    def acknowledge(self) -> None:  # noqa: B027
        """The last delivery has been committed, and the outputs have it."""

    def close(self) -> None:  # noqa: B027
        pass


class InputFile(NamedTuple):
    """A file or a body. Among its batches, None says that a pipe has gone quiet."""

    source: Format
    batches: Iterable[Records | None]
    name: str = UNNAMED
    file: str | None = None
    follows_on: bool = False
    """Whether it goes on from whatever came before, as one request does from the last."""


class Finite(Input):
    """Files, one after the other. Each batch is a delivery, so that memory stays constant."""

    def __init__(self, files: Iterable[InputFile]) -> None:
        self._deliveries = _by_batch(files)

    def take(self) -> Delivery | Ended:
        return next(self._deliveries, ENDED)


def _by_batch(files: Iterable[InputFile]) -> Iterator[Delivery]:
    for source, batches, name, file, follows_on in files:
        member: FromFile | None = None
        for place, records in enumerate(chain(batches, [None])):
            starts_file = not follows_on and (place == 0 or (records is not None and records.file != member))
            member = records.file if records else None
            yield Delivery(source, [records] if records else (), name, file, {}, starts_file, bool(records))
