"""Finding a sample's source, around the keys that the user gave."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agent.errors import SourceError
from agent.formats.abilities import Binary, DeclaresEncoding, ImpliedByKeys, Unmistakable
from agent.formats.doubts import whether_a_log
from agent.formats.folders import partitions_in
from agent.formats.format import Choices, Format, SourceQuestion
from agent.formats.judge import Trial, close_calls, ranked
from agent.formats.known import FORMATS, KINDS, signed_format
from agent.formats.proving import proved_on
from agent.formats.sample import Sample
from agent.formats.text import guess_encoding, is_text_encoding, is_unicode, other_encoding
from agent.limits import Limits
from agent.plugins import Registry

_TEXT_KINDS = [kind for kind in KINDS if not issubclass(kind, Binary | Unmistakable)]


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

    @property
    def close_calls(self) -> list[Trial]:
        """The readings that nearly won, and would give other records."""
        return close_calls(self.trials)


def detect(
    data: bytes, given: Mapping[str, Any], registry: Registry, limits: Limits, name: str | None = None
) -> Detection:
    chosen = signed_format(data) or _chosen_format(given)
    sample = _sample(data, given, chosen, registry, limits)
    chosen = chosen or next(
        (kind for kind in KINDS if issubclass(kind, Unmistakable) and kind.opens(sample.text)), None
    )
    if chosen and issubclass(chosen, Binary | Unmistakable):
        trials, reading = [], next(chosen.propose(sample, lambda _: True))
    else:
        trials = ranked([chosen] if chosen else _contenders(given), sample) or ranked(_TEXT_KINDS, sample)
        reading = trials[0].reading
    width = len(reading.source.field_names or ())
    if (
        trials and sample.is_cut_short and len(sample.lines) == 1
    ):  # not even its first line has been seen whole
        limits.check("max_columns", width, f"A table of more than {width} columns")
    settled = reading.source.settled(sample)
    partitions = list(partitions_in(name))
    source = settled.source.filled(partitions=partitions) if partitions else settled.source
    unused = [
        f"{key} was not used: the sample is {source.format}, which has no such key."
        for key in given
        if key not in type(source).model_fields
    ]
    return Detection(
        source,
        trials,
        [*reading.warnings, *unused],
        [*reading.questions, *settled.questions, *whether_a_log(source, trials, sample)],
        settled.as_text,
        reading.zone,
        reading.choices,
    )


def source_in(
    data: bytes, given: Mapping[str, Any], registry: Registry, limits: Limits, name: str | None = None
) -> Format:
    """The source that the scrutinizer would give."""
    return proved_on(detect(data, given, registry, limits, name).source, data, given, limits)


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


def _chosen_format(given: Mapping[str, Any]) -> type[Format] | None:
    if "format" in given:
        return FORMATS[given["format"]]
    implied = (kind for kind in KINDS if issubclass(kind, ImpliedByKeys))
    return next((kind for kind in implied if not given.keys().isdisjoint(kind.implied_by)), None)


def _contenders(given: Mapping[str, Any]) -> list[type[Format]]:
    """Whoever says how many header rows there are has a table in mind, not a log."""
    return [kind for kind in _TEXT_KINDS if kind.announces_itself or given.keys() <= kind.model_fields.keys()]


def _encoding(data: bytes, given: Mapping[str, Any]) -> str:
    if "encoding" in given or not data:
        return str(given.get("encoding", "utf-8"))
    guess = guess_encoding(data)
    # Text that is valid Unicode has been converted since it declared anything else.
    for kind in () if is_unicode(guess) else KINDS:
        declared = issubclass(kind, DeclaresEncoding) and kind.declared_encoding(data)
        if declared and is_text_encoding(declared) and not is_unicode(declared):
            return declared
    return guess
