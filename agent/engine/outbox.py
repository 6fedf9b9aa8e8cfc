"""A batch on its way to the outputs. The store has it before any output commits it, and until all of them have."""

import uuid
from collections.abc import Callable, Iterable, Sequence

from agent.engine.outputs import Outputs
from agent.engine.parcels import EventParcel, FailureParcel
from agent.engine.queue import OutputQueue, Refusals
from agent.engine.retry import for_a_while
from agent.engine.states import StepStates
from agent.engine.store import Parcels, Scoped, Store
from agent.engine.waiting import for_waiting_list, recalled, stamped
from agent.errors import AgentError, Unavailable
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.state.contract import Changes
from agent.schema import TEXT, FieldType, Schema
from agent.schema.cells import Refused, within
from agent.values.jsontext import Event

FAILURES = Schema(
    {("index",): FieldType("integer")} | {(name,): TEXT for name in ("step", "message", "input", "file")}
)
EVENTS, _ERRORS, _SPARE, _WAITING = "events", "errors", "spare", "waiting"
_SENT_BEFORE = "the table has this batch from a worker that was lost, so the row may be there already"
DRAINING, SECONDS_AT_A_TIME = "A large file is being written.", 1

Clock = Callable[[], float]


class Outbox:
    """The batches that the outputs lack. After `Unavailable`, a method that is called again goes on where it was.

    One batch is in hand at a time. Others are shelved: they are only in the store.
    With no store, a batch outlasts an outage, but not the process.
    """

    def __init__(self, pipeline: Pipeline, outputs: Outputs, store: Store | None, clock: Clock) -> None:
        self._pipeline, self._outputs, self._store, self._clock = pipeline, outputs, store, clock
        self._states = StepStates(pipeline, store.entries) if store else None
        self.lost_states = self._states.lost if self._states else []
        self._unsaved: dict[str, Changes | None] = {}
        self._number = store.number if store else 0
        """The number of the last batch that was committed."""
        self._in_hand, self._shelved = self._number + 1, store.waiting() if store else []
        self._may_have_sent = not store.is_new if store else outputs.sender is not None
        self._sent_before = 0  # batches that the output has from an earlier run of the same input
        self.is_lasting = bool(store and store.is_lasting)
        sender = store.id if store else outputs.sender or uuid.uuid4().hex
        self._queues = {
            name: OutputQueue(name, output, schema, sender)
            for name, output, schema in (
                (EVENTS, outputs.events, pipeline.schema),
                (_ERRORS, outputs.errors, FAILURES),
                (_SPARE, outputs.spare, FAILURES),
                (_WAITING, outputs.waiting, FAILURES),
            )
            if output
        }
        self.is_committed = bool(self._shelved)
        """Whether the batches that wait have been committed, and so must not be dropped."""
        if store:
            store.disown_uncommitted()

    def prepare(self) -> None:
        if self._states and self._states.is_of_version_1:
            self._note_states()  # at once, as no later version of the pipeline could read it
        if self._store and (self._unsaved or self._store.has_strays):
            self._save(self._number)
        if queue := self._queues.get(EVENTS):
            queue.prepare()
            if self._may_have_sent:
                self._compare_with(queue)
        self._may_have_sent = False

    def commit_unfinished(self, announce_writing: Callable[[], None]) -> list[Outcome]:
        """Fails the windows and buffers that an edit has cut short, in the transaction that deletes their state."""
        if not (self._states and self._states.fail_unfinished()):
            return []
        outcomes = list(Run(self._pipeline).pause())
        announce_writing()  # the run has ended that, and many windows may take longer than a batch
        try:
            for outcome in outcomes:
                self.add(outcome)
            self.commit({})
        except Unavailable:
            self.drop()  # or a request that gives up would leave the deletion to be committed alone
            raise
        return outcomes

    def _compare_with(self, queue: OutputQueue) -> None:
        """Holds the feed if its table is ahead of the store, as the table would drop new batches for repeats."""
        if (taken := queue.last_batch()) > self._number and self._store:
            self.rollback()
            raise Unavailable(
                f"The output has taken batch {taken} from this state, which knows only of {self._number}. "
                "So --state is an old backup or a copy, and records would come twice. "
                "Put the newest state back; or remove the state, to load everything again."
            )
        self._sent_before = taken

    @property
    def _writing_queue(self) -> OutputQueue | None:
        """The events' queue, if events are written as they come."""
        return self._queues.get(EVENTS)

    def write(self, outcome: Outcome) -> Refused:
        """Writes the events into the output's open transaction. `add` or `unwrite` must follow."""
        if not (queue := self._writing_queue):
            return {}
        self._pass_on(queue.write_rest(), queue)
        refused = queue.write(outcome.held, outcome)
        if self._number < self._sent_before:
            return {place: within(_SENT_BEFORE, why) for place, why in refused.items()}
        return refused

    def unwrite(self) -> None:
        self._queues[EVENTS].unwrite()

    def rollback(self) -> None:
        for queue in self._queues.values():
            queue.rollback()

    def add(self, outcome: Outcome) -> None:
        """Adds to the batch in hand an outcome that has just been given to `write`."""
        if outcome.origins and (queue := self._queues.get(EVENTS)):
            queue.add(parcel := EventParcel(outcome), is_written=queue is self._writing_queue)
            if self._store:
                parcel.compact()
        if outcome.failed and _ERRORS in self._queues:
            self._note_failed(outcome)

    def _note_failed(self, outcome: Outcome, steps_remember: bool = False) -> None:
        if not self._outputs.waiting:
            self.add_failures((outcome.without_values() if self._outputs.redacts else outcome).kept_errors)
            return
        entries, recalls = recalled(outcome, steps_remember)
        entries = self._stamped(entries)
        self.tell_waiting_list(for_waiting_list(outcome, entries, recalls))
        is_in_errors_already = any(each.records.are_replayed for each in outcome.excerpts)
        if entries and not is_in_errors_already:
            self._queues[_ERRORS].add(FailureParcel(entries))

    def add_failures(self, entries: list[Event]) -> None:
        if entries and (queue := self._queues.get(_ERRORS)):
            queue.add(FailureParcel(self._stamped(entries)))

    def tell_waiting_list(self, entries: Sequence[Event]) -> None:
        if entries and (queue := self._queues.get(_WAITING)):
            queue.add(FailureParcel(list(entries)))

    def _stamped(self, entries: list[Event]) -> list[Event]:
        if self._outputs.route:
            entries = [entry | {"output": self._outputs.route} for entry in entries]
        return stamped(entries, self._clock(), self._pipeline.version) if self.is_lasting else entries

    def commit(self, position: Scoped) -> None:
        """Commits the position, the steps' changes, the failures and the events, in one transaction."""
        if self._store and (queue := self._queues.get(EVENTS)) and (queue.parcels or self._shelved):
            self._compare_with(queue)
        self._note(position)
        self._note_states()
        self._save(self._in_hand)
        self._number, self.is_committed = self._in_hand, True

    def drain(self) -> None:
        if not self.is_committed:
            return
        self._drain_batch()
        for number in for_a_while(self._shelved[:], SECONDS_AT_A_TIME, DRAINING):
            self._take_up(number)
            self._shelved.remove(number)
            self._drain_batch()
        self._in_hand, self.is_committed = self._number + 1, False

    def _drain_batch(self) -> None:
        """Has each output commit the batch in hand. Events go first, as those that are refused become failures."""
        for queue in self._queues.values():
            if queue.parcels and not queue.has_taken(self._in_hand):
                self._pass_on(queue.write_rest(), queue)
                self._save_parcels()  # or a kill after the output's commit would lose what it refused
                self._pass_on(queue.commit(self._in_hand), queue)
            if queue.parcels:
                queue.clear()
                self._save_parcels(is_synced=False)
            elif queue.name == EVENTS and not queue.is_in_a_load:
                queue.rollback()  # a table that has refused every event would stay locked
        self._save_parcels(is_synced=False)

    def _take_up(self, number: int, queues: Iterable[OutputQueue] | None = None) -> None:
        assert self._store
        self._in_hand = number
        for queue in self._queues.values() if queues is None else queues:
            kind = EventParcel if queue.name == EVENTS else FailureParcel
            parcels = self._store.parcels(number, queue.name)
            queue.take_up([kind.unpack(each) for each in parcels], is_in_doubt=self.is_lasting)

    def _pass_on(self, refusals: Refusals, queue: OutputQueue) -> None:
        for parcel, refused in refusals:
            queue.is_stored = False
            if isinstance(parcel, EventParcel):
                self._refuse(parcel, refused)
            elif isinstance(parcel, FailureParcel):
                self._spare_for(queue).add(FailureParcel(parcel.refuse(refused)))

    def _refuse(self, parcel: EventParcel, refused: Refused) -> None:
        self._pipeline.forget(parcel.outcome.records_of(refused))
        self._note_failed(parcel.refuse(refused), parcel.is_from_the_store and self._pipeline.drops_repeats)

    def _spare_for(self, queue: OutputQueue) -> OutputQueue:
        if queue.name == _SPARE or _SPARE not in self._queues:
            raise AgentError("The place for errors refuses a failed record. Name a .jsonl file instead.")
        return self._queues[_SPARE]

    def _note(self, changes: Scoped) -> None:
        for scope, changed in changes.items():
            self._unsaved[scope] = None if changed is None else (self._unsaved.get(scope) or {}) | changed

    def _note_states(self) -> None:
        if self._states:
            self._note(self._states.changes())

    def _save_parcels(self, is_synced: bool = True) -> None:
        """Stores the parcels of the batch in hand, if any have come, been delivered or been refused since."""
        if not all(queue.is_stored for queue in self._queues.values()):
            if self.is_committed and self._pipeline.drops_repeats:  # it has forgotten what was refused
                self._note_states()
            self._save(self._number, is_synced and self.is_committed)

    def _save(self, number: int, is_synced: bool = True, others: Parcels | None = None) -> None:
        if not self._store:
            return
        stale = [queue for queue in self._queues.values() if not queue.is_stored]
        parcels = {
            (self._in_hand, queue.name): [parcel.pack() for parcel in queue.parcels] for queue in stale
        }
        try:
            self._store.commit(self._unsaved, parcels | dict(others or {}), number, is_synced)
        except Unavailable:
            self.rollback()  # so that no table stays locked meanwhile
            raise
        self._unsaved = {}
        for queue in stale:
            queue.is_stored = True

    def drop(self) -> None:
        """Forgets all that has not been committed, and takes the steps back to the stored state."""
        self.rollback()
        for queue in self._queues.values():
            queue.clear()
        self._in_hand, self._shelved, self._unsaved = self._number + 1, [], {}
        if self._store:
            self._store.disown_uncommitted()
            self._states = StepStates(self._pipeline, self._store.entries)

    def finish(self) -> None:
        for queue in self._queues.values():
            queue.output.finish()

    def close(self) -> None:
        self.rollback()
        for queue in () if self.is_lasting or self._outputs.sender else self._queues.values():
            queue.forget_sender()
