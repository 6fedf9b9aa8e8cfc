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
    """An output takes events in transactions. `rollback` follows each call that raises `Unavailable`."""

    escaped = 0
    """The number of cells that were kept from running as formulas."""
    wants_digests = False
    """Whether the output needs a digest of each file that events are from."""
    takes_only_files = False
    """Whether the output is of no use for a stream."""

    def prepare(self, schema: Schema) -> None:  # noqa: B027
        """Connects if need be, and gets ready for events of this schema."""

    def locate(self, outcome: Outcome) -> None:  # noqa: B027
        """Learns where the events of the next write are from. The outcome itself may no longer hold them."""

    @abstractmethod
    def write(self, events: Events) -> Refused:
        """Adds the events to the open transaction, except those that it gives as refused. Nothing shows yet."""

    @abstractmethod
    def commit(self, batch: BatchId) -> Refused:
        """Makes the transaction durable. A broker may refuse events only now; their places count over all writes."""

    @abstractmethod
    def rollback(self) -> None:
        """Drops the open transaction, if there is one. It never fails."""

    def finish(self) -> None:  # noqa: B027
        """Is called once the input has ended well."""

    def close(self) -> None:  # noqa: B027
        pass


class RemembersBatches(Output):
    """An output that commits each batch's number with its events, so that no batch need be sent twice."""

    @abstractmethod
    def last_batch(self, sender: str) -> int:
        """Gives the number of the last batch that the output has taken from this sender, or 0."""

    def forget(self, sender: str) -> None:
        """Forgets a sender that has gone for good, and any others whose names start with its name."""


class LoadsFiles(RemembersBatches):
    """An output that takes a whole file in one transaction. It refuses events only as they are written."""

    wants_digests = True

    @abstractmethod
    def begin(self, load: Load) -> Verdict:
        """Opens the file's transaction. `rollback` follows unless the file is to be loaded."""

    @abstractmethod
    def unwrite(self) -> None:
        """Takes the last write back."""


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
    """An engine's outputs. With none for events or for failures, its caller takes those from the outcomes."""

    events: Output | None = None
    errors: Output | None = None
    spare: Output | None = None
    """The output for the failures that `errors` refuses."""
    sender: str | None = None
    """The name that outputs know a run with no store by, if it may be made again with the same batches."""
    max_failed: MaxFailed | None = None
    redacts: bool = False
    """Whether failures go to `errors` without their records."""
    route: str | None = None
    """The name of the route that these outputs serve, for its failures to give."""
    waiting: WaitingList | None = None

    @property
    def take_whole_files(self) -> bool:
        """Whether each file is committed as a whole, for which the engine needs a store."""
        return isinstance(self.events, LoadsFiles) or self.max_failed is not None or bool(self.route)
