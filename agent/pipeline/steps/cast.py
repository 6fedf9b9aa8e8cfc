"""Converting a value in place. One that does not fit fails its record."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit, shown
from agent.pipeline.batch import Batch
from agent.pipeline.step import (
    Action,
    Environment,
    Example,
    FieldReading,
    Name,
    Nulls,
    Step,
    null_texts,
)
from agent.pipeline.steps.notation import convert_unless_turned
from agent.schema import Schema
from agent.schema.paths import Field
from agent.values.booleans import read_boolean
from agent.values.jsontext import as_text
from agent.values.numbers import Notation, is_number

_EXACT_IN_A_FLOAT = 1e15


def _or_null(read: Callable[[str], Any], nulls: list[str]) -> Callable[[str], Any]:
    blanks = null_texts(nulls)
    return lambda text: None if text.strip().lower() in blanks else read(text)


class Cast(Step):
    """Converts a field to a number, a boolean or text."""

    kind = "cast"
    examples = [
        Example(
            {"field": "sum", "type": "decimal", "decimal": ",", "group": "."},
            {"sum": "1.480,50"},
            {"sum": 1480.5},
        )
    ]

    field: Name = Option(description="The field to convert.")
    type: Literal["integer", "decimal", "boolean", "text"] = Option(description="What it becomes.")
    decimal: Literal[".", ","] = Option(default=".", description="The decimal mark.")
    group: Literal[",", ".", " ", "'"] | None = Option(
        default=None, description="The mark between thousands."
    )
    unit: Name | None = Option(
        default=None, description="A sign beside the number, such as `%` or `€`. Any other is a misfit."
    )
    nulls: Nulls = []

    @model_validator(mode="after")
    def _marks_differ(self) -> Self:
        if self.decimal == self.group:
            raise ValueError("decimal and group must be different marks")
        return self

    @property
    def needs(self) -> list[str]:
        return [self.field]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema.retyped(self.field, self.type)

    def field_reading(self) -> FieldReading:
        shows_its_mark = self.type == "decimal" or self.group
        return FieldReading(
            self.field, self.type, self._converter(), {"decimal": self.decimal} if shows_its_mark else {}
        )

    def widened(self, suggested: dict[str, Any]) -> dict[str, Any] | None:
        if (suggested["type"] == "boolean") != (self.type == "boolean") or suggested.get("unit") != self.unit:
            return None
        nulls = sorted({*self.nulls, *suggested.get("nulls", ())})
        kind = "decimal" if "decimal" in (self.type, suggested["type"]) else self.type
        return suggested | {"field": self.field, "type": kind} | ({"nulls": nulls} if nulls else {})

    def _converter(self) -> Callable[[Any], Any]:
        read_number = Notation(self.decimal, self.group, self.unit).read
        readers: dict[str, Callable[[str], Any]] = {
            "integer": lambda text: _whole(read_number(text)),
            "decimal": read_number,
            "boolean": read_boolean,
            "text": str,
        }
        read_text = lru_cache(maxsize=1024)(_or_null(readers[self.type], self.nulls))

        def convert(value: Any) -> Any:
            if isinstance(value, str):
                return read_text(value)
            if self.type == "text":
                return as_text(value)
            if self.type == "boolean" and isinstance(value, int) and value in (0, 1):
                return bool(value)
            if self.type != "boolean" and is_number(value):
                return _whole(value) if self.type == "integer" else value
            raise Misfit(f"{shown(value)} cannot become {self.type}")

        return convert

    def start(self, schema: Schema, environment: Environment) -> Action:
        target, convert = Field(self.field), self._converter()
        notation = Notation(self.decimal, self.group, self.unit)
        # A null marker such as -999 is a bare number too, and must not be read as one.
        together = self.type in ("integer", "decimal") and not any(
            map(notation.read_together, zip(self.nulls))
        )

        def convert_all(values: list[Any]) -> list[Any] | None:
            numbers = notation.read_together(values) if set(map(type, values)) == {str} else None
            return None if numbers and self.type == "integer" and float in map(type, numbers) else numbers

        opposite = Notation("," if self.decimal == "." else ".", self.decimal, self.unit)
        readings = (notation.read, opposite.read)

        def run(batch: Batch) -> None:
            if self.type not in ("integer", "decimal"):
                batch.convert(target, convert)
            elif not (
                together and target.name is not None and batch.convert_together(target.name, convert_all)
            ):
                convert_unless_turned(batch, target, convert, readings, "the other decimal mark")

        return run


def _whole(number: Any) -> int:
    if type(number) is int:
        return number
    if not -_EXACT_IN_A_FLOAT < number < _EXACT_IN_A_FLOAT or number != int(number):
        raise Misfit(f"{number} is not a whole number; cast to decimal instead")
    return int(number)
