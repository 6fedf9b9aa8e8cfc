"""Running a pipeline, and accounting for every record."""

import base64
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from agent.errors import AgentError, Misfit, PipelineError
from agent.formats import Records, Source, detect, expand, read_all
from agent.pipeline.batch import Batch
from agent.pipeline.document import read_document
from agent.pipeline.step import Action, Environment, Step
from agent.pipeline.steps.mask import Mask
from agent.pipeline.steps.node import DEFAULT_BATCH, Batching, Node
from agent.values import jsontext
from agent.values.jsontext import Event

JSON = Source(format="json")


def no_counts() -> dict[str, int]:
    return {"received": 0, "emitted": 0, "failed": 0, "dropped": 0}


class Pipeline:
    """A checked pipeline, with one instance of each of its nodes."""

    def __init__(self, given: Any, environment: Environment, *, only_check: bool = False) -> None:
        self.environment = environment
        self.document = read_document(given, environment)
        self.steps = [step for _, step in self.document.steps]
        self.actions: list[tuple[Step, str, Action]] = []
        problems = self.document.problems
        for number, step in self.document.steps:
            activity = f"step {number}, {step.label}"
            environment.registry.announce(activity)
            try:
                if only_check:
                    step.check(environment)
                else:
                    self._add(step, activity)
            except AgentError as error:
                problems += [f"step {number} ({step.kind}): {problem}" for problem in error.problems]
            except Misfit as misfit:
                problems.append(f"step {number} ({step.kind}): {str(misfit).rstrip('.')}.")
        environment.registry.announce("")
        if problems:
            raise PipelineError(*problems)
        self.masks = any(isinstance(step, Mask) for step in self.steps)
        self.stateful = [step for step in self.steps if step.keeps_state(environment)]

    def _add(self, step: Step, activity: str) -> None:
        action = step.start(self.environment)
        batched = any(isinstance(earlier, Batching) for earlier, _, _ in self.actions)
        if isinstance(step, Node) and not batched and step.needs_batches(self.environment):
            self._add(Batching(size=DEFAULT_BATCH), activity)
        self.actions.append((step, activity, action))

    def source_for(self, sample: bytes) -> Source:
        """The pipeline's own source; if it names no format, the one that the scrutinizer would find."""
        source = self.document.source or Source()
        return (
            source
            if source.format
            else detect(sample, source, self.environment.registry, self.environment.limits)
        )

    def read(self, data: bytes, source: Source | None = None) -> tuple[Source, Iterator[Records]]:
        data = expand(data, self.environment.limits)
        source = source or self.source_for(data)
        return source, read_all(data, source, self.environment.limits)


@dataclass
class Outcome:
    """What became of some records."""

    events: list[Event] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    headers: list[str | None] = field(default_factory=list)
    """For each error, the header that its input stood under."""


