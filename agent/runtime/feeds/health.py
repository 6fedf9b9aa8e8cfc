"""How a feed is doing, for `/status` and `/metrics`."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain

from agent.engine.retry import Stopped
from agent.errors import AgentError, Busy, Locked, Unavailable, is_only_busy
from agent.pipeline.tally import no_counts
from agent.runtime.workers.messages import Turned

log = logging.getLogger("agent.feed")

_NOTES_SHOWN = 5


@dataclass
class LastError:
    time: datetime
    message: str


@dataclass
class RouteStatus:
    output: str
    counts: dict[str, int] = field(default_factory=no_counts)
    """Of the events that it was given."""
    backlog: int = 0
    """The events that wait for it."""


@dataclass
class FeedStatus:
    name: str
    pipeline: str
    input: str
    output: str
    errors: str
    counts: dict[str, int] = field(default_factory=no_counts)
    set_aside: int = 0
    escaped: int = 0
    lost: int = 0
    backlog: int = 0
    retries: int = 0
    problems: dict[str, str] = field(default_factory=dict)
    """What holds it up now: in taking its `input`, or in its `delivery`. Under `receipt`, why it may lose messages."""
    last_error: LastError | None = None
    warnings: list[str] = field(default_factory=list)
    routes: list[RouteStatus] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._notes: list[str] = []
        self._warnings: dict[str, list[str]] = {}
        self._lock = threading.Lock()  # each route has a thread

    def count(self, turned: Turned, route: RouteStatus | None = None) -> None:
        """What fails in a route counts for the feed too."""
        with self._lock:
            for name, amount in turned.ran.counts.items():
                (route or self).counts[name] += amount
            self.counts["failed"] += turned.ran.counts["failed"] if route else 0
            self.set_aside += turned.set_aside
            self.escaped += turned.escaped
            self._warnings[route.output if route else ""] = turned.warnings
        self.warn(
            [f"The state of {step} was reset, as the pipeline was edited." for step in turned.ran.lost_states]
        )
        self._note_held(f"files for {route.output}" if route else "files", turned.held)

    def warn(self, notes: list[str]) -> None:
        with self._lock:
            self._notes = [*self._notes, *notes][-_NOTES_SHOWN:]
            self.warnings = [*self._notes, *chain.from_iterable(self._warnings.values())]

    def _note_held(self, part: str, files: list[str]) -> None:
        """Each has been logged."""
        more = [f"So are {len(files) - _NOTES_SHOWN:,} more."] if len(files) > _NOTES_SHOWN else []
        self._set_problem(part, " ".join([*files[:_NOTES_SHOWN], *more]))

    def _set_problem(self, part: str, message: str) -> None:
        with self._lock:  # it is replaced, as another thread may be reading it
            self.problems = {name: text for name, text in (self.problems | {part: message}).items() if text}

    def note_problem(self, part: str, message: str) -> None:
        if self.problems.get(part) != message:
            log.error("The feed %s has a problem%s: %s", self.name, _of_a_route(part), message)
        self._set_problem(part, message)
        self.last_error, self.retries = LastError(datetime.now(UTC), message), self.retries + 1

    def note_success(self, part: str) -> None:
        if part in self.problems:
            self._set_problem(part, "")
            log.info("The feed %s flows again%s.", self.name, _of_a_route(part))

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
