"""What one output has yet to take, and how far its open transaction has got."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agent.engine.loads import Load, Verdict
from agent.engine.outputs import BatchId, LoadsFiles, Output, RemembersBatches
from agent.engine.parcels import EventParcel, Parcel
from agent.errors import Unavailable
from agent.pipeline import Outcome
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.values.columns import Events

Refusals = Iterator[tuple[Parcel, Refused]]


class OutputQueue:
    def __init__(self, name: str, output: Output, schema: Schema, sender: str) -> None:
        self.name, self.output = name, output
        self.parcels: list[Parcel] = []
        """The parcels of the batch in hand."""
        self.is_stored = True
        """Whether the store has the parcels as they are now."""
        self.is_in_a_load = False
        """Whether the open transaction is a whole file's."""
        self._schema, self._sender = schema, f"{sender}/{name}"
        self._written = 0  # parcels in the open transaction
        self._is_prepared = self._has_committed = False
        self._is_in_doubt = False  # the output may have committed the parcels, unseen by us

    @contextmanager
    def _using(self) -> Iterator[Output]:
        try:
            if not self._is_prepared:
                self.output.prepare(self._schema)
                self._is_prepared = True
            yield self.output
        except Unavailable:
            self._is_prepared = False
            self.rollback()
            raise

    def prepare(self) -> None:
        if not self._is_prepared:
            with self._using():
                pass

    def last_batch(self) -> int:
        """Gives the number of the last batch that the output has taken; 0 if it cannot know."""
        with self._using() as output:
            return output.last_batch(self._sender) if isinstance(output, RemembersBatches) else 0

    def has_taken(self, number: int) -> bool:
        return self._is_in_doubt and self.last_batch() >= number

    def begin(self, load: Load) -> Verdict:
        with self._using() as output:
            assert isinstance(output, LoadsFiles)
            verdict, self.is_in_a_load = output.begin(load), True
        return verdict

    def write(self, events: Events, outcome: Outcome | None) -> Refused:
        """Writes the events of a parcel that is yet to be added. All earlier parcels must have been written."""
        with self._using() as output:
            if outcome:
                output.locate(outcome)
            return output.write(events) if events else {}

    def unwrite(self) -> None:
        """Takes back the last write. Outside a file's load, the whole transaction goes with it."""
        if not self.is_in_a_load:
            self.rollback()
            return
        with suppress(Unavailable), self._using() as output:
            assert isinstance(output, LoadsFiles)
            output.unwrite()

    def take_up(self, parcels: list[Parcel], is_in_doubt: bool = False) -> None:
        """Takes in hand the parcels of a stored batch. If in doubt, an earlier process may have sent them."""
        self.parcels, self._written, self._is_in_doubt, self.is_stored = parcels, 0, is_in_doubt, True

    def add(self, parcel: Parcel, is_written: bool = False) -> None:
        self.parcels.append(parcel)
        self._written += is_written
        self.is_stored = False

    def write_rest(self) -> Refusals:
        """Writes the parcels that the open transaction lacks: all of them, if it was lost."""
        for parcel in self.parcels[self._written :]:
            refused = self.write(parcel.events, parcel.outcome if isinstance(parcel, EventParcel) else None)
            self._written += 1
            if refused:
                yield parcel, refused

    def commit(self, number: int) -> Refusals:
        self._is_in_doubt = self._has_committed = True
        with self._using() as output:
            refused = output.commit(BatchId(self._sender, number))
        start, self.is_in_a_load = 0, False
        for parcel in self.parcels if refused else ():
            places = range(start, start := start + len(parcel))
            if own := {place - places.start: why for place, why in refused.items() if place in places}:
                yield parcel, own

    def rollback(self) -> None:
        self._written, self.is_in_a_load = 0, False
        self.output.rollback()

    def clear(self) -> None:
        self.parcels, self._written, self._is_in_doubt, self.is_stored = [], 0, False, False

    def forget_sender(self) -> None:
        """Tells the output that no batch of this sender will come again."""
        if self._has_committed and isinstance(self.output, RemembersBatches):
            with suppress(Unavailable):
                self.output.forget(self._sender)
