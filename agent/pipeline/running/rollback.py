"""Running the steps that keep state, and those after them, so that a record which fails leaves no trace."""

from collections.abc import Callable, Container, Sequence
from typing import Any

from agent.pipeline.abilities import Absorbs, HasEffects, MakesGroups, NeedsNeighbours, keeps_state
from agent.pipeline.batch import Batch
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.running.stages import Stage, every_stage
from agent.pipeline.state.contract import RunsUsersCode, TakesInOrder, Undoable
from agent.values import jsontext
from agent.values.jsontext import Event

_SMALL_STATE = 4000  # characters; more is too slow to save before each record
_MOST_GATHERED = 50_000  # events; it bounds memory on an endless input

RunStages = Callable[[Batch, bool], None]
"""Runs a batch through the stages. The flag is true for events that have been counted already."""


def parted_for_rollback(stages: list[Stage], pipeline: Pipeline) -> tuple[list[Stage], list[Stage]]:
    """Part the stages into the first ones and those whose work may have to be undone. Unreachable ones go.

    To undo anything across a group, a node must see events twice. That is only worth it for the state of
    another node, or of a step that works by key.
    """
    if not pipeline.stateful:
        return stages, []
    ends = (
        at for at, stage in enumerate(stages, 1) if isinstance(stage.step, Absorbs) and not stage.branches
    )
    stages = stages[: next(ends, None)]
    for place, stage in enumerate(stages):
        keeping = [each.step for each in every_stage([stage]) if keeps_state(each.step, pipeline.environment)]
        is_worth_it = any(isinstance(step, HasEffects | NeedsNeighbours) for step in keeping)
        if keeping and (is_worth_it or not _makes_groups(stages[place:])):
            return stages[:place], stages[place:]
    return stages, []


def _makes_groups(stages: Sequence[Stage]) -> bool:
    return any(stage.makes_groups for stage in stages)


