"""A batch on its way to the outputs. The store has it before any output commits it, and until all of them have."""

import uuid
from collections.abc import Callable
from datetime import UTC, datetime

from agent.engine.outputs import Outputs
from agent.engine.parcels import Emitted, Failures
from agent.engine.queue import OutputQueue, Refusals
from agent.engine.states import StepStates
from agent.engine.store import Scoped, Store
from agent.errors import AgentError, Unavailable
from agent.pipeline import Outcome, Pipeline
from agent.pipeline.state.contract import Changes
from agent.schema import TEXT, FieldType, Schema
from agent.schema.cells import Refused, within
from agent.values.columns import Events
from agent.values.jsontext import Event

FAILURES = Schema(
    {("index",): FieldType("integer"), ("step",): TEXT, ("message",): TEXT, ("input",): TEXT, ("file",): TEXT}
)
_EVENTS, _ERRORS, _SPARE = "events", "errors", "spare"
_SENT_BEFORE = "the table has this batch from a worker that was lost, so the row may be there already"

Clock = Callable[[], float]


class Outbox:
    """Each method may be called again after `Unavailable`, and goes on where it was.

    With no store, a batch outlasts an outage, but not the process.
    """

    def __init__(self, pipeline: Pipeline, outputs: Outputs, store: Store | None, clock: Clock) -> None:
        self._pipeline, self._store, self._clock = pipeline, store, clock
        self._states = StepStates(pipeline, store.entries) if store else None
        self.lost_states = self._states.lost if self._states else []
        self._unsaved: dict[str, Changes | None] = {}
        self._number = store.number if store else 0
        self._may_have_sent = not store.is_new if store else outputs.sender is not None
        self._sent_before = 0  # batches that the output has from an earlier run of the same input
        sender = store.id if store else outputs.sender or uuid.uuid4().hex
        self._signs_off = not (store or outputs.sender)
        waiting = store.parcels() if store else {}
        self._queues = {
            name: OutputQueue(name, output, schema, sender, list(map(kind.unpack, waiting.get(name, ()))))
            for name, output, schema, kind in (
                (_EVENTS, outputs.events, pipeline.schema, Emitted),
                (_ERRORS, outputs.errors, FAILURES, Failures),
                (_SPARE, outputs.spare, FAILURES, Failures),
            )
            if output
        }
        self.is_committed = bool(waiting)
        """Whether what waits has its number, and so must not be dropped."""

    def prepare(self) -> None:
        if self._states and self._states.is_of_version_1:
            self._note_states()  # at once, as no later version of the pipeline could read it
        if self._store and self._unsaved:
            self._save(self._number)
        if queue := self._queues.get(_EVENTS):
            queue.prepare()
            if self._may_have_sent:
                self._compare_with(queue)
        self._may_have_sent = False

    def _compare_with(self, queue: OutputQueue) -> None:
        """A table drops a batch whose number it has had, which is right only if it is the same batch."""
        if (taken := queue.last_batch()) > self._number and self._store:
            self.rollback()
            raise Unavailable(
                f"The output has taken batch {taken} from this state, which knows only of {self._number}. "
                "So --state is an old backup or a copy, and records would come twice. "
                "Put the newest state back; or remove the state, to load everything again."
            )
        self._sent_before = taken

    def write(self, events: Events) -> Refused:
        """Into the output's open transaction. `add` or `rollback` must follow."""
        if not (queue := self._queues.get(_EVENTS)):
            return {}
        self._pass_on(queue.write_rest(), queue)
        refused = queue.write(events)
        if self._number < self._sent_before:
            return {place: within(_SENT_BEFORE, why) for place, why in refused.items()}
        return refused

    def rollback(self) -> None:
        for queue in self._queues.values():
            queue.rollback()

    def add(self, outcome: Outcome) -> None:
        """One whose events have just been written."""
        if outcome.origins and (queue := self._queues.get(_EVENTS)):
            queue.add(parcel := Emitted(outcome), is_written=True)
            if self._store:
                parcel.compact()
        if outcome.failed and _ERRORS in self._queues:
            self.add_failures(outcome.kept_errors)

    def add_failures(self, entries: list[Event]) -> None:
        if entries and (queue := self._queues.get(_ERRORS)):
            queue.add(Failures(self._stamped(entries) if self._store else entries))

    def _stamped(self, entries: list[Event]) -> list[Event]:
        now = datetime.fromtimestamp(self._clock(), UTC).isoformat(timespec="milliseconds")
        stamp = {"time": now, "version": self._pipeline.version}
        return [entry | {"id": uuid.uuid4().hex} | stamp for entry in entries]

    def commit(self, position: Scoped) -> None:
        """The position, the steps' changes, the failures and the events, in one transaction of the store."""
        if self._store and (queue := self._queues.get(_EVENTS)) and queue.parcels:
            self._compare_with(queue)
        self._note(position)
        self._note_states()
        self._save(self._number + 1)
        self._number, self.is_committed = self._number + 1, True

    def drain(self) -> None:
        """Events first, as what their output refuses joins the failures."""
        if not self.is_committed:
            return
        for queue in self._queues.values():
            if queue.parcels and not queue.has_taken(self._number):
                self._pass_on(queue.write_rest(), queue)
                self._save_parcels()  # or a kill after the output's commit would lose what it refused
                self._pass_on(queue.commit(self._number), queue)
            if queue.parcels:
                queue.clear()
                self._save_parcels(is_synced=False)
        self._save_parcels(is_synced=False)
        self.is_committed = False

    def _pass_on(self, refusals: Refusals, queue: OutputQueue) -> None:
        for parcel, refused in refusals:
            queue.is_stored = False
            if isinstance(parcel, Emitted):
                self._pipeline.forget(parcel.outcome.records_of(refused))
                self.add_failures(parcel.refuse(refused))
            else:
                self._spare_for(queue).add(Failures(parcel.refuse(refused)))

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
        """Of the batch that is committed, if any have been delivered or refused since."""
        if not all(queue.is_stored for queue in self._queues.values()):
            if self._pipeline.drops_repeats:  # it has forgotten what was refused
                self._note_states()
            self._save(self._number, is_synced)

    def _save(self, number: int, is_synced: bool = True) -> None:
        if not self._store:
            return
        stale = [queue for queue in self._queues.values() if not queue.is_stored]
        parcels = {queue.name: [parcel.pack() for parcel in queue.parcels] for queue in stale}
        try:
            self._store.commit(self._unsaved, parcels, number, is_synced)
        except Unavailable:
            self.rollback()  # so that no table stays locked meanwhile
            raise
        self._unsaved = {}
        for queue in stale:
            queue.is_stored = True

    def drop(self) -> None:
        """Forget a batch that has not been committed, and take the steps back to the stored state."""
        self.rollback()
        for queue in self._queues.values():
            queue.clear()
        if self._store:
            self._states, self._unsaved = StepStates(self._pipeline, self._store.entries), {}

    def finish(self) -> None:
        for queue in self._queues.values():
            queue.output.finish()

    def close(self) -> None:
        self.rollback()
        for queue in self._queues.values() if self._signs_off else ():
            queue.sign_off()
