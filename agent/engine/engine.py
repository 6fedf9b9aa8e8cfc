"""The one sequence: take a delivery, run it, commit it, have the outputs commit it, and only then acknowledge it."""

import time
import uuid
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import TypeVar

from agent.engine.inputs import NOTHING, Begins, Delivery, Ended, Ends, Finite, Idle, Input, Turn
from agent.engine.listening import Listening
from agent.engine.loads import FileReport, Load, verdict_without_ledger
from agent.engine.outbox import Clock
from agent.engine.outputs import Outputs
from agent.engine.retry import Retry, Stopped
from agent.engine.store import Store
from agent.engine.waiting import SUPERSEDED
from agent.engine.wholefiles import WholeFileOutbox
from agent.errors import Busy, Unavailable
from agent.formats import Records
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.abilities import NeedsNeighbours
from agent.pipeline.running.tally import Tally

WRITING = "the output"
"""What the engine announces while it waits for an output or the store, so that no record is blamed for the time."""

_NO_OUTPUTS = Outputs()
_MOST_REPEATS = 5  # of a batch in which the output refuses one twin after another
_LONGEST_IDLE = 0.2  # seconds
_HAS_BEEN_COUNTED = (
    "it has changed, and a step that works by key has had its earlier version. "
    "If it is a correction, load it with agent enrich; if it holds new records, give it a new name"
)

Result = TypeVar("Result")
Work = Generator[Unavailable, None, Result]
"""A generator that yields each error that holds it up, and tries that part again when it is resumed."""


