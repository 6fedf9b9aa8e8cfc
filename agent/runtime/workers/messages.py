"""What the server asks of a worker, and what it hears back."""

from msgspec import Struct

from agent.connectors.contract import Delivery, Progress
from agent.drift.watch import Sampler, Watched, watched_run
from agent.errors import AgentError, PipelineError, Refusal
from agent.pipeline import Run
from agent.plugins.registry import Inventory
from agent.runtime.feeds.feed import Feed

WRITING = "the output"
"""The activity of a feed's worker meanwhile, so that a slow output is not blamed on a record."""


class Message(Struct, tag=True):
    pass


class SavedText(Struct):
    name: str
    text: bytes
    state: bytes | None = None
    """What it is to go on from. None at its start."""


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


class Carry(_Job):
    feed: Feed
    delivery: Delivery
    saved: SavedText | None = None
    """None for messages that have been given up, which need no pipeline."""
    first_wanted: int | None = None


OneJob = Rows | ToFile | Carry | Scrutinize | Enrich | Trace | Export | Check | Drift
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


class Ran(Message):
    counts: dict[str, int]
    by_step: list[tuple[tuple[str, str], int | float]]
    watched: Watched
    state: bytes | None = None
    """None if it has not changed."""

    @classmethod
    def of(cls, run: Run, sampler: Sampler | None, state: bytes | None = None) -> "Ran":
        return cls(run.counts, list(run.by_step.items()), watched_run(run, sampler), state)


class Carried(Message):
    ran: Ran
    progress: Progress | None
    set_aside: int
    escaped: int
    warnings: list[str]


class Downloaded(Message):
    counts: dict[str, int]


class Revised(Message):
    document: bytes


class Checked(Message):
    document: bytes
    suffix: str
    steps: list[str]
    stateful: bool
    runs_plugins: bool
    digest: str
    """Of the steps. State belongs to them."""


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
    Loaded | Started | Done | NamesSaved | Ran | AllRan | Carried | Downloaded | Revised | Checked | Problem
)
