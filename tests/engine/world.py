"""An engine among fakes: a broker, outputs, a disk and a clock, each of which may fail at any point."""

import json
import random
from contextlib import contextmanager, suppress

from agent.connectors.contract import POSITION, Messages, Receiver
from agent.engine import Engine
from agent.engine.outputs import Buffered, Outputs, RemembersBatches
from agent.engine.retry import Retry
from agent.engine.states import stored_steps
from agent.engine.store import Database, Store
from agent.errors import Misfit, Unavailable
from agent.pipeline import Pipeline
from agent.pipeline.state.whole import from_entries
from agent.runtime.feeds.arrivals import MessageInput
from agent.runtime.feeds.reading import ArrivalReader


class Crash(BaseException):
    """As a kill: no handler of errors sees it."""


class Fate:
    """Decides what happens at each point where a fake is about to act, or just has."""

    def __init__(self, seed=0, crashes=0.0, outages=0.0, only_at=None, mishap=Crash):
        self.chance, self.points, self.mishaps = random.Random(seed), 0, 0
        self._crashes, self._outages, self._only_at, self._mishap = crashes, outages, only_at, mishap
        self._down_for = 0

    def point(self):
        self.points += 1
        if self.points == self._only_at and self._mishap is Unavailable:
            self._down_for = 3
        elif self.chance.random() < self._outages:
            self._down_for = self.chance.randint(1, 4)
        if self._down_for:
            self._down_for, self.mishaps = self._down_for - 1, self.mishaps + 1
            raise Unavailable("down")
        if self.points == self._only_at or self.chance.random() < self._crashes:
            self.mishaps += 1
            raise Crash

    def quiet_point(self):
        """Where there is nobody to tell of an outage."""
        with suppress(Unavailable):
            self.point()
            return True
        return False


class UnsteadyState(Database):
    def __init__(self, fate):
        super().__init__(None)
        self.fate = fate

    @contextmanager
    def transaction(self, is_synced=True):
        if is_outermost := not self._connection.in_transaction:
            self.fate.point()
        with super().transaction(is_synced) as connection:
            yield connection
        if is_outermost:
            self.fate.quiet_point()


class Broker(Receiver):
    """It starts again from what was acknowledged, cut another way. Acknowledgements may get lost."""

    def __init__(self, payloads, fate, largest):
        self.payloads, self._fate, self._largest = payloads, fate, largest
        self.end = len(payloads)
        self.acknowledged = self.next = self._received = 0

    def reconnect(self):
        self.next = self._received = self.acknowledged

    def receive(self):
        self._fate.point()
        self._received = min(self.end, self.next + self._fate.chance.randint(1, self._largest))
        offsets = range(self.next, self._received)
        return Messages([self.payloads[at] for at in offsets], [("s", at) for at in offsets], {"s": "e"})

    def acknowledge(self):
        self.next = self._received
        if self._fate.quiet_point():
            self.acknowledged = self.next

    @property
    def backlog(self):
        return self.end - self.next


class InBatches(ArrivalReader):
    """A delivery has several batches, as a large request has."""

    def __init__(self, size):
        super().__init__(None)
        self._size = size

    def messages(self, messages, pipeline):
        places, read, size = range(len(messages.payloads)), super().messages, self._size
        parts = [read(messages.only(places[start : start + size]), pipeline) for start in places[::size]]
        return parts[0]._replace(batches=[batch for part in parts for batch in part.batches])


class Table(RemembersBatches):
    """It takes a batch twice if it is sent twice. A commit may work although its answer is lost."""

    def __init__(self, fate, refuses):
        self.rows, self.refuses, self._fate = [], refuses, fate
        self.open, self._batches, self._is_connected = [], {}, False

    def _point(self):
        """An outage ends the connection."""
        assert self._is_connected
        self._is_connected = False
        self._fate.point()
        self._is_connected = True

    def prepare(self, schema):
        self._is_connected = True
        self._point()

    def write(self, events):
        self._point()
        self.open += [event for event in events if not self.refuses(event)]
        self._point()
        return {place: Misfit("no") for place, event in enumerate(events) if self.refuses(event)}

    def commit(self, batch):
        self._point()
        self.rows, self.open = self.rows + json.loads(json.dumps(self.open)), []
        self._batches[batch.sender] = batch.number
        self._point()
        return {}

    def rollback(self):
        self.open = []

    def last_batch(self, sender):
        self._point()
        return self._batches.get(sender, 0)


class Topic(Buffered):
    """It says what it refuses only at the commit, as a broker does."""

    def __init__(self):
        super().__init__()
        self.rows = []

    def write(self, events):
        self.written += events
        return {}

    def send(self, written, batch):
        self.rows += [event for event in written if not event["refused"]]
        return {place: Misfit("no") for place, event in enumerate(written) if event["refused"]}


class Disk(Store):
    def __init__(self, database, fate):
        super().__init__(database, "feed f")
        self._fate, self.entries_written = fate, 0

    def commit(self, changes, *arguments):
        self._fate.point()
        super().commit(changes, *arguments)
        self.entries_written += sum(len(each or ()) for each in changes.values())
        self._fate.quiet_point()


class Unhurried(Retry):
    def wait(self, seconds):
        return False


class World:
    def __init__(self, records, environment, fate=None, largest=1, batch=4):
        self.fate, self._environment, self._batch = fate or Fate(), environment, batch
        self.broker = Broker([json.dumps(record).encode() for record in records], self.fate, largest)
        self.table = Table(self.fate, lambda event: event.get("refused"))
        self.errors = Table(self.fate, lambda failure: failure["index"] % 5 == 0)
        self.spare = Table(self.fate, lambda failure: False)
        self.database, self.lost_states, self.disk = Database(None), [], None

    def engine(self, steps):
        """As after a kill: only the store, the broker and the outputs have anything of the last."""
        self.broker.reconnect()
        outputs = Outputs(self.table, self.errors, self.spare)
        for output in (self.table, self.errors, self.spare):
            output.rollback()
        pipeline = Pipeline(steps, self._environment)
        store = self.disk = Disk(self.database, self.fate)
        source = MessageInput(self.broker, "topic", None, pipeline, store.entries(POSITION))
        source._reader = InBatches(self._batch)
        engine = Engine(pipeline, source, outputs, store, clock=lambda: 86_400.0)
        self.lost_states += engine.lost_states
        return engine

    def run(self, *versions, until=None):
        """Up to that record. Each new engine gets any of these versions of the pipeline."""
        self.broker.end, retry = until or len(self.broker.payloads), Unhurried()
        while True:
            with suppress(Crash):
                engine = self.engine(self.fate.chance.choice(versions))
                while self.broker.backlog:
                    retry(engine.step)
                retry(engine.step)
                return self

    @property
    def failures(self):
        kept = sorted(self.errors.rows + self.spare.rows, key=lambda failure: failure["index"])
        return [{key: each[key] for key in each.keys() - {"id", "version"}} for each in kept]

    @property
    def state(self):
        store = Store(self.database, "feed f")
        steps = {step.label: store.entries(scope) for scope, step in stored_steps(store.entries).items()}
        return {label: each if label == "dedupe" else from_entries(each) for label, each in steps.items()}

    @property
    def result(self):
        waiting = Store(self.database, "feed f").waiting()
        return self.table.rows, self.failures, self.state, waiting

    def __del__(self):
        self.database.close()
