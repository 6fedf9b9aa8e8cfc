"""Keeping only some events."""

import operator
import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator
from pydantic import Field as Option

from agent.errors import Misfit, shown
from agent.pipeline.step import Action, Environment, Example, Name, Step
from agent.schema import Schema
from agent.schema.paths import Field
from agent.values.jsontext import Event, as_text
from agent.values.numbers import is_number
from agent.values.syntax import ISO_CLOCK, ISO_DATE, ISO_OFFSET

Scalar = bool | int | float | Decimal | str
Scalars = Annotated[
    list[Scalar], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_MOMENT = re.compile(f"{ISO_DATE}T(?P<clock>{ISO_CLOCK})(?P<offset>{ISO_OFFSET})")


class Filter(Step):
    """Keeps the events that meet every condition given, and counts the others as dropped.

    A missing value meets only `ne` and `exists: false`. Comparing text with a number fails the record.
    """

    kind = "filter"
    examples = [
        Example({"field": "status", "ge": 500}, {"status": 503}, {"status": 503}),
        Example({"field": "status", "ge": 500}, {"status": 200}, None),
    ]

    field: Name | None = Option(default=None, description="The field that the conditions below are about.")
    eq: Scalar | None = Option(default=None, description="It equals this.")
    ne: Scalar | None = Option(default=None, description="It does not equal this.")
    lt: Scalar | None = Option(
        default=None, description="It is less than this. Times with offsets compare as instants."
    )
    le: Scalar | None = Option(default=None, description="It is at most this.")
    gt: Scalar | None = Option(default=None, description="It is more than this.")
    ge: Scalar | None = Option(default=None, description="It is at least this.")
    in_: Scalars | None = Option(default=None, alias="in", description="It equals one of these.")
    matches: str | None = Option(default=None, description="This regular expression is found in it.")
    exists: bool | None = Option(default=None, description="It is there and not null.")
    all: list["Filter"] | None = Option(default=None, description="Each of these filters passes.")
    any: list["Filter"] | None = Option(default=None, description="One of these filters passes.")
    not_: "Filter | None" = Option(default=None, alias="not", description="This filter does not pass.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        given = {name for name in self.model_fields_set if getattr(self, name) is not None}
        if not given or ("field" in given) != bool(given - {"field", "all", "any", "not_"}):
            raise ValueError(
                "give field with a condition such as eq, in, matches or exists; or give all, any or not"
            )
        return self

    @property
    def needs(self) -> list[str]:
        inner = [*(self.all or ()), *(self.any or ()), *([self.not_] if self.not_ else ())]
        return [*([self.field] if self.field else ()), *(address for each in inner for address in each.needs)]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        passes = self._test()
        return lambda batch: batch.keep(batch.each(passes))

    def _test(self) -> Callable[[Event], bool]:
        every = [inner._test() for inner in self.all or ()]
        some = [inner._test() for inner in self.any or ()]
        refused = self.not_ and self.not_._test()
        if self.field:
            source, checks = Field(self.field), self._checks()
            every.insert(0, lambda event: all(check(source.get(event)) for check in checks))
        return lambda event: (
            all(test(event) for test in every)
            and (self.any is None or any(test(event) for test in some))
            and not (refused and refused(event))
        )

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


def _comparable(value: Any) -> tuple[str, Any]:
    """What kind of value it is, and a form in which values of that kind compare rightly."""
    if is_number(value):
        return "a number", Decimal(str(value))
    if isinstance(value, str) and (match := _MOMENT.fullmatch(value)):
        try:
            seconds = datetime.fromisoformat(value[:19] + match["offset"])
            return "a time", (seconds, Decimal("0" + match["clock"][8:]))  # a datetime would cut the fraction
        except ValueError:
            pass
    if isinstance(value, str | bool):
        return ("text" if isinstance(value, str) else "a boolean"), value
    return "a list or an object", None


def _comparison(name: str, wanted: Scalar) -> Callable[[Any], bool]:
    compare, (kind, right) = getattr(operator, name), _comparable(wanted)

    def check(value: Any) -> bool:
        if value is None:
            return name == "ne"
        found, left = _comparable(value)
        if found == kind:
            return bool(compare(left, right))
        if (found, kind) == ("a time", "text"):  # a bare date, for one
            return bool(compare(value, wanted))
        raise Misfit(f"{shown(value)} is {found}, but {shown(wanted)} is {kind}; convert the field first")

    return check


def _membership(wanted: list[Scalar]) -> Callable[[Any], bool]:
    members = set(map(_comparable, wanted))
    kinds = {kind for kind, _ in members}

    def check(value: Any) -> bool:
        member = _comparable(value)
        if value is not None and kinds and member[0] not in kinds:
            raise Misfit(
                f"{shown(value)} is {member[0]}, and nothing in the list is; convert the field first"
            )
        return member in members

    return check
