"""An outbox that can commit all the batches of a file at once."""

from contextlib import suppress

import msgspec

from agent.engine.loads import Load, SourceFile, verdict_without_ledger
from agent.engine.outbox import DRAINING, EVENTS, SECONDS_AT_A_TIME, Clock, Outbox
from agent.engine.outputs import LoadsFiles, Outputs
from agent.engine.parcels import EventParcel
from agent.engine.queue import OutputQueue
from agent.engine.retry import for_a_while
from agent.engine.store import Scoped, Store
from agent.errors import Unavailable
from agent.pipeline import Pipeline
from agent.schema.cells import Refused

_LOAD = "load"  # the scope, and its one key, for a file that is committed and that its table has yet to take


class WholeFileOutbox(Outbox):
    """Until a file ends, its batches are shelved, so memory stays constant.

    A table takes them as they come, in one transaction. If that is lost, they are written again from the store.
    Any other output gets them one by one, after the commit.
    """

    def __init__(self, pipeline: Pipeline, outputs: Outputs, store: Store | None, clock: Clock) -> None:
        super().__init__(pipeline, outputs, store, clock)
        self._table = self._queues[EVENTS] if isinstance(outputs.events, LoadsFiles) else None
        self._in_table = 0  # of the shelved batches, those in its open transaction
        stored = store.entries(_LOAD).get(_LOAD) if store else None
        self._load = Load(msgspec.json.decode(stored, type=SourceFile)) if stored else None
        self._table_lacks_it = self._load is not None
        self.is_committed |= self._table_lacks_it

    def begin(self, load: Load) -> None:
        """Gives the load its verdict."""
        load.verdict = self._table.begin(load) if self._table else verdict_without_ledger(load.file)
        load.is_whole = self._outputs.take_whole_files
        if not load.is_wanted:
            self.rollback()
        elif load.is_whole:
            self._load, self._in_table = load, 0

    @property
    def _writing_queue(self) -> OutputQueue | None:
        queue = super()._writing_queue
        return queue if queue and (queue.is_in_a_load or not self._load) else None

    def shelve(self) -> None:
        """Moves the batch in hand to the store, as its file has not ended."""
        if any(queue.parcels for queue in self._queues.values()):
            self._put_down()
            self._shelved.append(self._in_hand)
            self._in_hand, self._in_table = self._in_hand + 1, self._in_table + 1

    def _put_down(self) -> None:
        self._save_parcels()
        for queue in self._queues.values():
            queue.take_up([])

    def catch_up(self) -> None:
        """Writes all the file's batches into the table's transaction. If that begins anew, the verdict may change."""
        table, load = self._table, self._load
        if not (table and load):
            return
        self._put_down()
        if not table.is_in_a_load:
            self._begin_again(table, load)
        lacking = self._shelved[self._in_table :] if load.is_wanted else []
        for number in for_a_while(lacking, SECONDS_AT_A_TIME, DRAINING):
            self._take_up(number)
            self._pass_on(table.write_rest(), table)
            self._put_down()
            self._in_table += 1
        self._in_hand = max([self._number, *self._shelved]) + 1

    def _begin_again(self, table: OutputQueue, load: Load) -> None:
        known_records, self._in_table = load.file.known_records, 0
        load.verdict = table.begin(load)
        if load.is_wanted and load.file.known_records != known_records:
            load.hold("another run has loaded some of it meanwhile")
        load.file.known_records = known_records
        if not load.is_wanted:
            self.rollback()

    def commit(self, position: Scoped) -> None:
        if self._load and self._table:
            position = {**position, _LOAD: {_LOAD: msgspec.json.encode(self._load.file).decode()}}
        super().commit(position)
        self._table_lacks_it = bool(self._load and self._table)

    def drain(self) -> None:
        if self._table_lacks_it:
            self._give_to_the_table()
        if self.is_committed:
            super().drain()
            self._load = None

    def _give_to_the_table(self) -> None:
        table, load = self._table, self._load
        if table and load and table.last_batch() < self._number:
            self.catch_up()
            if not self.is_lasting:
                self._drain_failures()
            if load.verdict.fate == "held":
                raise Unavailable(
                    f"{load.file.shown} has been read, but cannot be loaded: {load.verdict.why}."
                )
            if load.is_wanted:
                list(table.commit(self._number))
        self._put_down()
        self._note({_LOAD: None})
        self._save(self._number, False, {(number, EVENTS): [] for number in self._shelved if table})
        self._table_lacks_it = False

    def _drain_failures(self) -> None:
        """Delivers a file's failures before its table commits. With no --state, a kill in between would lose them.

        It is only tried, as they may be for a table that this very load has locked.
        """
        queues = [queue for queue in self._queues.values() if queue is not self._table]
        with suppress(Unavailable):
            for number in self._shelved:
                self._take_up(number, queues)
                self._drain_batch()
        self._put_down()

    def _refuse(self, parcel: EventParcel, refused: Refused) -> None:
        """A file's outcomes are counted as they come, so the count is mended."""
        if self._load:
            self._load.count(parcel.outcome, -1)
        super()._refuse(parcel, refused)
        if self._load:
            self._load.count(parcel.outcome)

    def drop(self) -> None:
        super().drop()
        self._load = None
