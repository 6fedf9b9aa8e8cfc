"""Keeping only some events."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator
from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.abilities import HasShorthand
from agent.pipeline.expressions import Written, evaluated, parsed
from agent.pipeline.step import Action, Environment, Example, Name
from agent.schema import Schema
from agent.schema.paths import Field
from agent.values.comparing import TEXT, TIME, comparable, ordered, unlike
from agent.values.jsontext import Event, as_text

Scalar = bool | int | float | Decimal | str
Scalars = Annotated[
    list[Scalar],
    BeforeValidator(
        lambda value: value if isinstance(value, list) else [value],
        json_schema_input_type=Scalar | list[Scalar],
    ),
]

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


class Filter(HasShorthand):
    """Keeps the events that meet every condition given, and counts the others as dropped.

    A missing value meets only `ne` and `exists: false`. Comparing text with a number fails the record.
    """

    kind = "filter"
    examples = [
        Example(
            {"where": 'status >= 500 and path != "/health"'},
            {"status": 503, "path": "/"},
            {"status": 503, "path": "/"},
        ),
        Example({"field": "status", "ge": 500}, {"status": 200}, None),
    ]
    lambda_option = "where"

    field: Name | None = Option(default=None, description="The field that the conditions below are about.")
    eq: Scalar | None = Option(default=None, description="The field equals this.")
    ne: Scalar | None = Option(default=None, description="The field does not equal this.")
    lt: Scalar | None = Option(
        default=None, description="The field is less than this. Times with offsets compare as instants."
    )
    le: Scalar | None = Option(default=None, description="The field is at most this.")
    gt: Scalar | None = Option(default=None, description="The field is more than this.")
    ge: Scalar | None = Option(default=None, description="The field is at least this.")
    in_: Scalars | None = Option(default=None, alias="in", description="The field equals one of these.")
    matches: str | None = Option(default=None, description="This regular expression is found in the field.")
    exists: bool | None = Option(
        default=None, description="Whether the field must be there and not null, or must not."
    )
    all: list["Filter"] | None = Option(default=None, description="Each of these filters passes.")
    any: list["Filter"] | None = Option(default=None, description="One of these filters passes.")
    not_: "Filter | None" = Option(default=None, alias="not", description="This filter does not pass.")
    where: Written | None = Option(default=None, description="This [expression](expressions.md) holds.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        given = {name for name in self.model_fields_set - {"when"} if getattr(self, name) is not None}
        if not given or ("field" in given) != bool(given - {"field", "all", "any", "not_", "where"}):
            raise ValueError(
                "give where; or field with a condition such as eq, in, matches or exists; or all, any or not"
            )
        if any(inner.when for inner in self._inner):
            raise ValueError("a filter inside another takes where, not when")
        return self

    @property
    def _inner(self) -> list["Filter"]:
        return [*(self.all or ()), *(self.any or ()), *([self.not_] if self.not_ else ())]

    @property
    def expressions(self) -> list[str]:
        inner = [text for each in self._inner for text in each.expressions]
        return super().expressions + ([self.where] if self.where else []) + inner

    @property
    def needs(self) -> list[str]:
        return [
            *([self.field] if self.field else ()),
            *(address for each in self._inner for address in each.needs),
        ]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        passes = self._test(schema)
        return lambda batch: batch.keep(evaluated(batch, passes))

    def _test(self, schema: Schema) -> Callable[[Event], bool]:
        every = [parsed(self.where).condition(schema)] if self.where else []
        if self.field:
            every.append(_test_of_field(Field(self.field), self._checks()))
        every += [inner._test(schema) for inner in self.all or ()]
        if self.any is not None:
            some = [inner._test(schema) for inner in self.any]
            every.append(lambda event: any(test(event) for test in some))
        if self.not_:
            refused = self.not_._test(schema)
            every.append(lambda event: not refused(event))
        return every[0] if len(every) == 1 else lambda event: all(test(event) for test in every)

    def _checks(self) -> list[Callable[[Any], bool]]:
        checks = [
            _comparison(name, getattr(self, name)) for name in _COMPARISONS if getattr(self, name) is not None
        ]
        if self.in_ is not None:
            checks.append(_membership(self.in_))
        if self.exists is not None:
            checks.append(lambda value: (value is not None) == self.exists)
        if self.matches is not None:
            try:
                search = re.compile(self.matches).search
            except (re.error, RecursionError, OverflowError) as error:
                raise Misfit(f"matches: {error}") from None
            checks.append(lambda value: value is not None and bool(search(as_text(value))))
        return checks


def _test_of_field(source: Field, checks: list[Callable[[Any], bool]]) -> Callable[[Event], bool]:
    def passes(event: Event) -> bool:
        try:
            return all(check(source.get(event)) for check in checks)
        except Misfit as misfit:
            raise misfit.in_field(source.text) from None

    return passes


def _comparison(name: str, wanted: Scalar) -> Callable[[Any], bool]:
    compare, (kind, right) = getattr(operator, name), comparable(wanted)

    def check(value: Any) -> bool:
        if value is None:
            return name == "ne"
        found, left = comparable(value)
        if found == kind:
            return bool(compare(left, right))
        if (found, kind) == (TIME, TEXT):  # a bare date, for one
            return ordered(compare, value, wanted)
        raise unlike(value, wanted)

    return check


def _membership(wanted: list[Scalar]) -> Callable[[Any], bool]:
    members = set(map(comparable, wanted))
    kinds = {kind for kind, _ in members}

    def check(value: Any) -> bool:
        member = comparable(value)
        if value is not None and kinds and member[0] not in kinds:
            raise Misfit.of_value(
                value, f"is {member[0]}, and nothing in the list is; convert the field first"
            )
        return member in members

    return check
