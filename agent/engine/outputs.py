"""What the engine asks of an output."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, TypeVar

from agent.engine.loads import Load, MaxFailed, Verdict
from agent.pipeline import Outcome
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.sdk import BatchId as BatchId
from agent.values.columns import Events, as_dicts
from agent.values.jsontext import Event

Written = TypeVar("Written")


class Output(ABC):
    """It takes events in transactions. Whatever raises `Unavailable` is followed by `rollback`."""

    escaped = 0
    """The cells that were kept from running as formulas."""
    wants_digests = False
    """Of the files that events are from."""
    takes_only_files = False
    """Whether it is of no use for a stream."""

    def prepare(self, schema: Schema) -> None:  # noqa: B027
        """Connect if need be, and get ready for such events."""

    def locate(self, outcome: Outcome) -> None:  # noqa: B027
        """It is told where the events of the next write are from. The outcome itself may no longer hold them."""

    @abstractmethod
    def write(self, events: Events) -> Refused:
        """Add to the open transaction all but the events that it names. Nothing shows yet."""

    @abstractmethod
    def commit(self, batch: BatchId) -> Refused:
        """Make the transaction durable. A broker may refuse events only now: they are counted over all writes."""

    @abstractmethod
    def rollback(self) -> None:
        """Drop the open transaction, if there is one. It never fails."""

    def finish(self) -> None:  # noqa: B027
        """The input has ended well."""

    def close(self) -> None:  # noqa: B027
        pass


class RemembersBatches(Output):
    """An output that commits each batch's number with its events, so that no batch need be sent twice."""

    @abstractmethod
    def last_batch(self, sender: str) -> int:
        """0 if it has taken none."""

    def forget(self, sender: str) -> None:
        """The sender has gone for good, and so have any whose names start with its name."""


class LoadsFiles(RemembersBatches):
    """An output that takes a whole file in one transaction. It refuses events only as they are written."""

    wants_digests = True

    @abstractmethod
    def begin(self, load: Load) -> Verdict:
        """Open the file's transaction. `rollback` follows unless the file is to be loaded."""

    @abstractmethod
    def unwrite(self) -> None:
        """Take the last write back."""


class WaitingList(RemembersBatches):
    """Where a feed's failures wait to be replayed. It takes the entries that `engine.waiting` describes."""

    @abstractmethod
    def has_replayed(self, digest: str) -> bool:
        """Whether any failure from the file with this content has been delivered after all."""


class Buffered(Output, Generic[Written]):
    """An output whose transaction is a list in memory."""

    def __init__(self) -> None:
        self.written: list[Written] = []

    @abstractmethod
    def send(self, written: list[Written], batch: BatchId) -> Refused | None: ...

    def commit(self, batch: BatchId) -> Refused:
        written, self.written = self.written, []
        return self.send(written, batch) or {}

    def rollback(self) -> None:
        self.written = []


class BufferedEvents(Buffered[Event]):
    """A buffered output that takes every event as it is."""

    def write(self, events: Events) -> Refused:
        self.written += as_dicts(events)
        return {}


class Outputs(NamedTuple):
    """Where there is none for events or for failures, whoever runs the engine takes them from the outcomes."""

    events: Output | None = None
    errors: Output | None = None
    spare: Output | None = None
    """For the failures that `errors` refuses."""
    sender: str | None = None
    """For a run with no store that may be made again, and would then send the same batches."""
    max_failed: MaxFailed | None = None
    redacts: bool = False
    """Whether failures go to `errors` without their records."""
    route: str | None = None
    """Which of a feed's outputs this is, for its failures to say."""
    waiting: WaitingList | None = None

    @property
    def take_whole_files(self) -> bool:
        """If so, an engine that reads files needs a store."""
        return isinstance(self.events, LoadsFiles) or self.max_failed is not None or bool(self.route)
