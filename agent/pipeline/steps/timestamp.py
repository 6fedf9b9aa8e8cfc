"""Converting dates and times. A value that does not fit fails its record."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator
from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.abilities import Converts, FieldReading, Remembers
from agent.pipeline.batch import Batch, ConvertAll
from agent.pipeline.state.contract import HasAStart
from agent.pipeline.state.whole import WholeState
from agent.pipeline.step import (
    Action,
    Environment,
    Example,
    Name,
    Nulls,
    Overwrite,
    Texts,
    each_distinct_once,
    null_texts,
)
from agent.pipeline.steps.opposite import Opposites, convert_unless_opposite
from agent.schema import Field, FieldType, Schema
from agent.values.jsontext import Event, as_text
from agent.values.nulls import ALWAYS_NULL
from agent.values.times.calendars import LANGUAGES
from agent.values.times.epochs import ANY_YEAR
from agent.values.times.format import CENTURY, LATEST_YEAR, swapped
from agent.values.times.moments import read_moment
from agent.values.times.reader import AnyFormat, TimeReader, compile_format, read_as_written, years_for
from agent.values.times.years import RunningYear
from agent.values.times.zones import find_zone


def _known_language(code: str) -> str:
    if code not in LANGUAGES:
        raise ValueError(f"it must be one of {', '.join(LANGUAGES)}")
    return code


Language = Annotated[str, AfterValidator(_known_language)]
AnyYear = Annotated[int, Option(ge=1, le=9999)]
Year = Annotated[int, Option(ge=1, le=9998)] | Literal["arrival"]


class Timestamp(Converts, Remembers):
    """Converts a date or time to ISO 8601 text. No zone or year is added unless it is given here."""

    kind = "timestamp"
    examples = [
        Example(
            {"field": "at", "format": "%d.%m.%Y %H:%M", "zone": "Europe/Paris"},
            {"at": "25.03.2024 09:05"},
            {"at": "2024-03-25T09:05:00+01:00"},
        )
    ]

    field: Name = Option(description="The field to convert.")
    format: Texts = Option(
        min_length=1, description="A [format](types.md#time-formats), or several to try in order."
    )
    language: Language = Option(default="en", description="The language of month and day names.")
    century: int = Option(
        default=CENTURY, ge=1, le=9900, description="The earliest year that two digits can mean."
    )
    latest_year: int | None = Option(
        default=None,
        ge=1,
        le=9999,
        description=f"A later year fails if it has two digits. With the default `century`, it is {LATEST_YEAR}.",
    )
    zone: str | None = Option(
        default=None, description="The zone of times that name none: `Europe/Paris`, `+01:00` or `UTC`."
    )
    repeated_hour: Literal["earlier", "later"] | None = Option(
        default=None,
        description="Which instant a time that came twice in `zone` means. By default, such a time fails.",
    )
    to_zone: str | None = Option(
        default=None, description="The zone to write each time in, as the same instant."
    )
    year: Year | None = Option(
        default=None, description="The [year](types.md#years) of dates that have none, or `arrival`."
    )
    month: int | None = Option(
        default=None, ge=1, le=12, description="The month of `year` that the feed starts in."
    )
    moved: Annotated[list[str], Option(min_length=2, max_length=2)] | None = Option(
        default=None,
        description="Set by a [revision](drift.md): from which `year` and `month`, and to which, it moved the start.",
    )
    runs_on: bool = Option(default=True, description="Whether `year` advances when the dates pass New Year.")
    years: Annotated[list[AnyYear], Option(min_length=2, max_length=2)] = Option(
        default=list(ANY_YEAR),
        description="The first and the last year that an epoch or a serial day may be in.",
    )
    nulls: Nulls = []
    leave: Texts = Option(
        default=[], description="Formats whose values stay as written, such as those that lack their year."
    )
    time_field: Name | None = Option(
        default=None, description="A field with the time of day, to be read after a blank."
    )
    zone_field: Name | None = Option(
        default=None, description="A field with the zone, to be read last, as `%z`."
    )
    as_: Name | None = Option(
        default=None, alias="as", description="A field for the result, so that `field` stays as it is."
    )
    overwrite: Overwrite = False

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if len(self.needs) > 1 and not self.as_:
            raise ValueError(
                f"{'time' if self.time_field else 'zone'}_field needs as, to name the field that joins them"
            )
        return self

    @property
    def needs(self) -> list[str]:
        return list(filter(None, (self.field, self.time_field, self.zone_field)))

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        kinds = set(map(self._type_in, self._formats())) | ({"text"} if self.leave else set())
        given = list(map(schema.type_of, self.needs))
        kind = FieldType(
            kinds.pop() if len(kinds) == 1 else "text",
            long=any(each.long for each in given),
            distant=any(each.distant for each in given),
        )
        return schema.with_field(self.as_ or self.field, kind)

    def _type_in(self, form: AnyFormat) -> str:
        """The type of a format's values. No database has one for a month alone, or for a time of day with an offset."""
        if form.kind == "timestamp":
            return "instant" if form.has_zone or self.zone else "timestamp"
        return form.kind if (form.whole_days or form.kind == "time") and not form.has_zone else "text"

    def field_reading(self, schema: Schema) -> FieldReading | None:
        is_chosen = self.century != CENTURY or self.latest_year
        answers = {"zone": self.zone, "year": self.year, "century": self.century if is_chosen else None}
        reading = FieldReading(self.field, self._formats()[0].kind, self._converter(self._reader()), answers)
        return None if self.as_ else reading

    def in_notation(self, options: dict[str, Any]) -> Self:
        if isinstance(self.year, int) and self.runs_on:
            raise Misfit("a year that runs on allows only one notation")
        return self._with_instead(options, ("format", "language"))

    def widened(self, suggested: dict[str, Any]) -> dict[str, Any] | None:
        """The other order of day and month is never added, as 03/04 would be read the old way whichever was meant."""
        wanted = Timestamp.model_validate(suggested)
        formats = [form for form in wanted.format if form not in self.format]
        other_orders = tuple(swapped(form)[:5] for form in self.format if form[1] in "dm")
        if any(form.startswith(other_orders) for form in formats):
            return None
        added = {"years"} - self.model_fields_set
        if not self.year:  # only dates that lack one are given it, so no date that passed changes
            added |= {"year", "month", "runs_on"}
        return {"format": self.format + formats} | {
            name: suggested[name] for name in suggested if name in added
        }

    def _formats(self) -> list[AnyFormat]:
        first, last = self.years
        return [compile_format(text, self.language, self.century, (first, last)) for text in self.format]

    def keeps_state(self, environment: Environment) -> bool:
        return isinstance(self.year, int) and self.runs_on

    @property
    def state_options(self) -> list[Any]:
        return [self._first_start]

    @property
    def _first_start(self) -> str:
        """A revision that moves the start leaves each feed its own year. An edit of `year` or `month` does not."""
        start = _month_text(self.year, self.month)
        return self.moved[0] if self.moved and self.moved[1] == start else start

    @property
    def problem_for_some(self) -> str | None:
        if self.month or not (isinstance(self.year, int) and self.runs_on):
            return None
        return "it sees only some of the events, so its first may come after New Year. Give it month too."

    def _reader(self) -> TimeReader:
        latest = self.latest_year or (LATEST_YEAR if self.century == CENTURY else None)
        return TimeReader(
            self._formats(),
            self.zone,
            years_for(self.year, self.month, self.runs_on),
            latest,
            self.repeated_hour,
        )

    def _in_wanted_zone(self, read: Callable[[str], str]) -> Callable[[str], str]:
        if self.to_zone is None:
            return read
        zone = find_zone(self.to_zone)
        if lacking := [form.text for form in self._formats() if self._type_in(form) != "instant"]:
            raise Misfit(
                f"to_zone needs a date, a time and a zone, which {lacking[0]} does not give. "
                "If only the zone is missing, set zone"
            )
        return lambda text: read_moment(read(text)).in_zone(zone).text

    def _converter(self, reader: TimeReader) -> Callable[[Any], Any]:
        blanks, read = null_texts([*self.nulls, *ALWAYS_NULL]), self._in_wanted_zone(reader.read)

        def convert(value: Any) -> str | None:
            text = value if type(value) is str else as_text(value)
            return None if text.strip().lower() in blanks else read(text)

        if left := [compile_format(text, self.language, self.century) for text in self.leave]:
            return lambda value: value if any(form.read(as_text(value)) for form in left) else convert(value)
        if self.year is None and all(form.kind == "date" for form in reader.formats):
            remembered = lru_cache(maxsize=4096)(convert)  # days repeat, as moments do not
            return lambda value: remembered(value) if type(value) is str else convert(value)
        return convert

    def _action(self, convert: Callable[[Any], Any]) -> Action:
        sources, target = list(map(Field, self.needs)), Field(self.as_ or "")

        def add_time(event: Event) -> None:
            parts = [each.get(event) for each in sources]
            if None in parts:
                return
            try:
                target.put(event, convert(" ".join(map(as_text, parts))), self.overwrite)
            except Misfit as misfit:
                raise misfit.in_field(", ".join(self.needs)) from None

        if self.as_:
            return lambda batch: batch.each(add_time)
        either_way = [form for form in self.format if re.match(r"%[dm]\W*%[dm]", form)]
        if not either_way:
            return lambda batch: batch.convert(sources[0], convert)
        own, opposite = self._any_of(either_way), self._any_of(list(map(swapped, either_way)))
        opposites = Opposites(own, opposite, " or ".join(either_way), "day and month the other way round")
        return lambda batch: convert_unless_opposite(batch, sources[0], convert, opposites)

    def _any_of(self, formats: list[str]) -> Callable[[str], str]:
        return partial(
            read_as_written, [compile_format(form, self.language, self.century) for form in formats]
        )

    def start(self, schema: Schema, environment: Environment) -> Action:
        reader = self._reader()
        convert, source = self._converter(reader), Field(self.field)
        one_by_one = self._action(convert)
        if isinstance(reader.years, RunningYear):
            return _FollowsTheYear(one_by_one, reader.years, self._first_start)
        convert_all = self._converter_of_many(reader, convert)

        def run(batch: Batch) -> None:
            if self.as_ or not batch.convert_together(source, convert_all):
                one_by_one(batch)

        return run

    def _converter_of_many(self, reader: TimeReader, convert: Callable[[Any], Any]) -> ConvertAll:
        one_by_one = each_distinct_once(convert)
        # A null marker such as 1900-01-01 is a date too, and must not be read as one.
        markers = [spelling for text in self.nulls for spelling in (text, text.upper())]
        if self.leave or self.to_zone or any(map(reader.formats[0].read, markers)):
            return one_by_one
        return lambda texts: reader.read_together(texts) or one_by_one(texts)


