"""Converting a value in place. One that does not fit fails its record."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit
from agent.formats.tables.names import unique_names
from agent.pipeline.abilities import Converts, FieldReading
from agent.pipeline.batch import Batch, ConvertAll
from agent.pipeline.step import Action, Environment, Example, Name, Nulls, each_distinct_once, null_texts
from agent.pipeline.steps.opposite import Opposites, convert_unless_opposite
from agent.schema import TEXT, Schema
from agent.schema.paths import Field, path_text
from agent.validation import one_or_more
from agent.values.booleans import read_boolean
from agent.values.jsontext import Event, as_text
from agent.values.nulls import ALWAYS_NULL
from agent.values.numeric.flags import without_flag
from agent.values.numeric.numbers import NUMBERS, Notation, Number, is_number, is_padded

_EXACT_IN_A_FLOAT = 1e15


def _or_null(read: Callable[[str], Any], nulls: list[str]) -> Callable[[str], Any]:
    blanks = null_texts(nulls)
    return lambda text: None if text.strip().lower() in blanks else read(text)


class Cast(Converts):
    """Converts a field to a number, a boolean or text."""

    kind = "cast"
    examples = [
        Example(
            {"field": "sum", "type": "decimal", "decimal": ",", "group": "."},
            {"sum": "1.480,50"},
            {"sum": 1480.5},
        ),
        Example(
            {"field": "rate", "type": "decimal", "flags": ["p"], "flag_field": "rate_flag"},
            {"rate": "54.4 p"},
            {"rate": 54.4, "rate_flag": "p"},
        ),
    ]

    field: Name = Option(description="The field to convert.")
    type: Literal["integer", "decimal", "boolean", "text"] = Option(description="The type to convert it to.")
    decimal: Literal[".", ","] = Option(default=".", description="The decimal mark.")
    group: Literal[",", ".", " ", "'"] | None = Option(
        default=None, description="The mark between thousands."
    )
    unit: Name | None = Option(
        default=None, description="A sign beside the number, such as `%`, `€` or `kg`. Any other is a misfit."
    )
    negative: Literal["DR", "CR"] | None = Option(
        default=None, description="Which of `DR` and `CR` stands for a minus, in amounts that end in them."
    )
    flags: Annotated[list[Name], one_or_more(Name)] = Option(
        default=[], description="Footnote flags that may follow the number."
    )
    flag_field: Name | None = Option(default=None, description="The field that keeps the flag.")
    nulls: Nulls = []

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.decimal == self.group:
            raise ValueError("decimal and group must be different marks")
        if bool(self.flags) != bool(self.flag_field):
            raise ValueError("flags and flag_field go together, so that no flag is lost")
        if self.flags and None in Field(self.field).keys:
            raise ValueError("flags cannot be kept for the items of a list")
        return self

    @property
    def needs(self) -> list[str]:
        return [self.field]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        schema = schema.retyped(self.field, self.type)
        return schema.with_field(self.flag_field, TEXT) if self.flag_field else schema

    def field_reading(self, schema: Schema) -> FieldReading:
        shows_its_mark = self.type == "decimal" or self.group
        answers = {"decimal": self.decimal if shows_its_mark else None, "negative": self.negative}
        return FieldReading(self.field, self.type, self._converter(self._notation(schema)), answers)

    def in_notation(self, options: dict[str, Any]) -> Self:
        return self._with_instead(options, ("decimal", "group", "unit"))

    def widened(self, suggested: dict[str, Any]) -> dict[str, Any] | None:
        if (suggested["type"] == "boolean") != (self.type == "boolean") or suggested.get("unit") != self.unit:
            return None
        nulls = sorted({*self.nulls, *suggested.get("nulls", ())})
        kind = "decimal" if "decimal" in (self.type, suggested["type"]) else self.type
        kept = {"flags": sorted({*self.flags, *suggested.get("flags", ())}), "nulls": nulls}
        if kept["flags"]:
            suggested = suggested | {"flag_field": self.flag_field or flag_field_for(self.field)}
        return (
            suggested
            | {"field": self.field, "type": kind}
            | {key: texts for key, texts in kept.items() if texts}
        )

    def _notation(self, schema: Schema) -> Notation:
        return Notation(
            self.decimal, self.group, self.unit, self.negative, not schema.type_of(self.field).unpadded
        )

    def _converter(self, notation: Notation) -> Callable[[Any], Any]:
        def read_number(text: str) -> Number:
            try:
                return notation.read(text)
            except Misfit:
                if notation.padded or not is_padded(text):
                    raise
                advice = "If it is no code, give the field padded: true in the shape"
                raise Misfit.of_value(
                    text, f"has a leading zero, as no value of the sample had. {advice}"
                ) from None

        readers: dict[str, Callable[[str], Any]] = {
            "integer": lambda text: whole_number(read_number(text)),
            "decimal": read_number,
            "boolean": read_boolean,
            "text": str,
        }
        read_text = lru_cache(maxsize=1024)(
            _or_null(readers[self.type], [*self.nulls, *(ALWAYS_NULL if self.type in NUMBERS else ())])
        )

        def convert(value: Any) -> Any:
            if isinstance(value, str):
                return read_text(without_flag(value, self.flags)[0] if self.flags else value)
            if self.type == "text":
                return as_text(value)
            if self.type == "boolean" and isinstance(value, int) and value in (0, 1):
                return bool(value)
            if self.type != "boolean" and is_number(value):
                return whole_number(value) if self.type == "integer" else value
            raise Misfit.of_value(value, f"cannot become {self.type}")

        return convert

    def _converter_of_many(self, notation: Notation, convert: Callable[[Any], Any]) -> ConvertAll:
        one_by_one = each_distinct_once(convert)
        # A null marker such as -999 is a bare number too, and must not be read as one.
        if self.type not in NUMBERS or any(notation.read_together([text.strip()]) for text in self.nulls):
            return one_by_one

        def convert_all(texts: list[str]) -> list[Any] | None:
            has_a_fraction = self.type == "integer" and self.decimal in "".join(texts)
            return (None if has_a_fraction else notation.read_together(texts)) or one_by_one(texts)

        return convert_all

    def start(self, schema: Schema, environment: Environment) -> Action:
        target, notation = Field(self.field), self._notation(schema)
        convert = self._converter(notation)
        convert_all = self._converter_of_many(notation, convert)
        opposite = replace(notation, decimal="," if self.decimal == "." else ".", group=self.decimal)
        opposites = Opposites(notation.read, opposite.read, self.decimal, "the other decimal mark")

        def run(batch: Batch) -> None:
            if batch.convert_together(target, convert_all):
                return
            if self.type in NUMBERS:
                convert_unless_opposite(batch, target, convert, opposites)
            else:
                batch.convert(target, convert)

        return self._keeping_flags(run) if self.flag_field else run

    def _keeping_flags(self, run: Action) -> Action:
        source, target = Field(self.field), Field(self.flag_field or "")

        def keep_flag(event: Event) -> None:
            if source.slots(event):
                value = source.get(event)
                target.put(
                    event, without_flag(value, self.flags)[1] if isinstance(value, str) else None, False
                )

        def run_after_flags(batch: Batch) -> None:
            batch.each(keep_flag)
            run(batch)

        return run_after_flags


def flag_field_for(address: str, taken: Sequence[str] = ()) -> str:
    *within, name = Field(address).keys
    return path_text([*within, unique_names([*taken, f"{name}_flag"])[-1]])


def whole_number(number: Any) -> int:
    if type(number) is int:
        return number
    if not -_EXACT_IN_A_FLOAT < number < _EXACT_IN_A_FLOAT or number != int(number):
        raise Misfit.about(str(number), "the value", "is not a whole number; cast to decimal instead")
    return int(number)
