"""Steps that convert a value in place. A value that does not fit fails its record."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator
from pydantic import Field as Option

from agent.errors import Misfit, shown
from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment, Name, Nulls, Overwrite, Step, Texts, null_texts
from agent.schema.paths import Field
from agent.values.booleans import read_boolean
from agent.values.jsontext import Event, as_text
from agent.values.numbers import Notation, is_number
from agent.values.times.calendars import LANGUAGES
from agent.values.times.format import CENTURY
from agent.values.times.reader import AnyFormat, TimeReader, compile_format


def _known_language(code: str) -> str:
    if code not in LANGUAGES:
        raise ValueError(f"it must be one of {', '.join(LANGUAGES)}")
    return code


Language = Annotated[str, AfterValidator(_known_language)]


def _or_null(read: Callable[[str], Any], nulls: list[str]) -> Callable[[str], Any]:
    blanks = null_texts(nulls)
    return lambda text: None if text.strip().lower() in blanks else read(text)


class Cast(Step):
    """Converts a field to a number, a boolean or text."""

    kind = "cast"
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

    def converter(self) -> Callable[[Any], Any]:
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

    def start(self, environment: Environment) -> Action:
        target, convert = Field(self.field), self.converter()
        notation = Notation(self.decimal, self.group, self.unit)
        # A null marker such as -999 is a bare number too, and must not be read as one.
        together = self.type in ("integer", "decimal") and not any(
            map(notation.read_together, zip(self.nulls))
        )

        def convert_all(values: list[Any]) -> list[Any] | None:
            numbers = notation.read_together(values) if set(map(type, values)) == {str} else None
            return None if numbers and self.type == "integer" and float in map(type, numbers) else numbers

        def run(batch: Batch) -> None:
            if not (
                together and target.name is not None and batch.convert_together(target.name, convert_all)
            ):
                batch.convert(target, convert)

        return run


def _whole(number: Any) -> int:
    if type(number) is int:
        return number
    if not -1e15 < number < 1e15 or number != int(number):
        raise Misfit(f"{number} is not a whole number; cast to decimal instead")
    return int(number)


class Timestamp(Step):
    """Converts a date or time to ISO 8601 text. No zone or year is added unless it is given here."""

    kind = "timestamp"
    field: Name = Option(description="The field to convert.")
    format: Texts = Option(
        min_length=1, description="A [format](types.md#time-formats), or several to try in order."
    )
    language: Language = Option(default="en", description="The language of month and day names.")
    century: int = Option(
        default=CENTURY, ge=1, le=9900, description="The earliest year that two digits can mean."
    )
    zone: str | None = Option(
        default=None, description="The zone of times that name none: `Europe/Paris`, `+01:00` or `UTC`."
    )
    year: int | None = Option(default=None, ge=1, le=9998, description="The year of dates that have none.")
    month: int | None = Option(
        default=None, ge=1, le=12, description="The month of `year` that the feed starts in."
    )
    runs_on: bool = Option(default=True, description="Whether `year` advances when the dates pass New Year.")
    nulls: Nulls = []
    time_field: Name | None = Option(
        default=None, description="A field with the time of day, to be read after a blank."
    )
    as_: Name | None = Option(
        default=None, alias="as", description="A field for the result, so that `field` stays as it is."
    )
    overwrite: Overwrite = False

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.time_field and not self.as_:
            raise ValueError("time_field needs as, to name the field that joins the two")
        return self

    def formats(self) -> list[AnyFormat]:
        return [compile_format(text, self.language, self.century) for text in self.format]

    def keeps_state(self, environment: Environment) -> bool:
        return self.year is not None and self.runs_on

    def _reader(self) -> TimeReader:
        return TimeReader(self.formats(), self.zone, self.year, self.month, self.runs_on)

    def converter(self, reader: TimeReader | None = None) -> Callable[[Any], Any]:
        reader = reader or self._reader()
        blanks = null_texts(self.nulls)

        def convert(value: Any) -> str | None:
            text = value if type(value) is str else as_text(value)
            return None if text.strip().lower() in blanks else reader.read(text)

        if self.year is None and all(form.kind == "date" for form in reader.formats):
            remembered = lru_cache(maxsize=4096)(convert)  # days repeat, as moments do not
            return lambda value: remembered(value) if type(value) is str else convert(value)
        return convert

    def start(self, environment: Environment) -> Action:
        reader = self._reader()
        source, convert = Field(self.field), self.converter(reader)
        sources, target = (
            [source, *([Field(self.time_field)] if self.time_field else [])],
            Field(self.as_ or ""),
        )

        def add_time(event: Event) -> None:
            parts = [each.get(event) for each in sources]
            if None not in parts:
                target.put(event, convert(" ".join(map(as_text, parts))), self.overwrite)

        def run(batch: Batch) -> None:
            if self.as_:
                batch.each(add_time)
            else:
                batch.convert(source, convert)
            if reader.reached:
                batch.years[self.field] = reader.reached

        return run
