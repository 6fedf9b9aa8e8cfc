"""What the server asks of a worker, and what it hears back."""

from typing import Any

from msgspec import Struct

from agent.connectors.contract import Messages
from agent.drift.watch import Pick, Sampler, Watched
from agent.engine.loads import FileReport
from agent.engine.states import Identity
from agent.errors import AgentError, PipelineError, Refusal
from agent.pipeline.running.tally import Tally
from agent.pipeline.state.contract import Changes, Entries
from agent.plugins.registry import Inventory
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.reading import Posted
from agent.runtime.waiting.requests import Replay, Replayed


class Suspicion(Struct, tag=True):
    """A worker was lost, so the messages of a user's input are to be run one at a time."""

    gives_up: str | None = None
    """The reason to fail the next message without running it, if there is one."""


Arrival = Messages | Posted | Replay | Suspicion | None


class Message(Struct, tag=True):
    pass


class SavedText(Struct):
    name: str
    text: bytes
    revision: int | None = None
    """The revision of the state that the pipeline is to go on from, if it keeps state."""
    state: dict[str, Entries] | None = None
    """That state, by scope. Only a worker that has answered `LacksState` is sent it."""


class _Job(Message, kw_only=True):
    request_id: str | None = None


class Scrutinize(_Job):
    content_type: str
    query: list[tuple[str, str]]


class Enrich(_Job):
    content_type: str
    is_data_alone: bool
    """Whether the body holds no pipeline, as the request's path has named one."""
    raw: bool = False
    """Whether failed records are to be given back even if the pipeline masks."""
    saved: SavedText | None = None
    first_wanted: int | None = None
    """Which records to keep for drift, as `Watch.wanted` says."""
    ends: bool = False
    """Whether a saved pipeline's input ends with this request. An inline pipeline's input always does."""


class Several(_Job):
    jobs: list[tuple[Enrich, bytes]]
    """Small jobs, each with its body."""


class Export(_Job):
    content_type: str
    format: str
    table: str
    saved: SavedText | None = None


class Trace(_Job):
    """Trace one record of a body like that of `Enrich`."""

    content_type: str
    is_data_alone: bool
    raw: bool
    record: int
    saved: SavedText | None = None
    as_view: bool = False


class _View(_Job, kw_only=False):
    """The body is a form of a pipeline and any number of files."""

    content_type: str
    raw: bool


class Rows(_View):
    start: int
    only_failed: bool
    saved: SavedText | None = None


class ToFile(_View):
    format: str
    saved: SavedText | None = None


class Check(_Job):
    """The body is a pipeline that is about to be saved."""


class TakeOver(_Job):
    """The body is a saved pipeline, whose requests have state of version 1."""

    state: dict[str, Entries]


class Drift(_Job):
    pipeline: bytes
    watched: Watched
    query: list[tuple[str, str]]


class Compare(_Job):
    """The body is a pipeline that may be saved in place of `pipeline`."""

    pipeline: bytes
    picks: list[Pick]


class TraceFailure(_Job):
    pipeline: bytes
    further: bytes | None
    """The pipeline of the failure's route."""
    failure: bytes
    """The failure as JSON, with its `Recall`."""
    source: dict[str, Any]
    """The keys of the source that read the record."""
    input_name: str
    hides: bool


class Turn(_Job):
    """One step of a feed's engine."""

    feed: Feed
    database: str
    pipeline: bytes
    arrival: Arrival
    first_wanted: int | None
    left: list[str] = []
    """The feeds whose engines this worker is to drop first."""
    further: bytes = b"[]"
    """A route's own pipeline."""
    feed_masks: bool = False
    """Whether any of the feed's pipelines masks, or is missing."""
    is_behind: bool = True
    """Whether the server knows of more input that waits for this engine, or cannot tell."""


class Leave(_Job):
    """Drop the engines of these feeds, which may have a table locked."""

    left: list[str]


RequestJob = Scrutinize | Enrich | Several | Trace | Export | Rows | ToFile
Job = RequestJob | Check | TakeOver | Drift | Compare | TraceFailure | Turn | Leave


class Loaded(Message):
    inventory: Inventory


class Started(Message):
    pid: int


class Done(Message):
    pass


class NamesSaved(Message):
    """The body names a saved pipeline, which only the server has."""

    name: str


class LacksState(Message):
    """The worker does not have the revision of the state that the job names."""


class Ran(Message):
    counts: dict[str, int]
    by_step: list[tuple[tuple[str, str], int | float]]
    watched: Watched
    lost_states: list[str] = []
    changes: dict[str, Changes | None] = {}
    """Changes to a pipeline's state, by scope. The server commits them, as only it knows if the reply goes out."""

    @classmethod
    def of(cls, tally: Tally, sampler: Sampler, lost_states: list[str] | None = None) -> "Ran":
        return cls(tally.counts, list(tally.by_step.items()), sampler.watched(tally), lost_states or [])


class Turned(Message):
    ran: Ran
    set_aside: int
    escaped: int
    warnings: list[str]
    idle_seconds: float = 0
    is_caught_up: bool = False
    waits_for_time: bool = False
    """Whether the engine needs turns even while nothing arrives."""
    bytes_left: int = 0
    problem: str | None = None
    """Why the outputs do not have the records yet, although the store does."""
    held: list[FileReport] = []
    loaded: list[str] = []
    """The files that have been dealt with in this turn, and are not held back."""
    version: str = ""
    """The version of the pipelines that ran."""
    waiting_failures: int = 0
    replayed: Replayed | None = None
    """The result of a `Replay`; None if the engine must deliver a batch of its input first."""
    queued: dict[str, int] = {}
    """How many events wait for each route. A route for which none waits is left out."""


class Downloaded(Message):
    counts: dict[str, int]


class Revised(Message):
    document: bytes


class Checked(Message):
    document: bytes
    suffix: str
    steps: list[str]
    runs_plugins: bool
    masks: bool
    has_a_source: bool
    version: str
    states: list[Identity]
    """The identities of the steps that keep state."""

    @property
    def stateful(self) -> bool:
        return bool(self.states)


class TakenOver(Message):
    changes: dict[str, Changes | None]
    lost_states: list[str]


class Problem(Message):
    status: int
    problems: list[str]
    parameters: list[str] = []
    is_a_pipeline_error: bool = False

    @classmethod
    def of(cls, error: AgentError) -> "Problem":
        return cls(
            error.status,
            [text.encode(errors="backslashreplace").decode() for text in error.problems],
            list(error.parameters),
            isinstance(error, PipelineError),
        )

    def refusal(self) -> AgentError:
        if self.is_a_pipeline_error:
            return PipelineError(*self.problems).blaming(self.parameters)
        return Refusal(self.status, *self.problems).blaming(self.parameters)


class AllRan(Message):
    results: list[tuple[Ran | Problem, bytes] | None]
    """The answer and the reply for each job of `Several`; None where the reply is too large to share a message."""


Answer = (
    Loaded
    | Started
    | Done
    | NamesSaved
    | Ran
    | AllRan
    | LacksState
    | Turned
    | Downloaded
    | Revised
    | Checked
    | TakenOver
    | Problem
)
