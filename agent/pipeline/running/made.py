"""Events that a step has made, and that belong to no record: a window, an alarm, or what a node's timer emits.

They go through the later steps as records of their own. One that fails there is kept like any record,
and no record of the input fails or is undone for it.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from agent.formats import Records
from agent.formats.reader import BATCH_RECORDS
from agent.pipeline.abilities import Branches, Remembers
from agent.pipeline.running.stages import Stage, every_stage
from agent.pipeline.state.contract import Emitter, Unfinished
from agent.values import jsontext
from agent.values.digests import digest_of
from agent.values.jsontext import Event

MADE_BY = "made by"
"""The key of a note on made records. Its value is the name of the step that made them."""
NOT_AGAIN = "not again"
"""The note of records whose events depend on other records. A replay sends those events, and not the records."""
UNFINISHED = " unfinished"
"""Follows the step's name on an event that the step could not finish, so that no replay sends it on."""
CUT_SHORT = " cut short"
"""Follows the step's name on a window that an edit has cut short, so that only a forced replay sends it on."""
FIRST_MADE = 1 << 48
"""The indexes of made records start here, past those of any input."""
ORPHANED = "the step that made it could not finish it, or that step or a mask before it has been edited since"


class Quiet(NamedTuple):
    """A time in which nothing came, among an input's batches. Only a test case's input has a clock of its own."""

    milliseconds: int


class Emitting(NamedTuple):
    """A step that makes events."""

    stage: Stage
    action: Emitter
    later: list[Stage]
    """The stages that the step's events have yet to go through."""


class Emitters(dict[str, Emitting]):
    """A pipeline's steps that make events, by name and in order. The names are stored with failures.

    A name changes with the masks before its step, so that no replay gets past a new one.
    The names of like steps also depend on their branches, so that none takes another's name after an edit.
    """

    def __init__(self, stages: list[Stage]) -> None:
        super().__init__()
        self._next_index = FIRST_MADE
        self.cut_short: list[tuple[str, Unfinished]] = []
        """The windows and buffers of an earlier version's steps that are yet to fail, each after its `made_by`."""
        found = list(_emitting_among(stages))
        alike, earlier = Counter(_meaning_of(each.stage) for each in found), Counter[str]()
        for each in found:
            if alike[meaning := _meaning_of(each.stage)] > 1:
                meaning += json.dumps(_conditions_of(each.stage, stages))
                earlier[meaning] += 1
                meaning += str(earlier[meaning])
            self[f"{each.stage.step.kind} {digest_of(meaning.encode())[:8]}"] = each

    @property
    def due_in(self) -> int | None:
        """The milliseconds until the first of these steps is to be woken."""
        return min((due for each in self.values() if (due := each.action.due_in) is not None), default=None)

    def pass_time(self, milliseconds: int) -> None:
        for each in self.values():
            each.action.pass_time(milliseconds)

    def next_made(self) -> list[Records]:
        """Takes what an edit has cut short, or else the new events of the first step that has made any."""
        if self.cut_short:
            failures, self.cut_short = self.cut_short, []
            return self._as_records(failures)
        for name, each in self.items():
            if made := each.action.take_made():
                return self._as_records(
                    (name + UNFINISHED if isinstance(event, Unfinished) else name, event) for event in made
                )
        return []

    def _as_records(self, made: Iterable[tuple[str, Event | Unfinished]]) -> list[Records]:
        batches = []
        for name, group in groupby(made, itemgetter(0)):
            events = [event for _, event in group]
            for start in range(0, len(events), BATCH_RECORDS):
                batches.append(_records_of(events[start : start + BATCH_RECORDS], name, self._next_index))
                self._next_index = batches[-1].end
        return batches


def kind_of(name: str) -> str:
    """The kind of the step with this name among the `Emitters`."""
    return name.partition(" ")[0]


def _emitting_among(stages: list[Stage]) -> Iterator[Emitting]:
    for stage in every_stage(stages):
        if isinstance(stage.action, Emitter):
            yield Emitting(stage, stage.action, _stages_after(stage, stages))


def _meaning_of(stage: Stage) -> str:
    assert isinstance(stage.step, Remembers)
    return json.dumps(
        [stage.step.kind, stage.step.state_options, stage.masks_before], sort_keys=True, default=str
    )


def _conditions_of(wanted: Stage, stages: list[Stage]) -> list[str | None]:
    """The expressions that send an event to the wanted stage, the outermost first."""
    for stage in stages:
        for place, branch in enumerate(stage.branches):
            if _holds(branch, wanted):
                step = stage.step
                own = (
                    step.condition_of(place)
                    if isinstance(step, Branches) and not stage.is_helper
                    else step.when
                )
                return [own, *_conditions_of(wanted, branch)]
    return []


def _stages_after(wanted: Stage, stages: list[Stage]) -> list[Stage]:
    """Gives the rest of the wanted stage's branch, and then the rest of each list that holds that branch."""
    place = next(at for at, stage in enumerate(stages) if _holds([stage], wanted))
    branch = next((each for each in stages[place].branches if _holds(each, wanted)), None)
    return (_stages_after(wanted, branch) if branch else []) + stages[place + 1 :]


def _holds(stages: list[Stage], wanted: Stage) -> bool:
    return any(each is wanted for each in every_stage(stages))


def _records_of(made: Sequence[Event | Unfinished], name: str, first: int) -> Records:
    records = Records(first, notes={MADE_BY: name, NOT_AGAIN: True})
    for each in made:
        if isinstance(each, Unfinished):
            records.fail(jsontext.as_text(each.known) if each.known else "", each.fault)
        else:
            records.add(jsontext.as_text(each), each)
    return records


def made_again(events: list[Any], name: str) -> Records:
    """Makes records of the events in made events' failures. An unfinished one may have no event at all."""
    held: list[Event] = [jsontext.copy_of(each) if isinstance(each, dict) else {} for each in events]
    return Records(0, list(map(jsontext.as_text, events)), held, notes={MADE_BY: name, NOT_AGAIN: True})
