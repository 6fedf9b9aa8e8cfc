"""The report, as it goes out."""

import operator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from agent.formats.detection.terms import Terms
from agent.formats.format import Choices

_NAMES_OF_FOLDED = 5


class Match(BaseModel):
    name: str
    text: str
    matched: int
    tested: int
    header_word: str | None = None
    evidence: str | None = Field(
        default=None, description="Why it could be the meaning; null if it only matches."
    )
    strength: float | None = None


class SplitReport(BaseModel):
    name: str
    type: str
    count: int
    share: float = Field(description="Of the cells tested, how many have this count.")
    separator_sql: str | None = None
    quote_sql: str | None = None
    escape_sql: str | None = None
    sql: str | None = Field(default=None, description="The s-Server call, for a split of the type vclp.")


class Statistics(BaseModel):
    count: int = 0
    nulls: int = 0
    distinct: int = 0
    min: Any = None
    max: Any = None
    top: list[dict[str, Any]] = []
    min_length: int | None = None
    max_length: int | None = None
    histogram: list[dict[str, Any]] = []
    rising: bool = Field(default=False, description="Whether no value is less than the one before it.")
    estimates: list[str] = Field(
        default=[],
        exclude_if=lambda names: not names,
        description="The statistics that are not exact, if any.",
    )


class Identity(BaseModel):
    name: str
    field: str = Field(description="How a step or a query parameter addresses it.")
    header: str
    type: str
    format: str | None = None
    assumption: str | None = None
    meaning: str | None = None


class Folded(BaseModel):
    count: int
    names: list[str] = Field(description="The first few.")

    @classmethod
    def of(cls, names: list[str]) -> "Folded | None":
        return cls(count=len(names), names=names[:_NAMES_OF_FOLDED]) if names else None


class ColumnReport(Statistics, Identity):
    matches: list[Match] = []
    splits: list[SplitReport] = []
    partition_key: bool = False
    misfit_count: int = 0
    misfits: list[dict[str, Any]] = Field(
        default=[], description="The first values that are not of its type, by row."
    )
    parts: list["ColumnReport"] = []
    folded: Folded | None = Field(default=None, description="The rare parts that are not listed.")


class TemplateReport(BaseModel):
    template: str
    count: int = Field(description="How many lines of messages fit it.")


class LayoutReport(BaseModel):
    field: str = Field(description="The one that is taken apart.")
    name: str
    read_by: list[str] = Field(description="Its patterns, or its tokenizer.")
    count: int


class Choice(BaseModel):
    label: str
    query: dict[str, str]


class Question(BaseModel):
    column: str | None
    text: str
    choices: list[Choice]


class ReadingReport(BaseModel):
    summary: str
    query: dict[str, str] = Field(description="The parameters that choose it.")
    score: float = Field(description="The product of the terms.")
    terms: Terms


class Suggestion(BaseModel):
    id: str
    text: str
    step: dict[str, Any]
    applied: bool


class Counts(BaseModel):
    received: int
    emitted: int
    failed: int
    dropped: int
    windowed: int = Field(
        default=0,
        exclude_if=operator.not_,
        description="The records that went into windows. It is left out if there are none.",
    )


_WITHHELD = "Left out if the pipeline masks, unless the request has raw=true."


InSeries = Annotated[
    str | None, Field(exclude_if=lambda value: value is None, description="In the proof on a series.")
]


class FailedRecord(BaseModel):
    index: int | None = Field(description="Of its record, from 0. Null for an event that a step has made.")
    step: str
    message: str
    line: int | None = Field(
        default=None, exclude_if=lambda value: value is None, description="On which the record starts."
    )
    input: Any = Field(default=None, description=_WITHHELD)
    file: InSeries = None
    input_base64: str | None = Field(
        default=None,
        exclude_if=lambda value: value is None,
        description="The record's bytes, if they do not fit the encoding.",
    )
    encoding: str | None = Field(
        default=None, exclude_if=lambda value: value is None, description="The encoding that they do not fit."
    )


class SetAside(BaseModel):
    line: int
    text: str = Field(default="", description=_WITHHELD)
    why: str
    file: InSeries = None


class Result(BaseModel):
    events: list[dict[str, Any]]
    errors: list[FailedRecord]
    set_aside: list[SetAside]
    counts: Counts
    warnings: list[str] = Field(description="Each step that met no event with its field.")


class Proof(BaseModel):
    counts: Counts
    errors: list[FailedRecord]
    set_aside: list[SetAside]
    set_aside_count: int


class FileReport(BaseModel):
    name: str
    records: int
    failed: int
    differences: list[str] = Field(description="How it differs from the first file.")


class TargetFieldReport(BaseModel):
    field: str
    type: str
    required: bool
    description: str
    state: Literal["matched", "answered", "asked", "none"] = Field(
        description="While a field is asked about, it has only those sources that are sure."
    )
    sources: list[str] = Field(
        description="The sample's fields that fill it. The first with a value is taken."
    )
    why: str


class TargetReport(BaseModel):
    name: str
    fields: list[TargetFieldReport]
    unmapped: list[str] = Field(description="The sample's fields that have no place in the target.")
    columns: list[str] = Field(description="All the sample's fields, as `map.FIELD` names them.")


class Report(BaseModel):
    known: bool = Field(description="False if the sample is in no format that the agent knows.")
    summary: str
    source: dict[str, Any]
    readings: list[ReadingReport] = Field(
        description="The ways to read the sample that were scored, best first."
    )
    records: int
    files: list[FileReport] = Field(description="Empty unless several were sent.")
    columns: list[ColumnReport]
    keys: list[list[str]] = Field(
        description="Each is a column, or a pair, that tells all the sample's records apart. Best first."
    )
    templates: list[TemplateReport] = Field(description="Of a log's messages, the commonest first.")
    questions: list[Question]
    suggestions: list[Suggestion]
    warnings: list[str]
    pipeline: dict[str, Any]
    pipeline_yaml: str | None = Field(
        default=None, description="The same pipeline as YAML, if `yaml=true` was asked for."
    )
    proof: Proof
    preview: list[dict[str, Any]]
    layouts: list[LayoutReport] = Field(description="Of a log's records, and of the lines inside them.")
    source_choices: dict[str, Choices] = Field(
        description="For a key such as `sheet`, the values that the sample allows."
    )
    target: TargetReport | None = Field(description="How the sample maps onto the target, if one was given.")
