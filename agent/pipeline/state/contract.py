"""What an action does if one event can affect a later one."""

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import Any

from agent.pipeline.batch import Batch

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
        """A savepoint. Two are equal if nothing has changed between them."""

    @abstractmethod
    def restore(self, savepoint: Any) -> None: ...


class Stateful(Undoable):
    """An action whose state outlasts the process. `resume` is called before its first batch."""

    @abstractmethod
    def resume(self, entries: Entries) -> None:
        """Go on from what was stored; with no entries, from the start."""

    @abstractmethod
    def changes(self) -> Changes:
        """Since this was last asked, or since `resume`."""


class Forgetful(ABC):
    """An action that drops repeats. It names each in `Ledger.repeats`, and remembers none of `Ledger.refused`."""

    @abstractmethod
    def forget(self, records: Container[int]) -> None:
        """The output has refused these records of the latest run, so they may come again."""


class HasAStart(ABC):
    """An action whose step's options say where it starts, as a running year's do."""

    @abstractmethod
    def options_to_resume(self) -> dict[str, Any]:
        """Options with which a copy of the step that has no state would start where this one now is."""

    @abstractmethod
    def start_file(self) -> None:
        """Another file begins, which need not follow on from the last."""


class RunsUsersCode(ABC):
    """An action whose savepoints are copies of whatever a user's class holds."""

    @abstractmethod
    def cost_of(self, savepoint: Any) -> int:
        """Roughly the characters that were looked through to make the savepoint."""

    @abstractmethod
    def has_emptied_since(self, savepoint: Any) -> bool:
        """Whether the class has let go of all that some collection held then, as a buffer does."""
