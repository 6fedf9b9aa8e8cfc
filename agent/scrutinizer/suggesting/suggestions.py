"""From what was found to steps, best first. Only those that lose nothing and keep the user's names are applied."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from agent.formats.tables.names import unique_names
from agent.pipeline.steps.cast import flag_field_for
from agent.plugins import Registry
from agent.schema import Field
from agent.schema.names import snake_case
from agent.schema.paths import path_text
from agent.scrutinizer.columns.study import Study, reachable
from agent.scrutinizer.columns.types.reading import ColumnReading, as_query
from agent.scrutinizer.columns.values import TIMES
from agent.scrutinizer.options import Answers, Options
from agent.scrutinizer.report import Choice, Question, Suggestion
from agent.scrutinizer.suggesting.masks import masks
from agent.scrutinizer.times.joining import joined_time
from agent.validation import listed

_NOT_NAMES = ("key_value", "json", "epoch_seconds", "epoch_millis")


def suggest(name: str, text: str, step: dict[str, Any], by_default: bool, options: Options) -> Suggestion:
    applied = name not in options.settings.skip and (by_default or name in options.settings.apply)
    return Suggestion.model_construct(id=name, text=text, step=step, applied=applied)


def questions(studies: list[Study]) -> Iterator[Question]:
    for study in reachable(studies):
        if study.ambiguity and study.is_converted_unasked:
            choices = [
                Choice(label=label, query=as_query(answer, study.field))
                for label, answer in study.ambiguity.choices
            ]
            text = f"{study.field}: {study.ambiguity.text}"
            yield Question(column=study.report.name, text=text, choices=choices)


def suggestions(
    studies: list[Study], options: Options, registry: Registry, params: Suggestion | None, is_series: bool
) -> list[Suggestion]:
    """All suggestions, in an order in which they can run: a field is unpacked before its parts are converted."""
    every = list(reachable(studies))
    steps = _converting_and_unpacking(every, options)
    steps += [params] if params else []
    steps += (suggest(*mask, False, options) for mask in masks(every, registry))
    top = [study for study in every if len(study.keys) == 1]
    steps += [*_renames(top, options), *_drops(top, options)]
    names = _names_after(top, steps)
    return [*steps, *_snake_case(names, options), *_origins(names, options, is_series)]


def _converting_and_unpacking(every: list[Study], options: Options) -> list[Suggestion]:
    conversions = {study: found for study in every if (found := conversion(study, options))}
    offers = {study: found for study in every if (found := _as_dates(study, options))}
    for study in (study for study, offer in offers.items() if offer.applied):
        conversions.pop(study, None)
    steps = []
    for _, group in groupby(sorted(every, key=_depth), key=_depth):
        level = list(group)
        steps += _of_kind("timestamp", [*map(conversions.get, level), *map(offers.get, level)])
        steps += _joined_time(level, every, conversions, options)
        steps += [study.unpacking for study in level if study.unpacking]
    return steps + _of_kind("cast", conversions.values())


def _of_kind(kind: str, found: Iterable[Suggestion | None]) -> list[Suggestion]:
    return [suggestion for suggestion in found if suggestion and kind in suggestion.step]


def _depth(study: Study) -> int:
    return len(study.unpacked_from)


def conversion(study: Study, options: Options) -> Suggestion | None:
    reading = study.reading
    if reading is None or reading.ambiguity:
        return _those_with_years(study, reading, options) if reading and study.unpacked_from else None
    is_lossless = not reading.misfits and study.is_converted_unasked
    caveat = f"; {study.report.misfit_count} of its values would fail" if reading.misfits else ""
    return _converting(study, reading, caveat, study.is_told or is_lossless, options)


def _those_with_years(study: Study, reading: ColumnReading, options: Options) -> Suggestion | None:
    """In a log of several layouts, one that lacks its year does not hold up the others."""
    asked = {option for answer in reading.open_answers for option in answer}
    formats = listed(reading.options.get("format", []))
    whole = [form for form in formats if re.search("%Y|epoch", form)]
    may_be_swapped = any(re.match(r"%[dm]\W*%[dm]", form) for form in whole)
    if reading.misfits or asked != {"year"} or may_be_swapped or not whole:
        return None
    leave = [form for form in formats if form not in whole]
    partial = replace(reading, options=reading.options | {"format": whole, "leave": leave})
    return _converting(study, partial, " if it has a year", True, options)


def _converting(
    study: Study, reading: ColumnReading, remark: str, by_default: bool, options: Options
) -> Suggestion:
    field = study.field
    nulls = {"nulls": sorted({text.strip() for text in reading.nulls})} if reading.nulls else {}
    if reading.type in TIMES:
        step = {"timestamp": {"field": field, **reading.options, **nulls}}
        text = f"Read {field} as a {reading.type} ({reading.format}){remark}"
        return suggest(f"timestamp:{field}", text, step, by_default, options)
    taken = [column.header for column in study.view.table]
    flag_field = {"flag_field": flag_field_for(field, taken)} if "flags" in reading.options else {}
    step = {"cast": {"field": field, "type": reading.type, **reading.options, **flag_field, **nulls}}
    return suggest(f"cast:{field}", f"Cast {field} to {reading.type}{remark}", step, by_default, options)


def _as_dates(study: Study, options: Options) -> Suggestion | None:
    """Numbers in the range of a spreadsheet's dates are too common for more than an offer."""
    if study.as_dates is None or study.meaning:
        return None
    [(number, day)] = study.as_dates.values.items()
    return _converting(study, study.as_dates, f", so that {number} is {day}", False, options)


