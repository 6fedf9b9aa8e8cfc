"""The report, as it goes out."""

import operator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from agent.formats.detection.terms import Terms
from agent.formats.format import Choices

_NAMES_OF_FOLDED = 5


def _is_none(value: object) -> bool:
    return value is None


class Match(BaseModel):
    name: str
    text: str
    matched: int
    tested: int
    header_word: str | None = None
    evidence: str | None = Field(
        default=None, description="Why this could be the column's meaning. Null if the cells only match."
    )
    strength: float | None = None


class SplitReport(BaseModel):
    name: str
    type: str
    count: int
    share: float = Field(description="The share of the tested cells that have this number of parts.")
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
        default=[], exclude_if=operator.not_, description="The statistics that are not exact, if any."
    )


class Identity(BaseModel):
    name: str
    field: str = Field(description="The column's address in a step or a query parameter.")
    header: str
    type: str
    format: str | None = None
    assumption: str | None = None
    meaning: str | None = None


class Folded(BaseModel):
    count: int
    names: list[str] = Field(description="The names of the first few folded parts.")

    @classmethod
    def of(cls, names: list[str]) -> "Folded | None":
        return cls(count=len(names), names=names[:_NAMES_OF_FOLDED]) if names else None


class ColumnReport(Statistics, Identity):
    matches: list[Match] = []
    splits: list[SplitReport] = []
    partition_key: bool = False
    misfit_count: int = 0
    misfits: list[dict[str, Any]] = Field(
        default=[], description="The first values that are not of the column's type, each with its row."
    )
    parts: list["ColumnReport"] = []
    folded: Folded | None = Field(default=None, description="The rare parts that are not listed.")


class TemplateReport(BaseModel):
    template: str
    count: int = Field(description="How many lines of messages fit the template.")


class LayoutReport(BaseModel):
    field: str = Field(description="The field that the layout takes apart.")
    name: str
    read_by: list[str] = Field(description="The layout's patterns, or its tokenizer.")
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
    query: dict[str, str] = Field(description="The parameters that choose this reading.")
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
        description="The records that went into windows. Left out if there are none.",
    )


_WITHHELD = "Left out if the pipeline masks, unless the request has raw=true."


InSeries = Annotated[
    str | None, Field(exclude_if=_is_none, description="The file, in the proof of a series.")
]


class FailedRecord(BaseModel):
    index: int | None = Field(description="The record's index, from 0. Null for an event that a step made.")
    step: str
    message: str
    line: int | None = Field(default=None, exclude_if=_is_none, description="The record's first line.")
    input: Any = Field(default=None, description=_WITHHELD)
    file: InSeries = None
    input_base64: str | None = Field(
        default=None, exclude_if=_is_none, description="The record's bytes, if they do not fit the encoding."
    )
    encoding: str | None = Field(
        default=None, exclude_if=_is_none, description="The encoding that the bytes do not fit."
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
    differences: list[str] = Field(description="How this file differs from the first.")


class TargetFieldReport(BaseModel):
    field: str
    type: str
    required: bool
    description: str
    state: Literal["matched", "answered", "asked", "none"] = Field(
        description="While a field is asked about, it has only those sources that are sure."
    )
    sources: list[str] = Field(
        description="The sample's fields that fill this one. The first with a value is taken."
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
    files: list[FileReport] = Field(description="The files of a series. Empty if one file was sent.")
    columns: list[ColumnReport]
    keys: list[list[str]] = Field(
        description="The columns, and pairs of columns, that tell all the sample's records apart. Best first."
    )
    templates: list[TemplateReport] = Field(description="The templates of a log's messages, commonest first.")
    questions: list[Question]
    suggestions: list[Suggestion]
    warnings: list[str]
    pipeline: dict[str, Any]
    pipeline_yaml: str | None = Field(
        default=None, description="The same pipeline as YAML, if `yaml=true` was asked for."
    )
    proof: Proof
    preview: list[dict[str, Any]]
    layouts: list[LayoutReport] = Field(description="The layouts of a log's records and the lines in them.")
    source_choices: dict[str, Choices] = Field(
        description="For a key such as `sheet`, the values that the sample allows."
    )
    target: TargetReport | None = Field(description="How the sample maps onto the target, if one was given.")