class Engine:
    """Runs one input. With no outputs, its outcomes are the result; with no store, nothing outlasts the engine."""

    def __init__(
        self,
        pipeline: Pipeline,
        source: Input,
        outputs: Outputs = _NO_OUTPUTS,
        store: Store | None = None,
        clock: Clock = time.time,
    ) -> None:
        self.pipeline, self.tally = pipeline, Tally()
        self._input, self._announce = source, pipeline.environment.registry.announce
        self._outbox = WholeFileOutbox(pipeline, outputs, store, clock) if store or any(outputs) else None
        self.lost_states = self._outbox.lost_states if self._outbox else []
        """The steps of an earlier version of the pipeline whose state no step goes on from."""
        self.on_outcome: Callable[[Outcome], None] = lambda outcome: None
        """Is called with each outcome as it leaves the steps."""
        self.on_file: Callable[[FileReport], None] = lambda report: None
        """Is called with the report of each finished file."""
        self.is_behind: Callable[[], bool] = lambda: False
        """Says whether more records are on their way than the input can tell."""
        self._listening, self._owes_the_end = Listening(pipeline.emitters, clock), bool(pipeline.emitters)
        self._input_name = NOTHING.name  # also for the events that steps make when no record comes
        self._outputs = outputs
        self._load: Load | None = None
        self._load_has_ended = False
        self._may_repeat = outputs.events is not None and pipeline.drops_repeats
        self._run: Run | None = None
        self._work: Work[list[Outcome] | Idle | Ended] | None = None
        self._outcomes: list[Outcome] | None = None  # of the delivery in hand

    def run(self, retry: Retry | None = None) -> Iterator[Outcome]:
        """Runs until the input ends or `retry` is stopped, and gives each outcome once it is durable."""
        with suppress(Stopped):
            while not (retry and retry.is_stopping):
                done = retry(self.step) if retry else self.step()
                if isinstance(done, Ended):
                    return
                if not isinstance(done, Idle):
                    yield from done
                elif retry:
                    retry.wait(min(done.seconds, _LONGEST_IDLE))

    def step(self) -> list[Outcome] | Idle | Ended:
        """Runs one delivery. After `Unavailable`, the next call goes on from there, and no step runs twice."""
        work, self._work = self._work or self._next_delivery(), None
        try:
            hindrance = next(work)
        except StopIteration as done:
            result: list[Outcome] | Idle | Ended = done.value
            return result
        except Exception:
            self._listening.interrupt()
            self._abandon()
            raise
        self._listening.interrupt()
        self._work = work
        raise hindrance

    @property
    def is_held_up(self) -> bool:
        """Whether `step` has more to do. After any other error, the input may be ahead of what was committed."""
        return self._work is not None

    @property
    def is_caught_up(self) -> bool:
        """Whether the input had nothing more at the last look, and nothing has held the engine up since."""
        return self._listening.is_caught_up

    @property
    def waits_for_time(self) -> bool:
        """Whether `step` must be called at least every second, even if nothing has come."""
        return self._listening.is_awaited

    @property
    def has_a_batch_in_hand(self) -> bool:
        return self._outcomes is not None

    @property
    def is_inside_a_whole_file(self) -> bool:
        return bool(self._load and self._load.is_whole)

    def deliver_what_is_committed(self) -> None:
        """Delivers the batches that an earlier engine left, and takes nothing new. Raises `Unavailable`."""
        if self._outbox and not self._load:
            self._announce(WRITING)
            self._outbox.drain()

    def _next_delivery(self) -> Work[list[Outcome] | Idle | Ended]:
        if (outbox := self._outbox) and not self._load:
            yield from self._prepare(outbox)
        is_behind = self.is_behind()  # before the look, or what came just after it would be missed
        while isinstance(turn := (yield from _trying(self._take)), Begins | Ends):
            yield from self._begin(turn.load) if isinstance(turn, Begins) else self._end(turn.load)
        if isinstance(turn, Ended):
            return (yield from self._finish(turn))
        self._listening.look(turn.is_caught_up and not (is_behind or self._load))
        if isinstance(turn, Delivery):
            return (yield from self._deliver(turn))
        if self._listening.wants_a_delivery:
            return (yield from self._deliver(NOTHING._replace(name=self._input_name)))
        return turn._replace(seconds=min(turn.seconds, self._listening.longest_rest))

    def _prepare(self, outbox: WholeFileOutbox) -> Work[None]:
        """Deals with all that an earlier process or an earlier version of the pipeline has left."""
        yield from self._writing(outbox.drain)
        yield from self._writing(outbox.prepare)
        if self._input.is_a_replay:
            return
        commit = partial(outbox.commit_unfinished, partial(self._announce, WRITING))
        if cut := (yield from self._writing(commit)):
            for outcome in cut:
                self.tally.count(outcome)
            yield from self._writing(outbox.drain)

    def _finish(self, end: Ended) -> Work[list[Outcome] | Ended]:
        if end.is_for_good and self._owes_the_end:
            return (yield from self._deliver(NOTHING._replace(name=self._input_name, is_the_end=True)))
        if self._outbox:
            self._outbox.finish()
        return end

    def end_the_input(self) -> None:
        """Has the next `step` emit all that is held, for a run that is stopped and has no state to go on from."""
        self._input = Finite([])

    def _take(self) -> Turn | Ended:
        try:
            return self._input.take()
        except Unavailable:
            self._abandon()
            raise

    def _begin(self, load: Load) -> Work[None]:
        outbox = self._outbox
        if load.file.ends_the_input and not self.tally.counts["received"]:
            self._owes_the_end = False  # if the file is skipped, the steps have nothing to say
        load.file.is_held_by_steps |= self.pipeline.holds_records
        load.file.drops_repeats |= self.pipeline.drops_repeats
        load.file.remembers_repeats |= self.pipeline.drops_repeats and bool(outbox and outbox.is_lasting)
        if (waiting := self._outputs.waiting) and load.file.has_changed:
            load.file.predates_ledger |= yield from _trying(partial(waiting.has_replayed, load.file.previous))
        if outbox:
            yield from self._writing(partial(outbox.begin, load))
            if load.is_wanted and (load.file.has_changed or load.verdict.replaces):
                self._begin_correction(load, outbox)
        else:
            load.verdict = verdict_without_ledger(load.file)
        if load.is_wanted:
            self._load, self._load_has_ended = load, False
        else:
            self._report(load)

    def _begin_correction(self, load: Load, outbox: WholeFileOutbox) -> None:
        if outbox.is_lasting and any(
            each.minds_corrections for each in self.pipeline.steps_that(NeedsNeighbours)
        ):
            load.hold(_HAS_BEEN_COUNTED)
            outbox.drop()
        else:
            outbox.tell_waiting_list([{SUPERSEDED: [load.file.shown, load.file.previous]}])

    def _end(self, load: Load) -> Work[None]:
        if load.is_wanted and load.is_whole and self._outbox:
            yield from self._writing(self._outbox.catch_up)
        if load.is_wanted:
            load.judge(self._outputs.max_failed)
        self._load_has_ended = True
        if not (load.is_wanted and load.is_whole):
            self._abandon()
            self._report(load)

    def _report(self, load: Load) -> None:
        if not (self._outputs.route and load.verdict.fate == "empty"):  # the feed itself has said that
            self.on_file(load.report._replace(route=self._outputs.route))

    def _deliver(self, delivery: Delivery) -> Work[list[Outcome]]:
        outbox, load = self._outbox, self._load
        outcomes = self._outcomes = list[Outcome]()
        if delivery.batches:
            self._input_name = delivery.name
        if outbox:
            outbox.tell_waiting_list(delivery.for_waiting_list)
        for run, outcome in self._through_the_steps(delivery):
            outcome.input_name = delivery.name
            self.on_outcome(outcome)
            outcomes.append((yield from self._written(outcome, run, outbox)) if outbox else outcome)
            if load:
                load.count(outcomes[-1])
        if outbox and load and load.is_whole and not self._load_has_ended:
            yield from self._writing(outbox.shelve)
            self._outcomes = None
            return outcomes
        if outbox:
            yield from self._writing(partial(outbox.commit, delivery.position))
            yield from self._writing(outbox.drain)
        self._listening.note_commit()
        return self._acknowledge()

    def _through_the_steps(self, delivery: Delivery) -> Iterator[tuple[Run, Outcome]]:
        if delivery.starts_file:
            self.pipeline.start_file()
        run = self._run = self._run or Run(
            delivery.instead or self.pipeline,
            delivery.source,
            self.tally,
            delivery.file,
            may_repeat=self._may_repeat,
        )
        for records in delivery.batches:
            if self._load and (known := self._load.known_among(records)):
                run.feed(records.before(known), last=True)  # for the steps' sake, as a year runs on
                records = records.after(known)
            yield from zip(repeat(run), run.take(records))
        if not delivery.has_more:
            yield from zip(repeat(run), self._after_the_records(run, delivery))
            self._run = None

    def _after_the_records(self, run: Run, delivery: Delivery) -> Iterator[Outcome]:
        yield from run.pause(delivery.quiet)
        if self.is_caught_up:
            yield from run.wake()
        if delivery.is_the_end:
            self._owes_the_end = False
            yield from run.end()

    def _written(self, outcome: Outcome, run: Run, outbox: WholeFileOutbox) -> Work[Outcome]:
        """Writes into the output's open transaction, so that what the output refuses is known before the commit.

        If a refused record had a twin that was dropped for its sake, the batch goes through the steps again.
        """
        self._stamp(outcome)
        refused = yield from self._writing(partial(outbox.write, outcome))
        unwanted: set[int] = set()
        for _ in range(_MOST_REPEATS):
            if not (refused and outcome.repeats_of(refused) and run.can_feed_again):
                break
            outbox.unwrite()
            unwanted |= outcome.records_of(refused)
            outcome = replace(run.feed_again(unwanted), input_name=outcome.input_name)
            self._stamp(outcome)
            refused = yield from self._writing(partial(outbox.write, outcome))
        if refused:
            run.forget(outcome.records_of(refused))
            outcome.refuse(refused)
        outbox.add(outcome)
        return outcome

    def _stamp(self, outcome: Outcome) -> None:
        file = self._load.file if self._load else None
        outcome.file_digest = file.digest if file else ""
        known_by = (file and file.digest + file.partition) or self._outputs.sender
        outcome.stamp = known_by if known_by and not outcome.is_made else uuid.uuid4().hex

    def _writing(self, attempt: Callable[[], Result]) -> Work[Result]:
        def announced() -> Result:
            self._announce(WRITING)
            return attempt()

        result = yield from _trying(announced)
        self._announce("")
        return result

    def _acknowledge(self) -> list[Outcome]:
        self._input.acknowledge()
        outcomes, self._outcomes = self._outcomes or [], None
        for outcome in outcomes:
            self.tally.count(outcome)
        if (load := self._load) and load.is_whole:
            self.tally.add(load.tally)
            self._load = None
            self._report(load)
        return outcomes

    def give_up(self) -> list[Outcome] | None:
        """Abandons a delivery after `Unavailable`, as its sender cannot wait.

        If it was committed, it is acknowledged and the outputs get it later. If not, it leaves no trace: None.
        """
        self._work = None
        if self.has_a_batch_in_hand and self._outbox and self._outbox.is_committed:
            return self._acknowledge()
        self._abandon()
        return None

    def _abandon(self) -> None:
        """Drops the delivery or the file in hand, so that none of its events turns up in a later one."""
        run, had_begun = self._run, self.has_a_batch_in_hand or self.is_inside_a_whole_file
        self._run = self._outcomes = self._load = None
        if run and run.has_open_records:
            run.feed(Records(), last=True)
        if had_begun and self._outbox and not self._outbox.is_committed:
            self._outbox.drop()

    def close(self) -> None:
        """Rolls back what is open. The caller closes the input and the outputs."""
        if self._outbox:
            self._outbox.close()


def _trying(attempt: Callable[[], Result]) -> Work[Result]:
    """The first failure does not count, as a connection that lay idle may only be stale."""
    has_failed = False
    while True:
        try:
            return attempt()
        except Unavailable as hindrance:
            if has_failed or isinstance(hindrance, Busy):
                yield hindrance
            has_failed = True