class Rollback:
    """The state is saved before each unit of events. If some fail, it is restored and the others go through again.

    Where a step has effects, a unit is one record or one group, so that it is rare for any to go through twice.
    """

    def __init__(self, stages: Sequence[Stage], run: RunStages) -> None:
        self._run = run
        self._undoables = [
            stage.action for stage in every_stage(stages) if isinstance(stage.action, Undoable)
        ]
        self._makes_groups = _makes_groups(stages)
        steps = [stage.step for stage in every_stage(stages)]
        has_effects = any(isinstance(step, HasEffects) for step in steps)
        self._has_small_units = has_effects and not any(isinstance(step, MakesGroups) for step in steps)
        self._is_a_window_alone = len(steps) == 1 and isinstance(steps[0], Absorbs)
        self._gathered = Batch([], [])
        self._held: list[int] = []  # the first record that a group still holds, if any

    def __call__(self, batch: Batch) -> None:
        if self._is_a_window_alone and _has_one_event_a_record(batch):
            # The window refuses an event before that leaves a trace, and no step comes after it.
            self._run(batch, False)
            return
        if self._makes_groups and not self._has_gathered(batch):
            return
        events, origins, start = batch.events, batch.origins, 0
        batch.replace([], [])
        while True:
            before = self._save()
            is_small = self._has_small_units and self._cost_of(before) <= _SMALL_STATE
            end = _end_of_unit(origins, batch.groups, start) if is_small else len(origins)
            self._settle(events[start:end], origins[start:end], batch, before)
            if (start := end) >= len(origins):
                break
        for origin in self._held:
            batch.hold_from(origin)

    def _has_gathered(self, batch: Batch) -> bool:
        """Collect events until the input pauses, as one that waited in a group could fail after state was kept."""
        gathered = self._gathered
        gathered.events.extend(batch.events)
        gathered.origins.extend(batch.origins)
        gathered.groups |= batch.groups
        if batch.last or len(gathered) >= _MOST_GATHERED:
            batch.replace(gathered.events, gathered.origins)
            batch.groups, self._gathered = gathered.groups, Batch([], [])
            batch.drop_failed()
            return True
        batch.replace([], [])
        for origin in [*gathered.origins[:1], *self._held]:
            batch.hold_from(origin)
        return False

    def _settle(
        self,
        events: list[Event],
        origins: list[int],
        whole: Batch,
        before: list[Any],
        is_repeat: bool = False,
    ) -> None:
        """Run a unit, and add the events of the records that pass to the whole batch."""
        failures, failed = whole.ledger.failures, len(whole.ledger.failures)
        is_one_record = not origins or origins[0] == origins[-1]
        copy = b"[]" if is_one_record else jsontext.encode(events)
        stands = self._attempt(events, origins, whole, before, is_repeat)
        if stands or (is_one_record and not self._makes_groups):
            return
        origins = [] if is_one_record else origins
        can_halve = not (whole.groups or self._makes_groups)
        # Of several failures, all but the first may be owed to a value that a failed record has passed on.
        are_entangled = can_halve and len(failures) > failed + 1 and self._has_passed_on_any_of(failures)
        while not are_entangled:
            if self._attempt(jsontext.decode(copy), origins, whole, before, is_repeat=True):
                return
            are_entangled = can_halve
        # The failures depend on one another, so each half must see the true outcome of the one before.
        while len(failures) > failed:
            failures.popitem()
        self._settle_halves(jsontext.decode(copy), origins, whole)

    def _has_passed_on_any_of(self, records: Container[int]) -> bool:
        return any(isinstance(each, TakesInOrder) and each.has_taken(records) for each in self._undoables)

    def _settle_halves(self, events: list[Event], origins: list[int], whole: Batch) -> None:
        middle = origins.index(origins[len(origins) // 2]) or _end_of_unit(origins, {}, 0)
        for half in (slice(middle), slice(middle, None)):
            self._settle(events[half], origins[half], whole, self._save(), is_repeat=True)

    def _attempt(
        self, events: list[Event], origins: list[int], whole: Batch, before: list[Any], is_repeat: bool
    ) -> bool:
        """Run a unit once, and say whether it stands. If it does not, the state is as it was before."""
        unit = Batch(events, origins, whole.ledger, whole.last)
        if is_repeat:
            unit.drop_failed()
        unit.groups, unit.provenance = whole.groups, whole.provenance
        failures, failed = whole.ledger.failures, len(whole.ledger.failures)
        is_alone = len(set(origins)) == 1 and not self._makes_groups
        self._run(unit, is_repeat)
        has_a_trace = len(failures) > failed and self._has_a_trace_of(failures, before)
        # A node that has just emptied its buffer would get the bad event back, and fail every record from now on.
        if has_a_trace and not (is_alone and self._has_emptied_since(before)):
            for action, state in zip(self._undoables, before, strict=True):
                action.restore(state)
            return False
        whole.events.extend(unit.events)
        whole.origins.extend(unit.origins)
        self._held = [] if unit.held_from is None else [unit.held_from]
        return True

    def _has_a_trace_of(self, failed: Container[int], before: list[Any]) -> bool:
        """Whether a failed record may have changed any state. Most steps cannot tell which record changed theirs."""
        return any(
            action.save() != savepoint and (not isinstance(action, TakesInOrder) or action.has_taken(failed))
            for action, savepoint in zip(self._undoables, before, strict=True)
        )

    def _has_emptied_since(self, before: list[Any]) -> bool:
        return any(node.has_emptied_since(savepoint) for node, savepoint in self._of_nodes(before))

    def _cost_of(self, savepoints: list[Any]) -> int:
        return sum(node.cost_of(savepoint) for node, savepoint in self._of_nodes(savepoints))

    def _of_nodes(self, savepoints: list[Any]) -> list[tuple[RunsUsersCode, Any]]:
        pairs = zip(self._undoables, savepoints, strict=True)
        return [(action, savepoint) for action, savepoint in pairs if isinstance(action, RunsUsersCode)]

    def _save(self) -> list[Any]:
        return [action.save() for action in self._undoables]


def _has_one_event_a_record(batch: Batch) -> bool:
    return not batch.ledger.bound and len(set(batch.origins)) == len(batch)


def _end_of_unit(origins: list[int], groups: dict[int, int], start: int) -> int:
    """Where the record that starts here ends; or its group, which may have events of no group among its own."""
    end = min(start + 1, len(origins))
    for place in range(end, len(origins)):
        own, group = groups.get(origins[start]), groups.get(origins[place])
        if origins[place] == origins[end - 1] or (own is not None and group == own):
            end = place + 1
        elif own is None or group is not None:
            break
    return end
