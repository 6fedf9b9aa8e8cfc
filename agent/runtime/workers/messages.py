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
    """For a user's input, after a worker was lost: its messages are to be run one at a time."""

    gives_up: str | None = None
    """If given, why the next message is to fail without being run."""


Arrival = Messages | Posted | Replay | Suspicion | None


class Message(Struct, tag=True):
    pass


class SavedText(Struct):
    name: str
    text: bytes
    revision: int | None = None
    """Of the state that it is to go on from, if it keeps any."""
    state: dict[str, Entries] | None = None
    """By scope. It is sent only to a worker that has said that it lacks this revision."""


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
    """As `Watch.wanted` gives it."""
    ends: bool = False
    """Whether a saved pipeline's input ends with it, as an inline one's always does."""


class Several(_Job):
    jobs: list[tuple[Enrich, bytes]]
    """Each with its body."""


class Export(_Job):
    content_type: str
    format: str
    table: str
    saved: SavedText | None = None


class Trace(_Job):
    """The body is as for `Enrich`."""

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


class Drift(_Job):
    pipeline: bytes
    watched: Watched
    query: list[tuple[str, str]]


class Compare(_Job):
    """The body is a pipeline that may be saved in place of this one."""

    pipeline: bytes
    picks: list[Pick]


class TraceFailure(_Job):
    pipeline: bytes
    further: bytes | None
    """The pipeline of the failure's route."""
    failure: bytes
    """As JSON, with its `Recall`."""
    source: dict[str, Any]
    """The keys of the one that read it."""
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
    """Whether any of the feed's pipelines does, or is missing."""
    is_behind: bool = True
    """Whether the server knows of more that waits for this engine, or cannot tell."""


class Leave(_Job):
    """Drop the engines of these feeds, which may have a table locked."""

    left: list[str]


OneJob = (
    Rows
    | ToFile
    | Turn
    | Leave
    | Scrutinize
    | Enrich
    | Trace
    | Export
    | Check
    | Drift
    | Compare
    | TraceFailure
)
Job = OneJob | Several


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
    pass


class Ran(Message):
    counts: dict[str, int]
    by_step: list[tuple[tuple[str, str], int | float]]
    watched: Watched
    lost_states: list[str] = []
    changes: dict[str, Changes | None] = {}
    """To a saved pipeline's state, by scope. The server commits them, as only it knows whether the reply goes out."""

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
    """If so, it is to get turns although nothing arrives."""
    bytes_left: int = 0
    problem: str | None = None
    """Why the outputs do not have the records yet, although the store does."""
    held: list[FileReport] = []
    loaded: list[str] = []
    """The files that have been dealt with in this turn, and are not held back."""
    version: str = ""
    """Of the pipelines that it ran."""
    waiting_failures: int = 0
    replayed: Replayed | None = None
    """None after a `Replay`, if the engine must deliver a batch of its input first."""
    queued: dict[str, int] = {}
    """By route, the events that wait for it. A route for which nothing waits is left out."""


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
    """Of the steps that keep state."""

    @property
    def stateful(self) -> bool:
        return bool(self.states)


class Problem(Message):
    status: int
    problems: list[str]
    parameters: list[str] = []
    is_of_the_pipeline: bool = False

    @classmethod
    def of(cls, error: AgentError) -> "Problem":
        return cls(
            error.status,
            [text.encode(errors="backslashreplace").decode() for text in error.problems],
            list(error.parameters),
            isinstance(error, PipelineError),
        )

    def refusal(self) -> AgentError:
        error = (
            PipelineError(*self.problems) if self.is_of_the_pipeline else Refusal(self.status, *self.problems)
        )
        return error.blaming(self.parameters)


class AllRan(Message):
    results: list[tuple[Ran | Problem, bytes] | None]
    """For each of `Several`, with its reply. None for one whose reply is too large to come this way."""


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
    | Problem
)