class Run:
    """One pass of a pipeline over one input."""

    def __init__(
        self, pipeline: Pipeline, source: Source = JSON, counts: dict[str, int] | None = None
    ) -> None:
        self.pipeline = pipeline
        self.counts = counts or no_counts()
        self.by_step: defaultdict[tuple[str, str], float] = defaultdict(int)
        """Events received, emitted, failed and dropped, and seconds spent, by kind of step."""
        self.years: dict[str, tuple[int, int]] = {}
        self._json_inputs = source.format in ("json", "jsonl", "xml")
        self._has_plugins = bool(pipeline.environment.registry.path.entries) and any(
            step.runs_plugins for step in pipeline.steps
        )
        self._open: list[Records] = []
        self._waiting = Batch([], [])
        self._settled = 0

    def over(self, batches: Iterable[Records]) -> Iterator[Outcome]:
        try:
            for records in batches:
                yield self.feed(records)
        finally:  # even if reading failed, so that no held event turns up in the next request
            last = self.feed(Records(), last=True)
        yield last

    def feed(self, records: Records, last: bool = False) -> Outcome:
        if not (records.inputs or self._open):
            return Outcome(set_aside=records.set_aside)
        if not self._open:
            self._settled = records.first
        if records.inputs:
            self._open.append(records)
        self.counts["received"] += len(records.inputs)
        origins = records.indexes()
        batch = Batch(
            records.events,
            origins,
            last,
            failures=self._waiting.failures,
            bound=self._waiting.bound,
            years=self.years,
        )
        batch.failures |= {
            records.first + place: ("source", fault) for place, fault in records.faults.items()
        }
        if records.faults:
            self.by_step["source", "failed"] += len(records.faults)
        for step, activity, action in self.pipeline.actions:
            self._apply(step, activity, action, batch)
        self.pipeline.environment.registry.announce("")
        if self._has_plugins:
            _fail_unwritable(batch)
        return self._settle(batch, records.set_aside)

    def _apply(self, step: Step, activity: str, action: Action, batch: Batch) -> None:
        self.pipeline.environment.registry.announce(activity)
        batch.step = kind = step.kind
        before, failures, started = batch.origins, len(batch.failures), time.perf_counter()
        action(batch)
        if len(batch.failures) > failures:
            self.by_step[kind, "failed"] += len(batch.failures) - failures
            batch.keep([origin not in batch.failures for origin in batch.origins])
        if batch.origins is not before and not isinstance(step, Batching):
            self.by_step[kind, "dropped"] += len(set(before).difference(batch.origins, batch.failures))
        self.by_step[kind, "received"] += len(before)
        self.by_step[kind, "emitted"] += len(batch.events)
        self.by_step[kind, "seconds"] += time.perf_counter() - started

    def _settle(self, batch: Batch, set_aside: list[dict[str, Any]]) -> Outcome:
        """Close the account of each record that no step is still holding."""
        end = (
            self._open[-1].first + len(self._open[-1].inputs) if batch.held_from is None else batch.held_from
        )
        while (earlier := min((group[0] for group in batch.bound.get(end, ())), default=end)) < end:
            end = earlier
        done = Batch(self._waiting.events + batch.events, self._waiting.origins + batch.origins)
        if batch.failures:
            done.keep([origin not in batch.failures for origin in done.origins])
        self._waiting = Batch(
            [],
            [],
            failures=batch.failures,
            bound={at: groups for at, groups in batch.bound.items() if at >= end},
        )
        if batch.held_from is not None:
            self._waiting.events, self._waiting.origins = done.events, done.origins
            self._waiting.keep([origin >= end for origin in done.origins])
            done.keep([origin < end for origin in done.origins])
        outcome = Outcome(done.events, set_aside=set_aside)
        for index in sorted(index for index in batch.failures if index < end):
            self._report(index, *batch.failures.pop(index), outcome)
        self.counts["emitted"] += len(done.events)
        self.counts["failed"] += len(outcome.errors)
        self.counts["dropped"] += end - self._settled - len(set(done.origins)) - len(outcome.errors)
        self._settled = end
        self._open = [records for records in self._open if records.first + len(records.inputs) > end]
        return outcome

    def _report(self, index: int, step: str, message: str, outcome: Outcome) -> None:
        records = next(records for records in reversed(self._open) if records.first <= index)
        given = records.inputs[index - records.first]
        if self._json_inputs and step != "source":
            given = jsontext.decode(given)
        error = {"index": index, "step": step, "message": message, "input": given}
        if raw := records.undecoded.get(index - records.first):
            error["input_base64"] = base64.b64encode(raw).decode()
        outcome.errors.append(error)
        outcome.headers.append(records.header_of(index - records.first))


def _fail_unwritable(batch: Batch) -> None:
    """A plug-in can make text that is not Unicode, or an integer of thousands of digits."""

    def write(events: object) -> None:
        try:
            jsontext.encode(events)
        except jsontext.ENCODE_ERRORS as error:
            raise Misfit(f"the event cannot be written as JSON: {type(error).__name__}") from None

    try:
        write(batch.events)
    except Misfit:
        batch.each(write)
