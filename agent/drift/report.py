"""The drift report, as it goes out. Nothing in it shows a value."""

from typing import Any

from pydantic import BaseModel, Field


class ChangedKey(BaseModel):
    key: str
    was: Any
    now: Any


class NewField(BaseModel):
    field: str
    type: str
    count: int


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


class Failures(BaseModel):
    step: str
    count: int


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
    pipeline_yaml: str = ""
