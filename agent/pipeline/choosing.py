"""Choosing the variant that a file is in: by its layout, then by its notation, then by its name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from agent.errors import Misfit, SourceError, attempt
from agent.formats import Format, Records
from agent.formats.variants import Variant, first_names, first_records, merit
from agent.schema import Field
from agent.schema.names import Names
from agent.values.jsontext import Event

ReadAs = Callable[[Format], Iterable[Records]]
"""Reads the file with a given source."""
Converter = Callable[[str, dict[str, Any] | None], Callable[[Any], Any]]
"""Gives the function that converts a field's values, from the field and the options of a notation."""


@dataclass
class Chooser:
    known: Names
    converter: Converter

    def choose(
        self, variants: list[Variant], read: ReadAs, name: str | None, before: int | None = None
    ) -> Format:
        """Give the file's source. For a replay, `before` is the variant that its whole file was first read in."""
        if before is not None:
            for variant in self._by_layout(variants, read)[0]:
                if variant.number == before:
                    return variant.source
        best, difference = self.best(variants, read)
        if claiming := [variant for variant in best if variant.claims(name)]:
            return claiming[0].source
        if difference:
            ways = " and ".join(
                f"variant {each.number}" if each.number else "the source" for each in best[:2]
            )
            raise SourceError(
                f"The file suits both {ways}, which differ in {difference}. "
                "Add its name to the files of the right variant, and send it under that name."
            )
        return best[0].source

    def best(self, variants: list[Variant], read: ReadAs) -> tuple[list[Variant], str | None]:
        """The variants that suit the file equally well; and in what they differ, if that changes any value."""
        if len(variants) == 1:
            return variants, None
        variants, starts = self._by_layout(variants, read)
        if starts[variants[0].number] is None:
            return variants[:1], None  # its own refusal says why
        variants, difference = self._by_notation(variants, read)
        has_other_cells = any(
            _values(starts[each.number]) != _values(starts[variants[0].number]) for each in variants
        )
        return variants, "how they read its cells" if has_other_cells and len(variants) > 1 else difference

    def _by_layout(
        self, variants: list[Variant], read: ReadAs
    ) -> tuple[list[Variant], dict[int, Records | None]]:
        starts = _starts(variants, read)
        return _with_most(variants, [merit(starts[each.number], self.known) for each in variants]), starts

    def _by_notation(self, variants: list[Variant], read: ReadAs) -> tuple[list[Variant], str | None]:
        """The file is read until some value shows which notation it has."""
        fields = sorted({field for variant in variants for field in variant.source.notations})
        if not fields or len(variants) == 1:
            return variants, None
        difference = None
        for records in read(variants[0].source):
            given = [(field, value) for field in fields for value in self._texts(field, records.events)]
            made = {variant.number: self._converted(variant, given) for variant in variants}
            variants = _with_most(variants, [-made[each.number].count(Misfit) for each in variants])
            if len(variants) == 1:
                return variants, None
            difference = difference or _first_difference(
                given, [made[variant.number] for variant in variants]
            )
        return variants, difference

    def _texts(self, field: str, events: list[Event]) -> list[str]:
        """A column's distinct texts, under whichever name the file has it."""
        wanted = Field(field).keys[0]
        names = self.known.match(first_names(events))
        name = next((found for found, known in names.items() if known == wanted), None)
        return list({value: None for event in events if isinstance(value := event.get(name or ""), str)})

    def _converted(self, variant: Variant, given: list[tuple[str, str]]) -> list[Any]:
        """What a variant makes of each field's value, with `Misfit` itself for a value that does not fit."""
        converters = {
            field: self.converter(field, variant.source.notations.get(field)) for field in dict(given)
        }
        return [attempt(converters[field], value) for field, value in given]


def _starts(variants: list[Variant], read: ReadAs) -> dict[int, Records | None]:
    """The first records as each variant reads them, by its number. Those with one layout share a reading."""
    layouts = {
        each.number: repr(each.source.model_dump(exclude={"notations", "variants"})) for each in variants
    }
    starts: dict[str, Records | None] = {}
    for variant in variants:
        if layouts[variant.number] not in starts:
            starts[layouts[variant.number]] = first_records(read(variant.source))
    return {number: starts[layout] for number, layout in layouts.items()}


def _first_difference(given: list[tuple[str, str]], made: list[list[Any]]) -> str | None:
    results = zip(given, *made, strict=True)
    return next((f"how they write {field}" for (field, _), *ways in results if len(set(ways)) > 1), None)


def _with_most(items: list[Variant], scores: list[Any]) -> list[Variant]:
    return [item for item, each in zip(items, scores, strict=True) if each == max(scores)]


def _values(records: Records | None) -> list[Event] | None:
    return records.events if records else None
