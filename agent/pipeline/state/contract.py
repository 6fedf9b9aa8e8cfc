"""What an action does if one event can affect a later one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.values.jsontext import Event

Entries = dict[str, str]
"""State as it is stored: texts under keys of the action's own choosing."""
Changes = dict[str, str | None]
"""The entries that have changed. None deletes one."""


class Undoable(ABC):
    """An action that the runner can take back, so that a record which fails leaves no trace."""

    @abstractmethod
    def __call__(self, batch: Batch) -> None: ...

    @abstractmethod
    def save(self) -> Any:
        """Gives a savepoint. Two are equal if nothing has changed between them."""

    @abstractmethod
    def restore(self, savepoint: Any) -> None: ...


class Stateful(Undoable):
    """An action whose state outlasts the process. `resume` is called before its first batch."""

    @abstractmethod
    def resume(self, entries: Entries) -> None:
        """Goes on from what was stored; with no entries, from the start."""

    @abstractmethod
    def changes(self) -> Changes:
        """Takes the changes since the last call, or since `resume`."""


class Forgetful(ABC):
    """An action that drops repeats. It names each in `Ledger.repeats`, and remembers none of `Ledger.refused`."""

    @abstractmethod
    def forget(self, records: Container[int]) -> None:
        """Forgets these records of the latest run. The output has refused them, so they may come again."""


class HasAStart(ABC):
    """An action whose step's options say where it starts, as a running year's do."""

    @abstractmethod
    def options_to_resume(self) -> dict[str, Any]:
        """Options with which a copy of the step that has no state would start where this one now is."""

    @abstractmethod
    def start_file(self) -> None:
        """Is called when another file begins, which need not follow on from the last."""


class RunsUsersCode(ABC):
    """An action whose savepoints are copies of whatever a user's class holds."""

    @abstractmethod
    def cost_of(self, savepoint: Any) -> int:
        """Roughly the characters that were looked through to make the savepoint."""

    @abstractmethod
    def has_emptied_since(self, savepoint: Any) -> bool:
        """Whether the class has let go of all that some collection held then, as a buffer does."""


class TakesInOrder(ABC):
    """An action whose result for one event depends on the values of those before it."""

    @abstractmethod
    def has_taken(self, records: Container[int]) -> bool:
        """Whether any of these records has left a trace in the state, in the action's last batch."""


class HasWindows(ABC):
    """An action whose state stands for records that have not come out, and so must not simply be deleted."""

    @property
    @abstractmethod
    def key_paths(self) -> list[list[str]]:
        """Where its events have the fields of their key."""


class Unfinished(NamedTuple):
    """Stands in place of an event that a step could not make."""

    fault: Misfit
    known: Event | None = None
    """The part of the event that is known."""


class Emitter(ABC):
    """An action that makes events of its own, which belong to no record. It is told of the time, and of the end.

    Its time is that for which the feed has listened. That stands still during a backlog, an outage or downtime.
    """

    @abstractmethod
    def take_made(self) -> list[Event | Unfinished]:
        """Takes the events made since the last call. They go through the steps after the action's own."""

    @property
    @abstractmethod
    def due_in(self) -> int | None:
        """The milliseconds until `wake` may have something to do. None if time alone will bring nothing."""

    @abstractmethod
    def pass_time(self, milliseconds: int) -> None:
        """Adds to the time that has passed, which has no effect until `wake`."""

    @abstractmethod
    def wake(self) -> None:
        """Is called when the input has no more for now, and `due_in` has run out."""

    @abstractmethod
    def end(self) -> None:
        """Is called when the input has ended for good."""

    def is_made_of(self, event: Event) -> Callable[[Event], bool]:
        """Gives a trace the test for which later events are owed to this one, which the action has just taken."""
        return lambda made: False
