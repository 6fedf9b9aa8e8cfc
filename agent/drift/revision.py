"""A pipeline with some edits, each of which is taken only if no kept record fails by it."""

import copy
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from agent.drift.watch import Pick, read_picks
from agent.errors import AgentError
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.abilities import HasEffects, Masks, MovesFields, NeedsNeighbours, Unpacks
from agent.pipeline.step import Entry
from agent.scrutinizer.report import Choice, Question
from agent.validation import listed
from agent.values.names.words import counted


@dataclass
class Edit:
    id: str
    text: str
    source: dict[str, Any] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    steps: dict[int, Entry | None] = field(default_factory=dict)
    """The entries that replace steps, by the places of those. None removes a step."""
    conversions: list[Entry] = field(default_factory=list)
    masks: list[Entry] = field(default_factory=list)
    shape: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each field, the keys to set in its shape."""


def replaced_steps(edits: list[Edit]) -> dict[int, Entry | None]:
    return {place: entry for edit in edits for place, entry in edit.steps.items()}


class Revision:
    def __init__(self, pipeline: Pipeline, picks: list[Pick]) -> None:
        self.pipeline, self._picks = pipeline, picks
        self.edits: list[Edit] = []
        self.questions: list[Question] = []
        self.entries: list[Entry] = pipeline.document.migrated.get("steps") or []
        # A first shape would tell a mask that its fields are harmless, which nobody has said.
        self.takes_a_shape = bool(pipeline.document.shape) or not pipeline.masks

    def ask(self, column: str | None, text: str, choices: list[Choice]) -> None:
        self.questions.append(Question(column=column, text=text, choices=choices))

    def document(self, edits: Iterable[Edit]) -> dict[str, Any]:
        document, edits = copy.deepcopy(self.pipeline.document.migrated), list(edits)
        for edit in edits:
            _change_source(document, edit)
            for name, keys in edit.shape.items() if self.takes_a_shape else ():
                document["shape"] = document.get("shape") or {}
                document["shape"].setdefault(name, {}).update(keys)
        document["steps"] = copy.deepcopy(self._steps(edits))
        if document.get("shape"):  # or it would be taken for one that 0.1.0 wrote
            document.setdefault("proved_on", {"records": len(self._picks)})
        return document

    def failing(self, edits: Iterable[Edit]) -> set[int] | None:
        """Which kept records fail with these edits. None if the pipeline would not even start."""
        try:
            pipeline = before_effects(self.document(edits), self.pipeline.environment)
            batches = read_picks(self._picks, pipeline.document.source, pipeline.environment)
            outcomes = Run(pipeline, None).over(batches)
            return {error["index"] for outcome in outcomes for error in outcome.errors}
        except AgentError:
            return None

    @cached_property
    def _failing_now(self) -> set[int]:
        return self.failing([]) or set()

    def adds_no_failure(self, edits: Iterable[Edit]) -> bool:
        return (after := self.failing(edits)) is not None and after <= self._failing_now

    def count_failures(self, edits: Iterable[Edit]) -> int:
        """How many kept records fail with these edits.

        Records that failed where no trial reaches, as in a node or at the output, count too: no edit can mend them.
        """
        failed = {at for at, pick in enumerate(self._picks) if pick.failed_under == self.pipeline.version}
        after = self.failing(edits)
        return len(failed if after is None else after | (failed - self._failing_now))

    def prove(self, insisted: Collection[str]) -> list[Edit]:
        """The edits that add no failure, or that the user insists on. Each other one becomes a question."""
        if self.adds_no_failure(self.edits):
            return self.edits
        failing = self._failing_now
        taken: list[Edit] = []
        for edit in self.edits:
            if (after := self.failing([*taken, edit])) is None:
                if edit.masks:
                    advice = "The revision cannot, as the steps move the field. Add the mask yourself."
                    self.ask(None, f"{edit.text}? {advice}", [])
            elif after <= failing or edit.id in insisted:
                taken.append(edit)
                failing = after
            else:
                cost = f"{counted(len(after - failing), 'kept record')} that now come out would fail."
                yes = Choice(label="Yes", query={f"take.{edit.id}": "true"})
                self.ask(None, f"{edit.text}? {cost}", [Choice(label="No", query={}), yes])
        return taken

    def _places_for_new_steps(self) -> tuple[int, int]:
        """New conversions follow the last step that reads a field, and new masks the last that reads or masks."""
        converting = [place for place in range(len(self.entries)) if self.pipeline.field_reading(place)]
        reading = max(converting + self.pipeline.places_of(Unpacks), default=-1)
        masking = max([reading, *self.pipeline.places_of(Masks)])
        # New fields are named by their addresses in the record, which hold only until a step moves fields about.
        moving = min(self.pipeline.places_of(MovesFields), default=len(self.entries))
        if all(place < moving for place in self.pipeline.places_of(Unpacks)):
            reading, masking = min(reading, moving - 1), min(masking, moving - 1)
        return reading, masking

    def _steps(self, edits: list[Edit]) -> list[Entry]:
        replaced = replaced_steps(edits)
        reading, masking = self._places_for_new_steps()
        placed: list[tuple[int, Entry | None]] = [
            *((place, replaced.get(place, entry)) for place, entry in enumerate(self.entries)),
            *((reading, entry) for edit in edits for entry in edit.conversions),
            *((masking, entry) for edit in edits for entry in edit.masks),
        ]
        return [entry for _, entry in sorted(placed, key=lambda pair: pair[0]) if entry]


def before_effects(document: dict[str, Any], environment: Environment) -> Pipeline:
    """The pipeline up to its first node, which may write things, or its first step that needs every record."""
    checked = Pipeline(document, environment, only_check=True)
    harmless = min(checked.places_of(HasEffects) + checked.places_of(NeedsNeighbours), default=None)
    return Pipeline(document | {"steps": (document.get("steps") or [])[:harmless]}, environment)


def _change_source(document: dict[str, Any], edit: Edit) -> None:
    if edit.source or edit.aliases:
        source = document["source"] = (document.get("source") or {}) | edit.source
        for name, alias in edit.aliases.items():
            aliases = source.setdefault("aliases", {})
            aliases[name] = [*listed(aliases.get(name, [])), alias]
