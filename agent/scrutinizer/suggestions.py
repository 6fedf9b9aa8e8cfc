"""From what was found to steps, best first. Only those that lose nothing and keep the user's names are applied."""

import re
from collections.abc import Iterator
from typing import Any

from agent.plugins import Registry
from agent.schema.paths import path_text
from agent.scrutinizer.columns.columntype import TIMES
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.options import Options
from agent.scrutinizer.report import Choice, Question, Suggestion
from agent.values.words import words_of

_FOUND_IN_TEXT = ("ipv4", "ipv6", "email", "mac_address", "iban", "payment_card")
_MENTIONED = {
    "ipv4": re.compile(r"(?<![\w./])\d{1,3}(?:\.\d{1,3}){3}"),
    "email": re.compile(r"\w@[\w.-]{1,80}\w"),
}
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
            and (doubt := study.reading.doubt)
            and (study.textual or study.reading.type in TIMES)
        ):
            choices = [
                Choice(
                    label=label,
                    query={f"{option}.{study.field}": str(value) for option, value in answer.items()},
                )
                for label, answer in doubt.choices
            ]
            yield Question(column=study.report.name, text=f"{study.field}: {doubt.text}", choices=choices)


def suggestions(studies: list[Study], options: Options, registry: Registry) -> list[Suggestion]:
    """In an order in which they can also run: a field is unpacked before its parts are converted."""
    every = list(reachable(studies))
    conversions = {study: found for study in every if (found := conversion(study, options))}
    steps = []
    for depth in sorted({len(study.unpacked_from) for study in every}):
        level = [study for study in every if len(study.unpacked_from) == depth]
        steps += [
            conversions[study]
            for study in level
            if study in conversions and "timestamp" in conversions[study].step
        ]
        steps += _joined_time(level, every, conversions, options)
        steps += [study.unpacking for study in level if study.unpacking]
    steps += [found for found in conversions.values() if "cast" in found.step]
    return [*steps, *_masks(every, options, registry), *_tidying(every, options)]


def conversion(study: Study, options: Options) -> Suggestion | None:
    reading = study.reading
    if reading is None or reading.doubt:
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
    converted = [
        study
        for study in level
        if study in conversions and conversions[study].applied and len(study.keys) == 1
    ]
    dates = [study for study in converted if study.report.type == "date" and len(str(study.report.min)) == 10]
    times = [
        study for study in converted if study.report.type == "time" and "%z" not in str(study.report.format)
    ]

    def stem(study: Study) -> frozenset[str]:
        return frozenset(study.view.words) - _DATE_OR_TIME

    # A time that names something of its own, such as `talk_time`, may be a duration.
    alone = len(dates) == len(times) == 1
    pairs = [
        (day, clock)
        for day in dates
        for clock in times
        if stem(day) == stem(clock) or (alone and not stem(clock))
    ]
    if not pairs or any(study.field == "timestamp" for study in every):
        return []
    day, clock = pairs[0]
    zone = clock.answers.zone or day.answers.zone or (options.answers.get("timestamp") or day.answers).zone
    step = {"field": day.field, "time_field": clock.field, "as": "timestamp", "format": "%Y-%m-%d %H:%M:%S"}
    text = f"Join {day.field} and {clock.field} into timestamp"
    return [
        suggest(
            "timestamp:timestamp", text, {"timestamp": step | ({"zone": zone} if zone else {})}, True, options
        )
    ]


def _masks(every: list[Study], options: Options, registry: Registry) -> Iterator[Suggestion]:
    """One for each kind of personal data, whether it has columns of its own or is only mentioned in text."""
    personal: dict[str, list[Study]] = {}
    for study in every:
        if study.meaning and study.meaning.personal:
            personal.setdefault(study.meaning.short_name, []).append(study)
    prose = "\n".join(
        cell[:1000]
        for study in every
        if study.report.type == "text" and not study.meaning
        for cell in study.view.cells
    )
    for meaning, sign in _MENTIONED.items():
        if meaning in registry.recognizers and any(
            map(registry.recognizers[meaning].test, sign.findall(prose))
        ):
            personal.setdefault(meaning, [])
    for meaning, found in personal.items():
        raw = [parent for parent in every if found and all(parent in study.unpacked_from for study in found)]
        step = {
            "fields": [study.field for study in found],
            "within": [study.field for study in raw],
            "recognizers": [meaning] * (meaning in _FOUND_IN_TEXT),
        }
        text = (
            f"Mask {', '.join(step['fields'])} ({meaning}), also in other text"
            if found
            else f"Mask each {meaning} in text"
        )
        options_given = {key: value for key, value in step.items() if value}
        yield suggest(f"mask:{meaning}", text, {"mask": options_given}, False, options)


def _tidying(every: list[Study], options: Options) -> Iterator[Suggestion]:
    top = [study for study in every if len(study.keys) == 1]
    taken = {study.keys[0] for study in top}
    for study in top:
        meaning = study.report.meaning
        if (
            meaning
            and meaning not in taken
            and meaning not in _NOT_NAMES
            and not study.parts
            and not study.unpacked_from
        ):
            taken.add(meaning)
            step = {"rename": {"field": study.field, "as": path_text([meaning])}}
            yield suggest(f"rename:{study.field}", f"Rename {study.field} to {meaning}", step, False, options)
    for study in top:
        report = study.report
        constant = report.distinct == 1 and report.count > 1 and not report.nulls
        unpacked = study.unpacking and study.unpacking.applied
        if report.type == "empty" or constant or unpacked:
            why = (
                "is empty" if report.type == "empty" else "has been unpacked" if unpacked else "never changes"
            )
            yield suggest(
                f"drop:{study.field}",
                f"Drop {study.field}, which {why}",
                {"drop": {"fields": [study.field]}},
                False,
                options,
            )
