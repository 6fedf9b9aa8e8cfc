"""From what was found to steps, best first. Only those that lose nothing and keep the user's names are applied."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, product
from typing import Any

from agent.plugins import Registry
from agent.schema.paths import path_text
from agent.scrutinizer.columns.columntype import TIMES
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.masks import masks
from agent.scrutinizer.options import Options
from agent.scrutinizer.report import Choice, Question, Suggestion
from agent.values.syntax import ISO_DATE
from agent.values.words import words_of

_DATE_OR_TIME = frozenset(words_of("date time day of local fecha hora datum zeit uhrzeit"))
_NOT_NAMES = ("key_value", "json", "epoch_seconds", "epoch_millis")


def suggest(name: str, text: str, step: dict[str, Any], by_default: bool, options: Options) -> Suggestion:
    applied = name not in options.settings.skip and (by_default or name in options.settings.apply)
    return Suggestion.model_construct(id=name, text=text, step=step, applied=applied)


def reachable(studies: list[Study]) -> Iterator[Study]:
    """Every column that the pipeline's events will have, each before its parts."""
    for study in studies:
        yield study
        yield from reachable(study.parts)


def questions(studies: list[Study]) -> Iterator[Question]:
    for study in reachable(studies):
        if (
            study.reading
            and (ambiguity := study.reading.ambiguity)
            and (study.textual or study.reading.type in TIMES)
        ):
            choices = [
                Choice(
                    label=label,
                    query={f"{option}.{study.field}": str(value) for option, value in answer.items()},
                )
                for label, answer in ambiguity.choices
            ]
            yield Question(column=study.report.name, text=f"{study.field}: {ambiguity.text}", choices=choices)


def suggestions(studies: list[Study], options: Options, registry: Registry) -> list[Suggestion]:
    """In an order in which they can also run: a field is unpacked before its parts are converted."""
    every = list(reachable(studies))
    conversions = {study: found for study in every if (found := conversion(study, options))}
    steps = []
    for _, group in groupby(sorted(every, key=_depth), key=_depth):
        level = list(group)
        steps += _of_kind("timestamp", map(conversions.get, level))
        steps += _joined_time(level, every, conversions, options)
        steps += [study.unpacking for study in level if study.unpacking]
    steps += _of_kind("cast", conversions.values())
    steps += (suggest(*mask, False, options) for mask in masks(every, registry))
    top = [study for study in every if len(study.keys) == 1]
    return [*steps, *_renames(top, options), *_drops(top, options)]


def _of_kind(kind: str, found: Iterable[Suggestion | None]) -> list[Suggestion]:
    return [suggestion for suggestion in found if suggestion and kind in suggestion.step]


def _depth(study: Study) -> int:
    return len(study.unpacked_from)


def conversion(study: Study, options: Options) -> Suggestion | None:
    reading = study.reading
    if reading is None or reading.ambiguity:
        return None
    nulls = {"nulls": sorted({text.strip() for text in reading.nulls})} if reading.nulls else {}
    told = bool(study.answers.type or study.answers.format)
    caveat = f"; {study.report.misfit_count} of its values would fail" if reading.misfits else ""
    step: dict[str, Any]
    if reading.type in TIMES:
        step = {"timestamp": {"field": study.field, **reading.options, **nulls}}
        text = f"Read {study.field} as a {reading.type} ({reading.format}){caveat}"
        return suggest(f"timestamp:{study.field}", text, step, told or not reading.misfits, options)
    step = {"cast": {"field": study.field, "type": reading.type, **reading.options, **nulls}}
    lossless = study.textual and not reading.misfits
    return suggest(
        f"cast:{study.field}",
        f"Cast {study.field} to {reading.type}{caveat}",
        step,
        told or lossless,
        options,
    )


def _joined_time(
    level: list[Study], every: list[Study], conversions: dict[Study, Suggestion], options: Options
) -> list[Suggestion]:
    """A date column and the time column that goes with it also give a `timestamp`."""
    converted = [study for study in level if study in conversions and conversions[study].applied]
    pair = _date_and_time([study for study in converted if len(study.keys) == 1])
    if pair is None or any(study.field == "timestamp" for study in every):
        return []
    day, clock = pair
    zone = clock.answers.zone or day.answers.zone or (options.answers.get("timestamp") or day.answers).zone
    step = {"field": day.field, "time_field": clock.field, "as": "timestamp", "format": "%Y-%m-%d %H:%M:%S"}
    text = f"Join {day.field} and {clock.field} into timestamp"
    return [
        suggest(
            "timestamp:timestamp", text, {"timestamp": step | ({"zone": zone} if zone else {})}, True, options
        )
    ]


def _date_and_time(columns: list[Study]) -> tuple[Study, Study] | None:
    """The first date and time whose headers are about the same thing."""
    dates = [
        each
        for each in columns
        if each.report.type == "date" and re.fullmatch(ISO_DATE, str(each.report.min))
    ]
    times = [each for each in columns if each.report.type == "time" and "%z" not in str(each.report.format)]
    alone = len(dates) == len(times) == 1
    for day, clock in product(dates, times):
        # A time that names something of its own, such as `talk_time`, may be a duration.
        if _subject(day) == _subject(clock) or (alone and not _subject(clock)):
            return day, clock
    return None


def _subject(study: Study) -> frozenset[str]:
    return frozenset(study.view.words) - _DATE_OR_TIME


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
