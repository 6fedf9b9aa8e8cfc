"""The one sequence: take a delivery, run it, commit it, have the outputs commit it, and only then acknowledge it."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agent.engine.inputs import Delivery, Ended, Idle, Input
from agent.engine.outbox import Clock, Outbox
from agent.engine.outputs import Outputs
from agent.engine.retry import Retry, Stopped
from agent.engine.store import Store
from agent.errors import Unavailable
from agent.formats import Records
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.tally import Tally

WRITING = "the output"
"""What the engine announces while it waits for an output or the store, so that no record is blamed for the time."""

_NO_OUTPUTS = Outputs()
_MOST_REPEATS = 5  # of a batch in which the output refuses one twin after another
_LONGEST_IDLE = 0.2  # seconds

Result = TypeVar("Result")
Work = Generator[Unavailable, None, Result]
"""It stops with each thing that holds it up, and tries that again when it is next asked."""


class Engine:
    """With no outputs, its outcomes are the result. With no store, nothing outlasts it."""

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
        self._outbox = Outbox(pipeline, outputs, store, clock) if store or any(outputs) else None
        self.lost_states = self._outbox.lost_states if self._outbox else []
        """The steps of an earlier version of the pipeline whose state no step goes on from."""
        self._may_repeat = outputs.events is not None and pipeline.drops_repeats
        self._run: Run | None = None
        self._work: Work[list[Outcome] | Idle | Ended] | None = None
        self._outcomes: list[Outcome] | None = None  # of the delivery in hand

    def run(self, retry: Retry | None = None) -> Iterator[Outcome]:
        """Until the input ends, or `retry` is told to stop. Each outcome comes once it is durable."""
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
        """One delivery. After `Unavailable`, the next call goes on where this one was, and no step runs twice."""
        work, self._work = self._work or self._next_delivery(), None
        try:
            hindrance = next(work)
        except StopIteration as done:
            result: list[Outcome] | Idle | Ended = done.value
            return result
        except Exception:
            self._let_go()
            raise
        self._work = work
        raise hindrance

    @property
    def is_held_up(self) -> bool:
        """Whether `step` has more to do. After any other error, the input may be ahead of what was committed."""
        return self._work is not None

    def _next_delivery(self) -> Work[list[Outcome] | Idle | Ended]:
        if outbox := self._outbox:
            yield from self._writing(outbox.drain)  # what an earlier process left
            yield from self._writing(outbox.prepare)
        delivery = yield from _trying(self._input.take)
        if outbox and isinstance(delivery, Ended):
            outbox.finish()
        if not isinstance(delivery, Delivery):
            return delivery
        outcomes = self._outcomes = list[Outcome]()
        for run, outcome in self._through_the_steps(delivery):
            outcome.input_name = delivery.name
            outcomes.append((yield from self._written(outcome, run, outbox)) if outbox else outcome)
        if outbox:
            yield from self._writing(partial(outbox.commit, delivery.position))
            yield from self._writing(outbox.drain)
        return self._acknowledge()

    def _through_the_steps(self, delivery: Delivery) -> Iterator[tuple[Run, Outcome]]:
        if delivery.starts_file:
            self.pipeline.start_file()
        run = self._run = self._run or Run(
            self.pipeline, delivery.source, self.tally, delivery.file, may_repeat=self._may_repeat
        )
        for records in delivery.batches:
            yield run, run.feed(records)
        if not delivery.has_more:
            if run.holds_records:
                yield run, run.feed(Records(), last=True)
            self._run = None

    def _written(self, outcome: Outcome, run: Run, outbox: Outbox) -> Work[Outcome]:
        """Into the output's open transaction, so that what the output refuses is known before the commit.

        If a refused record had a twin that was dropped for its sake, the batch goes through the steps again.
        """
        refused = yield from self._writing(partial(outbox.write, outcome.held))
        unwanted: set[int] = set()
        for _ in range(_MOST_REPEATS):
            if not (refused and outcome.repeats_of(refused) and run.can_feed_again):
                break
            outbox.rollback()
            unwanted |= outcome.records_of(refused)
            outcome = replace(run.feed_again(unwanted), input_name=outcome.input_name)
            refused = yield from self._writing(partial(outbox.write, outcome.held))
        if refused:
            run.forget(outcome.records_of(refused))
            outcome.refuse(refused)
        outbox.add(outcome)
        return outcome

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
        return outcomes

    def give_up(self) -> list[Outcome] | None:
        """After `Unavailable`, for a delivery whose sender cannot wait.

        If it was committed, it is acknowledged and the outputs get it later. If not, it leaves no trace: None.
        """
        self._work = None
        if self._outcomes is not None and self._outbox and self._outbox.is_committed:
            return self._acknowledge()
        self._let_go()
        return None

    def _let_go(self) -> None:
        """Of the delivery in hand. No event that a step holds may turn up in a later one."""
        run, had_begun = self._run, self._outcomes is not None
        self._run = self._outcomes = None
        if run and run.holds_records:
            run.feed(Records(), last=True)
        if had_begun and self._outbox and not self._outbox.is_committed:
            self._outbox.drop()

    def close(self) -> None:
        """It leaves the input and the outputs open."""
        if self._outbox:
            self._outbox.close()


def _trying(attempt: Callable[[], Result]) -> Work[Result]:
    """The first failure does not count, as a connection that lay idle may only be stale."""
    has_failed = False
    while True:
        try:
            return attempt()
        except Unavailable as hindrance:
            if has_failed:
                yield hindrance
            has_failed = True
