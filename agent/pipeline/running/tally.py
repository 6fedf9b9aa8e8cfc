"""What one or more runs of a pipeline add up to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from agent.pipeline.abilities import Absorbs
from agent.pipeline.batch import Batch
from agent.pipeline.placed import order_of
from agent.pipeline.running.outcome import Outcome
from agent.pipeline.running.stages import Stage
from agent.schema.names import closest

_MET = None
_MOST_CHANGES, _MOST_REASONS = 20, 500

ByStep = defaultdict[tuple[str, str], float]
Reasons = dict[str, dict[str, int]]
"""How many records failed for each reason, by kind of step. The reasons hold nothing from the records."""


def count_reason(reasons: Reasons, step: str, reason: str, count: int) -> None:
    """Count a reason. A step's first reasons are kept, and none ever makes way, so that their counts stay exact."""
    counts = reasons.setdefault(step, {})
    if reason in counts or len(counts) < _MOST_REASONS:
        counts[reason] = counts.get(reason, 0) + count


def add_reasons(reasons: Reasons, more: Reasons) -> None:
    for step, counts in more.items():
        for reason, count in counts.items():
            count_reason(reasons, step, reason, count)


def no_counts() -> dict[str, int]:
    return {"received": 0, "emitted": 0, "failed": 0, "dropped": 0}


def add_counts(counts: dict[str, int], more: dict[str, int]) -> None:
    """Add `more` to `counts`. The count `windowed` is there only once a record has gone into a window."""
    for name, count in more.items():
        counts[name] = counts.get(name, 0) + count


def counts_text(counts: dict[str, int]) -> str:
    """Write the counts as in "3 received, 2 emitted, 1 failed, 0 dropped"."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


@dataclass
class Tally:
    counts: dict[str, int] = field(default_factory=no_counts)
    by_step: ByStep = field(default_factory=lambda: defaultdict(int))
    """Events received, emitted, failed, dropped and caught, and seconds spent, by kind of step."""
    needs: dict[tuple[str, str], str | None] = field(default_factory=dict)
    """A warning, by step and field, for as long as no event that came to the step has had the field."""
    changes: list[str] = field(default_factory=list)
    """A warning for each way in which records differed from the sample, and passed all the same."""
    reasons: Reasons = field(default_factory=dict)

    @property
    def warnings(self) -> list[str]:
        in_order = sorted(self.needs, key=lambda need: (order_of(need[0]), need[1]))
        return [*self.changes, *filter(None, map(self.needs.get, in_order))]

    def note_changes(self, warnings: Iterable[str]) -> None:
        self.changes += sorted(set(warnings).difference(self.changes))[: _MOST_CHANGES - len(self.changes)]

    def count(self, outcome: Outcome, times: int = 1) -> None:
        """Add an outcome to the counts. With `times` -1, take it off again."""
        counts = self.counts
        counts["emitted"] += times * len(outcome.origins)
        counts["failed"] += times * len(outcome.failed)
        if not outcome.is_made:
            counts["received"] += times * outcome.received
            counts["dropped"] += times * outcome.dropped
        if outcome.windowed:
            add_counts(counts, {"windowed": times * outcome.windowed})
        for each in outcome.failed:
            self.by_step[each.failure.step, "failed"] += times
            count_reason(self.reasons, each.failure.step, each.failure.redacted, times)

    def count_stage(self, stage: Stage, came: list[int], batch: Batch) -> None:
        """`came` has the origins of the events that went into the stage, and `batch` is what has come out."""
        kind = stage.step.kind
        if batch.origins is not came and not (stage.makes_groups or isinstance(stage.step, Absorbs)):
            gone = set(came).difference(batch.origins)
            self.by_step[kind, "dropped"] += sum(origin not in batch.ledger.failures for origin in gone)
        self.by_step[kind, "received"] += len(came)
        self.by_step[kind, "emitted"] += len(batch)

    def look_for_needs(self, stage: Stage, batch: Batch) -> None:
        for wanted in stage.expected_fields:
            need = (stage.number, wanted.text)
            if self.needs.get(need, "") is _MET:
                continue
            if batch.has(wanted):
                self.needs[need] = _MET
            elif need not in self.needs:
                close = closest(wanted.text, batch.events[0])
                hint = f" Did you mean {close}?" if close else ""
                self.needs[need] = (
                    f"Step {stage.number} ({stage.step.kind}) met no event with the field {wanted.text!r}.{hint}"
                )

    def add(self, other: "Tally") -> None:
        add_counts(self.counts, other.counts)
        for measure, amount in other.by_step.items():
            self.by_step[measure] += amount
        add_reasons(self.reasons, other.reasons)
        self.note_changes(other.changes)
        for need, warning in other.needs.items():
            self.needs[need] = warning and self.needs.get(need, warning)
