"""The replies that the server makes itself. Reports and results are made by the workers."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from agent.runtime.feeds.health import FeedStatus
from agent.runtime.saved.history import Origin
from agent.runtime.watching.files import FileEntry
from agent.runtime.workers.pool import WorkerStatus
from agent.scrutinizer.report import Counts


class ProblemReply(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="Where, what, and what to do.")
    problems: list[str]
    parameters: list[str] = Field(
        exclude_if=lambda names: not names, default=[], description="Answers that do not fit the sample."
    )
    request_id: str | None


class SavedPipeline(BaseModel):
    name: str
    running: bool
    steps: list[str]
    stateful: bool
    problems: list[str]
    counts: Counts
    waiting_failures: int = Field(description="The failures that wait in the feeds that run this pipeline.")
    resets: int
    edited_on_disk: bool = Field(description="Whether the pipeline's file has an edit that does not run.")


class SavedPipelines(BaseModel):
    pipelines: list[SavedPipeline]


class VersionReply(BaseModel):
    number: int
    time: datetime
    origin: Origin
    digest: str | None = Field(
        description="The `version` that failures name. Null for an edit that has never run."
    )
    running: bool
    text: str
    difference: list[str] = Field(description="The lines of a unified diff from the version before.")


class Versions(BaseModel):
    versions: list[VersionReply]


class Feeds(BaseModel):
    feeds: list[FeedStatus]
    reload_problems: list[str]


class Files(BaseModel):
    files: list[FileEntry]


class ReasonReply(BaseModel):
    id: str
    step: str
    reason: str = Field(description="The reason, with no value from a record.")
    output: str | None = Field(description="The route that lacks the records, if other routes have them.")
    count: int


class WaitingFailures(BaseModel):
    waiting_failures: int
    reasons: list[ReasonReply] = Field(description="The most frequent reasons among all waiting failures.")
    failures: list[dict[str, Any]] = Field(description="A page of failures, the oldest first.")
    next: int | None = Field(description="Give this as `after` to get the next page.")
    until: int = Field(
        description="Give this to a replay or a discard, to spare the failures that come later."
    )


class ReplayReply(BaseModel):
    counts: Counts
    waiting_failures: int
    in_doubt: int = Field(description="The failures that only `force` would replay.")
    warnings: list[str] = Field(description="Why some failures were not replayed.")


class Discarded(BaseModel):
    discarded: int
    waiting_failures: int


class Delivered(BaseModel):
    counts: Counts
    warnings: list[str]


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class StateStatus(BaseModel):
    kept_in: str = Field(description="The file that holds the state, or `memory`.")
    problem: str | None = Field(description="Why the state is only in memory.")


class Status(BaseModel):
    version: str
    uptime_seconds: int
    requests_in_hand: int
    workers: list[WorkerStatus]
    worker_restarts: dict[str, int]
    pipelines: list[str]
    broken_pipelines: dict[str, list[str]]
    feeds: list[FeedStatus]
    reload_problems: list[str]
    state: StateStatus
    limits: dict[str, int | float]


class SourceKey(BaseModel):
    name: str
    title: str | None = Field(description="The key's label. The page shows no key that lacks one.")
    description: str | None
    choices: list[str]


class FormatReply(BaseModel):
    name: str
    keys: list[SourceKey]


class Formats(BaseModel):
    formats: list[FormatReply]
