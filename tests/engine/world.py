"""An engine among fakes: a broker, outputs, a disk and a clock, each of which may fail at any point."""

import json
import random
from contextlib import suppress

from agent.connectors.contract import POSITION, Messages, Receiver
from agent.engine import Engine
from agent.engine.outputs import Outputs, RemembersBatches
from agent.engine.retry import Retry
from agent.engine.states import stored_steps
from agent.engine.store import Database, Store
from agent.errors import Misfit, Unavailable
from agent.pipeline import Pipeline
from agent.pipeline.state.whole import from_entries
from agent.runtime.feeds.arrivals import MessageInput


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


class Table(RemembersBatches):
    """It takes a batch twice if it is sent twice. A commit may work although its answer is lost."""

    def __init__(self, fate, refuses):
        self.rows, self.refuses, self._fate = [], refuses, fate
        self._open, self._batches = [], {}

    def prepare(self, schema):
        self._fate.point()

    def write(self, events):
        self._fate.point()
        self._open += [event for event in events if not self.refuses(event)]
        self._fate.point()
        return {place: Misfit("no") for place, event in enumerate(events) if self.refuses(event)}

    def commit(self, batch):
        self._fate.point()
        self.rows, self._open = self.rows + json.loads(json.dumps(self._open)), []
        self._batches[batch.sender] = batch.number
        self._fate.point()
        return {}

    def rollback(self):
        self._open = []

    def last_batch(self, sender):
        self._fate.point()
        return self._batches.get(sender, 0)


class Disk(Store):
    def __init__(self, database, fate):
        super().__init__(database, "feed f")
        self._fate = fate

    def commit(self, *arguments, **more):
        self._fate.point()
        super().commit(*arguments, **more)
        self._fate.quiet_point()


class Unhurried(Retry):
    def wait(self, seconds):
        return False


class World:
    def __init__(self, records, environment, fate=None, largest=1):
        self.fate, self._environment = fate or Fate(), environment
        self.broker = Broker([json.dumps(record).encode() for record in records], self.fate, largest)
        self.table = Table(self.fate, lambda event: event.get("refused"))
        self.errors = Table(self.fate, lambda failure: failure["index"] % 5 == 0)
        self.spare = Table(self.fate, lambda failure: False)
        self.database, self.lost_states = Database(None), []

    def engine(self, steps):
        """As after a kill: only the store, the broker and the outputs have anything of the last."""
        self.broker.reconnect()
        outputs = Outputs(self.table, self.errors, self.spare)
        for output in (self.table, self.errors, self.spare):
            output.rollback()
        pipeline, store = Pipeline(steps, self._environment), Disk(self.database, self.fate)
        source = MessageInput(self.broker, "topic", None, pipeline, store.entries(POSITION))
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
        waiting = Store(self.database, "feed f").parcels()
        return self.table.rows, self.failures, self.state, waiting

    def __del__(self):
        self.database.close()
