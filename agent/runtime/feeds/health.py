"""How a feed is doing, for `/status` and `/metrics`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from agent.engine.retry import Stopped
from agent.errors import AgentError, Unavailable
from agent.pipeline.tally import no_counts
from agent.runtime.workers.messages import Turned

log = logging.getLogger("agent.feed")

_RESETS_SHOWN = 5


@dataclass
class LastError:
    time: datetime
    message: str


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

    def __post_init__(self) -> None:
        self._resets: list[str] = []

    def count(self, turned: Turned) -> None:
        for name, amount in turned.ran.counts.items():
            self.counts[name] += amount
        self.set_aside += turned.set_aside
        self.escaped += turned.escaped
        self._resets += [
            f"The state of {step} was reset, as the pipeline was edited." for step in turned.ran.lost_states
        ]
        self.warnings = [*self._resets[-_RESETS_SHOWN:], *turned.warnings]

    def note_problem(self, part: str, message: str) -> None:
        if self.problems.get(part) != message:
            log.error("The feed %s has a problem: %s", self.name, message)
        self.problems = self.problems | {part: message}  # replaced, as another thread may be reading it
        self.last_error, self.retries = LastError(datetime.now(UTC), message), self.retries + 1

    def note_success(self, part: str) -> None:
        if part in self.problems:
            self.problems = {other: message for other, message in self.problems.items() if other != part}
            log.info("The feed %s flows again.", self.name)

    @contextmanager
    def watching(self, part: str) -> Iterator[None]:
        """Whatever goes wrong is shown and tried again, as a feed must never end unnoticed."""
        try:
            yield
        except Stopped:
            raise
        except AgentError as error:
            self.note_problem(part, str(error))
            raise Unavailable(*error.problems) from None
        except Exception:
            log.exception("A feed failed unexpectedly.")
            self.note_problem(part, message := "The agent failed. Its log has the place.")
            raise Unavailable(message) from None
        self.note_success(part)
