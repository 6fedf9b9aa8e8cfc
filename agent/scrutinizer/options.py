"""The query parameters of `/scrutinize`: keys of the source, answers about columns, and settings."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from agent.errors import AgentError, UnsupportedError, did_you_mean
from agent.formats.keys import Keys, checked_keys, every_key, from_query
from agent.formats.resend import Kept
from agent.formats.text import guess_encoding
from agent.pipeline.steps.timestamp import Language, Year
from agent.plugins import Registry
from agent.validation import DayZero, validated


class Answers(BaseModel):
    """What the user has settled about one column, as `option.COLUMN=value`."""

    model_config = ConfigDict(extra="forbid")

    type: Literal["boolean", "integer", "decimal", "date", "time", "timestamp", "text"] | None = Field(
        default=None, description="The column's type. Values that do not fit it then go to `errors`."
    )
    format: str | None = Field(
        default=None,
        description="The column's [time format](types.md#time-formats), or several joined by ` or `.",
    )
    order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year."
    )
    language: Language | None = Field(default=None, description="The language of the month names.")
    year: Year | None = Field(
        default=None, description="For dates with no year: the year of the first date, or `arrival`."
    )
    century: int | None = Field(
        default=None, ge=1, le=9900, description="The earliest year that two digits can mean."
    )
    day_zero: DayZero | None = Field(default=None, description="The year from which serial days count.")
    zone: str | None = Field(default=None, description="The zone of the column's times.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The column's decimal mark.")
    negative: Literal["DR", "CR"] | None = Field(
        default=None, description="The suffix that marks an amount below zero."
    )
    unpack: str | None = Field(
        default=None, description="The tokenizer class that takes the column apart, or `none`."
    )

    def parameters(self, column: str) -> list[str]:
        """The names of the query parameters that gave these answers."""
        return [f"{option}.{column}" for option in self.model_dump(exclude_none=True)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    apply: list[str] = Field(default=[], description="The `id` of a suggestion to apply. May be repeated.")
    skip: list[str] = Field(default=[], description="The `id` of a suggestion to leave out. May be repeated.")
    target: Literal["ecs"] | None = Field(
        default=None,
        description="A [target](targets.md) that ships with the agent. Send any other as a part of the form.",
    )
    depth: int = Field(default=4, ge=0, le=8, description="How many times to unpack fields inside fields.")
    partition_values: int = Field(
        default=32, ge=0, description="The most distinct values that a partition key has."
    )
    partition_length: int = Field(
        default=64, ge=0, description="The most characters in a value of a partition key."
    )
    rare_parts: int = Field(
        default=20,
        ge=0,
        description="The most rare parts of one column that the report lists. More are folded.",
    )
    yaml: bool = Field(default=False, description="Whether the report also gives the pipeline as YAML text.")
    preview: int = Field(default=20, ge=0, le=1000, description="How many events the report shows.")


@dataclass
class Rest:
    """What a file holds beyond its sample, that the sample alone would not prepare a pipeline for."""

    records: list[Kept] = field(default_factory=list)
    keys: Keys = field(default_factory=dict)
    """The source's keys that the whole file has turned out to need, such as `footer`."""
    undecoded: bytes = b""
    """The bytes of records that do not fit the encoding."""

    def encoding_after(self, sample: bytes) -> Keys:
        """The source's `encoding` key from the later bytes, if the sample is ASCII and so shows none itself."""
        with suppress(UnsupportedError):
            if self.undecoded and sample.isascii():
                return {"encoding": guess_encoding(self.undecoded)}
        return {}


@dataclass
class Options:
    source: Keys = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    answers: dict[str, Answers] = field(default_factory=dict)
    same_as: dict[str, str] = field(default_factory=dict)
    """For a column of a series, its name in other files. Empty if it is a column of its own."""
    map: dict[str, str] = field(default_factory=dict)
    """For a field of the target, the column that fills it. Empty if no column does."""
    rest: Rest = field(default_factory=Rest)


def read_options(query: Iterable[tuple[str, Any]], registry: Registry) -> Options:
    source: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    answers: dict[str, dict[str, Any]] = {}
    pairs: dict[str, dict[str, str]] = {"same_as": {}, "map": {}}
    problems: list[str] = []
    for name, value in query:
        option, dot, column = _option_and_column(name)
        if dot and option in pairs:
            pairs[option][column] = str(value)
        elif dot:
            answers.setdefault(column, {})[option] = value
        elif name in every_key():
            source[name] = from_query(name, value) if isinstance(value, str) else value
        elif name in ("apply", "skip"):
            settings.setdefault(name, []).extend(value if isinstance(value, list) else [value])
        elif name in Settings.model_fields:
            settings[name] = value
        else:
            problems.append(_unknown(name, value))
    options = Options(
        source=checked_keys(source, registry, problems),
        settings=validated(Settings, settings, "settings", problems) or Settings(),
        same_as=pairs["same_as"],
        map=pairs["map"],
    )
    for column, given in answers.items():
        options.answers[column] = validated(Answers, given, f"column {column}", problems) or Answers()
    if problems:
        raise AgentError(*problems)
    return options


def _option_and_column(name: str) -> tuple[str, str, str]:
    """Part a parameter at its point. In `delimiter@may.csv`, the point belongs to the file's name."""
    return (name, "", "") if "@" in name.partition(".")[0] else name.partition(".")


def _unknown(name: str, value: Any) -> str:
    if name in (*Answers.model_fields, "same_as", "map"):
        return f"The parameter {name} needs its column, as in {name}.COLUMN={value}."
    if "@" in name:
        return f"{name} is for one of several files, and only one was sent."
    return f"There is no parameter {name!r}.{did_you_mean(name, [*every_key(), *Settings.model_fields])}"
