"""How a feed is doing, for `/feeds`, `/status` and `/metrics`."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Literal

from agent.engine.loads import FileReport
from agent.engine.retry import Stopped
from agent.errors import AgentError, Busy, Locked, Unavailable, is_only_busy
from agent.pipeline.running.tally import add_counts, no_counts
from agent.runtime.watching.recent import Recent, Share
from agent.runtime.workers.messages import Turned

log = logging.getLogger("agent.feed")

State = Literal["flowing", "idle", "late", "failing", "held"]

RESTART = "restart"
"""The part of `problems` for a feed whose settings have changed, and that cannot stop yet."""

_NOTES_SHOWN = 5


@dataclass
class LastError:
    time: datetime
    message: str


@dataclass
class RouteStatus:
    output: str
    pipeline: str | None
    counts: dict[str, int] = field(default_factory=no_counts)
    """The counts of the events that the route was given."""
    backlog: int = 0
    """The number of events that wait for the route."""


@dataclass
class FeedStatus:
    name: str
    pipeline: str
    input: str
    output: str
    errors: str
    backlog_unit: str
    state: State = "idle"
    counts: dict[str, int] = field(default_factory=no_counts)
    waiting_failures: int = 0
    replayed: int = 0
    """The failures that have left the list by a replay."""
    last_arrival: datetime | None = None
    set_aside: int = 0
    escaped: int = 0
    lost: int = 0
    backlog: int = 0
    retries: int = 0
    problems: dict[str, str] = field(default_factory=dict)
    """What holds the feed up now, in its `input` or its `delivery`. Under `receipt`, why it may lose messages."""
    troubles: list[str] = field(default_factory=list)
    """Why the feed is `held`, `late` or `failing`, as its alerts say it."""
    drift: list[str] = field(default_factory=list)
    last_error: LastError | None = None
    warnings: list[str] = field(default_factory=list)
    routes: list[RouteStatus] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.recent: dict[str, Recent] = {}
        """The recent records of each route, by its output; and under "", those of the feed itself."""
        self.held_files: dict[str, dict[str, FileReport]] = {}
        """The files that are held back, by the part of `problems` that lists them and then by name."""
        self.tried = {RESTART}
        """The parts that have been tried since the start, so that their problems are known."""
        self._notes: list[str] = []
        self._warnings: dict[str, list[str]] = {}
        self._lock = threading.Lock()  # each route has a thread

    @property
    def is_held_up(self) -> bool:
        """Whether the feed cannot take its input, or cannot deliver it."""
        return "input" in self.problems or "delivery" in self.problems

    def count(self, turned: Turned, route: RouteStatus | None = None) -> None:
        """Counts one turn. What fails in a route counts for the feed too."""
        counts, output = turned.ran.counts, route.output if route else ""
        with self._lock:
            add_counts((route or self).counts, counts)
            self.counts["failed"] += counts["failed"] if route else 0
            self.set_aside += turned.set_aside
            self.escaped += turned.escaped
            self.waiting_failures = turned.waiting_failures
            if counts["received"] and not route:
                self.last_arrival = datetime.now(UTC)
        self._note_recent(output, Share(counts["failed"], counts["received"]), turned)
        self.set_warnings(output, turned.warnings)
        self._note_held(f"files for {output}" if route else "files", turned)

    def count_replay(self, turned: Turned, output: str) -> None:
        """Counts a replay's turn. Its records were counted when they came, and failing again says nothing new."""
        counts = turned.ran.counts
        passed = max(0, counts["received"] - counts["failed"])  # a window may fail, and was never received
        self.replayed, self.waiting_failures = self.replayed + passed, turned.waiting_failures
        self._note_recent(output, Share(0, passed), turned)

    def _note_recent(self, output: str, share: Share, turned: Turned) -> None:
        with self._lock:
            self.recent.setdefault(output, Recent(Share())).add(share, turned.version)
        self.warn(
            [f"The state of {step} was reset by an edit or an upgrade." for step in turned.ran.lost_states]
        )

    def shares(self) -> dict[str, Share]:
        with self._lock:
            return {output: recent.share() for output, recent in self.recent.items()}

    def set_warnings(self, origin: str, warnings: list[str]) -> None:
        """Replaces the warnings that came from this origin."""
        with self._lock:
            self._warnings[origin] = warnings
        self.warn([])

    def warn(self, notes: list[str]) -> None:
        with self._lock:
            self._notes = [*self._notes, *notes][-_NOTES_SHOWN:]
            self.warnings = [*self._notes, *chain.from_iterable(self._warnings.values())]

    def _note_held(self, part: str, turned: Turned) -> None:
        """A new engine tries the held files again, so none is taken off until the engine has come to rest."""
        held = {} if turned.idle_seconds else self.held_files.get(part, {})
        held = held | {report.file: report for report in turned.held}
        held = {file: report for file, report in held.items() if file not in turned.loaded}
        with self._lock:
            self.held_files = self.held_files | {part: held}
        more = [f"So are {len(held) - _NOTES_SHOWN:,} more."] if len(held) > _NOTES_SHOWN else []
        self._set_problem(part, " ".join([*map(str, islice(held.values(), _NOTES_SHOWN)), *more]))
        if turned.idle_seconds:
            self.tried.add(part)

    def _set_problem(self, part: str, message: str) -> None:
        with self._lock:  # it is replaced, as another thread may be reading it
            self.problems = {name: text for name, text in (self.problems | {part: message}).items() if text}

    def note_problem(self, part: str, message: str) -> None:
        if self.problems.get(part) != message:
            log.error("The feed %s has a problem%s: %s", self.name, _of_a_route(part), message)
        self._set_problem(part, message)
        self.tried.add(part)
        self.last_error, self.retries = LastError(datetime.now(UTC), message), self.retries + 1

    def note_success(self, part: str) -> None:
        if part in self.problems:
            self._set_problem(part, "")
            log.info("The feed %s flows again%s.", self.name, _of_a_route(part))
        self.tried.add(part)

    @contextmanager
    def watching(self, part: str) -> Iterator[None]:
        """Whatever goes wrong is shown and tried again, as a feed must never end unnoticed."""
        try:
            yield
        except Stopped:
            raise
        except AgentError as error:
            if is_only_busy(error):
                raise (Locked if error.status == Locked.status else Busy)(*error.problems) from None
            self.note_problem(part, str(error))
            raise Unavailable(*error.problems) from None
        except Exception:
            log.exception("A feed failed unexpectedly.")
            self.note_problem(part, message := "The agent failed. Its log has the place.")
            raise Unavailable(message) from None
        self.note_success(part)


def _of_a_route(part: str) -> str:
    return f" in its {part}" if " " in part else ""
