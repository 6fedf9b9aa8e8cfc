"""Running one delivery through a pipeline, and making the result durable. It runs in the command, or in a worker."""

from collections.abc import Callable, Generator
from pathlib import Path

import msgspec
from msgspec import Struct

from agent.connectors.contract import Delivery, Messages, Onward, Output, Posted, Progress, Unavailable
from agent.connectors.files.positions import Position
from agent.connectors.files.rotation import UNREADABLE
from agent.drift.watch import Sampler
from agent.formats.reader import numbered
from agent.pipeline import Pipeline, Run
from agent.pipeline.tally import Tally
from agent.runtime.destination import Destination
from agent.runtime.feeds.folders import FolderReader
from agent.runtime.feeds.following import Follower
from agent.runtime.feeds.reading import DeliveryReader, Reading
from agent.runtime.inputs import Leftovers
from agent.runtime.running import Running
from agent.runtime.workers.messages import WRITING, Carried, Ran


class Task(Struct):
    delivery: Delivery
    body: bytes
    running: Running
    state: bytes | None


class Carrier:
    def __init__(
        self, name: str, field: str | None, output: Output, keep: Callable[[Leftovers], None]
    ) -> None:
        self._name, self._reader, self._destination = name, DeliveryReader(field), Destination(output, keep)
        self.tally = Tally()
        self._unfinished: tuple[Task, Generator[Unavailable, None, Carried]] | None = None
        self._files: Follower | FolderReader | None = None
        self._files_are_at: tuple[Pipeline, bytes] | None = None

    def carry(self, task: Task, first_wanted: int | None = None) -> Carried:
        """After `Unavailable`, the same task goes on where it was: no step runs twice, and nothing is written twice."""
        if self._unfinished and self._unfinished[0] != task:
            self._unfinished[1].close()
            self._unfinished = None
        (_, work), self._unfinished = self._unfinished or (task, self._work(task, first_wanted)), None
        try:
            hindrance = next(work)
        except StopIteration as done:
            carried: Carried = done.value
            return carried
        self._unfinished = task, work
        raise hindrance

    def _work(self, task: Task, first_wanted: int | None) -> Generator[Unavailable, None, Carried]:
        pipeline, output = task.running.pipeline, self._destination.output
        announce, escaped, set_aside = pipeline.environment.registry.announce, output.escaped, 0
        if not (isinstance(task.delivery, Messages) and task.delivery.is_given_up):
            announce(WRITING)
            output.prepare(pipeline.schema)
        announce("")
        with task.running.going_on_from(task.state):
            source, batches, file = self._read(task)
            run, sampler = Run(pipeline, source, name=file), Sampler.of(pipeline, source, first_wanted)
            for outcome in run.over(sampler.picking(batches) if sampler else batches):
                while True:
                    announce(WRITING)
                    try:
                        self._destination.deliver(outcome, file or self._name)
                        break
                    except Unavailable as hindrance:
                        yield hindrance
                announce("")
                set_aside += len(outcome.set_aside)
                if sampler:
                    sampler.note_failures(outcome)
        self.tally.add(run.tally)
        ran = Ran.of(run, sampler, task.running.state_unless(task.state))
        return Carried(ran, self._progress(task), set_aside, output.escaped - escaped, self.tally.warnings)

    def _read(self, task: Task) -> Reading:
        pipeline = task.running.pipeline
        match task.delivery:
            case Posted():
                return self._reader.posted(task.delivery, task.body, pipeline)
            case Onward(position):
                return self._read_on(position, pipeline)
            case Messages():
                source, batches, _ = self._reader.messages(task.delivery, pipeline)
                return Reading(source, numbered(batches, self.tally.counts["received"]))

    def _read_on(self, position: bytes, pipeline: Pipeline) -> Reading:
        """A reader that has got ahead of what was acknowledged starts again from there."""
        is_there, self._files_are_at = self._files_are_at == (pipeline, position), None
        try:
            if not (self._files and is_there):
                self._start_files_at(msgspec.json.decode(position, type=Position), pipeline)
            assert self._files
            return self._files.turn()
        except UNREADABLE as error:
            raise Unavailable(f"{self._name} cannot be read: {error}.") from None

    def _start_files_at(self, position: Position, pipeline: Pipeline) -> None:
        if self._files:
            self._files.close()
        self._files = (FolderReader if Path(position.path).is_dir() else Follower)(position, pipeline)

    def _progress(self, task: Task) -> Progress | None:
        if not (isinstance(task.delivery, Onward) and self._files):
            return None
        position = msgspec.json.encode(self._files.position)
        self._files_are_at = task.running.pipeline, position
        return Progress(position, self._files.bytes_left)
