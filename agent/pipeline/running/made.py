"""Events that a step has made, and that belong to no record: a window, an alarm, or what a node's timer emits.

They go through the later steps as records of their own. One that fails there is kept like any record,
and no record of the input fails or is undone for it.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from agent.formats import Records
from agent.formats.reader import BATCH_RECORDS
from agent.pipeline.abilities import Remembers
from agent.pipeline.running.stages import Stage, every_stage
from agent.pipeline.state.contract import Emitter, Unfinished
from agent.values import jsontext
from agent.values.digests import digest_of
from agent.values.jsontext import Event

MADE_BY = "made by"
"""The note of such records, with the name of their step."""
NOT_AGAIN = "not again"
"""The note of records whose events depend on other records. A replay sends those events, and not the records."""
UNFINISHED = " unfinished"
"""Follows the step's name on an event that the step could not finish, so that no replay sends it on."""
FIRST_MADE = 1 << 48
"""The indexes of made records start here, past those of any input."""
ORPHANED = "the step that made it could not finish it, or that step or a mask before it has been edited since"


class Quiet(NamedTuple):
    """Among an input's batches, a time in which nothing came. Only a test case's input has a clock of its own."""

    milliseconds: int


class Emitting(NamedTuple):
    """A step that makes events."""

    stage: Stage
    action: Emitter
    later: list[Stage]
    """What its events have yet to go through."""


class Emitters(dict[str, Emitting]):
    """A pipeline's steps that make events, by name and in order. The names are stored with failures.

    A name changes with the masks before its step, so that no replay gets past a new one.
    """

    def __init__(self, stages: list[Stage]) -> None:
        super().__init__()
        self._next_index, earlier = FIRST_MADE, Counter[str]()
        for stage in every_stage(stages):
            if isinstance(stage.action, Emitter) and isinstance(stage.step, Remembers):
                meaning = json.dumps(
                    [stage.step.state_options, stage.masks_before], sort_keys=True, default=str
                )
                name = f"{stage.step.kind} {digest_of(meaning.encode())[:8]}"
                earlier[name] += 1
                name += f" {earlier[name]}" if earlier[name] > 1 else ""
                self[name] = Emitting(stage, stage.action, _stages_after(stage, stages))

    @property
    def due_in(self) -> int | None:
        """The milliseconds until the first of them is to be woken."""
        return min((due for each in self.values() if (due := each.action.due_in) is not None), default=None)

    def pass_time(self, milliseconds: int) -> None:
        for each in self.values():
            each.action.pass_time(milliseconds)

    def next_made(self) -> list[Records]:
        """What the first step that has any has made, since this was last asked."""
        for name, each in self.items():
            if made := each.action.take_made():
                first, self._next_index = self._next_index, self._next_index + len(made)
                return list(_as_records(made, name, first))
        return []


def kind_of(name: str) -> str:
    """The kind of the step with this name among the `Emitters`."""
    return name.partition(" ")[0]


def _stages_after(wanted: Stage, stages: list[Stage]) -> list[Stage]:
    """The rest of its branch, and then the rest of each list that holds that."""
    place = next(at for at, stage in enumerate(stages) if _holds([stage], wanted))
    branch = next((each for each in stages[place].branches if _holds(each, wanted)), None)
    return (_stages_after(wanted, branch) if branch else []) + stages[place + 1 :]


def _holds(stages: list[Stage], wanted: Stage) -> bool:
    return any(each is wanted for each in every_stage(stages))


def _as_records(made: Sequence[Event | Unfinished], name: str, first: int) -> Iterator[Records]:
    for start in range(0, len(made), BATCH_RECORDS):
        for is_whole, group in groupby(
            made[start : start + BATCH_RECORDS], lambda each: isinstance(each, dict)
        ):
            records = Records(
                first, notes={MADE_BY: name if is_whole else name + UNFINISHED, NOT_AGAIN: True}
            )
            for each in group:
                if isinstance(each, Unfinished):
                    records.fail(jsontext.as_text(each.known) if each.known else "", each.fault)
                else:
                    records.add(jsontext.as_text(each), each)
            first = records.end
            yield records


def made_again(events: list[Any], name: str) -> Records:
    """Such events once more, from their failures. One that could not be finished may have no event at all."""
    held: list[Event] = [jsontext.copy_of(each) if isinstance(each, dict) else {} for each in events]
    return Records(0, list(map(jsontext.as_text, events)), held, notes={MADE_BY: name, NOT_AGAIN: True})