def _joined_time(
    level: list[Study], every: list[Study], conversions: dict[Study, Suggestion], options: Options
) -> list[Suggestion]:
    """A date, its time of day and their zone also give a `timestamp`."""
    top = [study for study in level if len(study.keys) == 1]
    converted = [study for study in top if study in conversions and conversions[study].applied]
    joined = joined_time(top, converted, options.answers.get("timestamp", Answers()).zone)
    if joined is None:
        return []
    options_of_step = joined.options
    if any(study.field == "timestamp" for study in every):
        if "zone_field" not in options_of_step:
            return []
        options_of_step = options_of_step | {"as": "zoned_timestamp"}
    *firsts, last = (study.field for study in joined.columns)
    text = f"Join {', '.join(firsts)} and {last} into {options_of_step['as']}"
    step = {"timestamp": options_of_step}
    return [suggest(f"timestamp:{options_of_step['as']}", text, step, joined.is_sure, options)]


def _renames(top: list[Study], options: Options) -> Iterator[Suggestion]:
    taken = {*_NOT_NAMES, *(study.keys[0] for study in top)}
    for study in top:
        meaning = study.report.meaning
        if meaning and meaning not in taken and not study.parts and not study.unpacked_from:
            taken.add(meaning)
            step = {"rename": {"field": study.field, "as": path_text([meaning])}}
            yield suggest(f"rename:{study.field}", f"Rename {study.field} to {meaning}", step, False, options)


def _drops(top: list[Study], options: Options) -> Iterator[Suggestion]:
    for study in top:
        report = study.report
        reasons = {
            "is empty": report.type == "empty",
            "has been unpacked": study.unpacking and study.unpacking.applied,
            "never changes": report.distinct == 1 and report.count > 1 and not report.nulls,
        }
        if why := next(filter(reasons.get, reasons), None):
            step = {"drop": {"fields": [study.field]}}
            yield suggest(f"drop:{study.field}", f"Drop {study.field}, which {why}", step, False, options)


def _names_after(top: list[Study], steps: list[Suggestion]) -> list[str]:
    """The names at the top of the event, once the applied steps have run."""
    applied = {each.id: next(iter(each.step.values())) for each in steps if each.applied}
    kept = [
        applied.get(f"rename:{study.field}", {}).get("as", study.field)
        for study in top
        if f"drop:{study.field}" not in applied
    ]
    flags = [
        applied[key]["flag_field"]
        for study in top
        if "flag_field" in applied.get(key := f"cast:{study.field}", ())
    ]
    joined = [
        name for name in ("timestamp", "zoned_timestamp") if "as" in applied.get(f"timestamp:{name}", ())
    ]
    return [str(Field(address).keys[0]) for address in (*kept, *flags, *joined)]


def _snake_case(names: list[str], options: Options) -> list[Suggestion]:
    untidy = [name for name in names if snake_case(name) != name]
    tidy = [name for name in names if name not in untidy]
    new = unique_names([*tidy, *map(snake_case, untidy)])[len(tidy) :]
    if not untidy or not set(new).isdisjoint(untidy):
        return []
    step = {"rename all": {"names": dict(zip(untidy, new, strict=True))}}
    return [suggest("snake_case", f"Give the columns tidy names, such as {new[0]}", step, False, options)]


def _origins(names: list[str], options: Options, is_series: bool) -> Iterator[Suggestion]:
    """A log's own field is `line`, so the number of the line has another name."""
    file, line = unique_names([*map(snake_case, names), "file", "line_number"])[-2:]
    if is_series and "file_and_line" not in options.settings.apply:
        text = f"Add the name of each event's file, as {file}"
        yield suggest("file_name", text, {"file name": {"as": file}}, False, options)
    text = f"Add each event's file and line, as {file} and {line}"
    yield suggest("file_and_line", text, {"file name": {"as": file, "line": line}}, False, options)
