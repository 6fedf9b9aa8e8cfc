"""The clock of a test case or a trace: when each record arrives, as if in a feed."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from agent.errors import AgentError, Misfit
from agent.formats import Records
from agent.pipeline import Pipeline
from agent.pipeline.running.made import Quiet
from agent.pipeline.steps.bykey.times import MILLISECOND, read_time
from agent.values.times.clock import set_clock

_END = "end"
_FORM = (
    "A clock gives the time at which record 0 arrives, then that of any later ones, and perhaps the end's, as in "
    "{0: 2026-03-01T10:00:00Z, 5: 2026-03-01T10:07:00Z, end: 2026-03-01T10:20:00Z}."
)


class Clock:
    """The clock sets `now()` for its whole context, so use it inside `contextvars.copy_context().run`."""

    def __init__(self, file: Path, pipeline: Pipeline) -> None:
        self._file, self._emitters = file, pipeline.emitters
        try:
            written = yaml.load(file.read_bytes(), yaml.BaseLoader)
            times = {key if key == _END else int(key): _milliseconds(time) for key, time in written.items()}
            self._now, self._end = times[0], times.pop(_END, None)
        except (yaml.YAMLError, ValueError, AttributeError, KeyError, TypeError):
            raise AgentError(f"{file}: {_FORM}") from None
        self._arrivals = sorted((int(index), time) for index, time in times.items())
        in_order = [time for _, time in self._arrivals] + ([] if self._end is None else [self._end])
        if in_order != sorted(in_order) or self._arrivals[0][0] < 0:
            raise AgentError(f"{file}: its times go backwards.")

    def paced(self, batches: Iterable[Records | Quiet | None]) -> Iterator[Records | Quiet | None]:
        """The batches, cut where time passes."""
        set_clock(self._now)
        for records in batches:
            while isinstance(records, Records) and self._arrivals and self._arrivals[0][0] < records.end:
                index, time = self._arrivals.pop(0)
                if count := index - records.first:
                    yield records.before(count)
                    records = records.after(count)
                yield from self._until(time)
            yield records
        if self._arrivals[1:] or (self._arrivals and self._arrivals[0][0]):
            raise AgentError(f"{self._file}: the input has no record {self._arrivals[-1][0]}.")
        yield from self._until(self._now if self._end is None else self._end)

    def _until(self, time: int) -> Iterator[Quiet | None]:
        """Let time pass, and stop at each moment when a step is due, so that the step acts at the right time."""
        yield None
        while self._now < time:
            due_in = self._emitters.due_in
            quiet = time - self._now if due_in is None else min(time - self._now, max(1, due_in))
            self._now += quiet
            set_clock(self._now)
            yield Quiet(quiet)


def _milliseconds(text: Any) -> int:
    time, kind = read_time(text)
    if kind != "instant":
        raise Misfit("it has no offset")
    return time // MILLISECOND
