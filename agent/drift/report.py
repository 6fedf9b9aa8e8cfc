"""The drift report, as it goes out. Nothing in it shows a value."""

from typing import Any

from pydantic import BaseModel, Field

from agent.scrutinizer.report import Question, TemplateReport


class ChangedKey(BaseModel):
    key: str
    was: Any
    now: Any


class NewField(BaseModel):
    field: str
    type: str
    count: int


class Renamed(BaseModel):
    field: str
    now: str = Field(description="The field's new name, which the revision takes as an alias.")


class Retyped(BaseModel):
    field: str
    was: str
    now: str
    count: int
    revised: bool = Field(description="Whether the revision takes these values.")


class MoreGaps(BaseModel):
    field: str
    count: int
    was: float
    now: float


class Reason(BaseModel):
    reason: str
    count: int


class Failures(BaseModel):
    step: str
    count: int
    reasons: list[Reason] = Field(default=[], description="The ten most frequent reasons, in order.")


class Trial(BaseModel):
    """How the kept records fare in a run up to the first node."""

    records: int = 0
    failed_before: int = 0
    failed_after: int = Field(default=0, description="The records that fail with the revision.")


class DriftReport(BaseModel):
    drifted: bool = False
    sampled: int = 0
    source: list[ChangedKey] = []
    new: list[NewField] = []
    missing: list[MoreGaps] = []
    retyped: list[Retyped] = []
    nulls: list[MoreGaps] = []
    pipeline: dict[str, Any] = Field(default={}, description="The revised pipeline, ready to save.")
    received: int = 0
    failures: list[Failures] = []
    reasons: dict[str, str] = Field(
        default={}, description="For each step in `failures`, its most frequent reason."
    )
    caught: int = Field(
        default=0, description="Failures that a `try` caught. More than half of `received` is drift."
    )
    renamed: list[Renamed] = []
    templates: list[TemplateReport] = Field(
        default=[], description="New templates, for the messages that fit none of the pipeline's."
    )
    edits: list[str] = Field(default=[], description="What the revision changes, in words.")
    questions: list[Question] = []
    proof: Trial = Trial()
    pipeline_yaml: str = ""
    difference: list[str] = Field(
        default=[],
        description="The lines of a unified diff between the pipeline and the revision, both as YAML.",
    )