class _FollowsTheYear(WholeState, HasAStart):
    def __init__(self, run: Action, years: RunningYear, first_start: str) -> None:
        self._run, self._years, self._first_start = run, years, first_start
        self._at_the_start = self.save()

    def __call__(self, batch: Batch) -> None:
        """A replayed record is dated by the months that its own batch spanned, and does not move the feed's year."""
        notes, note, before = batch.ledger.notes, f"months from {self._first_start}", self.save()
        if batch.ledger.is_replay:
            self._years.look_back(notes.get(note))
            self._run(batch)
            self.restore(before)
        else:
            start = self._years.months
            self._run(batch)
            months = [start, self._years.months, *notes.get(note, ())]
            notes[note] = [min(months), max(months)]

    def save(self) -> dict[str, Any]:
        return dict(vars(self._years))

    def restore(self, savepoint: Any) -> None:
        vars(self._years).update(savepoint)

    def start_file(self) -> None:
        self.restore(self._at_the_start)

    def options_to_resume(self) -> dict[str, Any]:
        year, month = self._years.year, self._years.month
        if (year, month) == (self._at_the_start["year"], self._at_the_start["month"]):
            return {}
        return {"year": year, "month": month, "moved": [self._first_start, _month_text(year, month)]}


def _month_text(year: object, month: int | None) -> str:
    return f"{year}-{month:02}" if month else str(year)
