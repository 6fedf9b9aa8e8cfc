"""Finding a sample's source, around the keys that the user gave."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from agent.errors import SourceError, UnknownFormatError, UnsupportedError
from agent.formats.abilities import Binary, ImpliedByKeys, Unmistakable
from agent.formats.containers.folders import partitions_in
from agent.formats.detection.judge import Trial, close_calls, ranked
from agent.formats.detection.proving import proved_on
from agent.formats.detection.unknown import Unknown, none_of_these
from agent.formats.format import Choices, Format, Reading, SourceQuestion
from agent.formats.known import FORMATS, formats_in, signed_format
from agent.formats.sample import Sample
from agent.formats.text import (
    declared_legacy_encoding,
    guess_encoding,
    is_unicode,
    other_encoding,
)
from agent.limits import Limits
from agent.plugins import Registry


@dataclass(frozen=True)
class Detection:
    source: Format
    trials: list[Trial]
    """The readings that were scored, best first. A binary format needs none."""
    warnings: list[str]
    questions: list[SourceQuestion]
    as_text: tuple[str, ...]
    zone: str | None
    choices: Mapping[str, Choices]
    unknown: Unknown | None = None
    """Set if the sample is in no format that the agent knows. The source then gives the sample's lines."""

    @property
    def close_calls(self) -> list[Trial]:
        """The readings that nearly won, and would give other records."""
        return [] if self.unknown else close_calls(self.trials)


def detect(
    data: bytes, given: Mapping[str, Any], registry: Registry, limits: Limits, name: str | None = None
) -> Detection:
    formats = formats_in(registry)
    kinds = list(dict.fromkeys(formats.values()))
    chosen = signed_format(data) or _chosen_format(given, formats)
    if chosen and chosen not in kinds:
        raise UnsupportedError(f"{chosen.title} came, and that format is not listed in formats.properties.")
    sample = _sample(data, given, chosen, registry, limits)
    chosen = chosen or _unmistakable_format(sample, kinds)
    if chosen and issubclass(chosen, Binary | Unmistakable):
        reading = next(chosen.propose(replace(sample, insisted=True), lambda _: True))
        return _settled(reading, [], sample, name)
    return _by_contest(kinds, chosen, sample, name)


def _by_contest(
    kinds: list[type[Format]], chosen: type[Format] | None, sample: Sample, name: str | None
) -> Detection:
    given, of_text = sample.given, [kind for kind in kinds if not issubclass(kind, Binary | Unmistakable)]
    trials = ranked([chosen] if chosen else _contenders(of_text, given), sample) or ranked(of_text, sample)
    is_left_open = not chosen and given.keys() <= Format.model_fields.keys()  # other keys imply a format
    if is_left_open and (unknown := none_of_these(sample, trials[0])).score > trials[0].terms.score:
        # A file that starts as a user's format does is known, however many of its records fail.
        if not (declared := [trial for trial in trials if trial.reading.is_declared]):
            return Detection(FORMATS["lines"].around(sample), trials, [], [], (), None, {}, unknown)
        trials = declared
    _refuse_if_too_wide(trials[0].reading.source, sample)
    return _settled(trials[0].reading, trials, sample, name)


def _refuse_if_too_wide(source: Format, sample: Sample) -> None:
    """Refuse a table at once if its first line alone is longer than the sample's text, and has too many cells."""
    if sample.is_cut_short and len(sample.lines) == 1:
        width = len(source.field_names or ())
        sample.limits.check("max_columns", width, f"A table of more than {width} columns")


def _settled(reading: Reading, trials: list[Trial], sample: Sample, name: str | None) -> Detection:
    settled, partitions = reading.source.settled(sample), list(partitions_in(name))
    source = settled.source.filled(partitions=partitions) if partitions else settled.source
    unused = [
        f"{key} was not used: the sample is {source.format}, which has no such key."
        for key in sample.given
        if key not in type(source).model_fields
    ]
    # The question about close calls already offers these formats, so no other question need do so.
    offered = [
        {"format": trial.reading.source.format}
        for trial in close_calls(trials)
        if trial.reading.source.format != source.format
    ]
    questions = [
        question
        for question in (*reading.questions, *settled.questions)
        if not any(keys in offered for _, keys in question.choices)
    ]
    warnings = [*reading.warnings, *unused]
    return Detection(source, trials, warnings, questions, settled.as_text, reading.zone, reading.choices)


def source_in(
    data: bytes, given: Mapping[str, Any], registry: Registry, limits: Limits, name: str | None = None
) -> Format:
    """The source that the scrutinizer would give."""
    detection = detect(data, given, registry, limits, name)
    if detection.unknown:
        raise UnknownFormatError(
            f"{detection.unknown.sentence} To take it as lines of text all the same, give the pipeline "
            "source: {format: lines}."
        )
    return proved_on(detection.source, data, given, limits)


def _sample(
    data: bytes, given: Mapping[str, Any], chosen: type[Format] | None, registry: Registry, limits: Limits
) -> Sample:
    if chosen and issubclass(chosen, Binary):
        return Sample(data, given, "", registry, limits, insisted=True)
    encoding = _encoding(data, given)
    unchecked = {"check_encoding": False} if other_encoding(data, encoding) else {}
    sample = Sample(data, unchecked | dict(given), encoding, registry, limits, insisted=chosen is not None)
    if not sample.text.strip():
        raise SourceError("Received an empty body, or only blanks. Send a sample that has some records.")
    return sample


def _chosen_format(given: Mapping[str, Any], formats: Mapping[str, type[Format]]) -> type[Format] | None:
    if "format" in given:
        return formats[given["format"]]
    implied = (kind for kind in formats.values() if issubclass(kind, ImpliedByKeys))
    return next((kind for kind in implied if not given.keys().isdisjoint(kind.implied_by)), None)


def _unmistakable_format(sample: Sample, kinds: list[type[Format]]) -> type[Format] | None:
    return next((kind for kind in kinds if issubclass(kind, Unmistakable) and kind.opens(sample.text)), None)


def _contenders(kinds: list[type[Format]], given: Mapping[str, Any]) -> list[type[Format]]:
    """The formats that have all the given keys. A user who gives `header_rows` has a table in mind, not a log."""
    return [kind for kind in kinds if kind.announces_itself or given.keys() <= kind.model_fields.keys()]


def _encoding(data: bytes, given: Mapping[str, Any]) -> str:
    if "encoding" in given or not data:
        return str(given.get("encoding", "utf-8"))
    guess = guess_encoding(data)
    # Text that is valid Unicode has been converted since it declared anything else.
    return guess if is_unicode(guess) else declared_legacy_encoding(data) or guess
