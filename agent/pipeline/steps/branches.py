"""Steps that hold other steps. A branch is a list of them, run by the same runner on a part of the batch."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, WithJsonSchema, model_validator
from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.abilities import Branches, Derives, HasShorthand, Masks
from agent.pipeline.batch import Batch, Unparsed
from agent.pipeline.expressions import Written, evaluated, parsed
from agent.pipeline.step import Action, Entry, Environment, Example, Step
from agent.schema import Field, Schema
from agent.values.jsontext import Event, as_text, copy_of

A_STEP = {"type": "object", "title": "A step"}
"""A placeholder for any step in a JSON Schema, until the whole pipeline's schema is put together."""

Entries = list[Annotated[Any, WithJsonSchema(A_STEP)]]


def routing(conditions: Sequence[str | None], schema: Schema) -> Action:
    """Sends each event down the branch of the first condition that holds, or else past them all. None always holds."""
    tests = [parsed(text).condition(schema) if text else lambda event: True for text in conditions]
    bypass = len(tests)

    def choose(event: Event) -> int:
        for number, test in enumerate(tests):
            if test(event):
                return number
        return bypass

    def run(batch: Batch) -> None:
        chosen = [bypass if number is None else number for number in evaluated(batch, choose)]
        if chosen.count(bypass) == len(chosen):
            return
        parts = batch.parted(chosen, bypass + 1)
        for part, run_branch in zip(parts, batch.branches, strict=False):
            if part:
                run_branch(part)
        batch.join(parts)

    return run


class Case(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    when: Written | None = Option(
        default=None,
        description="The case's condition. The last case may have none, and then takes all other events.",
    )
    steps: Entries = Option(description="The steps for the events of this case.")


class Switch(Branches, HasShorthand):
    """Sends each event through the steps of the first case whose `when` holds. One that meets none passes on.

    Its options may be just the list of cases. Events keep their order.
    """

    kind = "switch"
    examples = [
        Example(
            [
                {"when": "status >= 500", "steps": [{"set": {"field": "class", "value": "fault"}}]},
                {"steps": [{"set": {"field": "class", "value": "fine"}}]},
            ],
            {"status": 503},
            {"status": 503, "class": "fault"},
        )
    ]
    listed_option = "cases"

    cases: list[Case] = Option(
        min_length=1, description="The cases, each with `when` and `steps`. The last may have no `when`."
    )

    @model_validator(mode="after")
    def _reaches_every_case(self) -> Self:
        if any(case.when is None for case in self.cases[:-1]):
            raise ValueError("only the last case may lack when, as no event gets past it")
        return self

    @property
    def branches(self) -> list[list[Entry]]:
        return [case.steps for case in self.cases]

    def condition_of(self, branch: int) -> str | None:
        return self.cases[branch].when

    def schema_joined(self, schema: Schema, branches: Sequence[Schema]) -> Schema:
        return reduce(Schema.either, [*branches, schema] if self.cases[-1].when else branches)

    @property
    def expressions(self) -> list[str]:
        return super().expressions + [case.when for case in self.cases if case.when]

    def start(self, schema: Schema, environment: Environment) -> Action:
        return routing([case.when for case in self.cases], schema)


class Try(Branches):
    """Runs some steps. An event that fails in them goes on as it was before them, through the steps of `else`.

    There, `error()` gives the reason. A failure in `else` fails the record.
    """

    kind = "try"
    examples = [
        Example(
            {
                "steps": [{"cast": {"field": "n", "type": "integer"}}],
                "else": [{"set": {"field": "fault", "to": "error()"}}],
            },
            {"n": "many"},
            {"n": "many", "fault": "n: 'many' is not a number written like 1234.5"},
        )
    ]

    steps: Entries = Option(min_length=1, description="The steps to try.")
    else_: Entries = Option(default=[], alias="else", description="The steps for an event that failed them.")

    _tried: Sequence[Step] = PrivateAttr(default=())

    @property
    def branches(self) -> list[list[Entry]]:
        return [self.steps, self.else_]

    def holding(self, steps: Sequence[Sequence[Step]]) -> Self:
        copy = self.model_copy()
        copy._tried = steps[0]
        return copy

    def schema_joined(self, schema: Schema, branches: Sequence[Schema]) -> Schema:
        return reduce(Schema.either, branches)

    def takes_all(self, branch: int) -> bool:
        return branch == 0

    def catches(self, branch: int) -> bool:
        return branch == 1

    def start(self, schema: Schema, environment: Environment) -> Action:
        if any(isinstance(step, Masks) for step in self._tried):
            raise Misfit(
                "it holds a mask, which an event that fails would get past. Put the mask after the try"
            )
        deriving = [step for step in self._tried if isinstance(step, Derives)]
        sources = [Field(address) for step in deriving for address in step.sources]
        return lambda batch: _attempt(batch, sources, schema)


def _attempt(batch: Batch, sources: list[Field], schema: Schema) -> None:
    run_steps, run_else = batch.branches
    tried, caught = batch.parted([0] * len(batch), 2)
    tried.replace(list(map(copy_of, tried.events)), tried.origins)
    run_steps(tried)
    failures, tried.ledger.failures = tried.ledger.failures, {}
    if places := sorted(failures):
        caught.replace([batch.events[place] for place in places], places)
        caught.reasons = {
            place: failure.redacted if batch.provenance.is_masked else failure.message
            for place, failure in failures.items()
        }
        if batch.provenance.is_masked:
            _note_unparsed(caught, sources, schema)
        run_else(caught)
    batch.join([tried, caught])


def _note_unparsed(caught: Batch, sources: list[Field], schema: Schema) -> None:
    def had(event: Event, field: Field) -> bool:
        return field.get(event) is not None or schema.type_of(field.text).name != "empty"

    for event, origin in zip(caught.events, caught.origins, strict=True):
        texts = [as_text(value) for field in sources if (value := field.get(event)) is not None]
        note = Unparsed(texts, partial(had, copy_of(event)))
        caught.ledger.unparsed.setdefault(caught.record_of(origin), []).append(note)
