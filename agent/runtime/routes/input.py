"""A route's queue, as the input of its engine."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, takewhile
from pathlib import Path
from typing import NamedTuple

import msgspec

from agent.connectors.contract import MOST_BYTES
from agent.engine.inputs import NOTHING, Delivery, Ended, Idle, Input, InputFile, Turn, turns_of
from agent.engine.loads import FileReport, Load, SourceFile
from agent.engine.states import Read
from agent.errors import Misfit, Unavailable
from agent.formats import JSON_EVENTS, Records
from agent.formats.reader import numbered
from agent.pipeline import Pipeline
from agent.pipeline.running.outcome import Routed
from agent.runtime.reading.sourcefiles import Reread
from agent.runtime.routes.parcels import RoutedParcel
from agent.runtime.routes.queues import QueuedBatch, Queues
from agent.runtime.routes.revisions import OUT_OF_REACH, PipelineFacts
from agent.values.addresses import is_url

_POSITION, _TAKEN = "route", "taken"  # the batches that were last committed, and may still be in the queue
_MOST_MERGED = 500  # small batches, in one delivery
_HAS_GONE = (
    "the file was held back for this output, and has gone. If it was only moved, load it with agent enrich"
)
_IDLE_SECONDS = 5.0


class _Held(NamedTuple):
    numbers: list[int]
    report: FileReport


class RouteInput(Input):
    """A file that the route's output holds back stays in the queue, until the file is replaced or moved away."""

    def __init__(self, queues: Queues, route: str, read: Read, front: Pipeline, own: Pipeline) -> None:
        """`front` is the feed's own pipeline, and `own` the route's."""
        self._queues, self._route, self._front, self._own = queues, route, front, own
        self._done: list[int] = json.loads(read(_POSITION).get(_TAKEN, "[]"))
        """The batches to delete from the queue, once the engine asks for more."""
        self._passed, self._facts = 0, PipelineFacts.of(front)
        self._held: dict[str, _Held] = {}
        self._turns: Iterator[Turn] = iter(())
        self.end: Ended | None = None
        """Is set once nothing more will be queued."""

    @property
    def held(self) -> list[FileReport]:
        return [each.report for each in self._held.values()]

    def take(self) -> Turn | Ended:
        end = self.end
        try:
            if (turn := next(self._turns, None)) is None:
                self._turns = self._next_turns()
                turn = next(self._turns, None)
        except Unavailable:
            self._turns = iter(())
            raise
        if turn is None:
            return Idle(_IDLE_SECONDS, is_caught_up=True) if end is None else end
        return turn

    def _next_turns(self) -> Iterator[Turn]:
        if self._done:
            self._queues.remove(self._route, self._done)
            self._done = []
        if gone := next((each for each in self._held if not (is_url(each) or Path(each).exists())), None):
            yield self._given_up(gone)
            return
        if not (waiting := self._queues.batches(self._route, self._passed, _MOST_MERGED)):
            return
        if waiting[0].file:
            yield from self._of_a_file(waiting[0], msgspec.json.decode(waiting[0].file, type=SourceFile))
            yield Idle()
        else:
            delivery = self._merged(list(takewhile(lambda each: not each.file, waiting)))
            is_all = len(waiting) < _MOST_MERGED and self._passed == waiting[-1].number
            yield delivery._replace(is_caught_up=is_all)

    def _merged(self, waiting: list[QueuedBatch]) -> Delivery:
        before = accumulate((each.size for each in waiting), initial=0)
        taken = [each for each, size in zip(waiting, before, strict=False) if size < MOST_BYTES]
        parcels = [parcel for each in taken for parcel in self._parcels(each)]
        batches = list(
            numbered(
                replace(records, ordinals=[])  # their numbers may repeat, as each request's start at 0
                for parcel in parcels
                for records in self._records_of(parcel)
            )
        )
        self._done, self._passed = [each.number for each in taken], taken[-1].number
        return Delivery(JSON_EVENTS, batches, parcels[0].input_name, position=_position(self._done))

    def _of_a_file(self, batch: QueuedBatch, file: SourceFile) -> Iterator[Turn]:
        load, earlier = self._load_of(file), self._held.get(file.path)
        if earlier and file.is_partial:  # it must wait for the start of its file
            earlier.numbers.append(batch.number)
        else:
            superseded = earlier.numbers if earlier else []
            given = InputFile(JSON_EVENTS, numbered(self._batches(batch)), file.shown, file.shown, load=load)
            yield from turns_of(given, NOTHING._replace(position=_position([*superseded, batch.number])))
            self._held.pop(file.path, None)
            if load.verdict.fate == "held":
                self._held[file.path], self._done = _Held([batch.number], load.report), superseded
            else:
                self._done = [*superseded, batch.number]
        self._passed = batch.number

    def _load_of(self, file: SourceFile) -> Load:
        if self._own.masks:
            file.is_masked, file.sketch, file.last_record = True, [], ""
        return Load(
            file, Reread(file.path, file, self._front), members=list(map(self._load_of, file.members))
        )

    def _batches(self, batch: QueuedBatch) -> Iterator[Records]:
        return (records for parcel in self._parcels(batch) for records in self._records_of(parcel))

    def _records_of(self, parcel: RoutedParcel) -> list[Routed]:
        batches = parcel.batches(self._own.masks)
        if not self._facts.may_follow(self._queues.facts_of(parcel.version), self._own.masks):
            for records in batches:
                records.fail_after_all(
                    dict.fromkeys(range(len(records.inputs)), Misfit.without_values(OUT_OF_REACH))
                )
        return batches

    def _parcels(self, batch: QueuedBatch) -> Iterator[RoutedParcel]:
        return map(RoutedParcel.unpack, self._queues.parcels(self._route, batch))

    def _given_up(self, path: str) -> Delivery:
        """Gives one failure for a held file that has gone. The feed has read it, and will not under another name."""
        self._done, failure = self._held.pop(path).numbers, Records()
        failure.fail("", _HAS_GONE, _HAS_GONE)
        return Delivery(JSON_EVENTS, [failure], path, position=_position(self._done))


def _position(taken: list[int]) -> dict[str, dict[str, str | None]]:
    return {_POSITION: {_TAKEN: json.dumps(taken)}}
