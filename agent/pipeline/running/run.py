"""One pass over an input: its batches, its pauses and its end, with the events that steps make between."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from agent.formats import Records
from agent.pipeline.running.made import MADE_BY, Quiet, kind_of
from agent.pipeline.running.outcome import Outcome
from agent.pipeline.running.runner import Runner, maker_of
from agent.pipeline.running.stages import Stage


class Run(Runner):
    """Each method gives outcomes one at a time, and runs nothing more until the one in hand has been dealt with."""

    def over(self, batches: Iterable[Records | Quiet | None], ends: bool = True) -> Iterator[Outcome]:
        """Run a whole input, with no output and no stored state. None stands for a pause."""
        turns = (
            self.take(each) if isinstance(each, Records) else self.pause(each)
            for each in chain(batches, [None])
        )
        for outcome in chain(chain.from_iterable(turns), self.end() if ends else ()):
            self.tally.count(outcome)
            yield outcome

    def take(self, records: Records) -> Iterator[Outcome]:
        """The outcome of a batch, and then those of the events that steps have made meanwhile."""
        if maker_of(records):
            yield from self.pause()
        yield self.feed(records, last=bool(maker_of(records)))
        yield from self._of_what_was_made()

    def pause(self, quiet: Quiet | None = None) -> Iterator[Outcome]:
        """Make the steps let go of the events that wait for a group."""
        if self.has_open_records:
            yield self.feed(Records(), last=True)
        yield from self._of_what_was_made()
        if quiet:
            self.pipeline.emitters.pass_time(quiet.milliseconds)
            yield from self.wake()

    def wake(self) -> Iterator[Outcome]:
        """Let the steps do what is due by now. This follows a pause in which the input has no more."""
        for each in self.pipeline.emitters.values():
            if (due_in := each.action.due_in) is not None and due_in <= 0:
                yield from self._after_calling(each.action.wake, each.stage)

    def end(self) -> Iterator[Outcome]:
        """Tell the steps that the input has ended, each after it has had all that the earlier ones held."""
        for each in self.pipeline.emitters.values():
            yield from self._after_calling(each.action.end, each.stage)

    def _after_calling(self, hook: Callable[[], None], stage: Stage) -> Iterator[Outcome]:
        self.pipeline.environment.registry.announce(stage.activity)
        hook()
        self.pipeline.environment.registry.announce("")
        yield from self._of_what_was_made()

    def _of_what_was_made(self) -> Iterator[Outcome]:
        while batches := self.pipeline.emitters.next_made():
            if self.has_open_records:  # or a group would mix them with the input's events
                yield self.feed(Records(), last=True)
            for records in batches:
                self.tally.by_step[kind_of(records.notes[MADE_BY]), "emitted"] += len(records.held)
                yield self.feed(records, last=True)
